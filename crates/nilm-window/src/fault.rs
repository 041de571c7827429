use nilm_core::Time;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;

/// A kind of meter fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FaultKind {
    /// Every channel repeated its value exactly for an hour or more.
    Frozen,
    /// A reading that cannot be true: mains beyond 100 kW, or a submeter far above the mains.
    Spike,
    /// The mains read 0 W for an hour or more, while a submeter drew power.
    Dropout,
    /// The mains read 0 W throughout.
    AllZero,
    /// The mains have the wrong sign.
    Reversed,
    /// The channel is in kilowatts, and was read as watts.
    Kilowatts,
    /// The submeter has no readings.
    Empty,
    /// The submeter's power is mostly negative.
    Negative,
    /// The submeter is often above the mains.
    AboveMains,
    /// The submeter includes other submeters.
    Subtotal,
}

/// Readings that are not to be trusted: a stretch of them, or a whole channel.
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
    /// For a subtotal, the submeters that it includes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub includes: Vec<String>,
}

impl FaultKind {
    /// Whether such a fault is in a whole channel, and not in a stretch of it.
    pub fn is_whole_channel(self) -> bool {
        !matches!(self, Self::Frozen | Self::Spike | Self::Dropout)
    }
}

impl Fault {
    /// Whether the mains cannot be right as a whole, so that nothing can be made of the recording.
    pub fn voids_mains(&self) -> bool {
        self.kind.is_whole_channel() && self.channel.as_deref() == Some("mains")
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self.kind {
            FaultKind::Frozen => "frozen readings",
            FaultKind::Spike => "impossible spike",
            FaultKind::Dropout => "0 W while submeters draw power",
            FaultKind::AllZero => "is all zero",
            FaultKind::Reversed => "has its sign reversed, as from a clamp that is fitted backwards",
            FaultKind::Kilowatts => "is in kW, but was read as watts; give its unit",
            FaultKind::Empty => "is empty: it has no readings where the mains has",
            FaultKind::Negative => "is negative: its sign is reversed, or it measures generation",
            FaultKind::AboveMains => "is often above the mains: its scale or clock is wrong, or it has another supply",
            FaultKind::Subtotal => &format!("is a subtotal that includes `{}`", self.includes.join("`, `")),
        };
        let channel = self.channel.as_deref().unwrap_or("every channel");
        if self.kind.is_whole_channel() {
            return write!(f, "`{channel}` {cause}");
        }
        let start = jiff::Timestamp::from_microsecond(self.span.start.micros()).map_err(|_| fmt::Error)?;
        write!(f, "{cause} in {channel}: {} rows from {start}", self.rows)
    }
}
