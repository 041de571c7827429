//! What a recording holds beyond its rows, as further columns of this project's CSV.
//!
//! They are written only where they are needed, and are empty in most rows, so that any program
//! reads the file as an ordinary table.

use nilm_core::{Error, GapEnergy, Recording, Result, Time};
use std::collections::BTreeMap;
use std::time::Duration;

const PERIOD: &str = "period (s)";
const GAP_START: &str = "gap start (s)";
const GAP_END: &str = "gap end (s)";
const GAP_ENERGY: &str = "gap energy (kWh)";

pub(crate) fn is_extra(header: &str) -> bool {
    [PERIOD, GAP_START, GAP_END, GAP_ENERGY].iter().any(|own| own.eq_ignore_ascii_case(header))
}

/// A column's header, and its few values by row.
pub(crate) type ExtraColumn = (String, BTreeMap<usize, f64>);

#[derive(Default)]
pub(crate) struct Extras {
    /// With this, the rows are also taken exactly as they are.
    pub period: Option<Duration>,
    pub gap_energy: Vec<GapEnergy>,
}

impl Extras {
    pub fn read(columns: &[ExtraColumn]) -> Result<Self, String> {
        let column =
            |own: &str| columns.iter().find(|(header, _)| own.eq_ignore_ascii_case(header)).map(|(_, values)| values);
        let period = column(PERIOD).and_then(|values| values.values().next());
        let period = period.map(|&seconds| Duration::from_micros((seconds * 1e6).round() as u64));
        let mut gap_energy = vec![];
        for (row, &kilowatt_hours) in column(GAP_ENERGY).into_iter().flatten() {
            let time = |header| {
                let seconds = column(header).and_then(|values| values.get(row));
                let seconds = seconds.ok_or_else(|| format!("a `{GAP_ENERGY}` has no `{header}`"))?;
                let micros = (seconds.fract() * 1e6).round() as i64;
                Ok::<_, String>(Time::from_micros(Time::from_seconds(*seconds as i64).micros().saturating_add(micros)))
            };
            gap_energy.push(GapEnergy::new(time(GAP_START)?..time(GAP_END)?, kilowatt_hours));
        }
        Ok(Self { period, gap_energy })
    }

    /// The columns to write. Each gap's energy is on the row before it, or on the next free one.
    pub fn columns(recording: &Recording, with_period: bool) -> Result<Vec<ExtraColumn>> {
        let mut columns = vec![];
        if with_period {
            columns.push((PERIOD.into(), [(0, recording.period().as_secs_f64())].into()));
        }
        let gaps = recording.gap_energy();
        let Some(spare_rows) = recording.len().checked_sub(gaps.len()) else {
            return Err(Error::data("gap energy", "there are more gaps than rows to write them on"));
        };
        let mut rows: Vec<usize> = vec![];
        for (index, gap) in gaps.iter().enumerate() {
            let before = recording.time().partition_point(|&time| time <= gap.span.start).saturating_sub(1);
            rows.push(before.min(spare_rows + index).max(rows.last().map_or(0, |last| last + 1)));
        }
        if !gaps.is_empty() {
            let column = |value: fn(&GapEnergy) -> f64| rows.iter().copied().zip(gaps.iter().map(value)).collect();
            columns.push((GAP_START.into(), column(|gap| gap.span.start.seconds())));
            columns.push((GAP_END.into(), column(|gap| gap.span.end.seconds())));
            columns.push((GAP_ENERGY.into(), column(|gap| gap.kilowatt_hours)));
        }
        Ok(columns)
    }
}
