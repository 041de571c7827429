//! Laplacian eigenmaps (Belkin and Niyogi, 2003) for any `f32` or `f64` matrix view.
//!
//! Points become the nodes of a neighbour graph with weights W and degrees D. Their coordinates are
//! the solutions of (D − W)y = λDy, yᵀDy = 1, with the smallest non-zero λ.
//!
//! ```
//! # #[cfg(feature = "fit")] {
//! use ndarray::Array2;
//! use nilm_eigenmaps::Eigenmaps;
//!
//! // One coordinate unrolls a spiral.
//! let spiral = Array2::from_shape_fn((500, 2), |(row, axis)| {
//!     let angle = 3.0 + row as f64 / 50.0;
//!     angle * if axis == 0 { angle.cos() } else { angle.sin() }
//! });
//! let (map, unrolled) = Eigenmaps::default().components(1).fit_transform(&spiral)?;
//! assert!(unrolled[[0, 0]] * unrolled[[499, 0]] < 0.0);
//! assert_eq!(map.transform(&spiral)?, unrolled);
//! # }
//! # Ok::<(), nilm_eigenmaps::Error>(())
//! ```
//!
//! # Input
//!
//! - Equal points are one node, and get the same coordinates.
//! - If the graph falls into pieces, each is joined to the points nearest to it, so the coordinates
//!   stay determined. [`Eigenmap::pieces`] tells how many there were.
//! - Each coordinate's largest entry is positive, so signs do not flip between runs.
//! - Distances are Euclidean, in single precision after centring and scaling. NaN and infinity are errors.
//! - The result does not depend on the points' scale or offset, unless an epsilon is set in their units.
//! - The result does not depend on the number of threads.
//!
//! # LAPACK
//!
//! Fitting, and the eigenpairs of a graph, need LAPACK and the default feature `fit`. The final
//! program chooses which LAPACK: either `nilm-setup` and `nilm_build::link()`, or a backend feature
//! on its own dependency on `ndarray-linalg`, such as `openblas-system`.
//!
//! Without that feature the crate is pure Rust. It still deserialises an [`Eigenmap`], places points
//! with it, and finds [`nearest_neighbours`].

mod affinity;
mod best;
mod centres;
mod error;
#[cfg(feature = "fit")]
mod fit;
mod index;
mod map;
mod panel;
mod scaling;
mod settings;

pub use affinity::Affinity;
pub use error::{Error, Result};
#[cfg(feature = "fit")]
pub use fit::{eigenpairs::Eigenpairs, graph::Graph};
pub use index::{EXACT_UP_TO, nearest_neighbours};
pub use map::Eigenmap;
pub use nilm_points::Points;
pub use settings::{Eigenmaps, Solver};
