use serde::{Deserialize, Serialize};

/// Why training ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// It took all its steps.
    Finished,
    /// The validation loss had stopped falling.
    Early,
}

/// How one network's training went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Training {
    /// What was trained.
    pub task: String,
    /// The steps taken.
    pub steps: usize,
    /// Why it ended.
    pub stop: Stop,
    /// The validation loss of the weights that were kept: the lowest that was seen.
    pub validation_loss: Option<f64>,
}

impl Training {
    /// A training that took all of so many steps, without validation.
    pub fn finished(task: impl Into<String>, steps: usize) -> Self {
        Self { task: task.into(), steps, stop: Stop::Finished, validation_loss: None }
    }
}
