//! What the examples share.

use anyhow::Context;
use ndarray_npy::{ReadNpyError, read_npy};
use nilm::ndarray::Array2;
use std::path::{Path, PathBuf};

/// A matrix from a `.npy` file of `f64` or `f32`.
pub fn read_matrix(path: &Path) -> anyhow::Result<Array2<f64>> {
    let matrix = match read_npy(path) {
        Err(ReadNpyError::WrongDescriptor(_)) => read_npy(path).map(|single: Array2<f32>| single.mapv(f64::from)),
        double => double,
    };
    matrix.with_context(|| format!("{}: expected a matrix of floats", path.display()))
}

/// The recording named on the command line, or else the bundled REFIT house.
pub fn recording_path() -> PathBuf {
    std::env::args_os()
        .nth(1)
        .map_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("../data/refit-house2.csv.gz"), PathBuf::from)
}
