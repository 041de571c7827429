//! Ways to present watts to a network.

/// asinh, which is linear near zero and logarithmic beyond. This form is several times quicker than
/// the standard one, and as exact as a feature needs.
#[inline]
pub fn compress(x: f32) -> f32 {
    (x.abs() + (x * x + 1.0).sqrt()).ln().copysign(x)
}

/// Adds `weight` to the two of `bins` around `place`, each by its nearness.
///
/// A network learns "about 2.2 kW but not 2.7" far sooner from such soft bins than from one number.
///
/// # Panics
/// If there are fewer than two bins.
#[inline]
pub fn spread(bins: &mut [f32], place: f32, weight: f32) {
    let place = place.clamp(0.0, bins.len() as f32 - 1.001);
    let (lower, upper_share) = (place as usize, place - (place as usize) as f32);
    bins[lower] += weight * (1.0 - upper_share);
    bins[lower + 1] += weight * upper_share;
}
