//! What the network sees of the mains.
//!
//! Appliances differ mainly in the size of their steps, so steps and levels also go in as soft bins.

use super::shape::{COARSE_PERIODS, Shape};
use ndarray::{Array3, ArrayView1, ArrayView3, Axis, s};
use nilm_core::{DAY, Time};
use nilm_nn::{Sparse, compress, compress_all, vectorised};
use std::time::Duration;

/// Bins are evenly spaced in asinh(watts / `KNEE_WATTS`), so that this many reach `TOP_WATTS`.
const BINS_TO_TOP: usize = 24;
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
const LEVEL_KNEE: f32 = 100.0;
/// The time of day goes in as this many soft bins, from midnight to midnight in UTC.
const CLOCK_BINS: usize = 17;
/// The period goes in as this many, evenly spaced in its logarithm.
const PERIOD_BINS: usize = 5;

/// A batch of crops or tiles.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    /// (crops, channels, cells).
    pub watts: ArrayView3<'a, f32>,
    /// When each begins.
    pub starts: &'a [Time],
    pub period: Duration,
}

/// How many features there are.
pub(super) fn count(shape: &Shape, channels: usize) -> usize {
    let none = Array3::zeros((0, channels, 0));
    extract(shape, Input { watts: none.view(), starts: &[], period: Duration::ZERO }, 0).shape()[2]
}

/// The features of the cells from `first` on.
pub(super) fn extract(shape: &Shape, input: Input, first: usize) -> Sparse {
    let crops = input.watts;
    let bins = shape.bins;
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
        features.binned(&full_step, 2 * bins + 1, bins);
    }
    features.binned(&excesses[0], bins + 1, 0);
    // What has switched on lately, and is still on, stays in sight as the excess over a recent minimum.
    for &window in shape.floors.iter().rev() {
        let excess = channels[0].excess(window, 0);
        features.linear(&excess, EXCESS_UNIT);
        features.compressed(&excess, EXCESS_KNEE);
        features.binned(&excess, bins, 0);
    }
    if !shape.pulses.is_empty() {
        features.pulses(&shape.pulses, bins, &channels);
    }
    if shape.level {
        let power = channels[0].power();
        features.compressed(&power, LEVEL_KNEE);
        features.binned(&power, 2 * bins + 1, bins);
    }
    if shape.clock {
        features.clock(input, first);
    }
    if shape.any_coarse_period {
        features.period(input.period);
    }
    features.0
}

struct Features(Sparse);

impl Features {
    /// The height of a pulse is an appliance's power, whatever slower load or sunshine it stands on.
    fn pulses(&mut self, lengths: &[usize], bins: usize, channels: &[Signal]) {
        for &len in lengths {
            let height = channels[0].pulse_height(len);
            self.linear(&height, EXCESS_UNIT);
            self.compressed(&height, EXCESS_KNEE);
            self.binned(&height, bins + 1, 0);
            for reactive in &channels[1..] {
                self.compressed(&reactive.pulse_height(len), EXCESS_KNEE);
            }
        }
        for signal in channels {
            let fall = signal.coming_fall();
            self.compressed(&fall, STEP_KNEE);
            self.binned(&fall, 2 * bins + 1, bins);
        }
    }

    fn clock(&mut self, Input { watts, starts, period }: Input, first: usize) {
        let cells = first..watts.len_of(Axis(2));
        let times = starts.iter().flat_map(|&start| cells.clone().map(move |cell| start + period * cell as u32));
        let share_of_day = |time: Time| (time.seconds() / DAY.as_secs_f64()).rem_euclid(1.0) as f32;
        self.0.push_bins(CLOCK_BINS, times.map(|time| (CLOCK_BINS - 1) as f32 * share_of_day(time)));
    }

    fn period(&mut self, period: Duration) {
        let (finest, coarsest) = (*COARSE_PERIODS.start(), *COARSE_PERIODS.end());
        let share = period.div_duration_f32(finest).max(1.0).log(coarsest.div_duration_f32(finest));
        let [crops, cells, _] = self.0.shape();
        self.0.push_bins(PERIOD_BINS, std::iter::repeat_n((PERIOD_BINS - 1) as f32 * share, crops * cells));
    }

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
        let per_unit = BINS_TO_TOP as f32 / compress(TOP_WATTS / KNEE_WATTS);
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

    /// The power less that of two cells later, or of the last.
    fn coming_fall(&self) -> Vec<f32> {
        self.over(|watts| [watts, &[watts[watts.len() - 1]; 2]].concat().split_off(2))
    }

    /// The power above what is left when every pulse shorter than `len` is cut off.
    fn pulse_height(&self, len: usize) -> Vec<f32> {
        let negated = |values: Vec<f32>| Vec::from_iter(values.into_iter().map(|value| -value));
        self.over(|watts| negated(rolling_minimum(&negated(rolling_minimum(watts, len, len / 2)), len, (len - 1) / 2)))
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
    fn a_pulse_has_its_height_on_a_step_and_a_longer_one_has_none() {
        let watts = [vec![100.; 9], vec![700.; 4], vec![2700.; 3], vec![700.; 4], vec![100.; 9]].concat();
        let signal = super::Signal { crops: vec![watts], history: 0 };
        assert_eq!(signal.pulse_height(5), [vec![0.; 13], vec![2000.; 3], vec![0.; 13]].concat());
    }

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
