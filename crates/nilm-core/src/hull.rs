//! Plugs `nilm-hull` into this crate's traits and errors.

use crate::error::{Error, Result};
use crate::traits::Selector;
use nilm_hull::{ApproxHull, CertifiedHull, RandomRows};
use nilm_points::Points;

impl From<nilm_hull::Error> for Error {
    fn from(error: nilm_hull::Error) -> Self {
        use nilm_hull::Error::*;
        match error {
            Setting { name, value, range } => Self::out_of_range(name, &value, &range),
            Dimension { .. } | Columns { .. } | NoCompleteRow { .. } | Infinite { .. } | TooFar { .. } => {
                Self::data("points", error)
            }
            Direction { .. } => Self::data("directions", error),
            Damaged => Self::data("stored hull", error),
            _ => Self::External(error.into()),
        }
    }
}

impl Selector for ApproxHull {
    fn select(&self, points: Points, budget: usize) -> Result<Vec<usize>> {
        Ok(ApproxHull::select(self, points, budget)?)
    }
}

impl Selector for CertifiedHull {
    fn select(&self, points: Points, budget: usize) -> Result<Vec<usize>> {
        Ok(CertifiedHull::select(self, points, budget)?)
    }
}

impl Selector for RandomRows {
    fn select(&self, points: Points, budget: usize) -> Result<Vec<usize>> {
        Ok(RandomRows::select(self, points, budget)?)
    }
}
