use nilm_core::{Error, Points, Result, Selector};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

/// Selects rows at random: the yardstick for other selectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomRows {
    seed: u64,
}

impl RandomRows {
    /// Seeds the choice.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed }
    }
}

impl Selector for RandomRows {
    fn select(&self, points: Points, budget: usize) -> Result<Vec<usize>> {
        let rows = points.dim().0;
        Ok(rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(self.seed), rows, budget.min(rows)).into_vec())
    }
}

/// Row numbers for training, validation and test, each in increasing order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Partition {
    /// Every selected row, and random ones up to the size that was asked for.
    pub train: Vec<usize>,
    /// Random rows.
    pub validation: Vec<usize>,
    /// All other rows.
    pub test: Vec<usize>,
}

impl Partition {
    /// ApproxHull's split, for any selector: `train` and `validation` are numbers of rows.
    pub fn new<'a>(
        selector: &dyn Selector,
        points: impl Into<Points<'a>>,
        train: usize,
        validation: usize,
        seed: u64,
    ) -> Result<Self> {
        let points = points.into();
        let rows = points.dim().0;
        Error::check_setting("train", train, 1..=rows)?;
        Error::check_setting("validation", validation, 0..=rows - train)?;
        let mut order = selector.select(points, train)?;
        let mut free = vec![true; rows];
        if order.len() > train || !order.iter().all(|&row| free.get_mut(row).is_some_and(std::mem::take)) {
            return Err(Error::data("selector", format!("must give at most {train} distinct rows below {rows}")));
        }
        let selected = order.len();
        order.extend((0..rows).filter(|&row| free[row]));
        order[selected..].shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let [train, validation, test] = [0..train, train..train + validation, train + validation..rows].map(|part| {
            order[part.clone()].sort_unstable();
            order[part].to_vec()
        });
        Ok(Self { train, validation, test })
    }
}
