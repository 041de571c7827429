use crate::time::Time;
use serde::{Deserialize, Serialize};

/// One reading from a meter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// When it was taken.
    pub time: Time,
    /// Active power, in watts.
    pub mains: f32,
    /// Reactive power, in var.
    pub reactive: Option<f32>,
    /// Local generation, in watts.
    pub generation: Option<f32>,
}

impl Sample {
    /// A reading of active power alone.
    pub fn new(time: Time, mains: f32) -> Self {
        Self { time, mains, reactive: None, generation: None }
    }

    /// Whether none of its values is NaN.
    pub fn is_known(&self) -> bool {
        [Some(self.mains), self.reactive, self.generation].iter().flatten().all(|value| !value.is_nan())
    }
}
