use crate::{Error, Recording, Result};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

/// An appliance that a model knows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Appliance {
    /// The name of its submeter.
    pub name: String,
    /// It counts as on above this power.
    pub on_watts: f32,
}

/// Each appliance's estimated power, for each row of a recording.
///
/// Powers are never negative and together never exceed the home's consumption, unless that is
/// unknown: see [`is_capped`](Self::is_capped). A row in a gap of the mains holds NaN.
#[derive(Clone, Debug)]
pub struct Estimate {
    recording: Recording,
    appliances: Vec<Appliance>,
    watts: Array2<f32>,
    on_probability: Array2<f32>,
    unfamiliar: Vec<bool>,
}

impl Estimate {
    /// An estimate from `watts`, of shape (appliances, rows), which it brings within bounds.
    ///
    /// The on-probability is 1 above an appliance's threshold and 0 below it.
    pub fn new(recording: &Recording, appliances: &[Appliance], mut watts: Array2<f32>) -> Result<Self> {
        check_shape("watts", watts.shape(), &[appliances.len(), recording.len()])?;
        watts.mapv_inplace(|watts| watts.clamp(0.0, crate::MAX_WATTS));
        if !recording.has_unmetered_generation() {
            let mut scale = watts.sum_axis(Axis(0));
            for (total, consumption) in scale.iter_mut().zip(recording.consumption()) {
                // The margin absorbs rounding in the sum.
                let limit = consumption.clamp(0.0, f32::INFINITY) * (1.0 - 1e-6);
                *total = if *total > limit { limit / *total } else { 1.0 };
            }
            watts *= &scale;
        }
        let mut on_probability = watts.clone();
        for (mut row, appliance) in on_probability.outer_iter_mut().zip(appliances) {
            row.mapv_inplace(|watts| if watts.is_nan() { watts } else { f32::from(watts > appliance.on_watts) });
        }
        let unfamiliar = vec![false; recording.len()];
        Ok(Self { recording: recording.clone(), appliances: appliances.to_vec(), watts, on_probability, unfamiliar })
    }

    /// Replaces the on-probabilities with a model's own.
    pub fn with_on_probability(self, on_probability: Array2<f32>) -> Result<Self> {
        check_shape("on-probability", on_probability.shape(), self.watts.shape())?;
        Ok(Self { on_probability, ..self })
    }

    /// Flags the rows whose input was unlike the model's training data.
    pub fn with_unfamiliar(self, unfamiliar: Vec<bool>) -> Result<Self> {
        check_shape("unfamiliar", &[unfamiliar.len()], &[self.recording.len()])?;
        Ok(Self { unfamiliar, ..self })
    }

    /// The rows that this is an estimate for.
    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// The appliances, in the order of [`watts`](Self::watts).
    pub fn appliances(&self) -> &[Appliance] {
        &self.appliances
    }

    /// Power, of shape (appliances, rows).
    pub fn watts(&self) -> ArrayView2<'_, f32> {
        self.watts.view()
    }

    /// The named appliance's power.
    pub fn watts_of(&self, name: &str) -> Option<ArrayView1<'_, f32>> {
        Some(self.watts.row(self.appliances.iter().position(|appliance| appliance.name == name)?))
    }

    /// The probability that an appliance is on, of shape (appliances, rows).
    pub fn on_probability(&self) -> ArrayView2<'_, f32> {
        self.on_probability.view()
    }

    /// The consumption that no appliance accounts for. Where the estimate is not capped, this is
    /// net of the unmetered generation and can be negative.
    pub fn other(&self) -> Array1<f32> {
        Array1::from_iter(self.recording.consumption()) - self.watts.sum_axis(Axis(0))
    }

    /// For each row, whether the input around it was unlike anything in the training data.
    pub fn unfamiliar(&self) -> &[bool] {
        &self.unfamiliar
    }

    /// False if the mains show export and there is no generation channel: the appliances may then
    /// exceed the mains.
    pub fn is_capped(&self) -> bool {
        !self.recording.has_unmetered_generation()
    }
}

fn check_shape(name: &str, actual: &[usize], expected: &[usize]) -> Result<()> {
    if actual == expected {
        return Ok(());
    }
    Err(Error::data(name, format!("has shape {actual:?}, expected {expected:?}")))
}
