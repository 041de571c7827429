//! LOBPCG (Knyazev, 2001) for Ly = λDy.
//!
//! Each step takes the best vectors X within the span of the last ones, their preconditioned
//! residuals W, and the last step P.

use crate::error::{Error, Result};
use crate::fit::dense::{eigh, product};
use crate::fit::graph::Graph;
use crate::fit::lanes::{LANES, Lanes};
use crate::fit::multigrid::Multigrid;
use ndarray::{Array1, Array2, Axis, concatenate, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

/// The largest ‖Ly − λDy‖ / ‖Dy‖ that is accepted.
pub(crate) const TOLERANCE: f64 = 1e-6;
/// A residual near λ would say little, so the solver also aims for this share of λ.
const SHARE_OF_VALUE: f64 = 0.01;
const MAX_STEPS: usize = 500;
const ROWS_PER_TILE: usize = 128;
const ROWS_PER_TASK: usize = 16 * ROWS_PER_TILE;

/// Sixteen vectors.
type Panel = Vec<Lanes<f64>>;

/// A few spare vectors keep the last wanted one from converging slowly.
pub(crate) fn block_width(count: usize) -> usize {
    (count + 4).next_multiple_of(LANES)
}

/// Vectors and their products with L, both in the order X, W, P.
struct Basis {
    vectors: Vec<Panel>,
    products: Vec<Panel>,
}

pub(crate) fn eigenpairs(
    graph: &Graph,
    labels: &[u32],
    pieces: usize,
    count: usize,
) -> Result<(Array1<f64>, Array2<f64>)> {
    let (nodes, width) = (graph.nodes(), block_width(count));
    let (panels, multigrid) = (width / LANES, Multigrid::new(graph)?);
    let zeros = || (0..3 * panels).into_par_iter().map(|_| vec![Lanes::zero(); nodes]).collect::<Vec<_>>();
    let mut basis = Basis { vectors: zeros(), products: zeros() };

    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut noise = |&degree: &f64| Lanes(std::array::from_fn(|_| (rng.random::<f32>() - 0.5) * degree as f32));
    let mut residuals: Vec<Vec<Lanes<f32>>> =
        (0..panels).map(|_| graph.degrees.iter().map(&mut noise).collect()).collect();
    let mut values = Array1::zeros(width);
    for _ in 0..MAX_STEPS {
        for (panel, residual) in (panels..).zip(&residuals) {
            remove_constants(graph, labels, pieces, &multigrid.solve(residual), &mut basis.vectors[panel]);
            graph.laplacian(
                &basis.vectors[panel],
                &mut basis.products[panel],
                #[inline(always)]
                |_, product| product,
            );
        }
        let mix;
        (values, mix) = best_within(&basis.gram(graph), width)?;
        basis.advance(&mix);
        let mut norms = vec![];
        for (panel, residual) in residuals.iter_mut().enumerate() {
            let values = Lanes(std::array::from_fn(|lane| values[panel * LANES + lane]));
            norms.extend(residual_of(graph, &basis.vectors[panel], &basis.products[panel], values, residual));
        }
        if (0..count).all(|index| norms[index] <= (SHARE_OF_VALUE * values[index]).clamp(1e-8, 0.9 * TOLERANCE)) {
            break;
        }
    }
    let vectors =
        Array2::from_shape_fn((nodes, count), |(node, index)| basis.vectors[index / LANES][node].0[index % LANES]);
    Ok((values.slice_move(s![..count]), vectors))
}

/// Each column's relative residual.
pub(crate) fn residuals(graph: &Graph, values: &Array1<f64>, vectors: &Array2<f64>) -> Array1<f64> {
    let lanes = |all: ndarray::ArrayView1<f64>, first: usize| {
        Lanes(std::array::from_fn(|lane| all.get(first + lane).copied().unwrap_or(0.0)))
    };
    let panel = |first: usize| {
        let x: Panel = vectors.outer_iter().map(|row| lanes(row, first)).collect();
        let mut product = x.clone();
        graph.laplacian(
            &x,
            &mut product,
            #[inline(always)]
            |_, product| product,
        );
        residual_of(graph, &x, &product, lanes(values.view(), first), &mut vec![Lanes::zero(); x.len()])
    };
    (0..values.len()).step_by(LANES).flat_map(panel).take(values.len()).collect()
}

/// Writes Lx − λDx, and gives its size relative to Dx.
fn residual_of(graph: &Graph, x: &Panel, product: &Panel, values: Lanes<f64>, out: &mut [Lanes<f32>]) -> [f64; LANES] {
    let task = |(task, out): (usize, &mut [Lanes<f32>])| {
        let mut sums = [Lanes::zero(); 2];
        for (node, out) in (task * ROWS_PER_TASK..).zip(out) {
            let weighted = x[node] * graph.degrees[node];
            let residual = product[node] - weighted * values;
            sums = [sums[0] + residual * residual, sums[1] + weighted * weighted];
            *out = Lanes(residual.0.map(|entry| entry as f32));
        }
        sums
    };
    let parts: Vec<_> = out.par_chunks_mut(ROWS_PER_TASK).enumerate().map(task).collect();
    let [residual, weighted] =
        parts.into_iter().fold([Lanes::zero(); 2], |sums, part| [sums[0] + part[0], sums[1] + part[1]]);
    std::array::from_fn(|lane| (residual.0[lane] / weighted.0[lane]).sqrt())
}

/// Takes out each piece's mean, which is the part with eigenvalue zero.
fn remove_constants(graph: &Graph, labels: &[u32], pieces: usize, x: &[Lanes<f32>], out: &mut Panel) {
    let mut totals = vec![(Lanes::zero(), 0.0); pieces];
    for ((&label, &degree), x) in labels.iter().zip(&graph.degrees).zip(x) {
        let (sum, mass) = &mut totals[label as usize];
        (*sum, *mass) = (*sum + Lanes(x.0.map(f64::from)) * degree, *mass + degree);
    }
    let means: Vec<_> = totals.into_iter().map(|(sum, mass)| sum * mass.recip()).collect();
    out.par_iter_mut()
        .with_min_len(ROWS_PER_TASK)
        .zip(x)
        .zip(labels)
        .for_each(|((out, x), &label)| *out = Lanes(x.0.map(f64::from)) - means[label as usize]);
}

/// Some rows of the panels, side by side.
fn tile<P: AsRef<[Lanes<f64>]>>(panels: &[P], rows: std::ops::Range<usize>) -> Array2<f64> {
    let mut values = Vec::with_capacity(rows.len() * panels.len() * LANES);
    rows.clone().for_each(|row| panels.iter().for_each(|panel| values.extend_from_slice(&panel.as_ref()[row].0)));
    Array2::from_shape_vec((rows.len(), panels.len() * LANES), values).unwrap_or_default()
}

fn tiles(rows: std::ops::Range<usize>) -> impl Iterator<Item = std::ops::Range<usize>> {
    rows.clone().step_by(ROWS_PER_TILE).map(move |first| first..rows.end.min(first + ROWS_PER_TILE))
}

impl Basis {
    /// SᵀDS and SᵀLS, for the vectors S.
    fn gram(&self, graph: &Graph) -> [Array2<f64>; 2] {
        let size = self.vectors.len() * LANES;
        let add = |sums: [Array2<f64>; 2], [mass, stiffness]: [Array2<f64>; 2]| {
            let [first, second] = sums;
            [first + mass, second + stiffness]
        };
        let zeros = || [Array2::zeros((size, size)), Array2::zeros((size, size))];
        let of_tile = |rows: std::ops::Range<usize>| {
            let vectors = tile(&self.vectors, rows.clone());
            let weighted = &vectors * &ndarray::aview1(&graph.degrees[rows.clone()]).insert_axis(Axis(1));
            [product(&vectors.t(), &weighted), product(&vectors.t(), &tile(&self.products, rows))]
        };
        let task =
            |first: usize| tiles(first..graph.nodes().min(first + ROWS_PER_TASK)).map(of_tile).fold(zeros(), add);
        // Summed in a fixed order, so that the number of threads changes nothing.
        (0..graph.nodes())
            .into_par_iter()
            .step_by(ROWS_PER_TASK)
            .map(task)
            .collect::<Vec<_>>()
            .into_iter()
            .fold(zeros(), add)
    }

    /// Makes X the given mix of the basis, and P the part of it that came from W and P.
    fn advance(&mut self, mix: &Array2<f64>) {
        let (width, panels) = (mix.ncols(), mix.ncols() / LANES);
        let mut step = mix.clone();
        step.slice_mut(s![..width, ..]).fill(0.0);
        let both = concatenate![Axis(1), *mix, step].as_standard_layout().into_owned();
        for all in [&mut self.vectors, &mut self.products] {
            let mut chunks: Vec<_> = all.iter_mut().map(|panel| panel.chunks_mut(ROWS_PER_TASK)).collect();
            let tasks: Vec<Vec<&mut [Lanes<f64>]>> =
                std::iter::from_fn(|| chunks.iter_mut().map(Iterator::next).collect()).collect();
            tasks.into_par_iter().for_each(|mut task| {
                for rows in tiles(0..task[0].len()) {
                    let mixed = product(&tile(&task, rows.clone()), &both);
                    for (row, mixed) in
                        rows.zip(mixed.as_slice().unwrap_or_default().as_chunks().0.chunks_exact(2 * panels))
                    {
                        (0..panels)
                            .chain(2 * panels..3 * panels)
                            .zip(mixed)
                            .for_each(|(panel, &mixed)| task[panel][row] = Lanes(mixed));
                    }
                }
            });
        }
    }
}

/// Rayleigh-Ritz: the `width` lowest eigenvalues within the basis, and the mix that gives each.
fn best_within([mass, stiffness]: &[Array2<f64>; 2], width: usize) -> Result<(Array1<f64>, Array2<f64>)> {
    let scale = mass.diag().mapv(|norm| if norm > 1e-280 { norm.sqrt().recip() } else { 0.0 });
    let column_scale = scale.view().insert_axis(Axis(1));
    let (sizes, axes) = eigh(&(mass * &scale * column_scale))?;
    // Directions that the basis barely spans would only amplify rounding.
    let first = sizes.iter().take_while(|&&size| size < 1e-9).count().min(sizes.len() - width);
    if sizes[first] <= 0.0 {
        return Err(Error::DependentVectors);
    }
    let orthonormal = &axes.slice(s![.., first..]) / &sizes.slice(s![first..]).mapv(f64::sqrt) * column_scale;
    let reduced = product(&orthonormal.t(), &product(stiffness, &orthonormal));
    let (values, vectors) = eigh(&((&reduced + &reduced.t()) / 2.0))?;
    Ok((values.slice_move(s![..width]), product(&orthonormal, &vectors.slice(s![.., ..width]))))
}
