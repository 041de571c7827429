//! Time as Unix seconds on the home's own clock, in the northern hemisphere.

use std::f64::consts::TAU;

pub(crate) const MINUTE: f64 = 60.0;
pub(crate) const HOUR: f64 = 3600.0;
pub(crate) const DAY: f64 = nilm_core::DAY.as_secs_f64();
const DAYS_IN_YEAR: f64 = 365.2422;
/// The day of 1970 with the most daylight.
const MIDSUMMER: f64 = 171.5;

/// The number of the stretch of `length` seconds that `time` lies in.
pub(crate) fn index_of(time: f64, length: f64) -> i64 {
    (time / length).floor() as i64
}

/// A cosine that is 1 at midsummer and -1 at midwinter.
pub(crate) fn summer(day: i64) -> f64 {
    (TAU * (day as f64 - MIDSUMMER) / DAYS_IN_YEAR).cos()
}

/// Like [`summer`], for the temperature, which lags the sun by a month.
pub(crate) fn warmth(day: i64) -> f64 {
    summer(day - 30)
}
