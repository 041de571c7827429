//! Puts series that were logged at different times on the rows of one recording.

use crate::series::Series;
use crate::{MAX_RESAMPLED_ROWS, Silence};
use nilm_core::{Error, Recording, Result, Time};
use std::sync::Arc;
use std::time::Duration;

/// No home's mains stays exactly the same for this long, so a longer silence is a gap even in a
/// log that is written only on change.
const MAX_UNCHANGED: Duration = Duration::from_secs(86_400);
/// The periods that such a log is expanded to, in seconds.
const PERIODS: [u64; 9] = [1, 2, 3, 5, 6, 10, 15, 30, 60];

/// Sums the series of each channel on the times of the mains. A missing part makes the sum missing.
pub(crate) fn assemble(mut all: Vec<Series>) -> Result<Recording> {
    if is_interleaved(&all) {
        all = all.into_iter().map(Series::without_missing).collect();
    }
    let mains: Vec<&Series> = all.iter().filter(|series| series.channel == "mains").collect();
    let lead =
        mains.first().ok_or_else(|| Error::MissingChannel { name: "mains".into(), need: "every recording needs" })?;
    let (time, period) = match lead.silence {
        Silence::Missing => (Arc::clone(&lead.time), lead.period()),
        Silence::Unchanged => expand(&mains)?,
    };
    let period =
        period.ok_or_else(|| Error::data("mains", format!("needs two readings or more, found {}", time.len())))?;

    let mut channels: Vec<(String, Vec<f32>)> = vec![];
    for mut series in all {
        let is_aligned =
            series.silence == Silence::Missing && (Arc::ptr_eq(&series.time, &time) || series.time == time);
        let watts = if is_aligned { std::mem::take(&mut series.watts) } else { on_rows(&series, &time, period) };
        match channels.iter_mut().find(|(name, _)| *name == series.channel) {
            Some((_, sum)) => sum.iter_mut().zip(watts).for_each(|(sum, part)| *sum += part),
            None => channels.push((series.channel, watts)),
        }
    }
    let mains = channels
        .iter_mut()
        .find(|(name, _)| name == "mains")
        .map(|(_, watts)| std::mem::take(watts))
        .unwrap_or_default();
    if mains.iter().all(|watts| watts.is_nan()) {
        return Err(Error::data("mains", "has no values"));
    }
    let recording = Recording::with_period(Arc::unwrap_or_clone(time), period, mains)?;
    channels
        .into_iter()
        .filter(|(name, _)| name != "mains")
        .try_fold(recording, |recording, (name, watts)| recording.with_channel(&name, watts))
}

/// Whether sources take turns in one table, so that an empty cell only means "another source's row".
fn is_interleaved(all: &[Series]) -> bool {
    let mains: Vec<&Series> = all.iter().filter(|series| series.channel == "mains").collect();
    let Some(lead) = mains.first() else { return false };
    let sampled = || (0..lead.time.len()).step_by((lead.time.len() / 10_000) | 1);
    let is_anothers = |&row: &usize| lead.watts[row].is_nan() && all.iter().any(|series| !series.watts[row].is_nan());
    let is_complete = |row: usize| mains.iter().all(|series| !series.watts[row].is_nan());
    all.iter().all(|series| Arc::ptr_eq(&series.time, &lead.time))
        && 4 * sampled().filter(is_anothers).count() >= sampled().count().max(1)
        && 5 * sampled().skip(1).filter(|&row| is_complete(row) && is_complete(row - 1)).count() < sampled().count() - 1
}

/// Regular rows over a log that is written only on change, about as fine as its usual step.
fn expand(mains: &[&Series]) -> Result<(Arc<Vec<Time>>, Option<Duration>)> {
    let usual = mains.iter().filter_map(|series| series.period()).min();
    let period = usual.map(|usual| {
        PERIODS.map(Duration::from_secs).into_iter().rfind(|&period| period <= usual).unwrap_or(Duration::from_secs(1))
    });
    let mut changes: Vec<Time> = mains.iter().flat_map(|series| series.time.iter().copied()).collect();
    changes.sort_unstable();
    let Some(step) = period.map(|period| period.as_micros() as i64) else { return Ok((Arc::new(changes), None)) };
    let stretches = changes
        .chunk_by(|&a, &b| b - a <= MAX_UNCHANGED)
        .map(|run| run[0].micros().div_euclid(step)..=run[run.len() - 1].micros().div_euclid(step));
    let rows: i64 = stretches.clone().map(|cells| cells.end() - cells.start() + 1).sum();
    if rows > MAX_RESAMPLED_ROWS as i64 {
        return Err(Error::data(
            "mains",
            format!("would expand to {rows} rows, and the limit is {MAX_RESAMPLED_ROWS}"),
        ));
    }
    Ok((Arc::new(stretches.flatten().map(|cell| Time::from_micros(cell * step)).collect()), period))
}

fn on_rows(series: &Series, rows: &[Time], period: Duration) -> Vec<f32> {
    let own_period = series.period().unwrap_or(period);
    let max_step = Recording::max_step_at(own_period);
    let (time, mut next) = (&series.time[..], 0);
    // How long each reading holds.
    let end = |at: usize| match (series.silence, time.get(at + 1)) {
        (Silence::Unchanged, following) => following.copied().unwrap_or(Time::MAX),
        (Silence::Missing, Some(&following)) if following - time[at] <= max_step => following,
        (Silence::Missing, _) => time[at] + own_period,
    };
    let value = |&row: &Time| {
        // At a like rate, the reading that is nearest in time is the same reading. Averaging would blur it.
        let is_alike = series.silence == Silence::Missing && own_period * 2 > period;
        let span =
            if is_alike { row + period / 2..row + period / 2 + Duration::from_micros(1) } else { row..row + period };
        while next < time.len() && end(next) <= span.start {
            next += 1;
        }
        let (mut energy, mut covered) = (0.0, 0.0);
        for at in (next..time.len()).take_while(|&at| time[at] < span.end).filter(|&at| !series.watts[at].is_nan()) {
            let overlap = (end(at).min(span.end) - time[at].max(span.start)).as_secs_f64();
            (energy, covered) = (energy + overlap * f64::from(series.watts[at]), covered + overlap);
        }
        (energy / covered) as f32
    };
    rows.iter().map(value).collect()
}
