//! Functions without branches or calls, which the compiler turns into vector instructions. They are
//! within a few parts in ten million of the standard library's.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

const MANTISSA_BITS: u32 = 23;

#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding this leaves a number's nearest integer in the low bits.
    const ROUNDER: f32 = (3 << (MANTISSA_BITS - 1)) as f32;
    // ln 2 in two parts, of which the first times a small integer is exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    // Far beyond where a gate is saturated, and short of the slow numbers next to zero.
    let x = x.clamp(-30.0, 30.0);
    let shifted = x * LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let rest = x - twos * LN_2_HIGH - twos * LN_2_LOW;
    let series = [120.0, 24.0, 6.0, 2.0, 1.0, 1.0]
        .iter()
        .fold(1.0 / 720.0, |sum: f32, factorial: &f32| sum * rest + factorial.recip());
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << MANTISSA_BITS)
}

/// The logarithm of a finite number of at least 1.
#[inline(always)]
pub(crate) fn ln(x: f32) -> f32 {
    // Taking out powers of two leaves a number between √½ and √2.
    let twos = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) >> MANTISSA_BITS;
    let rest = f32::from_bits(x.to_bits().wrapping_sub(twos << MANTISSA_BITS));
    let ratio = (rest - 1.0) / (rest + 1.0);
    let series =
        [7.0, 5.0, 3.0, 1.0].iter().fold(2.0 / 9.0, |sum: f32, power: &f32| sum * (ratio * ratio) + 2.0 / power);
    twos as i32 as f32 * LN_2 + ratio * series
}

/// 1 / (1 + e⁻ˣ).
#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exp(-x))
}

#[inline(always)]
pub(crate) fn tanh(x: f32) -> f32 {
    2.0 * sigmoid(2.0 * x) - 1.0
}

/// ln(1 + eˣ).
#[inline(always)]
pub fn softplus(x: f32) -> f32 {
    x.max(0.0) + ln(1.0 + exp(-x.abs()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use approx::assert_relative_eq;

    #[test]
    fn each_function_matches_double_precision() {
        for step in -4000..4000 {
            let x = step as f32 / 100.0;
            let exact = f64::from(x);
            assert_relative_eq!(
                sigmoid(x),
                (1.0 / (1.0 + (-exact).exp())) as f32,
                epsilon = 1e-12,
                max_relative = 5e-7
            );
            assert_relative_eq!(tanh(x), exact.tanh() as f32, epsilon = 4e-7);
            assert_relative_eq!(softplus(x), exact.exp().ln_1p() as f32, epsilon = 2e-7, max_relative = 3e-7);
            let large = x.abs().exp();
            assert_relative_eq!(ln(large), f64::from(large).ln() as f32, epsilon = 1e-7, max_relative = 3e-7);
        }
    }
}
