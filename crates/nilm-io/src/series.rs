//! One source's readings, turned into watts.

use crate::{ReadReport, Silence, Unit};
use nilm_core::{Recording, Time};
use std::sync::Arc;
use std::time::Duration;

/// Watts at increasing times, and the channel that they add to.
pub(crate) struct Series {
    pub channel: String,
    pub time: Arc<Vec<Time>>,
    pub watts: Vec<f32>,
    pub silence: Silence,
}

impl Series {
    pub fn period(&self) -> Option<Duration> {
        Recording::period_of(&self.time)
    }

    pub fn without_missing(self) -> Self {
        let known = self.time.iter().copied().zip(self.watts).filter(|(_, watts)| !watts.is_nan());
        let (time, watts) = known.unzip();
        Self { time: Arc::new(time), watts, ..self }
    }

    /// Why mains that came without a unit cannot be watts, if that is so.
    pub fn doubt(&self) -> Option<String> {
        let sample = self.watts.iter().step_by(self.watts.len() / 10_000 + 1).filter(|watts| watts.is_normal());
        let mut sample: Vec<f32> = sample.map(|watts| watts.abs()).collect();
        let rises = sample.windows(2).filter(|pair| pair[1] > pair[0]).count();
        if rises >= 30 && sample.windows(2).filter(|pair| pair[1] < pair[0]).count() <= rises / 30 {
            return Some(
                "it only ever rises, like an energy counter; set `unit`, for instance to kWh-counter or W".into(),
            );
        }
        let middle = sample.len().checked_sub(1)? / 2;
        let median = *sample.select_nth_unstable_by(middle, f32::total_cmp).1;
        (median < 10.0).then(|| {
            format!("it has no unit, and a median of {median} is too low for watts; set `unit`, for instance to kW")
        })
    }
}

/// Converts power, or energy per interval, in place.
pub(crate) fn to_watts(time: &[Time], values: &mut [f32], unit: Unit) {
    if unit == Unit::Watts {
        return;
    }
    let step = |row: Option<usize>| Some((*time.get(row? + 1)? - time[row?]).as_secs_f64());
    for (row, value) in values.iter_mut().enumerate() {
        // An export can change its interval, as Shelly's does for the latest days. So a row lasts until
        // the next, unless that step is a hole: much longer than both of those beside it.
        let beside = [step(row.checked_sub(1)), step(Some(row + 1))].into_iter().flatten();
        let own =
            step(Some(row)).filter(|&own| beside.clone().reduce(f64::max).is_none_or(|longer| own <= 1.5 * longer));
        let seconds = own.or(beside.clone().next()).unwrap_or(f64::NAN);
        *value = (f64::from(*value) * unit.watts(seconds)) as f32;
    }
}

/// The mean power from each reading of a counter to the next good one.
///
/// A fall to below half is a glitch if the counter then comes back, and otherwise a reset. A smaller
/// fall is noise, and counts as no use.
pub(crate) fn counter_to_watts(time: &[Time], readings: &[f64], unit: Unit, report: &mut ReadReport) -> Vec<f32> {
    let known: Vec<usize> = (0..time.len()).filter(|&row| !readings[row].is_nan()).collect();
    let plateaus: Vec<&[usize]> = known.chunk_by(|&a, &b| readings[a] == readings[b]).collect();
    let mut watts = vec![f32::NAN; time.len()];
    let Some(mut from) = known.first().copied() else { return watts };
    let mut level = readings[from];
    for (index, rows) in plateaus.iter().enumerate() {
        let (reading, next) = (readings[rows[0]], plateaus.get(index + 1).map(|next| readings[next[0]]));
        let comes_back = |threshold: f64| next.is_some_and(|next| next >= threshold);
        let starts_at_glitch = index == 0 && reading == 0.0 && is_leap(time, readings, &plateaus);
        if (reading < level / 2.0 && comes_back(level)) || starts_at_glitch {
            report.counter_glitches += rows.len();
            if starts_at_glitch {
                (from, level) = (plateaus[1][0], readings[plateaus[1][0]]);
            }
            continue;
        } else if reading < level / 2.0 {
            report.counter_resets += 1;
            level = 0.0;
        }
        for &row in *rows {
            let used = (reading - level).max(0.0);
            watts[from..row].fill((used * unit.watts((time[row] - time[from]).as_secs_f64())) as f32);
            (from, level) = (row, level.max(reading));
        }
    }
    watts
}

/// Whether the first rise from zero is over a thousand times as steep as the whole rest.
fn is_leap(time: &[Time], readings: &[f64], plateaus: &[&[usize]]) -> bool {
    let [zeros, first, .., last] = plateaus else { return false };
    let slope = |from: usize, to: usize| (readings[to] - readings[from]) / (time[to] - time[from]).as_secs_f64();
    let rest = slope(first[0], last[0]);
    rest > 0.0 && slope(zeros[0], first[0]) > 1000.0 * rest
}
