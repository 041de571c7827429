use crate::calendar::MINUTE;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;
use std::ops::{Range, RangeInclusive};

/// A portable generator that is cheap to seed, with the draws that the models need.
#[derive(Clone, Debug)]
pub(crate) struct Dice(Xoshiro256PlusPlus);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// One of a seed's independent streams. Giving each day its own lets a window skip the days before it.
    pub(crate) fn stream(seed: u64, index: i64) -> Self {
        Self::new(Self::new(seed).seed().wrapping_add_signed(index))
    }

    pub(crate) fn seed(&mut self) -> u64 {
        self.0.next_u64()
    }

    pub(crate) fn rng(&mut self) -> &mut impl Rng {
        &mut self.0
    }

    pub(crate) fn between(&mut self, range: Range<f64>) -> f64 {
        range.start + (range.end - range.start) * self.0.random::<f64>()
    }

    /// Uniform in the logarithm, so that small values are the more common.
    pub(crate) fn skewed(&mut self, range: Range<f64>) -> f64 {
        range.start * (range.end / range.start).powf(self.0.random())
    }

    /// The seconds in a number of minutes.
    pub(crate) fn minutes(&mut self, range: Range<f64>) -> f64 {
        MINUTE * self.between(range)
    }

    /// A factor within `spread` of 1.
    pub(crate) fn about(&mut self, spread: f64) -> f64 {
        self.between(1.0 - spread..1.0 + spread)
    }

    pub(crate) fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    pub(crate) fn chance(&mut self, probability: f64) -> bool {
        self.0.random::<f64>() < probability
    }

    /// A value in `range` with this probability, and otherwise zero.
    pub(crate) fn maybe(&mut self, probability: f64, range: Range<f64>) -> f64 {
        if self.chance(probability) { self.between(range) } else { 0.0 }
    }

    pub(crate) fn count(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.0.random_range(range)
    }

    pub(crate) fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        *options.choose(&mut self.0).expect("no list of options is empty")
    }
}
