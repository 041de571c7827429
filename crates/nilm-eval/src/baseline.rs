use ndarray::Array2;
use nilm_core::{Appliance, Disaggregator, Error, Estimate, Recording, Result};
use nilm_window::Usage;
use std::ops::Range;

/// A disaggregator that gives each appliance one constant power. A useful model beats it.
#[derive(Clone, Debug)]
pub struct Baseline {
    appliances: Vec<Appliance>,
    watts: Vec<f32>,
}

impl Baseline {
    /// Every appliance is always off.
    pub fn off(training: &Recording) -> Result<Self> {
        Self::fit(training, |_| 0.0)
    }

    /// Every appliance always draws its mean power in `training`.
    pub fn mean(training: &Recording) -> Result<Self> {
        Self::fit(training, |watts| {
            let known = || watts.iter().filter(|watts| !watts.is_nan());
            (known().map(|&watts| f64::from(watts)).sum::<f64>() / known().count() as f64) as f32
        })
    }

    fn fit(training: &Recording, level: impl Fn(&[f32]) -> f32) -> Result<Self> {
        let fit = |(name, watts): (&str, &[f32])| {
            let usage = Usage::find(watts.iter().copied()).ok_or_else(|| Error::data(name, "is never on"))?;
            Ok((Appliance { name: name.into(), on_watts: usage.on_watts }, level(watts)))
        };
        let (appliances, watts) = training.submeters().map(fit).collect::<Result<_>>()?;
        Ok(Self { appliances, watts })
    }
}

impl Disaggregator for Baseline {
    fn appliances(&self) -> &[Appliance] {
        &self.appliances
    }

    fn disaggregate_rows(&self, recording: &Recording, rows: Range<usize>) -> Result<Estimate> {
        let recording = recording.slice(rows)?;
        let watts = Array2::from_shape_fn((self.watts.len(), recording.len()), |(appliance, _)| self.watts[appliance]);
        Estimate::new(&recording, &self.appliances, watts)
    }
}
