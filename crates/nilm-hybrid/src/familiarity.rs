//! The hull of the training data's summaries, by which unfamiliar input is recognised.

use crate::dataset::Dataset;
use ndarray::{Array2, ArrayView1, s};
use nilm_core::Result;
use nilm_hull::{CertifiedHull, Hull};
use std::ops::Range;
use std::time::Duration;

/// How far outside the hull a block must be, where the training data spans -1 to 1.
const UNFAMILIAR: f64 = 0.3;

pub(crate) const SUMMARY_LEN: usize = 4;

/// The cells in a block: about half an hour, and a power of two so that blocks nest in tiles.
pub(crate) fn block_len(period: Duration) -> usize {
    ((1800.0 / period.as_secs_f64()) as usize).next_power_of_two().clamp(4, 64)
}

pub(crate) fn compress(watts: f32) -> f32 {
    nilm_torch::compress(watts / 100.0)
}

/// The lowest, mean and highest power and the mean step, on a compressed scale.
pub(crate) fn summary(watts: ArrayView1<f32>) -> [f32; SUMMARY_LEN] {
    let (low, high) = watts.fold((f32::MAX, f32::MIN), |(low, high), &watts| (low.min(watts), high.max(watts)));
    let travel: f32 = watts.iter().zip(watts.iter().skip(1)).map(|(from, to)| (to - from).abs()).sum();
    [low, watts.sum() / watts.len() as f32, high, travel / watts.len() as f32].map(compress)
}

fn summaries(watts: ArrayView1<f32>, blocks: &[Range<usize>]) -> Array2<f32> {
    blocks.iter().map(|block| summary(watts.slice(s![block.clone()]))).collect::<Vec<_>>().into()
}

/// The hull of `data`, and of what an earlier hull covered.
pub(crate) fn learn(data: &Dataset, period: Duration, earlier: Option<&Hull>) -> Result<Hull> {
    let (points, settings) =
        (summaries(data.inputs.row(0), &data.blocks(block_len(period))), CertifiedHull::default().tolerance(0.02));
    match earlier.cloned() {
        Some(mut hull) => settings.extend(&mut hull, &points).map(|()| hull),
        None => settings.fit(&points),
    }
}

/// For each block of `watts`, whether it is unlike the training data.
pub(crate) fn unfamiliar(hull: &Hull, watts: ArrayView1<f32>, blocks: &[Range<usize>]) -> Result<Vec<bool>> {
    hull.outside(&summaries(watts, blocks), UNFAMILIAR)
}
