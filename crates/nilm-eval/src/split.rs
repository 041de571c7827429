use crate::report::Report;
use crate::scorer::evaluate;
use nilm_core::{Disaggregator, Error, Recording, Result};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// How a recording is divided between training and testing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Split {
    /// Unbroken blocks of time. Each part is its own recording, so no window crosses between them.
    #[default]
    TimeBlocks,
    /// The protocol of Laouali et al.: each window, named by its target row, is dealt at random.
    ///
    /// Both parts keep the whole mains and hide each other's labels. Training windows then overlap
    /// test windows, so the scores are far better than those on later days.
    RandomWindows {
        /// Seeds the deal.
        seed: u64,
    },
}

/// One division of a recording.
#[derive(Clone, Debug)]
pub struct Fold {
    /// The parts to fit on.
    pub train: Vec<Recording>,
    /// The part to score on.
    pub test: Recording,
}

impl Split {
    /// Holds out `test_fraction` of the rows: the last ones, for time blocks.
    ///
    /// # Errors
    /// [`Error::Setting`] for a fraction outside 0 to 1, and [`Error::Data`] if it leaves a side empty.
    pub fn hold_out(&self, recording: &Recording, test_fraction: f64) -> Result<Fold> {
        Error::check_setting("test_fraction", test_fraction, f64::MIN_POSITIVE..1.0)?;
        let rows = recording.len();
        self.fold(recording, (rows as f64 * (1.0 - test_fraction)).round() as usize..rows)
    }

    /// `k` folds, in which each row is tested once.
    ///
    /// # Errors
    /// [`Error::Setting`] unless `k` is from 2 to 1,000, and at most the number of rows.
    pub fn folds(&self, recording: &Recording, k: usize) -> Result<Vec<Fold>> {
        let rows = recording.len();
        Error::check_setting("k", k, 2..=rows.min(1000))?;
        (0..k).map(|fold| self.fold(recording, fold * rows / k..(fold + 1) * rows / k)).collect()
    }

    fn fold(&self, recording: &Recording, test: Range<usize>) -> Result<Fold> {
        let rows = recording.len();
        if test.is_empty() || test.len() == rows {
            return Err(Error::data("split", format!("{rows} rows are too few to leave some on each side")));
        }
        let Self::RandomWindows { seed } = *self else {
            let around = [0..test.start, test.end..rows].into_iter().filter(|part| !part.is_empty());
            return Ok(Fold {
                train: around.map(|part| recording.slice(part)).collect::<Result<_>>()?,
                test: recording.slice(test)?,
            });
        };
        let mut places: Vec<usize> = (0..rows).collect();
        places.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let part = |tested: bool| {
            recording.map_channels(|name, values| {
                let is_label = recording.submeter(name).is_some();
                let hide = |(&value, place)| if is_label && test.contains(place) != tested { f32::NAN } else { value };
                values.iter().zip(&places).map(hide).collect()
            })
        };
        Ok(Fold { train: vec![part(false)?], test: part(true)? })
    }
}

/// Fits a model on each of `k` folds, and gives its report on the part that was held out.
///
/// # Errors
/// Those of [`Split::folds`], of `fit` and of [`evaluate`].
pub fn cross_validate<M: Disaggregator>(
    recording: &Recording,
    split: Split,
    k: usize,
    mut fit: impl FnMut(&[Recording]) -> Result<M>,
) -> Result<Vec<Report>> {
    split.folds(recording, k)?.iter().map(|fold| evaluate(&fit(&fold.train)?, &fold.test)).collect()
}
