//! What the examples share.

use anyhow::Context;
use ndarray_npy::{ReadNpyError, read_npy};
use nilm::Recording;
use nilm::ndarray::Array2;
use std::path::Path;

/// A matrix from a `.npy` file of `f64` or `f32`.
pub fn read_matrix(path: &Path) -> anyhow::Result<Array2<f64>> {
    let matrix = match read_npy(path) {
        Err(ReadNpyError::WrongDescriptor(_)) => read_npy(path).map(|single: Array2<f32>| single.mapv(f64::from)),
        double => double,
    };
    matrix.with_context(|| format!("{}: expected a matrix of floats", path.display()))
}

/// The recording named on the command line, or else a simulated month.
pub fn recording() -> nilm::Result<Recording> {
    match std::env::args_os().nth(1) {
        Some(path) => nilm::read(path),
        None => {
            eprintln!(
                "This home is simulated, so its scores say nothing about real ones. Name a recording to use that."
            );
            nilm::sim::Home::new(0).days(30).simulate()
        }
    }
}
