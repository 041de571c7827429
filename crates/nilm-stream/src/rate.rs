//! Watches whether samples come as often as the stream expects.

use nilm_core::{Error, Result, longest_step};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// This many steps in a row at another rate are no accident.
const SPELL: u32 = 15;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rate {
    /// Whether any step has been as short as the period allows.
    was_ever_quick: bool,
    /// The latest steps in a row that were too long or too short.
    wrong_steps: u32,
    latest_step: Duration,
}

impl Rate {
    /// Takes the step to the next sample, and tells whether that makes a spell at another rate.
    pub fn observe(&mut self, step: Duration, period: Duration) -> bool {
        let is_slow = step > longest_step(period);
        self.was_ever_quick |= !is_slow;
        self.wrong_steps = if is_slow || step < period / 2 { self.wrong_steps.saturating_add(1) } else { 0 };
        self.latest_step = step;
        self.was_ever_quick && self.wrong_steps == SPELL
    }

    /// An error if the samples have been too far apart from the start: that is no bad spell, but a wrong period.
    pub fn check(&self, period: Duration) -> Result<()> {
        if self.was_ever_quick || self.wrong_steps < SPELL {
            return Ok(());
        }
        let cause = format!("samples come every {:?}, but the stream expects one every {period:?}", self.latest_step);
        Err(Error::setting("period", cause))
    }
}
