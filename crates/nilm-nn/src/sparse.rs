use crate::encoding::between_bins;
use ndarray::Array3;
use std::ops::Range;

/// A (batch, steps, channels) input in which most channels of a step are zero, as soft bins are.
///
/// It is built a feature at a time. Each feature gives a value for every step of every item in turn,
/// and takes the next channels.
#[derive(Clone, Debug)]
pub struct Sparse {
    batch: usize,
    steps: usize,
    channels: usize,
    /// Each holds one channel and its value for every step of every item.
    entries: Vec<Vec<(u32, f32)>>,
}

impl Sparse {
    /// An input that has no channels yet.
    pub fn new(batch: usize, steps: usize) -> Self {
        Self { batch, steps, channels: 0, entries: vec![] }
    }

    /// Adds a plain channel.
    ///
    /// # Panics
    /// Unless there is a value for every step of every item.
    #[inline(always)]
    pub fn push(&mut self, values: impl Iterator<Item = f32>) {
        let channel = self.take_channels(1).start;
        self.push_entry(values.map(|value| (channel, value)).collect());
    }

    /// Adds so many soft bins. Each place is shared between the two around it: see [`spread`](crate::spread).
    ///
    /// # Panics
    /// As for [`push`](Self::push), and if there are fewer than two bins.
    #[inline(always)]
    pub fn push_bins(&mut self, bins: usize, places: impl Iterator<Item = f32>) {
        let first = self.take_channels(bins).start;
        let shares = places.map(|place| between_bins(bins, place));
        let upper: Vec<_> = shares.map(|(lower, upper_share)| (first + lower + 1, upper_share)).collect();
        self.push_entry(upper.iter().map(|&(channel, share)| (channel - 1, 1.0 - share)).collect());
        self.push_entry(upper);
    }

    /// Its batch, steps and channels.
    pub fn shape(&self) -> [usize; 3] {
        [self.batch, self.steps, self.channels]
    }

    /// Every value, the zeros too.
    pub fn to_dense(&self) -> Array3<f32> {
        let mut dense = vec![0.0; self.batch * self.steps * self.channels];
        for (row, values) in dense.chunks_exact_mut(self.channels.max(1)).enumerate() {
            for (channel, value) in self.entries.iter().map(|entry| entry[row]) {
                values[channel as usize] = value;
            }
        }
        Array3::from_shape_vec(self.shape(), dense).expect("the length follows from the shape")
    }

    pub(crate) fn entries(&self) -> &[Vec<(u32, f32)>] {
        &self.entries
    }

    fn take_channels(&mut self, count: usize) -> Range<u32> {
        self.channels += count;
        (self.channels - count) as u32..self.channels as u32
    }

    fn push_entry(&mut self, entry: Vec<(u32, f32)>) {
        assert_eq!(entry.len(), self.batch * self.steps, "a feature has a value for every step of every item");
        self.entries.push(entry);
    }
}
