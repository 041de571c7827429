use crate::affinity::Affinity;
use crate::index::Index;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// How Ly = λDy is solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Solver {
    /// Dense for small graphs, and sparse otherwise.
    #[default]
    Auto,
    /// LAPACK, for up to 5,000 nodes.
    Dense,
    /// LOBPCG with a multigrid preconditioner. It works on a block of vectors, so it finds repeated
    /// eigenvalues. A graph with too few nodes for that block is solved densely.
    Sparse,
}

/// Settings for Laplacian eigenmaps. Fitting with them needs the feature `fit`.
///
/// ```
/// use nilm_eigenmaps::{Affinity, Eigenmaps};
///
/// let settings = Eigenmaps::default().components(2).affinity(Affinity::Neighbours(10));
/// assert_eq!((settings.components, settings.landmarks), (2, None));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
#[non_exhaustive]
pub struct Eigenmaps {
    /// The number of coordinates.
    pub components: usize,
    /// Which points are joined, and how strongly.
    pub affinity: Affinity,
    /// The most points in the graph, if there is a limit.
    pub landmarks: Option<usize>,
    /// The eigensolver.
    pub solver: Solver,
    /// The seed of the landmarks and of the neighbour search.
    pub seed: u64,
}

impl Default for Eigenmaps {
    fn default() -> Self {
        Self { components: 8, affinity: Affinity::Neighbours(15), landmarks: None, solver: Solver::Auto, seed: 0 }
    }
}

impl Eigenmaps {
    /// The number of coordinates: 8 by default.
    pub fn components(self, components: usize) -> Self {
        Self { components, ..self }
    }

    /// The graph: 15 nearest neighbours by default.
    pub fn affinity(self, affinity: Affinity) -> Self {
        Self { affinity, ..self }
    }

    /// Builds the graph on at most this many random distinct points, and maps the others as new ones.
    pub fn landmarks(self, landmarks: usize) -> Self {
        Self { landmarks: Some(landmarks), ..self }
    }

    /// The eigensolver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Seeds the choice of landmarks and of the neighbour search's cells.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    pub(crate) fn index(&self, points: Array2<f32>) -> Index {
        Index::new(points, if let Affinity::Neighbours(count) = self.affinity { count } else { 1 }, self.seed)
    }
}
