//! Dense linear algebra: LAPACK for eigenproblems, and `gemm` for products.

use crate::error::{Error, Result};
use crate::fit::graph::Graph;
use ndarray::{Array1, Array2, ArrayRef2, Axis, s};
use ndarray_linalg::{Eigh, UPLO};
use std::ops::Range;

pub(crate) fn eigh(symmetric: &Array2<f64>) -> Result<(Array1<f64>, Array2<f64>)> {
    if !symmetric.iter().all(|entry| entry.is_finite()) {
        return Err(Error::Overflow);
    }
    symmetric.eigh(UPLO::Lower).map_err(|cause| Error::Lapack(cause.into()))
}

/// The eigenpairs of Ly = λDy that have these ranks. A node without an edge counts as a zero.
pub(crate) fn eigenpairs(graph: &Graph, ranks: Range<usize>) -> Result<(Array1<f64>, Array2<f64>)> {
    let scale =
        Array1::from_iter(graph.degrees.iter().map(|&degree| if degree > 0.0 { degree.sqrt().recip() } else { 0.0 }));
    let mut normalised = Array2::from_diag(&scale.mapv(|scale| f64::from(scale > 0.0)));
    for node in 0..graph.nodes() {
        for &(other, weight) in graph.edges_of(node) {
            normalised[[node, other as usize]] = -f64::from(weight) * scale[node] * scale[other as usize];
        }
    }
    let (values, vectors) = eigh(&normalised)?;
    Ok((values.slice_move(s![ranks.clone()]), &vectors.slice(s![.., ranks]) * &scale.insert_axis(Axis(1))))
}

/// `left · right`, on this thread. BLAS would start its own threads, which then fight rayon's.
pub(crate) fn product(left: &ArrayRef2<f64>, right: &ArrayRef2<f64>) -> Array2<f64> {
    assert_eq!(left.ncols(), right.nrows());
    let mut out = Array2::zeros((left.nrows(), right.ncols()));
    let ((rows, columns), a, b) = (out.dim(), left.strides(), right.strides());
    // SAFETY: the pointers, sizes and strides are those of three live arrays, and `out` is its own.
    unsafe {
        let (to, depth, serial) = (out.as_mut_ptr(), left.ncols(), gemm::Parallelism::None);
        gemm::gemm(
            rows,
            columns,
            depth,
            to,
            1,
            columns as isize,
            false,
            left.as_ptr(),
            a[1],
            a[0],
            right.as_ptr(),
            b[1],
            b[0],
            0.0,
            1.0,
            false,
            false,
            false,
            serial,
        );
    }
    out
}
