//! LOBPCG (Knyazev, 2001) for Ly = λDy.
//!
//! Each step takes the best vectors X within the span of the last ones, their preconditioned
//! residuals W, and the last step P.

use crate::error::{Error, Result};
use crate::fit::basis::Basis;
use crate::fit::dense::{eigh, product};
use crate::fit::graph::{Graph, NODES_PER_TASK};
use crate::fit::lanes::{LANES, Lanes, Panel, vectorised};
use crate::fit::multigrid::Multigrid;
use ndarray::{Array1, Array2, ArrayRef2, ArrayView1, Axis, concatenate, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

/// The largest ‖Ly − λDy‖ / ‖Dy‖ that is accepted.
pub(crate) const TOLERANCE: f64 = 1e-6;
/// A residual near λ would say little, so the solver also aims for this share of λ.
const SHARE_OF_VALUE: f64 = 0.01;
const MAX_STEPS: usize = 500;

/// A few spare vectors keep the last wanted one from converging slowly.
pub(crate) fn block_width(count: usize) -> usize {
    (count + 4).next_multiple_of(LANES)
}

pub(crate) fn eigenpairs(
    graph: &Graph,
    labels: &[u32],
    pieces: usize,
    count: usize,
) -> Result<(Array1<f64>, Array2<f64>)> {
    let width = block_width(count);
    let start = || (Basis::new(graph.nodes(), width), noise(graph, width));
    let (multigrid, (mut basis, mut residuals)) = rayon::join(|| Multigrid::new(graph), start);
    let multigrid = multigrid?;
    let mut values = Array1::zeros(width);
    for step in 0..MAX_STEPS {
        for (residual, direction) in residuals.iter_mut().zip(basis.directions_mut()) {
            // The first directions are plain noise, since the multigrid could make them all nearly alike.
            let raw = match step {
                0 => std::mem::replace(residual, vec![Lanes::zero(); graph.nodes()]),
                _ => multigrid.solve(residual),
            };
            remove_constants(graph, labels, pieces, &raw, direction);
        }
        basis.measure(graph, &residuals, &values);
        let mix;
        (values, mix) = best_within(&basis, width)?;
        basis.advance(&mix);
        let mut norms = vec![];
        for (panel, (x, residual)) in basis.best().iter().zip(&mut residuals).enumerate() {
            norms.extend(residual_of(graph, x, lanes_from(values.view(), panel * LANES), residual));
        }
        if (0..count).all(|index| norms[index] <= (SHARE_OF_VALUE * values[index]).clamp(1e-8, 0.9 * TOLERANCE)) {
            break;
        }
    }
    let best = basis.best();
    let vectors = Array2::from_shape_fn((graph.nodes(), count), |(node, at)| best[at / LANES][node].0[at % LANES]);
    Ok((values.slice_move(s![..count]), vectors))
}

fn noise(graph: &Graph, width: usize) -> Vec<Panel<f32>> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut noise = |&degree: &f64| Lanes(std::array::from_fn(|_| (rng.random::<f32>() - 0.5) / degree.sqrt() as f32));
    (0..width / LANES).map(|_| graph.degrees.iter().map(&mut noise).collect()).collect()
}

/// Sixteen of `all`, with zeros past its end.
fn lanes_from(all: ArrayView1<f64>, first: usize) -> Lanes<f64> {
    Lanes(std::array::from_fn(|lane| all.get(first + lane).copied().unwrap_or(0.0)))
}

/// Each column's relative residual.
pub(crate) fn residuals(graph: &Graph, values: &Array1<f64>, vectors: &Array2<f64>) -> Array1<f64> {
    let panel = |first: usize| {
        let x: Panel<f64> =
            (0..graph.nodes()).into_par_iter().map(|node| lanes_from(vectors.row(node), first)).collect();
        residual_of(graph, &x, lanes_from(values.view(), first), &mut vec![Lanes::zero(); x.len()])
    };
    (0..values.len()).step_by(LANES).flat_map(panel).take(values.len()).collect()
}

/// Writes Lx − λDx, and gives its size relative to Dx.
fn residual_of(graph: &Graph, x: &[Lanes<f64>], values: Lanes<f64>, out: &mut [Lanes<f32>]) -> [f64; LANES] {
    let task = |(task, out): (usize, &mut [Lanes<f32>])| {
        vectorised(
            #[inline(always)]
            || {
                let mut sums = [Lanes::zero(); 2];
                for (node, out) in (task * NODES_PER_TASK..).zip(out) {
                    let weighted = x[node] * graph.degrees[node];
                    let residual = graph.laplacian_at(x, node) - weighted * values;
                    sums = [sums[0] + residual * residual, sums[1] + weighted * weighted];
                    *out = residual.narrowed();
                }
                sums
            },
        )
    };
    let parts: Vec<_> = out.par_chunks_mut(NODES_PER_TASK).enumerate().map(task).collect();
    let [residual, weighted] =
        parts.into_iter().fold([Lanes::zero(); 2], |sums, part| [sums[0] + part[0], sums[1] + part[1]]);
    std::array::from_fn(|lane| (residual.0[lane] / weighted.0[lane]).sqrt())
}

/// Takes out each piece's mean, which is the part with eigenvalue zero.
fn remove_constants(graph: &Graph, labels: &[u32], pieces: usize, x: &[Lanes<f32>], out: &mut Panel<f64>) {
    let mut totals = vec![(Lanes::zero(), 0.0); pieces];
    vectorised(
        #[inline(always)]
        || {
            for ((&label, &degree), x) in labels.iter().zip(&graph.degrees).zip(x) {
                let (sum, mass) = &mut totals[label as usize];
                *sum += x.widened() * degree;
                *mass += degree;
            }
        },
    );
    let means: Vec<_> = totals.into_iter().map(|(sum, mass)| sum * mass.recip()).collect();
    out.par_iter_mut()
        .with_min_len(NODES_PER_TASK)
        .zip(x)
        .zip(labels)
        .for_each(|((out, x), &label)| *out = x.widened() - means[label as usize]);
}

/// Rayleigh-Ritz: the `width` lowest eigenvalues within the basis, and the mix that gives each.
fn best_within(Basis { mass, stiffness, .. }: &Basis, width: usize) -> Result<(Array1<f64>, Array2<f64>)> {
    let scale = mass.diag().mapv(|norm| if norm > 1e-280 { norm.sqrt().recip() } else { 0.0 });
    let units = Array2::from_diag(&scale);
    // X is kept whole. If weak directions could take part of it with them, they would undo its precision.
    let best = orthonormal(mass, &units.slice(s![.., ..width]))?;
    let others = units.slice(s![.., width..]);
    let beyond = &others - &product(&best, &product(&best.t(), &product(mass, &others)));
    let orthonormal = concatenate![Axis(1), best, orthonormal(mass, &beyond)?];
    if orthonormal.ncols() < width {
        return Err(Error::DependentVectors);
    }
    let reduced = product(&orthonormal.t(), &product(stiffness, &orthonormal));
    let (values, vectors) = eigh(&((&reduced + &reduced.t()) / 2.0))?;
    Ok((values.slice_move(s![..width]), product(&orthonormal, &vectors.slice(s![.., ..width]))))
}

/// Mixes of the basis that are orthonormal under `mass`, and span what the `mixes` do.
fn orthonormal(mass: &Array2<f64>, mixes: &ArrayRef2<f64>) -> Result<Array2<f64>> {
    let (sizes, axes) = eigh(&product(&mixes.t(), &product(mass, mixes)))?;
    // Directions that the basis barely spans would only amplify rounding.
    let first = sizes.iter().take_while(|&&size| size < 1e-7).count();
    Ok(product(mixes, &axes.slice(s![.., first..])) / &sizes.slice(s![first..]).mapv(f64::sqrt))
}
