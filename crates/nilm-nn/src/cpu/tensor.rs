use crate::simd::Vectors;
use aligned_vec::{AVec, ConstAlign};
use std::cell::RefCell;
use std::slice::{ChunksExact, ChunksExactMut};

/// Values that start on a cache line, so that they can be read as vectors of any width.
pub type Aligned = AVec<f32, ConstAlign<64>>;

/// The most buffers that a thread keeps for reuse, and the most values in one.
const MAX_SPARES: usize = 16;
const MAX_SPARE_LEN: usize = 1 << 20;

thread_local! {
    /// The allocator would hand large buffers back to the kernel, and each layer would fault them in again.
    static SPARES: RefCell<Vec<Aligned>> = const { RefCell::new(vec![]) };
}

/// (batch, steps, channels). Each step is a row of whole vectors, whose spare lanes mean nothing.
pub struct Tensor {
    buffer: Aligned,
    pub(super) batch: usize,
    pub(super) steps: usize,
    pub(super) channels: usize,
    /// The values in a row.
    pub(super) pitch: usize,
}

impl Tensor {
    /// A tensor that holds whatever an earlier one left.
    pub(super) fn blank(vectors: Vectors, [batch, steps, channels]: [usize; 3]) -> Self {
        let pitch = vectors.pitch(channels.max(1));
        let len = batch * steps * pitch;
        let spare = SPARES.with_borrow_mut(|spares| {
            let fitting = spares.iter().rposition(|spare| (len..=2 * len).contains(&spare.len()))?;
            Some(spares.remove(fitting))
        });
        Self { buffer: spare.unwrap_or_else(|| zeros(len)), batch, steps, channels, pitch }
    }

    pub(super) fn zeros(vectors: Vectors, shape: [usize; 3]) -> Self {
        let mut tensor = Self::blank(vectors, shape);
        tensor.values_mut().fill(0.0);
        tensor
    }

    pub(super) fn shape(&self) -> [usize; 3] {
        [self.batch, self.steps, self.channels]
    }

    pub(super) fn values(&self) -> &[f32] {
        &self.buffer[..self.batch * self.steps * self.pitch]
    }

    pub(super) fn values_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[..self.batch * self.steps * self.pitch]
    }

    /// The rows of one item of the batch.
    pub(super) fn item(&self, item: usize) -> &[f32] {
        let len = self.steps * self.pitch;
        &self.buffer[item * len..][..len]
    }

    pub(super) fn item_mut(&mut self, item: usize) -> &mut [f32] {
        let len = self.steps * self.pitch;
        &mut self.buffer[item * len..][..len]
    }

    pub(super) fn row(&self, item: usize, step: usize) -> &[f32] {
        &self.item(item)[step * self.pitch..][..self.pitch]
    }

    pub(super) fn row_mut(&mut self, item: usize, step: usize) -> &mut [f32] {
        let pitch = self.pitch;
        &mut self.item_mut(item)[step * pitch..][..pitch]
    }

    /// Every row of every item.
    pub(super) fn rows(&self) -> ChunksExact<'_, f32> {
        self.values().chunks_exact(self.pitch)
    }

    pub(super) fn rows_mut(&mut self) -> ChunksExactMut<'_, f32> {
        let pitch = self.pitch;
        self.values_mut().chunks_exact_mut(pitch)
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        let buffer = std::mem::replace(&mut self.buffer, zeros(0));
        if (1..=MAX_SPARE_LEN).contains(&buffer.len()) {
            // A thread that is ending has no spares, and then the buffer is simply freed.
            let _ = SPARES.try_with(|spares| {
                let mut spares = spares.borrow_mut();
                if spares.len() == MAX_SPARES {
                    spares.remove(0);
                }
                spares.push(buffer);
            });
        }
    }
}

pub fn zeros(len: usize) -> Aligned {
    let mut zeros = Aligned::with_capacity(64, len);
    zeros.resize(len, 0.0);
    zeros
}
