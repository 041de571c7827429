use super::matrix::{Matrix, Rows, Sums};
use super::tensor::Tensor;
use crate::layers::ImageConv;
use crate::simd::Vectors;

/// A 2-D convolution with its packed weights. Each row of the kernel is one tap.
pub struct PackedImageConv {
    pub(super) layer: ImageConv,
    vectors: Vectors,
    matrix: Matrix,
}

impl PackedImageConv {
    pub(super) fn new(vectors: Vectors, layer: ImageConv, weights: &[f32], biases: &[f32]) -> Self {
        let ImageConv { inputs, filters, side } = layer;
        let weight = |filter, row, input| weights[(filter * side + row) * side * inputs + input];
        Self {
            layer,
            vectors,
            matrix: Matrix::new(vectors, [filters, side, side * inputs], weight, |filter| biases[filter]),
        }
    }

    pub(super) fn apply(&self, x: &Tensor) -> Tensor {
        let ImageConv { inputs, filters, side } = self.layer;
        let (height, width) = (x.steps, x.channels / inputs);
        let (zeros_before, _) = self.layer.zeros();
        let padded_row = (width + side - 1) * inputs;
        let mut padded = vec![0.0; (height + side - 1) * padded_row];
        let mut pixels = Tensor::blank(self.vectors, [1, width, filters]);
        let pitch = pixels.pitch;
        // The maximum starts from zero, which is the ReLU.
        let mut out = Tensor::zeros(self.vectors, [x.batch, height.div_ceil(2), width.div_ceil(2) * filters]);
        for item in 0..x.batch {
            for (row, padded) in padded.chunks_exact_mut(padded_row).skip(zeros_before).take(height).enumerate() {
                padded[zeros_before * inputs..][..x.channels].copy_from_slice(&x.row(item, row)[..x.channels]);
            }
            for row in 0..height {
                let rows =
                    Rows { values: &padded[row * padded_row..], count: width, row_step: inputs, tap_step: padded_row };
                self.matrix.multiply(rows, Sums::new(pixels.values_mut(), pitch));
                let pooled = out.row_mut(item, row / 2);
                for (column, pixel) in pixels.rows().enumerate() {
                    for (most, &value) in pooled[column / 2 * filters..][..filters].iter_mut().zip(pixel) {
                        *most = most.max(value);
                    }
                }
            }
        }
        out
    }
}
