use crate::error::Result;
use nilm_points::Points;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

/// Selects rows at random: the yardstick for other selectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
#[non_exhaustive]
pub struct RandomRows {
    /// The seed of the choice.
    pub seed: u64,
}

impl RandomRows {
    /// Seeds the choice.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed }
    }

    /// `budget` distinct rows in random order, or all of them if there are fewer.
    ///
    /// # Errors
    /// None. It has the signature of the other selectors, so that it can stand in for them.
    pub fn select(&self, points: Points, budget: usize) -> Result<Vec<usize>> {
        let rows = points.dim().0;
        Ok(rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(self.seed), rows, budget.min(rows)).into_vec())
    }
}
