//! Convolutions with half the multiplications, by Winograd's F(4, 3).
//!
//! Four outputs need six inputs. Taken as polynomials, inputs and taps are evaluated at 0, ±1, ±2 and
//! infinity, multiplied there, and the outputs are interpolated: six products in place of twelve.
//! A longer kernel is the sum of parts of three taps, whose inputs count as further channels.

use super::matrix::{Matrix, Rows, Sums};
use super::tensor::Tensor;
use crate::layers::Conv;
use crate::simd::Vectors;
use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

const TAPS: usize = 3;
const OUTPUTS: usize = 4;
const POINTS: usize = 6;
/// The taps' weights at each point, with the interpolation's denominators.
const TAPS_AT_POINTS: [[f64; TAPS]; POINTS] = [
    [1.0 / 4.0, 0.0, 0.0],
    [-1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0],
    [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
    [1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0],
    [1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0],
    [0.0, 0.0, 1.0],
];
/// The product at this point goes into every output as it is, so it carries the biases.
const POINT_ONE: usize = 1;
/// With fewer channels, the transforms cost more than they save.
const MIN_CHANNELS: usize = 24;

pub struct Winograd {
    layer: Conv,
    vectors: Vectors,
    matrices: [Matrix; POINTS],
}

impl Winograd {
    /// `None` for a layer that would not gain.
    pub fn new(
        vectors: Vectors,
        layer: Conv,
        weight: impl Fn(usize, usize, usize) -> f32,
        biases: &[f32],
    ) -> Option<Self> {
        let at_point = |point: usize| {
            let weight = |output, part: usize, input| {
                let taps = (part * TAPS..layer.kernel).zip(TAPS_AT_POINTS[point]);
                let terms = taps.map(|(tap, factor)| factor * f64::from(weight(output, tap, input)));
                terms.sum::<f64>() as f32
            };
            let bias = |output| if point == POINT_ONE { biases[output] } else { 0.0 };
            Matrix::new(vectors, [layer.outputs, layer.kernel.div_ceil(TAPS), layer.inputs], weight, bias)
        };
        let gains = layer.kernel >= TAPS && !layer.on_runs && layer.inputs.min(layer.outputs) >= MIN_CHANNELS;
        gains.then(|| Self { layer, vectors, matrices: std::array::from_fn(at_point) })
    }

    /// Does as many of the first `count` output rows as make whole groups, and gives their number.
    pub fn apply(&self, input: &[f32], count: usize, sums: &mut [f32]) -> usize {
        let dilation = self.layer.dilation;
        let groups = count / (OUTPUTS * dilation) * dilation;
        if groups == 0 {
            return 0;
        }
        let parts = self.layer.kernel.div_ceil(TAPS);
        let mut evaluated = Tensor::blank(self.vectors, [parts * POINTS, groups, self.layer.inputs]);
        let mut products = Tensor::blank(self.vectors, [POINTS, groups, self.layer.outputs]);
        let row_step = evaluated.pitch;
        let tap_step = POINTS * groups * row_step;
        for (part, evaluated) in evaluated.values_mut().chunks_exact_mut(tap_step).enumerate() {
            let input = &input[part * TAPS * dilation * row_step..];
            self.vectors.arch.dispatch(Evaluate { input, dilation, groups, evaluated });
        }
        let pitch = products.pitch;
        for (point, matrix) in self.matrices.iter().enumerate() {
            let rows =
                Rows { values: &evaluated.values()[point * groups * row_step..], count: groups, row_step, tap_step };
            matrix.multiply(rows, Sums::new(products.item_mut(point), pitch));
        }
        self.vectors.arch.dispatch(Interpolate { products: &products, dilation, sums });
        groups * OUTPUTS
    }
}

/// A group's rows are `dilation` apart, and so many groups are interleaved.
#[inline(always)]
fn first_rows(groups: usize, dilation: usize) -> impl Iterator<Item = usize> {
    (0..groups / dilation).flat_map(move |block| block * OUTPUTS * dilation..block * OUTPUTS * dilation + dilation)
}

struct Evaluate<'a> {
    input: &'a [f32],
    dilation: usize,
    groups: usize,
    /// (points, groups, channels).
    evaluated: &'a mut [f32],
}

impl WithSimd for Evaluate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let groups = self.groups;
        let width = self.evaluated.len() / (POINTS * groups * S::F32_LANES);
        let zero = simd.splat_f32s(0.0);
        let input: &[S::f32s] = cast_slice(self.input);
        let evaluated: &mut [S::f32s] = cast_slice_mut(self.evaluated);
        for (group, first) in first_rows(groups, self.dilation).enumerate() {
            for column in 0..width {
                // A last part with fewer taps reaches beyond the input, with weights of zero.
                let x = |offset: usize| *input.get((first + offset * self.dilation) * width + column).unwrap_or(&zero);
                let [x0, x1, x2, x3, x4, x5] = [x(0), x(1), x(2), x(3), x(4), x(5)];
                let (even_1, odd_1) = (plus(simd, x4, -4.0, x2), plus(simd, x3, -4.0, x1));
                let (even_2, odd_2) = (simd.sub_f32s(x4, x2), simd.sub_f32s(x3, x1));
                let at_points = [
                    plus(simd, plus(simd, x4, -5.0, x2), 4.0, x0),
                    simd.add_f32s(even_1, odd_1),
                    simd.sub_f32s(even_1, odd_1),
                    plus(simd, even_2, 2.0, odd_2),
                    plus(simd, even_2, -2.0, odd_2),
                    plus(simd, plus(simd, x5, -5.0, x3), 4.0, x1),
                ];
                for (point, value) in at_points.into_iter().enumerate() {
                    evaluated[(point * groups + group) * width + column] = value;
                }
            }
        }
    }
}

struct Interpolate<'a> {
    products: &'a Tensor,
    dilation: usize,
    sums: &'a mut [f32],
}

impl WithSimd for Interpolate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let groups = self.products.steps;
        let width = self.products.pitch / S::F32_LANES;
        let products: &[S::f32s] = cast_slice(self.products.values());
        let sums: &mut [S::f32s] = cast_slice_mut(self.sums);
        for (group, first) in first_rows(groups, self.dilation).enumerate() {
            for column in 0..width {
                let at = |point: usize| products[(point * groups + group) * width + column];
                let (even_1, odd_1) = (simd.add_f32s(at(1), at(2)), simd.sub_f32s(at(1), at(2)));
                let (even_2, odd_2) = (simd.add_f32s(at(3), at(4)), simd.sub_f32s(at(3), at(4)));
                let outputs = [
                    simd.add_f32s(simd.add_f32s(even_1, even_2), at(0)),
                    plus(simd, odd_1, 2.0, odd_2),
                    plus(simd, even_1, 4.0, even_2),
                    simd.add_f32s(plus(simd, odd_1, 8.0, odd_2), at(5)),
                ];
                for (offset, value) in outputs.into_iter().enumerate() {
                    sums[(first + offset * self.dilation) * width + column] = value;
                }
            }
        }
    }
}

/// `base` + `factor` × `value`.
#[inline(always)]
fn plus<S: Simd>(simd: S, base: S::f32s, factor: f32, value: S::f32s) -> S::f32s {
    simd.mul_add_e_f32s(simd.splat_f32s(factor), value, base)
}
