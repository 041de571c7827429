use nilm_core::Error;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};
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
    /// `Wh-interval`: the energy used in the period that starts at the row.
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
    pub(crate) fn is_counter(self) -> bool {
        matches!(self, Self::WattHourCounter | Self::KilowattHourCounter)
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

impl FromStr for Unit {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::deserialize(name.to_lowercase().into_deserializer()).map_err(|_: serde::de::value::Error| {
            Error::Setting {
                name: "unit",
                cause: format!("`{name}` is not W, kW, Wh-interval, kWh-interval, Wh-counter or kWh-counter"),
            }
        })
    }
}

/// What it means when a column has no row for a while.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Silence {
    /// The meter was not heard: a long silence is a gap.
    #[default]
    Missing,
    /// The log is written only on change: the last value holds.
    Unchanged,
}

/// A column of a table, or an entity of a Home Assistant export, and the channel that it feeds.
///
/// Headers are compared without case, and a final `*` matches any ending. Columns that feed one
/// channel are summed, as phases are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Column {
    pub(crate) header: String,
    pub(crate) channel: Option<String>,
    pub(crate) unit: Option<Unit>,
    pub(crate) silence: Option<Silence>,
    pub(crate) subtract: bool,
    pub(crate) optional: bool,
}

impl Column {
    /// The mains, or one phase of it.
    pub fn mains(header: impl Into<String>) -> Self {
        Self::appliance(header).named("mains")
    }

    /// The mains' reactive power.
    pub fn reactive(header: impl Into<String>) -> Self {
        Self::appliance(header).named("mains_q")
    }

    /// Local generation.
    pub fn generation(header: impl Into<String>) -> Self {
        Self::appliance(header).named("generation")
    }

    /// An appliance, named by its header in lower case.
    pub fn appliance(header: impl Into<String>) -> Self {
        Self { header: header.into(), ..Self::default() }
    }

    /// Gives the channel another name.
    pub fn named(self, channel: impl Into<String>) -> Self {
        Self { channel: Some(channel.into()), ..self }
    }

    /// The unit, whatever the header and the reader say.
    pub fn unit(self, unit: Unit) -> Self {
        Self { unit: Some(unit), ..self }
    }

    /// What silence means, whatever the layout and the reader say.
    pub fn silence(self, silence: Silence) -> Self {
        Self { silence: Some(silence), ..self }
    }

    /// Subtracts the column from its channel, as for exported energy.
    pub fn subtract(self) -> Self {
        Self { subtract: true, ..self }
    }

    pub(crate) fn feeds(&self, channel: &str) -> bool {
        self.channel.as_deref() == Some(channel)
    }

    pub(crate) fn is_appliance(&self) -> bool {
        !nilm_core::Recording::RESERVED_NAMES.iter().any(|name| self.feeds(name))
    }
}
