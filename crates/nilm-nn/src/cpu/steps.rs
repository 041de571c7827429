//! The operations that have no weights.

use super::tensor::Tensor;
use crate::simd::Vectors;
use ndarray::ArrayView2;

/// A tensor each of whose rows is made by `fill(item, step, row)`.
#[inline(always)]
fn by_rows(vectors: Vectors, shape: [usize; 3], mut fill: impl FnMut(usize, usize, &mut [f32])) -> Tensor {
    let mut out = Tensor::blank(vectors, shape);
    vectors.run(
        #[inline(always)]
        || {
            for item in 0..shape[0] {
                for step in 0..shape[1] {
                    fill(item, step, out.row_mut(item, step));
                }
            }
        },
    );
    out
}

pub fn add(vectors: Vectors, x: &mut Tensor, y: &Tensor) {
    vectors.run(
        #[inline(always)]
        || {
            for (sum, value) in x.values_mut().iter_mut().zip(y.values()) {
                *sum += value;
            }
        },
    );
}

/// The steps of `first` and then those of `second`.
pub fn join(vectors: Vectors, first: &Tensor, second: &Tensor) -> Tensor {
    by_rows(vectors, [first.batch, first.steps + second.steps, first.channels], |item, step, row| {
        row.copy_from_slice(if step < first.steps {
            first.row(item, step)
        } else {
            second.row(item, step - first.steps)
        });
    })
}

pub fn unfold(vectors: Vectors, x: &Tensor, factor: usize, delay: usize, steps: usize) -> Tensor {
    let channels = x.channels / factor;
    by_rows(vectors, [x.batch, steps, channels], |item, step, row| match step.checked_sub(delay) {
        Some(step) => {
            row[..channels].copy_from_slice(&x.row(item, step / factor)[step % factor * channels..][..channels])
        }
        None => row.fill(0.0),
    })
}

pub fn max_pool(vectors: Vectors, x: &Tensor, size: usize, stride: usize) -> Tensor {
    let size = size.min(x.steps);
    by_rows(
        vectors,
        [x.batch, (x.steps - size) / stride + 1, x.channels],
        #[inline(always)]
        |item, step, row| {
            row.copy_from_slice(x.row(item, step * stride));
            for offset in 1..size {
                for (most, &value) in row.iter_mut().zip(x.row(item, step * stride + offset)) {
                    *most = if value > *most { value } else { *most };
                }
            }
        },
    )
}

pub fn select(vectors: Vectors, x: &Tensor, count: usize, step_at: impl Fn(usize) -> usize) -> Tensor {
    by_rows(vectors, [x.batch, count, x.channels], |item, step, row| row.copy_from_slice(x.row(item, step_at(step))))
}

pub fn weighted_sum(vectors: Vectors, x: &Tensor, weights: ArrayView2<f32>) -> Tensor {
    by_rows(vectors, [x.batch, 1, x.channels], |item, _, row| {
        row.fill(0.0);
        for (step, weight) in weights.row(item).iter().enumerate() {
            for (sum, value) in row.iter_mut().zip(x.row(item, step)) {
                *sum += weight * value;
            }
        }
    })
}

pub fn concat(vectors: Vectors, parts: &[&Tensor]) -> Tensor {
    let channels = parts.iter().map(|part| part.channels).sum();
    by_rows(vectors, [parts[0].batch, parts[0].steps, channels], |item, step, mut row| {
        for part in parts {
            let own;
            (own, row) = row.split_at_mut(part.channels);
            own.copy_from_slice(&part.row(item, step)[..part.channels]);
        }
    })
}

pub fn softmax(x: &mut Tensor) {
    let channels = x.channels;
    for row in x.rows_mut().map(|row| &mut row[..channels]) {
        let most = row.iter().copied().fold(f32::MIN, f32::max);
        row.iter_mut().for_each(|value| *value = (*value - most).exp());
        let total: f32 = row.iter().sum();
        row.iter_mut().for_each(|value| *value /= total);
    }
}
