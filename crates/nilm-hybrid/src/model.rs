use crate::spec::Spec;
use crate::{FitReport, Hybrid};
use nilm_core::{Appliance, Error, Result, write_atomically};
use nilm_hull::Hull;
use nilm_torch::{Device, Parameters, Weights, decode_model, encode_model, load_model};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

const KIND: &str = "hybrid";

#[derive(Serialize, Deserialize)]
struct Description {
    /// A record of how the model was trained. Prediction does not depend on it.
    settings: Hybrid,
    #[serde(flatten)]
    spec: Spec,
    familiar: Hull,
}

struct Fitted {
    description: Description,
    weights: Weights,
    appliances: Vec<Appliance>,
    report: FitReport,
}

/// A fitted [`Disaggregator`](nilm_core::Disaggregator).
///
/// It is `Send + Sync`, clones share their weights, and predictions take no lock.
#[derive(Clone)]
pub struct HybridModel {
    fitted: Arc<Fitted>,
    pub(crate) device: Device,
}

impl HybridModel {
    pub(crate) fn new(mut settings: Hybrid, spec: Spec, familiar: Hull, weights: Weights, report: FitReport) -> Self {
        settings.observer = Default::default();
        let appliances = spec
            .loads
            .iter()
            .map(|load| Appliance { name: load.name.clone(), on_watts: load.usage.on_watts })
            .collect();
        let fitted = Fitted { description: Description { settings, spec, familiar }, weights, appliances, report };
        Self { fitted: Arc::new(fitted), device: Device::Cpu }
    }

    /// Reads a model file. The model runs on the CPU until it is moved by [`on`](Self::on).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        load_model(path.as_ref(), Self::from_bytes)
    }

    /// Reads a model from the bytes of its file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (Description { settings, spec, familiar }, weights) = decode_model(KIND, bytes)?;
        spec.check().map_err(|cause| Error::ModelFile(cause.to_string()))?;
        spec.build(&mut Parameters::saved(&weights, Device::Cpu)?)?;
        Ok(Self::new(settings, spec, familiar, weights, FitReport::default()))
    }

    /// Writes one safetensors file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let bytes = self.to_bytes()?;
        write_atomically(path.as_ref(), |out| out.write_all(&bytes))
    }

    /// The bytes of the model's file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        encode_model(KIND, &self.fitted.description, self.weights())
    }

    /// The same model, running on `device`.
    pub fn on(self, device: Device) -> Result<Self> {
        Ok(Self { device: device.available()?, ..self })
    }

    /// What the fit did and left out. It is empty for a loaded model.
    pub fn report(&self) -> &FitReport {
        &self.fitted.report
    }

    /// The settings that it was trained with.
    pub fn settings(&self) -> &Hybrid {
        &self.fitted.description.settings
    }

    /// The period that the network works at. It takes data up to 1.5 times as coarse, and any finer.
    pub fn period(&self) -> Duration {
        self.spec().period
    }

    /// Whether it needs reactive power.
    pub fn needs_reactive(&self) -> bool {
        self.spec().reactive
    }

    pub(crate) fn spec(&self) -> &Spec {
        &self.fitted.description.spec
    }

    pub(crate) fn weights(&self) -> &Weights {
        &self.fitted.weights
    }

    pub(crate) fn familiar(&self) -> &Hull {
        &self.fitted.description.familiar
    }

    pub(crate) fn known_appliances(&self) -> &[Appliance] {
        &self.fitted.appliances
    }
}

impl fmt::Debug for HybridModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HybridModel").field("spec", self.spec()).field("device", &self.device).finish_non_exhaustive()
    }
}
