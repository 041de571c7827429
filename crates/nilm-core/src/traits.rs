use crate::{Appliance, Estimate, Points, Recording, Result};
use std::ops::Range;

/// Chooses the rows of a matrix that are most worth keeping.
pub trait Selector: Send + Sync {
    /// The numbers of at most `budget` distinct rows.
    fn select(&self, points: Points, budget: usize) -> Result<Vec<usize>>;
}

/// A fitted model that splits a home's consumption between appliances.
pub trait Disaggregator: Send + Sync {
    /// The appliances that it estimates.
    fn appliances(&self) -> &[Appliance];

    /// Estimates some rows of a recording, with the rows around them as context.
    ///
    /// The result equals those rows of [`disaggregate`](Self::disaggregate), so a long recording
    /// can be handled piece by piece in little memory.
    fn disaggregate_rows(&self, recording: &Recording, rows: Range<usize>) -> Result<Estimate>;

    /// Estimates every row of a recording. Its submeters are not looked at.
    fn disaggregate(&self, recording: &Recording) -> Result<Estimate> {
        self.disaggregate_rows(recording, 0..recording.len())
    }
}
