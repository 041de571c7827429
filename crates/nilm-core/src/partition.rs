use crate::error::{Error, Result};
use crate::traits::Selector;
use nilm_points::Points;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

/// Row numbers for training, validation and test, each in increasing order.
///
/// ```
/// use nilm_core::{Partition, Points, Result, Selector};
///
/// struct First;
///
/// impl Selector for First {
///     fn select(&self, _: Points, _: usize) -> Result<Vec<usize>> {
///         Ok(vec![0])
///     }
/// }
///
/// let split = Partition::new(&First, &ndarray::Array2::<f32>::zeros((10, 2)), 6, 3, 0)?;
/// assert_eq!((split.train[0], split.train.len(), split.test.len()), (0, 6, 1));
/// # Ok::<(), nilm_core::Error>(())
/// ```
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
    ///
    /// # Errors
    /// [`Error::Setting`] if `train` is 0 or there are too few rows, those of the selector, and
    /// [`Error::Data`] if it gives too many rows, a row twice or one that does not exist.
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
