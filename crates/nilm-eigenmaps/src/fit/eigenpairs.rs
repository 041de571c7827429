//! A graph's eigenpairs: the choice of solver, and the check of what it gives.

use crate::error::{Error, Result, check_setting};
use crate::fit::graph::Graph;
use crate::fit::{dense, lobpcg};
use crate::settings::Solver;
use ndarray::{Array1, Array2};

/// The dense solver is the quicker one up to about here.
const DENSE_UP_TO: usize = 200;
/// Its memory is quadratic and its time cubic, so it refuses more than this.
const MAX_DENSE: usize = 5000;

/// Solutions of Ly = λDy with yᵀDy = 1.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Eigenpairs {
    /// The eigenvalues, in increasing order.
    pub values: Array1<f64>,
    /// One eigenvector in each column, with its largest entry positive.
    pub vectors: Array2<f64>,
    /// Each ‖Ly − λDy‖ / ‖Dy‖, measured afresh. All are at most 1e-6.
    pub residuals: Array1<f64>,
}

impl Graph {
    /// The `count` eigenpairs with the smallest non-zero eigenvalues. There is one zero for each
    /// connected piece, and those are skipped.
    ///
    /// # Errors
    /// [`Error::Setting`] if `count` is 0, over 1,000 or more than the graph has, or if the graph is too
    /// large for the dense solver. [`Error::NotConverged`], [`Error::Overflow`],
    /// [`Error::DependentVectors`] or [`Error::Lapack`] if the solver fails.
    pub fn eigenpairs(&self, count: usize, solver: Solver) -> Result<Eigenpairs> {
        let (labels, pieces) = self.pieces();
        check_setting("components", count, 1..=(self.nodes() - pieces).min(1000))?;
        let is_small = self.nodes() - pieces < 5 * lobpcg::block_width(count)
            || (solver == Solver::Auto && self.nodes() <= DENSE_UP_TO);
        let (values, mut vectors) = if solver == Solver::Dense || is_small {
            check_setting("nodes for the dense solver", self.nodes(), ..=MAX_DENSE)?;
            dense::eigenpairs(self, pieces..pieces + count)?
        } else {
            lobpcg::eigenpairs(self, &labels, pieces, count)?
        };
        for mut vector in vectors.columns_mut() {
            // Entries that differ only by rounding tie, and the first of them decides.
            let largest = vector.fold(0.0, |largest: f64, entry| largest.max(entry.abs()));
            vector *= vector.iter().find(|entry| entry.abs() >= 0.999 * largest).map_or(1.0, |entry| entry.signum());
        }
        let residuals = lobpcg::residuals(self, &values, &vectors);
        match residuals.iter().position(|&residual| residual.is_nan() || residual > lobpcg::TOLERANCE) {
            Some(eigenvector) => Err(Error::NotConverged { eigenvector, residual: residuals[eigenvector] }),
            None => Ok(Eigenpairs { values, vectors, residuals }),
        }
    }
}
