//! The default network: sequence to sequence, for all appliances at once.

mod features;
mod network;
mod remix;
mod train;

pub(crate) use network::Net;
pub(crate) use train::train;

use crate::spec::Tiling;
use nilm_core::{Error, Result};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Finer data is averaged to at least this, and the estimate is then refined row by row.
pub(crate) const FINEST_PERIOD: Duration = Duration::from_secs(6);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Shape {
    /// The time scales, finest first. The LSTM runs on the last.
    levels: Vec<Level>,
    /// The cells in a training crop.
    crop: usize,
    /// The cells over which the base load is taken.
    base_window: usize,
    /// The cells before each one over which further, more recent, base loads are taken.
    floors: Vec<usize>,
    /// If set, the network is causal and reports each cell this many cells late.
    ahead: Option<usize>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Level {
    /// The steps of the level before that make one step here.
    stride: usize,
    width: usize,
    /// Residual blocks on the way down, and as many on the way up.
    blocks: usize,
}

impl Shape {
    /// Sizes the context in time, not in samples: a crop spans a wash cycle at any period.
    pub fn new(period: Duration, ahead: Option<usize>) -> Self {
        let seconds = period.as_secs_f64();
        // Data finer than half a minute gets a narrow first level, under one that steps by about a minute.
        let fold = if seconds < 24.0 { 2_f64.powf((60.0 / seconds).log2().round()).min(32.0) as usize } else { 1 };
        // A causal network hears from the coarser levels late, so its first level has more to do.
        let (width, blocks) = if ahead.is_some() { (24, 2) } else { (16, 1) };
        let fine = (fold > 1).then_some(Level { stride: 1, width, blocks });
        let floors = if fold > 1 { [3, 7, 15, 31].map(|steps| steps * fold).to_vec() } else { vec![] };
        // A causal network has one LSTM direction, so that one is wider.
        let coarse = Level { stride: 4, width: if ahead.is_some() { 96 } else { 64 }, blocks: 1 };
        let levels = fine.into_iter().chain([Level { stride: fold, width: 48, blocks: 2 }, coarse]);
        let crop = fold * ((15_000.0 / seconds) as usize).next_power_of_two().clamp(64, 256);
        let base_window = ((3900.0 / seconds) as usize).clamp(9, crop / 2) | 1;
        Self { levels: levels.collect(), crop, base_window, floors, ahead: ahead.map(|ahead| ahead.min(crop / 4)) }
    }

    pub fn tiling(&self) -> Tiling {
        match self.ahead {
            None => Tiling { before: self.crop / 2, keep: 7 * self.crop, after: self.crop / 2, sees_whole_tile: true },
            Some(ahead) => Tiling { before: self.crop / 2, keep: self.crop, after: ahead, sees_whole_tile: false },
        }
    }

    /// The cells in one step of the coarsest level.
    fn fold(&self) -> usize {
        self.levels.iter().map(|level| level.stride).product()
    }

    pub fn check(&self) -> Result<()> {
        Error::check_setting("levels", self.levels.len(), 1..=4)?;
        for level in &self.levels {
            Error::check_setting("stride", level.stride, 1..=32)?;
            Error::check_setting("blocks", level.blocks, 0..=8)?;
            Error::check_setting("width", level.width, 1..=4096)?;
        }
        Error::check_setting("crop", self.crop, self.fold().max(8)..=65_536)?;
        for &window in self.floors.iter().chain([&self.base_window]) {
            Error::check_setting("base_window", window, 1..=self.crop)?;
        }
        Error::check_setting("ahead", self.ahead.unwrap_or(0), 0..self.crop)
    }
}
