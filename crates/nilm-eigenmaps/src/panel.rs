//! Points laid out for vector instructions, and the squared distances to them.

use aligned_vec::{AVec, avec};
use ndarray::Array2;
use pulp::{Arch, Simd, WithSimd};
use std::ops::Range;

/// Points are stored in blocks of this many, coordinate by coordinate.
const BLOCK: usize = 32;
/// Queries that share one pass over a panel.
const TOGETHER: usize = 4;
const FIRST_STAGE: usize = 4;

/// Takes the results of a scan.
pub(crate) trait Visitor {
    /// The squared distance beyond which points do not matter to a query.
    fn bound(&self, query: usize) -> f32;

    /// The squared distances to the points from `first` on. All that are within the bound are among them.
    /// Those beyond it may be too low, but are still beyond it.
    fn visit(&mut self, query: usize, bound: f32, first: usize, squares: &[f32]);
}

#[derive(Clone, Debug)]
pub(crate) struct Panel {
    dim: usize,
    len: usize,
    blocks: AVec<f32>,
}

impl Panel {
    pub fn new<'a>(dim: usize, points: impl ExactSizeIterator<Item = &'a [f32]>) -> Self {
        let len = points.len();
        // The padding is infinitely far from everything.
        let mut blocks = avec![f32::INFINITY; len.next_multiple_of(BLOCK) * dim];
        for (index, point) in points.enumerate() {
            let block = blocks[index / BLOCK * BLOCK * dim..].chunks_exact_mut(BLOCK);
            block.zip(point).for_each(|(lanes, &value)| lanes[index % BLOCK] = value);
        }
        Self { dim, len, blocks }
    }

    /// Shows the `visitor` each query's squared distances to the points.
    ///
    /// These are sums of squared differences. The usual ‖x‖² + ‖y‖² − 2xy would lose a 1 W
    /// difference on a 5 kW level to rounding.
    pub fn scan(&self, queries: &[&[f32]], visitor: impl Visitor) {
        struct Scan<'a, V>(&'a Panel, &'a [&'a [f32]], V);
        impl<V: Visitor> WithSimd for Scan<'_, V> {
            type Output = ();
            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                let Self(panel, queries, mut visitor) = self;
                let stride = panel.len.next_multiple_of(BLOCK);
                let mut squares = avec![0.0; TOGETHER * stride];
                for first in (0..queries.len()).step_by(TOGETHER) {
                    let mut batch = [(queries[first], -1.0); TOGETHER];
                    for (slot, query) in batch.iter_mut().zip(first..queries.len()) {
                        *slot = (queries[query], visitor.bound(query));
                    }
                    let near = panel.squares(simd, batch, &mut squares);
                    for (index, query) in (0..TOGETHER).zip(first..queries.len()) {
                        visitor.visit(query, batch[index].1, near.start, &squares[index * stride..][near.clone()]);
                    }
                }
            }
        }
        Arch::new().dispatch(Scan(self, queries, visitor));
    }

    /// For each query and its bound. It gives a range of points outside which none is within a bound.
    #[inline(always)]
    fn squares<S: Simd>(&self, simd: S, batch: [(&[f32], f32); TOGETHER], out: &mut [f32]) -> Range<usize> {
        let (vectors, out) = (BLOCK / S::F32_LANES, S::as_mut_simd_f32s(out).0);
        let stride = out.len() / TOGETHER;
        let mut near = self.len..0;
        for (index, block) in S::as_simd_f32s(&self.blocks).0.chunks_exact(vectors * self.dim).enumerate() {
            for pair in (0..vectors).step_by(2) {
                let first = index * BLOCK + pair * S::F32_LANES;
                let mut sums = [[simd.splat_f32s(0.0); 2]; TOGETHER];
                // Far points show it in their first few columns, so the sums are looked at in stages.
                let mut stage = 0..self.dim.min(FIRST_STAGE);
                while !stage.is_empty() {
                    let [a, b, c, d] = batch.map(|(query, _)| &query[stage.clone()]);
                    let columns = block[stage.start * vectors..stage.end * vectors].chunks_exact(vectors);
                    for (column, lanes) in (0..stage.len()).zip(columns) {
                        for (sums, query) in sums.iter_mut().zip([a, b, c, d]) {
                            for (sum, &lanes) in sums.iter_mut().zip(&lanes[pair..pair + 2]) {
                                let difference = simd.sub_f32s(lanes, simd.splat_f32s(query[column]));
                                *sum = simd.mul_add_e_f32s(difference, difference, *sum);
                            }
                        }
                    }
                    let mut excess = simd.splat_f32s(1.0);
                    for (&[one, other], (_, bound)) in sums.iter().zip(batch) {
                        let own = simd.sub_f32s(simd.min_f32s(one, other), simd.splat_f32s(bound));
                        excess = simd.min_f32s(excess, own);
                    }
                    if simd.reduce_min_f32s(excess) > 0.0 {
                        break;
                    }
                    stage = stage.end..self.dim.min(4 * stage.end);
                }
                if stage.is_empty() {
                    near = near.start.min(first)..self.len.min(first + 2 * S::F32_LANES);
                }
                for (query, sums) in sums.iter().enumerate() {
                    out[query * stride + index * vectors + pair..][..2].copy_from_slice(sums);
                }
            }
        }
        near.start.min(near.end)..near.end
    }
}

pub(crate) fn row(points: &Array2<f32>, row: usize) -> &[f32] {
    points.row(row).to_slice().expect("the points are in the standard layout")
}
