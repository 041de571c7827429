use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use nilm_core::{Error, Estimate, Result, Time, kilowatt_hours};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// What a home used on one local day.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DailyEnergy {
    /// The day, in the time zone that was asked for.
    pub date: Date,
    /// Each appliance's kWh, in the estimate's order.
    pub appliances: Vec<f64>,
    /// The kWh that no appliance accounts for.
    pub other: f64,
    /// How much of the day had data. Gaps add no energy.
    pub covered: Duration,
}

/// An estimate's energy for each day that has data, with days as they fall in `zone`.
///
/// # Errors
/// [`Error::Data`] if a time has no date in that zone.
pub fn daily_energy(estimate: &Estimate, zone: &TimeZone) -> Result<Vec<DailyEnergy>> {
    let (watts, other) = (estimate.watts(), estimate.other());
    let mut days: Vec<DailyEnergy> = vec![];
    let mut midnight = Time::MIN;
    for (row, mut span) in estimate.recording().spans().enumerate().filter(|&(row, _)| !other[row].is_nan()) {
        while !span.is_empty() {
            if span.start >= midnight {
                let date;
                (date, midnight) =
                    day_of(span.start, zone).map_err(|cause| Error::data(format!("row {row}"), cause))?;
                days.push(DailyEnergy {
                    date,
                    appliances: vec![0.0; watts.nrows()],
                    other: 0.0,
                    covered: Duration::ZERO,
                });
            }
            let part = span.end.min(midnight) - span.start;
            if let Some(day) = days.last_mut() {
                day.appliances
                    .iter_mut()
                    .zip(watts.column(row))
                    .for_each(|(sum, &watts)| *sum += kilowatt_hours(watts, part));
                day.other += kilowatt_hours(other[row], part);
                day.covered += part;
            }
            span.start = span.start + part;
        }
    }
    Ok(days)
}

/// The local date at `time`, and the instant at which it ends.
fn day_of(time: Time, zone: &TimeZone) -> Result<(Date, Time), jiff::Error> {
    let local = Timestamp::from_microsecond(time.micros())?.to_zoned_datetime(zone.clone());
    let end = local.tomorrow()?.start_of_day()?;
    Ok((local.date(), Time::from_micros(end.timestamp().as_microsecond())))
}
