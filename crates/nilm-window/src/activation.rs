use crate::runs::runs;
use nilm_core::{Error, Recording, Result, Time, kilowatt_hours};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// An appliance counts as on only when it is this far above its standby power.
const MIN_RISE_WATTS: f32 = 15.0;

/// An appliance's typical power levels, found from its submeter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// The median power while off.
    pub standby_watts: f32,
    /// The threshold between off and on.
    pub on_watts: f32,
    /// The mean power while on.
    pub mean_on_watts: f32,
    /// The fraction of the time that it is on.
    pub on_share: f32,
}

impl Usage {
    /// Finds the standby power, and puts the threshold a little above it: by 1% of the working
    /// power, and at least by 15 W. Gives `None` for an appliance that is never on.
    pub fn find(watts: impl IntoIterator<Item = f32>) -> Option<Self> {
        let sorted = sorted_known(watts);
        let (idle, working) = sorted.split_at(count_idle(&sorted)?);
        let rise = (0.01 * mean(working)).max(MIN_RISE_WATTS);
        // A load that hardly varies is always on, if it draws anything.
        Self::of_sorted(&sorted, median(idle) + rise).or_else(|| Self::of_sorted(&sorted, MIN_RISE_WATTS))
    }

    /// The levels on either side of a given threshold, or `None` if nothing is above it.
    pub fn with_threshold(watts: impl IntoIterator<Item = f32>, on_watts: f32) -> Option<Self> {
        Self::of_sorted(&sorted_known(watts), on_watts)
    }

    fn of_sorted(sorted: &[f32], on_watts: f32) -> Option<Self> {
        let (off, on) = sorted.split_at(sorted.partition_point(|&watts| watts <= on_watts));
        let on_share = on.len() as f32 / sorted.len() as f32;
        (!on.is_empty()).then(|| Self { standby_watts: median(off), on_watts, mean_on_watts: mean(on), on_share })
    }
}

fn sorted_known(watts: impl IntoIterator<Item = f32>) -> Vec<f32> {
    let mut known: Vec<f32> = watts.into_iter().filter(|watts| watts.is_finite()).map(|watts| watts.max(0.0)).collect();
    known.sort_unstable_by(f32::total_cmp);
    known
}

/// Divides sorted powers into two groups, halfway between their means on a log scale.
fn count_idle(sorted: &[f32]) -> Option<usize> {
    // The offset keeps the difference between 0 W and 1 W from counting as a large ratio.
    let logs: Vec<f32> = sorted.iter().map(|watts| (watts + 3.0).ln()).collect();
    let (mut middle, mut idle) = ((logs.get(logs.len() / 10)? + logs.last()?) / 2.0, 0);
    for _ in 0..50 {
        let below = logs.partition_point(|&log| log <= middle);
        if below == idle || below == logs.len() {
            break;
        }
        idle = below;
        middle = (mean(&logs[..idle]) + mean(&logs[idle..])) / 2.0;
    }
    Some(idle)
}

fn median(sorted: &[f32]) -> f32 {
    sorted.get(sorted.len() / 2).copied().unwrap_or(0.0)
}

fn mean(values: &[f32]) -> f32 {
    (values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64) as f32
}

/// One run of an appliance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Activation {
    /// When it switched on.
    pub start: Time,
    /// When it switched off.
    pub end: Time,
    /// The energy that it used in between.
    pub kilowatt_hours: f64,
}

/// The rule that turns an appliance's power into on/off states.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct OnOff {
    on_watts: f32,
    min_on: Duration,
    min_off: Duration,
}

impl OnOff {
    /// On whenever the power is above `on_watts`.
    pub fn above(on_watts: f32) -> Self {
        Self { on_watts, min_on: Duration::ZERO, min_off: Duration::ZERO }
    }

    /// Drops activations that are shorter than this, after pauses have been joined.
    pub fn min_on(self, min_on: Duration) -> Self {
        Self { min_on, ..self }
    }

    /// Joins activations across pauses that are shorter than this, but never across a gap.
    pub fn min_off(self, min_off: Duration) -> Self {
        Self { min_off, ..self }
    }

    /// The activations in `watts`, a submeter or an estimate on the rows of `recording`.
    ///
    /// # Errors
    /// [`Error::Data`] unless there is one value for each row.
    pub fn activations<'a>(
        &self,
        recording: &Recording,
        watts: impl IntoIterator<Item = &'a f32>,
    ) -> Result<Vec<Activation>> {
        let watts: Vec<f32> = watts.into_iter().copied().collect();
        if watts.len() != recording.len() {
            return Err(Error::data("watts", format!("has {} values for {} rows", watts.len(), recording.len())));
        }
        let spans: Vec<_> = recording.spans().collect();
        let joins = |row: usize| spans[row - 1].end == spans[row].start && !watts[row].is_nan();
        let mut found: Vec<std::ops::Range<usize>> = vec![];
        for row in runs(watts.iter().map(|&watts| watts > self.on_watts)).into_iter().flatten() {
            let paused_briefly = |end: usize| end == row || spans[row].start - spans[end].start < self.min_off;
            match found.last_mut() {
                Some(last) if paused_briefly(last.end) && (last.end..=row).all(joins) => last.end = row + 1,
                _ => found.push(row..row + 1),
            }
        }
        let activations = found.into_iter().map(|rows| Activation {
            start: spans[rows.start].start,
            end: spans[rows.end - 1].end,
            kilowatt_hours: rows.map(|row| kilowatt_hours(watts[row], spans[row].end - spans[row].start)).sum(),
        });
        Ok(activations.filter(|activation| activation.end - activation.start >= self.min_on).collect())
    }

    /// For each row, whether it lies in one of the [`activations`](Self::activations).
    ///
    /// # Errors
    /// As for those.
    pub fn states<'a>(&self, recording: &Recording, watts: impl IntoIterator<Item = &'a f32>) -> Result<Vec<bool>> {
        let mut states = vec![false; recording.len()];
        for activation in self.activations(recording, watts)? {
            states[recording.rows_within(activation.start..activation.end)].fill(true);
        }
        Ok(states)
    }
}
