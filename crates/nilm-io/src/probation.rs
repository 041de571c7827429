//! Holds back the first live samples that came without a unit, until they show that they are watts.

use crate::doubt::{HIGHEST_KILOWATTS, LOWEST_WATTS, RISES_OF_COUNTER, of_unitless_mains};
use nilm_core::{Error, Result, Sample};

/// So many samples are enough to judge by, in the clear cases.
const ENOUGH: usize = RISES_OF_COUNTER + 1;
/// After so many, the samples are judged as a file's would be.
const MAX_HELD: usize = 300;

#[derive(Default)]
pub(crate) struct Probation {
    held: Vec<Sample>,
    is_passed: bool,
}

impl Probation {
    /// The samples that may go on, now that `sample` has come.
    pub fn admit(&mut self, sample: Sample, has_unit: bool) -> Result<Vec<Sample>> {
        if self.is_passed || sample.mains.is_nan() && self.held.is_empty() {
            return Ok(vec![sample]);
        }
        if has_unit {
            // A header has come. Lines before it that do not look like watts were in its unit, and are dropped.
            let mut ready = self.finish().unwrap_or_default();
            ready.push(sample);
            return Ok(ready);
        }
        self.held.push(sample);
        let mains = self.mains();
        if are_clearly_watts(&mains) {
            self.is_passed = true;
            return Ok(std::mem::take(&mut self.held));
        }
        if are_clearly_not_watts(&mains) || self.held.len() >= MAX_HELD { self.finish() } else { Ok(vec![]) }
    }

    /// Judges the held samples as they are.
    pub fn finish(&mut self) -> Result<Vec<Sample>> {
        let mains = self.mains();
        let held = std::mem::take(&mut self.held);
        if let Some((doubt, unit)) = of_unitless_mains(&mains).filter(|_| !hover(&mains)) {
            let advice = if unit.is_power() { "add `--unit kW`" } else { "send power" };
            let cause = format!("the mains column {doubt}; {advice}, or add `--unit W` if it is watts");
            return Err(Error::Setting { name: "unit", cause });
        }
        self.is_passed |= mains.iter().any(|watts| watts.is_normal());
        Ok(held)
    }

    fn mains(&self) -> Vec<f32> {
        self.held.iter().map(|sample| sample.mains).filter(|watts| !watts.is_nan()).collect()
    }
}

fn are_clearly_watts(mains: &[f32]) -> bool {
    // Kilowatts are never so large, and a counter neither falls nor is negative.
    let large: Vec<f32> = mains.iter().copied().filter(|watts| watts.abs() > HIGHEST_KILOWATTS).collect();
    let falls = mains.windows(2).any(|pair| pair[1] < pair[0] && pair[1] != 0.0);
    let is_steady = large.len() >= ENOUGH && large.iter().all(|&watts| watts == large[0]);
    let exports = large.iter().any(|&watts| watts < 0.0);
    large.len() > 1 && (falls || exports) || is_steady || mains.len() >= ENOUGH && hover(mains)
}

/// Small values get the benefit of the doubt, since watts near zero prove themselves when a cloud
/// comes. But no meter logs a watt or two with several decimals.
fn are_clearly_not_watts(mains: &[f32]) -> bool {
    let is_fine = |watts: &&f32| watts.abs() < 2.0 && (*watts * 10.0 - (*watts * 10.0).round()).abs() > 1e-3;
    let are_fine = 2 * mains.iter().filter(is_fine).count() > mains.len();
    mains.len() >= ENOUGH && of_unitless_mains(mains).is_some_and(|(_, likely)| likely.is_counter() || are_fine)
}

/// Whether small values are those of a home whose solar or battery keeps it near 0 W: they are whole
/// numbers, which nobody logs kilowatts in, or they keep changing sign.
fn hover(mains: &[f32]) -> bool {
    let are_whole = mains.iter().all(|watts| watts.fract() == 0.0) && mains.iter().any(|watts| watts.is_normal());
    let turns = mains.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count();
    let are_small = 2 * mains.iter().filter(|watts| watts.abs() < LOWEST_WATTS).count() >= mains.len();
    are_small && (are_whole || 5 * turns >= mains.len())
}
