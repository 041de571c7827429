use nilm_core::Error;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// What a column's numbers are. Reactive power in var and kvar counts as W and kW.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Unit {
    /// `W`.
    #[serde(rename = "W", alias = "w")]
    Watts,
    /// `kW`.
    #[serde(rename = "kW", alias = "kw")]
    Kilowatts,
    /// `Wh-interval`: the energy used in the row's interval.
    #[serde(rename = "Wh-interval", alias = "wh-interval")]
    WattHoursPerInterval,
    /// `kWh-interval`.
    #[serde(rename = "kWh-interval", alias = "kwh-interval")]
    KilowattHoursPerInterval,
    /// `Wh-counter`: a running total of energy.
    #[serde(rename = "Wh-counter", alias = "wh-counter")]
    WattHourCounter,
    /// `kWh-counter`.
    #[serde(rename = "kWh-counter", alias = "kwh-counter")]
    KilowattHourCounter,
}

impl Unit {
    const ALL: [Self; 6] = [
        Self::Watts,
        Self::Kilowatts,
        Self::WattHoursPerInterval,
        Self::KilowattHoursPerInterval,
        Self::WattHourCounter,
        Self::KilowattHourCounter,
    ];

    pub(crate) fn is_power(self) -> bool {
        matches!(self, Self::Watts | Self::Kilowatts)
    }

    pub(crate) fn is_counter(self) -> bool {
        matches!(self, Self::WattHourCounter | Self::KilowattHourCounter)
    }

    /// The same kind of unit, with or without the prefix `k`.
    pub(crate) fn with_kilo(self, kilo: bool) -> Self {
        let (plain, thousand) = match self {
            Self::Watts | Self::Kilowatts => (Self::Watts, Self::Kilowatts),
            Self::WattHourCounter | Self::KilowattHourCounter => (Self::WattHourCounter, Self::KilowattHourCounter),
            _ => (Self::WattHoursPerInterval, Self::KilowattHoursPerInterval),
        };
        if kilo { thousand } else { plain }
    }

    /// The watts that a value of 1 means, if it was used over `seconds`.
    pub(crate) fn watts(self, seconds: f64) -> f64 {
        match self {
            Self::Watts => 1.0,
            Self::Kilowatts => 1e3,
            Self::WattHoursPerInterval | Self::WattHourCounter => 3600.0 / seconds,
            Self::KilowattHoursPerInterval | Self::KilowattHourCounter => 3.6e6 / seconds,
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Watts => "W",
            Self::Kilowatts => "kW",
            Self::WattHoursPerInterval => "Wh-interval",
            Self::KilowattHoursPerInterval => "kWh-interval",
            Self::WattHourCounter => "Wh-counter",
            Self::KilowattHourCounter => "kWh-counter",
        })
    }
}

impl FromStr for Unit {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.into_iter().find(|unit| unit.to_string().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| Error::Setting {
            name: "unit",
            cause: format!("`{name}` is not W, kW, Wh-interval, kWh-interval, Wh-counter or kWh-counter"),
        })
    }
}
