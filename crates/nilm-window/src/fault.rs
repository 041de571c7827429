use crate::runs;
use nilm_core::{Recording, Result, Time};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;
use std::time::Duration;

/// No live meter repeats every reading exactly for this long, and for this many rows.
const FROZEN: (Duration, usize) = (Duration::from_secs(3600), 12);
/// How far a submeter may stand above the nearby mains, since meters are not read at one instant.
const SUBMETER_SLACK_WATTS: f32 = 4000.0;
/// Far above any household connection.
const MAX_MAINS_WATTS: f32 = 100_000.0;

/// A kind of meter fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FaultKind {
    /// Every channel repeated its value exactly for an hour or more.
    Frozen,
    /// A reading that cannot be true: mains beyond 100 kW, or a submeter far above the mains.
    Spike,
}

/// A stretch of readings that are not to be trusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fault {
    /// What is wrong.
    pub kind: FaultKind,
    /// The faulty channel, or `None` for all of them.
    pub channel: Option<String>,
    /// When.
    pub span: Range<Time>,
    /// How many rows.
    pub rows: usize,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            FaultKind::Frozen => "frozen readings",
            FaultKind::Spike => "impossible spike",
        };
        let channel = self.channel.as_deref().unwrap_or("every channel");
        let start = jiff::Timestamp::from_microsecond(self.span.start.micros()).map_err(|_| fmt::Error)?;
        write!(f, "{kind} in {channel}: {} rows from {start}", self.rows)
    }
}

/// Finds meter faults, and gives the recording with NaN in their place.
pub fn clean(recording: &Recording) -> Result<(Recording, Vec<Fault>)> {
    let time = recording.time();
    let fault = |kind, channel: Option<&str>, rows: Range<usize>| Fault {
        kind,
        channel: channel.map(String::from),
        span: time[rows.start]..time[rows.end - 1] + Duration::from_micros(1),
        rows: rows.len(),
    };
    let mut faults: Vec<_> = frozen(recording).map(|rows| fault(FaultKind::Frozen, None, rows)).collect();
    for (name, values) in recording.channels() {
        let spikes = runs(impossible(recording, name, values));
        faults.extend(spikes.into_iter().map(|rows| fault(FaultKind::Spike, Some(name), rows)));
    }
    if faults.is_empty() {
        return Ok((recording.clone(), faults));
    }
    let cleaned = recording.map_channels(|name, values| {
        let mut values = values.to_vec();
        for fault in faults.iter().filter(|fault| fault.channel.as_deref().is_none_or(|faulty| faulty == name)) {
            values[recording.rows_within(fault.span.clone())].fill(f32::NAN);
        }
        values
    })?;
    Ok((cleaned, faults))
}

fn frozen(recording: &Recording) -> impl Iterator<Item = Range<usize>> {
    let (time, mains) = (recording.time(), recording.mains());
    let channels: Vec<_> = recording.channels().map(|(_, values)| values).collect();
    let repeats = (0..time.len()).map(|row| {
        let same = |values: &&[f32]| values[row].to_bits() == values[row - 1].to_bits();
        row > 0
            && !mains[row].is_nan()
            && time[row] - time[row - 1] <= recording.max_step()
            && channels.iter().all(same)
    });
    runs(repeats)
        .into_iter()
        .filter(|rows| time[rows.end - 1] - time[rows.start - 1] >= FROZEN.0 && rows.len() >= FROZEN.1)
}

fn impossible<'a>(recording: &'a Recording, name: &str, values: &'a [f32]) -> impl Iterator<Item = bool> + 'a {
    let bounded_by_mains = recording.submeter(name).is_some() && !recording.has_unmetered_generation();
    let (mains, generation) = (recording.mains(), recording.generation());
    values.iter().enumerate().map(move |(row, &watts)| {
        let exceeds =
            |near: usize| watts > mains[near] + generation.map_or(0.0, |watts| watts[near]) + SUBMETER_SLACK_WATTS;
        let mut nearby = row.saturating_sub(2)..mains.len().min(row + 3);
        watts.abs() > MAX_MAINS_WATTS || (bounded_by_mains && watts > SUBMETER_SLACK_WATTS && nearby.all(exceeds))
    })
}
