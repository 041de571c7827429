//! The space that LOBPCG searches: its best vectors X, its last step P, and new directions W.

use crate::fit::dense::product;
use crate::fit::graph::{Graph, NODES_PER_TASK};
use crate::fit::lanes::{LANES, Lanes, Panel, SUMS_AT_ONCE, add_multiples, vectorised};
use ndarray::{Array1, Array2, Axis, concatenate, s};
use rayon::prelude::*;
use std::ops::Range;

/// So many rows of a few panels fit in the first cache.
const ROWS_PER_TILE: usize = 32;

/// A square part of a small matrix, row by row.
type Block = [Lanes<f64>; LANES];

pub(crate) struct Basis {
    /// S, which is X, P and W in that order.
    panels: Vec<Panel<f64>>,
    /// SᵀDS.
    pub mass: Array2<f64>,
    /// SᵀLS.
    pub stiffness: Array2<f64>,
}

impl Basis {
    /// All zero, with `width` vectors in each of its parts.
    pub fn new(nodes: usize, width: usize) -> Self {
        let panels = (0..3 * width / LANES).into_par_iter().map(|_| vec![Lanes::zero(); nodes]).collect();
        Self { panels, mass: Array2::zeros((3 * width, 3 * width)), stiffness: Array2::zeros((3 * width, 3 * width)) }
    }

    /// X.
    pub fn best(&self) -> &[Panel<f64>] {
        &self.panels[..self.panels.len() / 3]
    }

    /// W.
    pub fn directions_mut(&mut self) -> &mut [Panel<f64>] {
        let first = 2 * self.panels.len() / 3;
        &mut self.panels[first..]
    }

    /// Brings both matrices up to date with a new W.
    ///
    /// The `residuals` LX − DXΛ give X's part of the stiffness afresh, so that no rounding builds up there.
    pub fn measure(&mut self, graph: &Graph, residuals: &[Panel<f32>], values: &Array1<f64>) {
        let task = |first: usize| {
            vectorised(
                #[inline(always)]
                || self.sums_over(first..graph.nodes().min(first + self.rows_per_task()), graph, residuals),
            )
        };
        let parts: Vec<_> = (0..graph.nodes()).into_par_iter().step_by(self.rows_per_task()).map(task).collect();
        // Summed in a fixed order, so that the number of threads changes nothing.
        let sums = parts.iter().fold(Array2::zeros(self.mass.dim()), |sums, part| sums + part);

        let width = values.len();
        let part = |index: usize| sums.slice(s![.., index * width..(index + 1) * width]);
        set_symmetric(&mut self.mass, 2 * width, &part(0).to_owned());
        set_symmetric(&mut self.stiffness, 2 * width, &part(1).to_owned());
        let of_best = &self.mass.slice(s![.., ..width]) * values + part(2);
        set_symmetric(&mut self.stiffness, 0, &of_best);
    }

    /// A task's sums take as much room as three times the width in rows, so it gets many more than that.
    fn rows_per_task(&self) -> usize {
        NODES_PER_TASK * self.panels.len()
    }

    /// Sᵀ[DW, LW, R], over some rows.
    #[inline(always)]
    fn sums_over(&self, rows: Range<usize>, graph: &Graph, residuals: &[Panel<f32>]) -> Array2<f64> {
        let count = self.panels.len();
        let mut blocks = vec![[Lanes::zero(); LANES]; count * count];
        let mut right = [Lanes::zero(); ROWS_PER_TILE];
        for tile in tiles(rows) {
            for (column, blocks) in blocks.chunks_mut(count).enumerate() {
                let panel = column % residuals.len();
                let direction = &self.panels[2 * residuals.len() + panel];
                for (right, node) in right.iter_mut().zip(tile.clone()) {
                    *right = match column / residuals.len() {
                        0 => direction[node] * graph.degrees[node],
                        // Nearly dependent directions would amplify the rounding of single precision.
                        1 => graph.laplacian_at(direction, node),
                        _ => residuals[panel][node].widened(),
                    };
                }
                for (block, left) in blocks.iter_mut().zip(&self.panels) {
                    add_transposed_product(block, &left[tile.clone()], &right);
                }
            }
        }
        Array2::from_shape_fn(self.mass.dim(), |(row, column)| {
            blocks[column / LANES * count + row / LANES][row % LANES].0[column % LANES]
        })
    }

    /// Makes X the given mix of the basis, and P the part of it that came from P and W.
    pub fn advance(&mut self, mix: &Array2<f64>) {
        let width = mix.ncols();
        let mut step = mix.clone();
        step.slice_mut(s![..width, ..]).fill(0.0);
        let change = concatenate![Axis(1), *mix, step, Array2::zeros(mix.dim())];
        for matrix in [&mut self.mass, &mut self.stiffness] {
            *matrix = product(&change.t(), &product(matrix, &change));
        }

        let block = |row: usize, column: usize| -> Block {
            std::array::from_fn(|at| Lanes(std::array::from_fn(|lane| mix[[row * LANES + at, column * LANES + lane]])))
        };
        let of_column = |column: usize| (0..self.panels.len()).map(|row| block(row, column)).collect();
        let mixes: Vec<Vec<Block>> = (0..width / LANES).map(of_column).collect();
        let mut chunks: Vec<_> = self.panels.iter_mut().map(|panel| panel.chunks_mut(NODES_PER_TASK)).collect();
        let tasks: Vec<Vec<_>> = std::iter::from_fn(|| chunks.iter_mut().map(Iterator::next).collect()).collect();
        tasks.into_par_iter().for_each(|mut panels| {
            vectorised(
                #[inline(always)]
                || advance_rows(&mut panels, &mixes),
            );
        });
    }
}

/// `mixes` has, for each panel of X, what each of the `panels` adds to it.
#[inline(always)]
fn advance_rows(panels: &mut [&mut [Lanes<f64>]], mixes: &[Vec<Block>]) {
    let count = mixes.len();
    let mut new = vec![[Lanes::zero(); ROWS_PER_TILE]; 2 * count];
    for tile in tiles(0..panels[0].len()) {
        for (place, mix) in mixes.iter().enumerate() {
            let mut sums = [Lanes::zero(); ROWS_PER_TILE];
            for (parts, target) in [(count..3 * count, count + place), (0..count, place)] {
                for part in parts {
                    add_product(&mut sums, &panels[part][tile.clone()], &mix[part]);
                }
                new[target] = sums;
            }
        }
        for (panel, new) in panels.iter_mut().zip(&new) {
            panel[tile.clone()].copy_from_slice(&new[..tile.len()]);
        }
    }
}

fn tiles(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(ROWS_PER_TILE).map(move |first| first..rows.end.min(first + ROWS_PER_TILE))
}

/// Sets the columns from `first` on, and the rows that mirror them.
fn set_symmetric(matrix: &mut Array2<f64>, first: usize, columns: &Array2<f64>) {
    let span = first..first + columns.ncols();
    matrix.slice_mut(s![.., span.clone()]).assign(columns);
    matrix.slice_mut(s![span, ..]).assign(&columns.t());
}

/// Adds leftᵀ · right.
#[inline(always)]
fn add_transposed_product(block: &mut Block, left: &[Lanes<f64>], right: &[Lanes<f64>]) {
    add_multiples(block, right, |group| left.iter().map(move |left| left.0.as_chunks().0[group]));
}

/// Adds rows · block. Sums beyond the last row get junk.
#[inline(always)]
fn add_product(sums: &mut [Lanes<f64>], rows: &[Lanes<f64>], block: &Block) {
    add_multiples(sums, block, |group| {
        let [a, b, c, d] = std::array::from_fn(|at| &rows[(group * SUMS_AT_ONCE + at).min(rows.len() - 1)].0);
        (0..LANES).map(move |lane| [a[lane], b[lane], c[lane], d[lane]])
    });
}
