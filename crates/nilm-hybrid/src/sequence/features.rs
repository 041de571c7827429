//! What the network sees of the mains.
//!
//! Appliances differ mainly in the size of their steps, so steps and levels also go in as soft bins.

use super::shape::Shape;
use ndarray::{ArrayView1, ArrayView3, Axis, s};
use nilm_nn::{Sparse, compress, compress_all, vectorised};

/// Bins from zero to `TOP_WATTS`, evenly spaced in asinh(watts / `KNEE_WATTS`).
const BINS: usize = 24;
const KNEE_WATTS: f32 = 100.0;
const TOP_WATTS: f32 = 4000.0;
/// Reactive power is smaller than active power by about this factor.
const REACTIVE_GAIN: f32 = 3.0;

/// The watts that make 1 in a linear feature, and the most that such a feature can be.
const POWER_UNIT: f32 = 2000.0;
const EXCESS_UNIT: f32 = 1500.0;
const STEP_UNIT: f32 = 1000.0;
const MAX_LINEAR: f32 = 50.0;
/// The watts below which a compressed feature is linear.
const EXCESS_KNEE: f32 = 50.0;
const STEP_KNEE: f32 = 20.0;

/// How many features there are.
pub(super) fn count(shape: &Shape, channels: usize) -> usize {
    extract(shape, ndarray::Array3::zeros((0, channels, 0)).view(), 0).shape()[2]
}

/// From (crops, channels, cells) of watts, the features of the cells from `first` on.
pub(super) fn extract(shape: &Shape, crops: ArrayView3<f32>, first: usize) -> Sparse {
    let ahead = if shape.ahead.is_some() { 0 } else { shape.base_window / 2 };
    let mut features = Features(Sparse::new(crops.len_of(Axis(0)), crops.len_of(Axis(2)) - first));
    let channels: Vec<Signal> =
        (0..crops.len_of(Axis(1))).map(|channel| Signal::new(shape, crops, channel, first)).collect();
    let excesses: Vec<_> = channels.iter().map(|signal| signal.excess(shape.base_window, ahead)).collect();
    for (signal, excess) in channels.iter().zip(&excesses) {
        let step = signal.change(1);
        // Averaging splits a step over two samples, so the change over two shows its full size.
        let full_step = signal.change(2);
        features.linear(&signal.power(), POWER_UNIT);
        features.linear(excess, EXCESS_UNIT);
        features.linear(&step, STEP_UNIT);
        features.compressed(excess, EXCESS_KNEE);
        features.compressed(&step, STEP_KNEE);
        features.compressed(&full_step, STEP_KNEE);
        features.binned(&full_step, 2 * BINS + 1, BINS);
    }
    features.binned(&excesses[0], BINS + 1, 0);
    // What has switched on lately, and is still on, stays in sight as the excess over a recent minimum.
    for &window in shape.floors.iter().rev() {
        let excess = channels[0].excess(window, 0);
        features.linear(&excess, EXCESS_UNIT);
        features.compressed(&excess, EXCESS_KNEE);
        features.binned(&excess, BINS, 0);
    }
    features.0
}

struct Features(Sparse);

impl Features {
    fn linear(&mut self, watts: &[f32], unit: f32) {
        vectorised(
            #[inline(always)]
            || self.0.push(watts.iter().map(|watts| (watts / unit).clamp(-MAX_LINEAR, MAX_LINEAR))),
        );
    }

    fn compressed(&mut self, watts: &[f32], knee: f32) {
        self.0.push(compress_all(watts, knee).iter().map(|value| value / 2.0));
    }

    /// So many soft bins, of which the one at `zero` is for 0 W.
    fn binned(&mut self, watts: &[f32], bins: usize, zero: usize) {
        let per_unit = BINS as f32 / compress(TOP_WATTS / KNEE_WATTS);
        let compressed = compress_all(watts, KNEE_WATTS);
        vectorised(
            #[inline(always)]
            || self.0.push_bins(bins, compressed.iter().map(|value| zero as f32 + per_unit * value)),
        );
    }
}

/// One channel of each crop. Its methods give a value for each wanted cell of each crop in turn.
struct Signal {
    crops: Vec<Vec<f32>>,
    /// The cells at each crop's start that are there only as the history of the others.
    history: usize,
}

impl Signal {
    fn new(shape: &Shape, crops: ArrayView3<f32>, channel: usize, first: usize) -> Self {
        let gain = if channel == 0 { 1.0 } else { REACTIVE_GAIN };
        let history = shape.floors.iter().copied().fold(shape.base_window.max(2), usize::max).min(first);
        let scaled = |watts: ArrayView1<f32>| (&watts * gain).to_vec();
        Self { crops: crops.slice(s![.., channel, first - history..]).outer_iter().map(scaled).collect(), history }
    }

    fn power(&self) -> Vec<f32> {
        self.crops.iter().map(|watts| &watts[self.history..]).collect::<Vec<_>>().concat()
    }

    /// The power less that of so many cells before, or of the first.
    fn change(&self, back: usize) -> Vec<f32> {
        self.over(|watts| [&vec![watts[0]; back], watts].concat())
    }

    /// The power less its minimum in the `window` that ends so many cells `ahead`.
    fn excess(&self, window: usize, ahead: usize) -> Vec<f32> {
        self.over(|watts| rolling_minimum(watts, window, ahead))
    }

    fn over(&self, reference: impl Fn(&[f32]) -> Vec<f32>) -> Vec<f32> {
        let mut differences = vec![];
        for watts in &self.crops {
            let reference = reference(watts);
            differences
                .extend(watts[self.history..].iter().zip(&reference[self.history..]).map(|(now, then)| now - then));
        }
        differences
    }
}

/// The minimum over each `window` of values that ends `ahead` places after a position.
fn rolling_minimum(values: &[f32], window: usize, ahead: usize) -> Vec<f32> {
    let mut minima = [&vec![f32::MAX; window - 1 - ahead], values, &vec![f32::MAX; ahead]].concat();
    let mut wider = Vec::with_capacity(minima.len());
    // Each pass doubles the stretch that an entry covers.
    let mut covered = 1;
    while covered < window {
        let shift = covered.min(window - covered);
        wider.clear();
        wider.extend(minima.iter().zip(&minima[shift..]).map(|(&a, &b)| if a < b { a } else { b }));
        std::mem::swap(&mut minima, &mut wider);
        covered += shift;
    }
    minima
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rolling_minimum_matches_brute_force() {
        let values: Vec<f32> = (0..50).map(|index| ((index * index) as f32).sin()).collect();
        for (window, ahead) in [(1, 0), (7, 0), (7, 3), (16, 8), (99, 49)] {
            let around = |at: usize| &values[(at + ahead + 1).saturating_sub(window)..values.len().min(at + ahead + 1)];
            let expected: Vec<f32> = (0..50).map(|at| around(at).iter().copied().fold(f32::MAX, f32::min)).collect();
            assert_eq!(super::rolling_minimum(&values, window, ahead), expected);
        }
    }
}
