//! The matrix product that every layer comes down to, on weights that are packed once.

use super::tensor::{Aligned, zeros};
use crate::simd::Vectors;
use crate::sparse::Sparse;
use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};
use std::ops::Range;

/// Weights from `taps` runs of `inputs` values to a row of outputs, with their biases.
///
/// The outputs are cut into panels of a few vectors. A panel's weights lie in the order in which the
/// product reads them, and its sums for several rows stay in registers.
pub struct Matrix {
    vectors: Vectors,
    taps: usize,
    inputs: usize,
    /// The vectors of each panel.
    panels: Vec<Range<usize>>,
    weights: Aligned,
    biases: Aligned,
}

/// Where the product finds its input: row `r` has its tap `t` at `r * row_step + t * tap_step`.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub values: &'a [f32],
    pub count: usize,
    pub row_step: usize,
    pub tap_step: usize,
}

/// Where the product goes: row `r` at `r * row_step`, which must start on a vector.
pub struct Sums<'a> {
    pub values: &'a mut [f32],
    pub row_step: usize,
    /// Whether the product is added to what is there, in place of the biases.
    pub accumulates: bool,
}

impl<'a> Rows<'a> {
    /// Rows of one tap.
    pub fn plain(values: &'a [f32], count: usize, row_step: usize) -> Self {
        Self { values, count, row_step, tap_step: 0 }
    }
}

impl<'a> Sums<'a> {
    pub fn new(values: &'a mut [f32], row_step: usize) -> Self {
        Self { values, row_step, accumulates: false }
    }
}

impl Matrix {
    /// Packs `weight(output, tap, input)` and `bias(output)`.
    pub fn new(
        vectors: Vectors,
        [outputs, taps, inputs]: [usize; 3],
        weight: impl Fn(usize, usize, usize) -> f32,
        bias: impl Fn(usize) -> f32,
    ) -> Self {
        let (lanes, pitch) = (vectors.lanes, vectors.pitch(outputs));
        let total = pitch / lanes;
        let count = total.div_ceil(if vectors.registers >= 32 { 4 } else { 3 });
        let panels: Vec<_> = (0..count).map(|panel| panel * total / count..(panel + 1) * total / count).collect();
        let mut weights = zeros(taps * inputs * pitch);
        for panel in &panels {
            let columns = panel.start * lanes..panel.end * lanes;
            let packed = &mut weights[taps * inputs * columns.start..taps * inputs * columns.end];
            for (index, packed) in packed.chunks_exact_mut(columns.len()).enumerate() {
                for (slot, output) in packed.iter_mut().zip(columns.start..outputs) {
                    *slot = weight(output, index / inputs, index % inputs);
                }
            }
        }
        let mut biases = zeros(pitch);
        (0..outputs).for_each(|output| biases[output] = bias(output));
        Self { vectors, taps, inputs, panels, weights, biases }
    }

    pub fn multiply(&self, rows: Rows, sums: Sums) {
        self.vectors.arch.dispatch(Product { matrix: self, rows, sums });
    }

    /// The product for one `item` of a sparse input, whose first tap lies `zeros_before` steps back.
    pub fn multiply_sparse(&self, input: &Sparse, item: usize, dilation: usize, zeros_before: usize, sums: Sums) {
        self.vectors.arch.dispatch(SparseProduct { matrix: self, input, item, dilation, zeros_before, sums });
    }

    /// A panel's weights for each tap and input in turn, and its biases.
    #[inline(always)]
    fn panel<S: Simd, const WIDTH: usize>(&self, first: usize) -> (&[[S::f32s; WIDTH]], [S::f32s; WIDTH]) {
        let depth = self.taps * self.inputs;
        let weights: &[S::f32s] = &cast_slice(&self.weights)[depth * first..][..depth * WIDTH];
        (weights.as_chunks().0, *vectors_at::<S, WIDTH>(&self.biases, first * S::F32_LANES))
    }
}

#[inline(always)]
fn vectors_at<S: Simd, const WIDTH: usize>(values: &[f32], at: usize) -> &[S::f32s; WIDTH] {
    cast_slice(&values[at..at + WIDTH * S::F32_LANES]).first_chunk().expect("the slice has that length")
}

#[inline(always)]
fn vectors_at_mut<S: Simd, const WIDTH: usize>(values: &mut [f32], at: usize) -> &mut [S::f32s; WIDTH] {
    cast_slice_mut(&mut values[at..at + WIDTH * S::F32_LANES]).first_chunk_mut().expect("the slice has that length")
}

struct Product<'a> {
    matrix: &'a Matrix,
    rows: Rows<'a>,
    sums: Sums<'a>,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for panel in &self.matrix.panels {
            // As many rows at once as leave registers for the panel's weights.
            match (panel.len(), S::REGISTER_COUNT >= 32) {
                (1, _) => self.panel::<S, 8, 1>(simd, panel.start),
                (2, true) => self.panel::<S, 8, 2>(simd, panel.start),
                (2, false) => self.panel::<S, 6, 2>(simd, panel.start),
                (3, true) => self.panel::<S, 8, 3>(simd, panel.start),
                (3, false) => self.panel::<S, 4, 3>(simd, panel.start),
                _ => self.panel::<S, 6, 4>(simd, panel.start),
            }
        }
    }
}

impl Product<'_> {
    #[inline(always)]
    fn panel<S: Simd, const HEIGHT: usize, const WIDTH: usize>(&mut self, simd: S, first: usize) {
        let row = self.blocks::<S, HEIGHT, WIDTH>(simd, first, 0);
        let row = self.blocks::<S, 4, WIDTH>(simd, first, row);
        let row = self.blocks::<S, 2, WIDTH>(simd, first, row);
        self.blocks::<S, 1, WIDTH>(simd, first, row);
    }

    /// Does `HEIGHT` rows at a time from `row` on, and gives the first that is left.
    #[inline(always)]
    fn blocks<S: Simd, const HEIGHT: usize, const WIDTH: usize>(
        &mut self,
        simd: S,
        first: usize,
        mut row: usize,
    ) -> usize {
        let Self { matrix, rows, sums } = self;
        let (weights, biases) = matrix.panel::<S, WIDTH>(first);
        while row + HEIGHT <= rows.count {
            let place = |offset: usize| (row + offset) * sums.row_step + first * S::F32_LANES;
            let mut totals = [biases; HEIGHT];
            if sums.accumulates {
                for (offset, total) in totals.iter_mut().enumerate() {
                    *total = *vectors_at::<S, WIDTH>(sums.values, place(offset));
                }
            }
            for tap in 0..matrix.taps {
                let weights = &weights[tap * matrix.inputs..][..matrix.inputs];
                let mut inputs: [&[f32]; HEIGHT] = [&[]; HEIGHT];
                for (offset, input) in inputs.iter_mut().enumerate() {
                    *input = &rows.values[(row + offset) * rows.row_step + tap * rows.tap_step..][..weights.len()];
                }
                for (index, weights) in weights.iter().enumerate() {
                    for (total, input) in totals.iter_mut().zip(inputs) {
                        add_scaled(simd, total, weights, input[index]);
                    }
                }
            }
            for (offset, total) in totals.into_iter().enumerate() {
                *vectors_at_mut::<S, WIDTH>(sums.values, place(offset)) = total;
            }
            row += HEIGHT;
        }
        row
    }
}

#[inline(always)]
fn add_scaled<S: Simd, const WIDTH: usize>(
    simd: S,
    total: &mut [S::f32s; WIDTH],
    weights: &[S::f32s; WIDTH],
    factor: f32,
) {
    let factor = simd.splat_f32s(factor);
    for (total, &weight) in total.iter_mut().zip(weights) {
        *total = simd.mul_add_e_f32s(factor, weight, *total);
    }
}

struct SparseProduct<'a> {
    matrix: &'a Matrix,
    input: &'a Sparse,
    item: usize,
    dilation: usize,
    zeros_before: usize,
    sums: Sums<'a>,
}

impl WithSimd for SparseProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for panel in &self.matrix.panels {
            match panel.len() {
                1 => self.panel::<S, 1>(simd, panel.start),
                2 => self.panel::<S, 2>(simd, panel.start),
                3 => self.panel::<S, 3>(simd, panel.start),
                _ => self.panel::<S, 4>(simd, panel.start),
            }
        }
    }
}

impl SparseProduct<'_> {
    #[inline(always)]
    fn panel<S: Simd, const WIDTH: usize>(&mut self, simd: S, first: usize) {
        let (weights, biases) = self.matrix.panel::<S, WIDTH>(first);
        let steps = self.input.shape()[1];
        for (row, sums) in self.sums.values.chunks_exact_mut(self.sums.row_step).enumerate() {
            let mut total = biases;
            for (tap, weights) in weights.chunks_exact(self.matrix.inputs).enumerate() {
                let step = (row + tap * self.dilation).wrapping_sub(self.zeros_before);
                if step >= steps {
                    continue;
                }
                for entry in self.input.entries() {
                    let (channel, value) = entry[self.item * steps + step];
                    add_scaled(simd, &mut total, &weights[channel as usize], value);
                }
            }
            *vectors_at_mut::<S, WIDTH>(sums, first * S::F32_LANES) = total;
        }
    }
}
