//! Puts series that were logged at different times on the rows of one recording.

use crate::column::Silence;
use crate::doubt;
use crate::extras::Extras;
use crate::series::Series;
use nilm_core::{DAY, GapEnergy, Recording, Time};
use std::error::Error;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

/// The most rows that a log written only on change is expanded to: three years at 1 Hz.
pub const MAX_RESAMPLED_ROWS: usize = 100_000_000;

/// The longest period. And no home's mains stay exactly the same for so long, so a longer silence
/// is a gap even in a log that is written only on change.
/// The periods that such a log is expanded to, in seconds.
const PERIODS: [u64; 9] = [1, 2, 3, 5, 6, 10, 15, 30, 60];

/// Sums the series of each channel on the times of the mains. A missing part makes the sum missing.
///
/// The mains alone decide the rows, so that leaving out other series changes nothing.
pub(crate) fn assemble(all: Vec<Series>, extras: Extras) -> Result<Recording, Box<dyn Error>> {
    let (mut mains, others): (Vec<Series>, Vec<Series>) = all.into_iter().partition(|series| series.source.is_mains());
    // Import leads, since export may have rows only while the sun shines.
    mains.sort_by_key(|series| series.source.column.subtract);
    let rows = Rows::of(&mains, extras.period)?;
    for part in &mains {
        doubt::check_mains(&part.source, &part.watts)?;
    }
    let mut sum = None;
    for part in &mut mains {
        add(&mut sum, rows.take_watts(part));
    }
    let sum = sum.unwrap_or_default();
    if sum.iter().all(|watts| watts.is_nan()) {
        let cause =
            "the parts of the mains never have values at the same time; if they take turns, choose them with one `*`";
        return Err(cause.into());
    }

    let mut channels: Vec<(String, Option<Vec<f32>>)> = vec![];
    for mut series in others {
        let watts = rows.take_watts(&mut series);
        doubt::check_beside_mains(&series.source, &watts, &sum)?;
        match channels.iter_mut().find(|(name, _)| *name == series.source.channel) {
            Some((_, sum)) => add(sum, watts),
            None => channels.push((series.source.channel, Some(watts))),
        }
    }
    // Series of power have given up their values, and must let go of the times to spare a copy.
    let energy: Option<Vec<Series>> = mains.into_iter().map(|part| part.until.is_some().then_some(part)).collect();
    let mut recording = Recording::with_period(Arc::unwrap_or_clone(rows.time), rows.period, sum)?;
    for (name, watts) in channels {
        recording = recording.with_channel(&name, watts.unwrap_or_default())?;
    }
    let gap_energy = energy.map_or(extras.gap_energy, |parts| gap_energy(&recording, &parts));
    Ok(recording.with_gap_energy(gap_energy)?)
}

fn add(sum: &mut Option<Vec<f32>>, part: Vec<f32>) {
    let Some(sum) = sum else {
        *sum = Some(part);
        return;
    };
    for (sum, part) in sum.iter_mut().zip(part) {
        *sum += part;
    }
}

struct Rows {
    time: Arc<Vec<Time>>,
    period: Duration,
}

impl Rows {
    fn of(mains: &[Series], stated_period: Option<Duration>) -> Result<Self, String> {
        let lead = mains.first().ok_or("it has no mains; name them with `--mains`")?;
        let too_few = || format!("the mains need two readings or more, and have {}", lead.time.len());
        if lead.source.silence == Silence::Unchanged {
            return Self::expanded(mains, mains.iter().filter_map(Series::period).min().ok_or_else(too_few)?);
        }
        let period = stated_period.or_else(|| lead.period()).ok_or_else(too_few)?;
        if period > DAY {
            let days = period.as_secs_f64() / DAY.as_secs_f64();
            return Err(format!(
                "rows {days:.0} days apart are too coarse; export a reading for each day or, better, each minute"
            ));
        }
        Ok(Self { time: Arc::clone(&lead.time), period })
    }

    /// Regular rows over a log that is written only on change, about as fine as its `usual` step.
    fn expanded(mains: &[Series], usual: Duration) -> Result<Self, String> {
        let period = PERIODS.map(Duration::from_secs).into_iter().rfind(|&period| period <= usual);
        let period = period.unwrap_or(Duration::from_secs(1));
        let step = period.as_micros() as i64;
        let mut changes: Vec<Time> = mains.iter().flat_map(|series| series.time.iter().copied()).collect();
        changes.sort_unstable();
        let stretches = changes
            .chunk_by(|&a, &b| b - a <= DAY)
            .map(|run| run[0].micros().div_euclid(step)..=run[run.len() - 1].micros().div_euclid(step));
        let rows: i64 = stretches.clone().map(|cells| cells.end() - cells.start() + 1).sum();
        if rows > MAX_RESAMPLED_ROWS as i64 {
            return Err(format!("it would expand to {rows} rows, and the limit is {MAX_RESAMPLED_ROWS}"));
        }
        Ok(Self { time: Arc::new(stretches.flatten().map(|cell| Time::from_micros(cell * step)).collect()), period })
    }

    /// A series' watts on these rows. One of power is left without values.
    fn take_watts(&self, series: &mut Series) -> Vec<f32> {
        let is_aligned = Arc::ptr_eq(&series.time, &self.time) || series.time == self.time;
        match (series.source.silence, is_aligned, &series.until) {
            (Silence::Missing, true, None) => std::mem::take(&mut series.watts),
            (Silence::Missing, true, Some(_)) => series.watts.clone(),
            (Silence::Unchanged, _, Some(_)) => {
                hold_counter(series, self.time.last().copied().unwrap_or_default());
                self.resampled(series)
            }
            _ => self.resampled(series),
        }
    }

    fn resampled(&self, series: &Series) -> Vec<f32> {
        let time = &series.time[..];
        let own_period = series.period().unwrap_or(self.period);
        let max_step = Recording::max_step_at(own_period);
        // How long each reading holds. Across a gap, only the mains' energy is worth keeping.
        let end = |at: usize| match (series.source.silence, &series.until, time.get(at + 1)) {
            (Silence::Unchanged, Some(until), _) => until[at],
            (Silence::Unchanged, None, following) => following.copied().unwrap_or(Time::MAX),
            (_, _, Some(&following)) if following - time[at] <= max_step => following,
            (_, Some(until), _) if series.source.is_mains() => until[at],
            _ => time[at] + own_period,
        };
        // At a like rate, the reading of power that is nearest in time is the same reading. Averaging would blur it.
        let is_alike =
            series.source.silence == Silence::Missing && series.until.is_none() && own_period * 2 > self.period;
        let mut next = 0;
        let value = |&row: &Time| {
            let middle = row + self.period / 2;
            let span = if is_alike { middle..middle + Duration::from_micros(1) } else { row..row + self.period };
            while next < time.len() && end(next) <= span.start {
                next += 1;
            }
            let (energy, covered) = series.integral(next, span, end);
            (energy / covered) as f32
        };
        self.time.iter().map(value).collect()
    }
}

/// A counter that is logged only on change has stood still since its last reading.
fn hold_counter(series: &mut Series, end: Time) {
    let was_running =
        matches!(series.watts[..], [_]) || series.watts.iter().nth_back(1).is_some_and(|watts| !watts.is_nan());
    if let (Some(watts), Some(until)) =
        (series.watts.last_mut(), series.until.as_mut().and_then(|until| until.last_mut()))
        && was_running
        && *until < end
    {
        (*watts, *until) = (0.0, end);
    }
}

/// The energy that all `parts` of the mains show in stretches that no row covers with a known value.
fn gap_energy(recording: &Recording, parts: &[Series]) -> Vec<GapEnergy> {
    let energy_in = |span: &Range<Time>| {
        let integrals = parts.iter().map(|part| {
            let until = part.until.as_deref().expect("these are series of energy");
            part.integral(until.partition_point(|&until| until <= span.start), span.clone(), |at| until[at])
        });
        let (energies, covered): (Vec<f64>, Vec<f64>) = integrals.unzip();
        let half_period = recording.period().as_secs_f64() / 2.0;
        // Import alone is not the net energy.
        let is_known = covered.iter().all(|&own| own >= half_period && (own - covered[0]).abs() < half_period);
        is_known.then(|| energies.iter().sum::<f64>() / 3.6e6)
    };
    let known = recording.spans().zip(recording.mains()).filter(|(_, watts)| !watts.is_nan()).map(|(span, _)| span);
    let last = recording.time()[recording.len() - 1];
    let mut gaps = vec![];
    let mut covered_to = recording.time()[0];
    for span in known.chain(std::iter::once(last..last)) {
        let gap = covered_to..span.start;
        if let Some(kilowatt_hours) = (!gap.is_empty()).then(|| energy_in(&gap)).flatten() {
            gaps.push(GapEnergy::new(gap, kilowatt_hours));
        }
        covered_to = span.end;
    }
    gaps
}
