use crate::message::quoted;
use crate::unit::Unit;
use nilm_core::Recording;
use serde::{Deserialize, Serialize};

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

/// A column of a table, an entity of a Home Assistant export or a meter of a data set, and the
/// channel that it feeds.
///
/// Headers are compared without case, `*` matches any text, and `@4` is a table's fourth column.
/// Columns that feed one channel are summed, as phases are.
///
/// ```
/// use nilm_io::{Column, Reader, Unit};
///
/// let text = "time,flow,volume\n0,in,0.25\n0,out,0.05\n900,in,0.25\n900,out,0.05\n";
/// let volume = Column::mains("volume").unit(Unit::KilowattHoursPerInterval);
/// let import = volume.clone().rows_where("flow", "in");
/// let export = volume.rows_where("flow", "out").subtract();
/// let (house, _) = Reader::default().column(import).column(export).read_bytes("meter", text.as_bytes())?;
/// assert_eq!(house.mains(), [800., 800.]);
/// # Ok::<(), nilm_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Column {
    pub(crate) header: String,
    pub(crate) channel: Option<String>,
    pub(crate) unit: Option<Unit>,
    pub(crate) silence: Option<Silence>,
    pub(crate) subtract: bool,
    pub(crate) optional: bool,
    pub(crate) rows_where: Vec<(String, String)>,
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

    /// An appliance, named in lower case by its header, or by the value that chooses its rows.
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

    /// Takes this column only from the rows that have `value` under `header`, as
    /// [`Reader::rows_where`](crate::Reader::rows_where) does for all columns.
    pub fn rows_where(mut self, header: impl Into<String>, value: impl Into<String>) -> Self {
        self.rows_where.push((header.into(), value.into()));
        self
    }

    pub(crate) fn feeds(&self, channel: &str) -> bool {
        self.channel.as_deref() == Some(channel)
    }

    pub(crate) fn is_appliance(&self) -> bool {
        !Recording::RESERVED_NAMES.iter().any(|name| self.feeds(name))
    }

    /// The flag that reads this column under `header`, with `suffix` added to its value.
    pub(crate) fn flag(&self, header: &str, suffix: &str) -> String {
        let flag = match self.channel.as_deref() {
            Some("mains") if self.subtract => "export",
            Some("mains") => "mains",
            Some("mains_q") => "reactive",
            Some("generation") => "generation",
            _ => "appliance",
        };
        let name =
            self.channel.as_ref().filter(|_| self.is_appliance()).map_or(String::new(), |name| format!("={name}"));
        let rows: String = self.rows_where.iter().map(|(header, value)| format!("@{header}={value}")).collect();
        format!("--{flag} {}", quoted(&format!("{header}{name}{rows}{suffix}")))
    }
}
