//! The summaries of blocks of consumption, by whose hull unfamiliar input is recognised.

use ndarray::Array2;
use nilm_core::Result;
use nilm_hull::Hull;

/// How far outside the hull a block must be, where the training data spans -1 to 1.
const UNFAMILIAR: f64 = 0.3;

pub(crate) fn compress(watts: f32) -> f32 {
    nilm_nn::compress(watts / 100.0)
}

/// The lowest, mean and highest power and the mean step, on a compressed scale.
pub(crate) fn summary(watts: &[f32]) -> [f32; 4] {
    let low = watts.iter().copied().fold(f32::MAX, f32::min);
    let high = watts.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = watts.iter().sum();
    let travel: f32 = watts.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
    [low, total / watts.len() as f32, high, travel / watts.len() as f32].map(compress)
}

pub(crate) fn summaries(blocks: &[&[f32]]) -> Array2<f32> {
    blocks.iter().map(|block| summary(block)).collect::<Vec<_>>().into()
}

/// For each block, whether it is unlike the training data.
pub(crate) fn unfamiliar(hull: &Hull, blocks: &[&[f32]]) -> Result<Vec<bool>> {
    if blocks.is_empty() { Ok(vec![]) } else { Ok(hull.outside(&summaries(blocks), UNFAMILIAR)?) }
}
