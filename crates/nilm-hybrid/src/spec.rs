//! Everything about a model but its weights. This is the JSON in the model file.

use crate::{paper, sequence};
use ndarray::ArrayView3;
use nilm_core::{Error, Result};
use nilm_torch::{Parameters, TorchResult};
use nilm_window::Usage;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use tch::Tensor;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Load {
    pub name: String,
    #[serde(flatten)]
    pub usage: Usage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Spec {
    /// The period of the network's cells.
    pub period: Duration,
    /// The period of the training data, which a stream expects unless told otherwise.
    pub data_period: Duration,
    pub reactive: bool,
    pub loads: Vec<Load>,
    pub network: Architecture,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Architecture {
    Sequence(sequence::Shape),
    Paper(paper::Shape),
}

/// How a long section is cut up for prediction, in cells.
#[derive(Clone, Copy)]
pub(crate) struct Tiling {
    /// Context before the cells that are estimated.
    pub before: usize,
    /// The cells that are estimated.
    pub keep: usize,
    /// Context after them.
    pub after: usize,
    /// Whether an estimate depends on the whole tile, or on just `after` cells beyond its own.
    pub sees_whole_tile: bool,
}

impl Tiling {
    pub fn len(&self) -> usize {
        self.before + self.keep + self.after
    }

    /// The first cell that the tile of `cell` keeps. Tiles are fixed on the grid, so an estimate
    /// does not depend on which rows were asked for.
    pub fn tile_start(&self, cell: i64) -> i64 {
        cell - cell.rem_euclid(self.keep as i64)
    }

    /// The last cell that the estimate of `cell` depends on.
    pub fn last_needed(&self, cell: i64) -> i64 {
        self.after as i64 + if self.sees_whole_tile { self.tile_start(cell) + self.keep as i64 - 1 } else { cell }
    }
}

/// A fitted network on its device.
pub(crate) trait Network {
    /// From (tiles, channels, cells) of watts, the on-probability and the watts of the kept cells,
    /// each as (tiles, cells, appliances).
    fn predict(&self, tiles: ArrayView3<f32>) -> TorchResult<(Tensor, Tensor)>;
}

impl Spec {
    pub fn channels(&self) -> usize {
        1 + usize::from(self.reactive)
    }

    pub fn tiling(&self) -> Tiling {
        match &self.network {
            Architecture::Sequence(shape) => shape.tiling(),
            Architecture::Paper(shape) => shape.tiling(),
        }
    }

    pub fn build(&self, parameters: &mut Parameters) -> TorchResult<Box<dyn Network + '_>> {
        Ok(match &self.network {
            Architecture::Sequence(shape) => Box::new(sequence::Net::new(parameters, self, shape)?),
            Architecture::Paper(shape) => Box::new(paper::Nets::new(parameters, self, shape)?),
        })
    }

    /// Refuses sizes that the code cannot run on, whether settings or a file gave them.
    pub fn check(&self) -> Result<()> {
        for period in [self.period, self.data_period] {
            Error::check_setting("period", period, Duration::from_millis(1)..=Duration::from_secs(86_400))?;
        }
        Error::check_setting("appliances", self.loads.len(), 1..=1000)?;
        match &self.network {
            Architecture::Sequence(shape) => shape.check(),
            Architecture::Paper(shape) => shape.check(self),
        }
    }
}
