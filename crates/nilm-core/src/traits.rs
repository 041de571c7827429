use crate::{Appliance, Error, Estimate, Points, Recording, Result};
use ndarray::{Array2, ArrayView1};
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

/// A fitted model that names the appliance behind a curve of watts.
pub trait Classifier: Send + Sync {
    /// The names that it can give.
    fn classes(&self) -> &[String];

    /// Each class's probability for each curve, of shape (curves, classes).
    fn probabilities(&self, curves: &[&[f32]]) -> Result<Array2<f32>>;

    /// The most probable class of each curve.
    fn classify(&self, curves: &[&[f32]]) -> Result<Vec<&str>> {
        let best = |row: ArrayView1<f32>| {
            row.iter().zip(self.classes()).max_by(|a, b| a.0.total_cmp(b.0)).map(|(_, class)| class.as_str())
        };
        self.probabilities(curves)?
            .outer_iter()
            .map(best)
            .collect::<Option<_>>()
            .ok_or_else(|| Error::data("classifier", "has no classes"))
    }
}
