//! Ways to present watts to a network.

use crate::math::ln;
use crate::simd::vectorised;

/// asinh, which is linear near zero and logarithmic beyond. This form is several times quicker than
/// the standard one, and as exact as a feature needs.
#[inline]
pub fn compress(x: f32) -> f32 {
    asinh(x, f32::ln)
}

/// Each value over `knee`, [`compress`]ed with vector instructions. The last digit may differ.
pub fn compress_all(values: &[f32], knee: f32) -> Vec<f32> {
    let mut compressed = values.to_vec();
    vectorised(
        #[inline(always)]
        || {
            for value in &mut compressed {
                *value = asinh(*value / knee, ln);
            }
        },
    );
    compressed
}

#[inline(always)]
fn asinh(x: f32, ln: impl Fn(f32) -> f32) -> f32 {
    ln(x.abs() + (x * x + 1.0).sqrt()).copysign(x)
}

/// Adds `weight` to the two of `bins` around `place`, each by its nearness.
///
/// A network learns "about 2.2 kW but not 2.7" far sooner from such soft bins than from one number.
///
/// # Panics
/// If there are fewer than two bins.
#[inline]
pub fn spread(bins: &mut [f32], place: f32, weight: f32) {
    let (lower, upper_share) = between_bins(bins.len(), place);
    bins[lower as usize] += weight * (1.0 - upper_share);
    bins[lower as usize + 1] += weight * upper_share;
}

/// The bin below `place`, and the share that goes to the one above.
#[inline(always)]
pub(crate) fn between_bins(bins: usize, place: f32) -> (u32, f32) {
    let place = place.clamp(0.0, bins as f32 - 1.001);
    (place as u32, place - place as u32 as f32)
}
