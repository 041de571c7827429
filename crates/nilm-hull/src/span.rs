//! The affine span of a changing set of points, kept as a QR factorisation.
//!
//! Points are lifted: a last coordinate of 1 turns affine independence into linear independence,
//! and zeros pad them to whole vectors. The factors do not depend on the point being projected, so
//! they carry over from one query to the next.

use aligned_vec::{AVec, avec};
use pulp::Simd;

/// A point this close to the span adds no dimension to it.
const DEPENDENT: f64 = 1e-11;

/// The length of a lifted point.
pub(crate) fn lifted_len(dim: usize) -> usize {
    (dim + 1).next_multiple_of(8)
}

pub(crate) fn lift(point: &[f64]) -> AVec<f64> {
    let mut lifted = avec![0.0; lifted_len(point.len())];
    lifted[..point.len()].copy_from_slice(point);
    lifted[point.len()] = 1.0;
    lifted
}

#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let mut sum = simd.splat_f64s(0.0);
    for (&a, &b) in S::as_simd_f64s(a).0.iter().zip(S::as_simd_f64s(b).0) {
        sum = simd.mul_add_e_f64s(a, b, sum);
    }
    simd.reduce_sum_f64s(sum)
}

/// `sum += factor * values`.
#[inline(always)]
pub(crate) fn add_scaled<S: Simd>(simd: S, sum: &mut [f64], factor: f64, values: &[f64]) {
    let factor = simd.splat_f64s(factor);
    for (sum, &values) in S::as_mut_simd_f64s(sum).0.iter_mut().zip(S::as_simd_f64s(values).0) {
        *sum = simd.mul_add_e_f64s(factor, values, *sum);
    }
}

#[inline(always)]
fn rotate<S: Simd>(simd: S, rows: &mut [f64], cos: f64, sin: f64) {
    let (upper, lower) = rows.split_at_mut(rows.len() / 2);
    let (cos, sin, minus_sin) = (simd.splat_f64s(cos), simd.splat_f64s(sin), simd.splat_f64s(-sin));
    for (a, b) in S::as_mut_simd_f64s(upper).0.iter_mut().zip(S::as_mut_simd_f64s(lower).0) {
        (*a, *b) = (
            simd.mul_add_e_f64s(cos, *a, simd.mul_f64s(sin, *b)),
            simd.mul_add_e_f64s(cos, *b, simd.mul_f64s(minus_sin, *a)),
        );
    }
}

pub(crate) struct Span {
    dim: usize,
    width: usize,
    len: usize,
    /// Orthonormal vectors, one after the other.
    q: AVec<f64>,
    /// Upper triangular, row by row, each `width` long.
    r: AVec<f64>,
    scratch: Vec<f64>,
}

impl Span {
    pub fn new(dim: usize) -> Self {
        Self { dim, width: lifted_len(dim), len: 0, q: AVec::new(0), r: AVec::new(0), scratch: vec![0.0; dim + 1] }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds a lifted point, unless it is already in the span.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, point: &[f64]) -> bool {
        let (width, len) = (self.width, self.len);
        if len > self.dim {
            return false;
        }
        if self.q.len() == len * width {
            self.q.resize((len + 1) * width, 0.0);
            self.r.resize((len + 1) * width, 0.0);
        }
        let (basis, new) = self.q[..(len + 1) * width].split_at_mut(len * width);
        new.copy_from_slice(point);
        (0..len).for_each(|row| self.r[row * width + len] = 0.0);
        // A second pass of Gram-Schmidt restores the orthogonality that the first loses to rounding.
        for _ in 0..2 {
            for (along, axis) in self.scratch.iter_mut().zip(basis.chunks_exact(width)) {
                *along = dot(simd, axis, new);
            }
            for (row, (&along, axis)) in self.scratch.iter().zip(basis.chunks_exact(width)).enumerate() {
                add_scaled(simd, new, -along, axis);
                self.r[row * width + len] += along;
            }
        }
        let norm = dot(simd, new, new).sqrt();
        if norm <= DEPENDENT {
            return false;
        }
        let inverse = 1.0 / norm;
        new.iter_mut().for_each(|value| *value *= inverse);
        self.r[len * width..][..width].fill(0.0);
        self.r[len * width + len] = norm;
        self.len += 1;
        true
    }

    /// Removes the point that was pushed `index`th.
    #[inline(always)]
    pub fn remove<S: Simd>(&mut self, simd: S, index: usize) {
        let width = self.width;
        for row in index..self.len - 1 {
            let (above, below) = (self.r[row * width + row + 1], self.r[(row + 1) * width + row + 1]);
            let inverse = 1.0 / (above * above + below * below).sqrt();
            rotate(simd, &mut self.r[row * width..][..2 * width], above * inverse, below * inverse);
            rotate(simd, &mut self.q[row * width..][..2 * width], above * inverse, below * inverse);
        }
        self.len -= 1;
        for row in self.r.chunks_exact_mut(width).take(self.len) {
            row.copy_within(index + 1..=self.len, index);
        }
    }

    /// The coordinates along `q` of the nearest point of the span.
    #[inline(always)]
    fn nearest<S: Simd>(&self, simd: S, point: &[f64], along: &mut [f64]) {
        let (mut lift, mut norm) = (0.0, 0.0);
        for (along, axis) in along.iter_mut().zip(self.q.chunks_exact(self.width)) {
            *along = dot(simd, axis, point);
            lift += *along * axis[self.dim];
            norm += axis[self.dim] * axis[self.dim];
        }
        // A Lagrange step restores the lifted coordinate, so that a point's weights sum to 1.
        let step = (point[self.dim] - lift) / norm;
        along.iter_mut().zip(self.q.chunks_exact(self.width)).for_each(|(along, axis)| *along += step * axis[self.dim]);
    }

    /// The weights, summing to 1, that make the point of the span nearest to a lifted `point`.
    #[inline(always)]
    pub fn weights<S: Simd>(&self, simd: S, point: &[f64], weights: &mut Vec<f64>) {
        weights.resize(self.len, 0.0);
        self.nearest(simd, point, weights);
        for column in (0..self.len).rev() {
            let weight = weights[column] * (1.0 / self.r[column * self.width + column]);
            weights[column] = weight;
            weights[..column]
                .iter_mut()
                .zip(self.r.chunks_exact(self.width))
                .for_each(|(rest, row)| *rest -= weight * row[column]);
        }
    }

    /// Leaves of a lifted point, or of a difference of two, the part at right angles to the span.
    #[inline(always)]
    pub fn reject<S: Simd>(&self, simd: S, vector: &mut [f64]) {
        let mut along = vec![0.0; self.len];
        self.nearest(simd, vector, &mut along);
        along
            .iter()
            .zip(self.q.chunks_exact(self.width))
            .for_each(|(along, axis)| add_scaled(simd, vector, -along, axis));
        vector[self.dim] = 0.0;
    }

    /// The vector from the span to `point`, at right angles to the span.
    pub fn normal<S: Simd>(&self, simd: S, point: &[f64]) -> Vec<f64> {
        let mut normal = lift(point);
        self.reject(simd, &mut normal);
        normal[..self.dim].to_vec()
    }
}
