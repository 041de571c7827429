//! Points laid out for vector instructions, and the one product that every search runs on.

use aligned_vec::AVec;
use pulp::Simd;
use std::ops::Range;

/// Points are stored in blocks of this many, coordinate by coordinate.
pub(crate) const BLOCK: usize = 32;

#[derive(Clone, Debug)]
pub(crate) struct Panel {
    dim: usize,
    len: usize,
    blocks: AVec<f64>,
}

impl Panel {
    pub fn new(dim: usize) -> Self {
        Self { dim, len: 0, blocks: AVec::new(0) }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The lowest and the highest value of a column in a whole block.
    pub fn span(&self, block: usize, column: usize) -> (f64, f64) {
        range(pulp::Scalar, &self.blocks[(block * self.dim + column) * BLOCK..][..BLOCK])
    }

    /// Makes room for so many points.
    pub fn set_len(&mut self, len: usize) {
        self.len = len;
        self.blocks.resize(self.padded_len() * self.dim, 0.0);
    }

    #[inline(always)]
    pub fn column_mut(&mut self, block: usize, column: usize) -> &mut [f64; BLOCK] {
        &mut self.blocks.as_chunks_mut().0[block * self.dim + column]
    }

    #[inline(always)]
    pub fn push(&mut self, point: &[f64]) {
        let (start, lane) = (self.len / BLOCK * BLOCK * self.dim, self.len % BLOCK);
        if self.blocks.len() == start {
            self.blocks.resize(start + BLOCK * self.dim, 0.0);
        }
        for (lanes, &value) in self.blocks[start..].chunks_exact_mut(BLOCK).zip(&point[..self.dim]) {
            lanes[lane] = value;
        }
        self.len += 1;
    }

    /// The length that [`project`](Self::project) writes for each direction. The tail is junk.
    pub fn padded_len(&self) -> usize {
        self.len.next_multiple_of(BLOCK)
    }

    /// Writes each point's product with each of `N` directions, one direction after the other.
    #[inline(always)]
    pub fn project<S: Simd, const N: usize>(&self, simd: S, directions: [&[f64]; N], out: &mut [f64]) {
        let blocks = 0..self.padded_len() / BLOCK;
        // The sums must all stay in registers.
        if N == 1 || S::REGISTER_COUNT >= 32 {
            self.project_blocks::<S, N, 4>(simd, blocks, directions, out);
        } else {
            self.project_blocks::<S, N, 2>(simd, blocks, directions, out);
        }
    }

    /// Writes the products of one block's points. Those beyond the last point are −∞.
    #[inline(always)]
    pub fn project_block<S: Simd>(&self, simd: S, block: usize, direction: &[f64], out: &mut [f64; BLOCK]) {
        self.project_blocks::<S, 1, 4>(simd, block..block + 1, [direction], out);
        if let Some(junk) = out.get_mut(self.len - block * BLOCK..) {
            junk.fill(f64::NEG_INFINITY);
        }
    }

    /// Writes how deep each point is in the simplex in which it is deepest: the least weight of a corner there.
    ///
    /// Each corner is the product with a lifted point that gives its weight.
    #[inline(always)]
    pub fn depths<S: Simd>(&self, simd: S, simplices: &[Vec<Vec<f64>>], out: &mut [f64]) {
        const GROUP: usize = 4;
        let vectors = BLOCK / S::F64_LANES;
        let blocks = S::as_simd_f64s(&self.blocks).0.chunks_exact(vectors * self.dim);
        for (block, out) in blocks.zip(S::as_mut_simd_f64s(out).0.chunks_exact_mut(vectors)) {
            for (group, out) in out.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
                let mut deepest = [simd.splat_f64s(0.0); GROUP];
                for simplex in simplices {
                    let mut least = [simd.splat_f64s(1.0); GROUP];
                    for corner in simplex {
                        let mut weights = [simd.splat_f64s(corner[self.dim]); GROUP];
                        for (&slope, lanes) in corner[..self.dim].iter().zip(block.chunks_exact(vectors)) {
                            for (weight, &lanes) in weights.iter_mut().zip(&lanes[GROUP * group..][..GROUP]) {
                                *weight = simd.mul_add_e_f64s(simd.splat_f64s(slope), lanes, *weight);
                            }
                        }
                        for (least, weight) in least.iter_mut().zip(weights) {
                            *least = simd.min_f64s(*least, weight);
                        }
                    }
                    for (deepest, least) in deepest.iter_mut().zip(least) {
                        *deepest = simd.max_f64s(*deepest, least);
                    }
                }
                *out = deepest;
            }
        }
    }

    #[inline(always)]
    fn project_blocks<S: Simd, const N: usize, const G: usize>(
        &self,
        simd: S,
        blocks: Range<usize>,
        directions: [&[f64]; N],
        out: &mut [f64],
    ) {
        let vectors = BLOCK / S::F64_LANES;
        let stride = blocks.len() * vectors;
        let blocks = S::as_simd_f64s(&self.blocks[blocks.start * BLOCK * self.dim..blocks.end * BLOCK * self.dim]).0;
        let out = S::as_mut_simd_f64s(out).0;
        let directions = directions.map(|direction| &direction[..self.dim]);
        for (index, block) in blocks.chunks_exact(vectors * self.dim).enumerate() {
            for group in (0..vectors).step_by(G) {
                let mut sums = [[simd.splat_f64s(0.0); G]; N];
                for (column, lanes) in (0..self.dim).zip(block.chunks_exact(vectors)) {
                    for (sums, direction) in sums.iter_mut().zip(directions) {
                        let weight = simd.splat_f64s(direction[column]);
                        for (sum, &lanes) in sums.iter_mut().zip(&lanes[group..group + G]) {
                            *sum = simd.mul_add_e_f64s(weight, lanes, *sum);
                        }
                    }
                }
                for (direction, sums) in sums.iter().enumerate() {
                    out[direction * stride + index * vectors + group..][..G].copy_from_slice(sums);
                }
            }
        }
    }
}

/// The lowest and the highest of `values`.
#[inline(always)]
pub(crate) fn range<S: Simd>(simd: S, values: &[f64]) -> (f64, f64) {
    let (vectors, rest) = S::as_simd_f64s(values);
    let (mut low, mut high) = (simd.splat_f64s(f64::INFINITY), simd.splat_f64s(f64::NEG_INFINITY));
    for &vector in vectors {
        (low, high) = (simd.min_f64s(low, vector), simd.max_f64s(high, vector));
    }
    let range = (simd.reduce_min_f64s(low), simd.reduce_max_f64s(high));
    rest.iter().fold(range, |(low, high), &value| (low.min(value), high.max(value)))
}

/// Where `wanted`, which is one of `values`, first stands.
#[inline(always)]
pub(crate) fn position(values: &[f64], wanted: f64) -> usize {
    // Whole groups are compared without branching, so that the test is one vector instruction.
    let lacks = |group: &&[f64; 8]| group.iter().fold(true, |lacks, &value| lacks & (value != wanted));
    let skipped = 8 * values.as_chunks().0.iter().take_while(lacks).count();
    skipped + values[skipped..].iter().take_while(|&&value| value != wanted).count()
}
