//! What the network sees of the mains.
//!
//! Appliances differ mainly in the size of their steps, so steps and levels also go in as soft bins.

use super::Shape;
use ndarray::{Array3, ArrayView3};
use nilm_torch::{compress, spread};

/// Plain features for each channel.
const SCALARS: usize = 6;
/// Bins from zero to `TOP_WATTS`, evenly spaced in asinh(watts / `KNEE_WATTS`).
const BINS: usize = 24;
const KNEE_WATTS: f32 = 100.0;
const TOP_WATTS: f32 = 4000.0;
/// Reactive power is smaller than active power by about this factor.
const REACTIVE_GAIN: f32 = 3.0;

const PER_CHANNEL: usize = SCALARS + 2 * BINS + 1;
const PER_FLOOR: usize = 2 + BINS;

pub(super) fn count(shape: &Shape, channels: usize) -> usize {
    channels * PER_CHANNEL + BINS + 1 + shape.floors.len() * PER_FLOOR
}

/// From (crops, channels, cells) of watts to (crops, cells, features).
pub(super) fn extract(shape: &Shape, crops: ArrayView3<f32>) -> Array3<f32> {
    let (count_of_crops, channels, len) = crops.dim();
    let (width, per_bin) = (count(shape, channels), BINS as f32 / compress(TOP_WATTS / KNEE_WATTS));
    let mut features = Array3::zeros((count_of_crops, len, width));
    let rows = features.as_slice_mut().unwrap_or_default().chunks_exact_mut(len * width);
    for (crop, features) in crops.outer_iter().zip(rows) {
        for (channel, watts) in crop.outer_iter().enumerate() {
            let gain = if channel == 0 { 1.0 } else { REACTIVE_GAIN };
            let watts: Vec<f32> = watts.iter().map(|watts| gain * watts).collect();
            let base = rolling_minimum(
                &watts,
                shape.base_window,
                if shape.ahead.is_some() { 0 } else { shape.base_window / 2 },
            );
            for (cell, features) in features.chunks_exact_mut(width).enumerate() {
                let (now, excess) = (watts[cell], watts[cell] - base[cell]);
                // Averaging splits a step over two samples, so the change over two shows its full size.
                let [step, full_step] = [1, 2].map(|back| now - watts[cell.saturating_sub(back)]);
                let (scalars, bins) = features[channel * PER_CHANNEL..][..PER_CHANNEL].split_at_mut(SCALARS);
                let compressed = [excess / 50.0, step / 20.0, full_step / 20.0].map(|ratio| compress(ratio) / 2.0);
                scalars[..3].copy_from_slice(
                    &[now / 2000.0, excess / 1500.0, step / 1000.0].map(|linear| linear.clamp(-50.0, 50.0)),
                );
                scalars[3..].copy_from_slice(&compressed);
                spread(bins, BINS as f32 + per_bin * compress(full_step / KNEE_WATTS), 1.0);
                if channel == 0 {
                    spread(
                        &mut features[channels * PER_CHANNEL..][..=BINS],
                        per_bin * compress(excess / KNEE_WATTS),
                        1.0,
                    );
                }
            }
        }
        // What has switched on lately, and is still on, stays in sight as the excess over a recent minimum.
        let watts = crop.row(0).to_vec();
        for (index, &window) in shape.floors.iter().enumerate() {
            let floor = rolling_minimum(&watts, window, 0);
            for ((features, now), floor) in features.chunks_exact_mut(width).zip(&watts).zip(floor) {
                let (own, excess) = (&mut features[width - (index + 1) * PER_FLOOR..][..PER_FLOOR], now - floor);
                own[..2].copy_from_slice(&[(excess / 1500.0).min(50.0), compress(excess / 50.0) / 2.0]);
                spread(&mut own[2..], per_bin * compress(excess / KNEE_WATTS), 1.0);
            }
        }
    }
    features
}

/// The minimum over each `window` of values that ends `ahead` places after a position.
fn rolling_minimum(values: &[f32], window: usize, ahead: usize) -> Vec<f32> {
    let mut minima = [&vec![f32::MAX; window - 1 - ahead], values, &vec![f32::MAX; ahead]].concat();
    // Each pass doubles the stretch that an entry covers.
    let mut covered = 1;
    while covered < window {
        let shift = covered.min(window - covered);
        minima = minima.iter().zip(&minima[shift..]).map(|(&a, &b)| if a < b { a } else { b }).collect();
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
