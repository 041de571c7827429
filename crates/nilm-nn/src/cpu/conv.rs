use super::matrix::{Matrix, Rows, Sums};
use super::tensor::{self, Aligned, Tensor};
use super::winograd::Winograd;
use crate::layers::{Activation, Conv};
use crate::simd::Vectors;
use crate::sparse::Sparse;

/// Output rows are made this many at a time, so that they are still in cache for the activation.
const ROWS_PER_CHUNK: usize = 96;
/// Weights beyond this many do not stay in cache themselves, so each pass over them makes more rows.
const CACHED_WEIGHTS: usize = 1 << 17;
const ROWS_PER_LONG_CHUNK: usize = 576;

/// A convolution with its packed weights.
pub struct PackedConv {
    pub(super) layer: Conv,
    vectors: Vectors,
    matrix: Matrix,
    winograd: Option<Winograd>,
}

impl PackedConv {
    pub(super) fn new(vectors: Vectors, layer: Conv, weights: &[f32], biases: &[f32]) -> Self {
        let Conv { outputs, kernel, inputs, .. } = layer;
        let weight = |output, tap, input| weights[(output * kernel + tap) * inputs + input];
        let matrix = Matrix::new(vectors, [outputs, kernel, inputs], weight, |output| biases[output]);
        Self { layer, vectors, matrix, winograd: Winograd::new(vectors, layer, weight, biases) }
    }

    /// The output steps for so many input steps, with these zeros around them.
    fn steps(&self, steps: usize, (before, after): (usize, usize)) -> usize {
        (before + steps + after).saturating_sub(self.layer.reach()).div_ceil(self.layer.stride())
    }

    /// The output for `x`, with so many steps of zeros before and after it.
    pub(super) fn apply(&self, x: &Tensor, zeros: (usize, usize)) -> Tensor {
        let mut out = Tensor::blank(self.vectors, [x.batch, self.steps(x.steps, zeros), self.layer.outputs]);
        let (pitch, stride) = (out.pitch, self.layer.stride());
        let Conv { outputs, kernel, inputs, .. } = self.layer;
        let rows_per_chunk =
            if outputs * kernel * inputs > CACHED_WEIGHTS { ROWS_PER_LONG_CHUNK } else { ROWS_PER_CHUNK };
        let mut padded = tensor::zeros(0);
        for item in 0..x.batch {
            for (chunk, sums) in out.item_mut(item).chunks_mut(rows_per_chunk * pitch).enumerate() {
                let count = sums.len() / pitch;
                let first = (chunk * rows_per_chunk * stride) as isize - zeros.0 as isize;
                let len = (count - 1) * stride + self.layer.reach() + 1;
                let values = with_zeros(x.item(item), first * x.pitch as isize, len * x.pitch, &mut padded);
                let done = self.winograd.as_ref().map_or(0, |winograd| winograd.apply(values, count, sums));
                let rows = Rows {
                    values: &values[done * x.pitch..],
                    count: count - done,
                    row_step: stride * x.pitch,
                    tap_step: self.layer.dilation * x.pitch,
                };
                self.matrix.multiply(rows, Sums::new(&mut sums[done * pitch..], pitch));
                self.activate(sums, &values[self.layer.zeros().0 * x.pitch..]);
            }
        }
        out
    }

    /// The layer must have a stride of 1, and no residual.
    pub(super) fn apply_sparse(&self, x: &Sparse) -> Tensor {
        let [batch, steps, _] = x.shape();
        let zeros = self.layer.zeros();
        let mut out = Tensor::blank(self.vectors, [batch, self.steps(steps, zeros), self.layer.outputs]);
        let pitch = out.pitch;
        for item in 0..batch {
            self.matrix.multiply_sparse(x, item, self.layer.dilation, zeros.0, Sums::new(out.item_mut(item), pitch));
            self.activate(out.item_mut(item), &[]);
        }
        out
    }

    fn activate(&self, sums: &mut [f32], input: &[f32]) {
        // Unlike `max`, this passes NaN on, and is one instruction.
        let relu = |sum: f32| if sum < 0.0 { 0.0 } else { sum };
        self.vectors.run(
            #[inline(always)]
            || match self.layer.activation {
                Activation::None => {}
                Activation::Relu => {
                    for sum in sums {
                        *sum = relu(*sum);
                    }
                }
                Activation::Residual => {
                    for (sum, input) in sums.iter_mut().zip(input) {
                        *sum = relu(*sum) + input;
                    }
                }
            },
        );
    }
}

/// `len` values from `start` on, with zeros beyond the ends. Only then are they copied, into `padded`.
fn with_zeros<'a>(values: &'a [f32], start: isize, len: usize, padded: &'a mut Aligned) -> &'a [f32] {
    let clamp = |at: isize| at.clamp(0, values.len() as isize) as usize;
    let inside = &values[clamp(start)..clamp(start + len as isize)];
    if inside.len() == len {
        return inside;
    }
    padded.clear();
    padded.resize((-start).max(0) as usize, 0.0);
    padded.extend_from_slice(inside);
    padded.resize(len, 0.0);
    padded
}
