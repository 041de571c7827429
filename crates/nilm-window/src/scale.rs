use nilm_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// Standardises values by the mean and standard deviation of the data that it was fitted on.
///
/// Fit it on training data only, and apply it unchanged to everything else.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaler {
    mean: f32,
    deviation: f32,
}

impl Scaler {
    /// Fits on the finite ones among `values`. Constant data is only shifted.
    ///
    /// # Errors
    /// [`Error::Data`] if none is finite.
    pub fn fit(values: impl IntoIterator<Item = f32>) -> Result<Self> {
        let (mut count, mut mean, mut squares) = (0.0, 0.0, 0.0);
        for value in values.into_iter().filter(|value| value.is_finite()).map(f64::from) {
            count += 1.0;
            let step = value - mean;
            mean += step / count;
            squares += step * (value - mean);
        }
        if count == 0.0 {
            return Err(Error::data("scaler", "there is no finite value to fit on"));
        }
        let deviation = (squares / count).sqrt() as f32;
        Ok(Self { mean: mean as f32, deviation: if deviation.is_normal() { deviation } else { 1.0 } })
    }

    /// From the data's units to standard ones.
    pub fn scale(&self, value: f32) -> f32 {
        (value - self.mean) / self.deviation
    }

    /// From standard units back to the data's.
    pub fn unscale(&self, scaled: f32) -> f32 {
        scaled * self.deviation + self.mean
    }
}
