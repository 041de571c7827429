//! Which points are neighbours, and their weights.

use crate::best::Neighbour;
use crate::error::{Result, check_setting};
use crate::index::Search;
use serde::{Deserialize, Serialize};

/// The most edges that a graph may have: a few gigabytes.
const MAX_EDGES: usize = 100_000_000;
/// A fixed kernel's weights are kept above this, so that no edge underflows to nothing.
const MIN_WEIGHT: f32 = 1e-12;
/// A flatter kernel keeps neighbours less well.
const SHARPNESS: f32 = 2.5;

/// Which points are joined, and how strongly.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Affinity {
    /// Each point is joined to this many nearest others, with weight exp(−2.5 d²/σ²), where σ is its
    /// distance to the furthest of them. The two directions of an edge are averaged.
    Neighbours(usize),
    /// As in the LE-CRNN paper: points with d² < `epsilon` are joined with weight exp(−d²/`width`).
    Epsilon {
        /// The limit on the squared distance.
        epsilon: f32,
        /// The heat kernel's width.
        width: f32,
    },
}

impl Affinity {
    pub(crate) fn check(self) -> Result<()> {
        match self {
            Self::Neighbours(count) => check_setting("neighbours", count, 1..=1000),
            Self::Epsilon { epsilon, width } => {
                check_setting("epsilon", epsilon, f32::MIN_POSITIVE..=f32::MAX)?;
                check_setting("width", width, f32::MIN_POSITIVE..=f32::MAX)
            }
        }
    }

    pub(crate) fn search(self, points: usize) -> Search {
        match self {
            Self::Neighbours(count) => Search::nearest(count),
            Self::Epsilon { epsilon, .. } => {
                Search { count: (MAX_EDGES / points).max(1), within: epsilon.next_down(), exact: true }
            }
        }
    }

    /// Each neighbour's place and weight. They must come nearest first.
    pub(crate) fn weights(self, neighbours: &[Neighbour]) -> impl Iterator<Item = (u32, f32)> + Clone {
        let width = match self {
            Self::Neighbours(_) => {
                neighbours.last().map_or(0.0, |furthest| furthest.0 / SHARPNESS).max(f32::MIN_POSITIVE)
            }
            Self::Epsilon { width, .. } => width,
        };
        neighbours.iter().map(move |&(square, place)| (place, (-square / width).exp().max(MIN_WEIGHT)))
    }
}
