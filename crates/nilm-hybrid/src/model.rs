use crate::engine::{Engine, Fitted};
use crate::file::Description;
use crate::load::Load;
use crate::report::FitReport;
use crate::settings::Hybrid;
use crate::spec::Spec;
use nilm_core::{Appliance, Context, Disaggregator, Error, Estimate, Follower, Recording, Result, write_atomically};
use nilm_nn::{Device, decode_model, encode_model, fingerprint, load_model};
use nilm_window::Tiled;
use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// A fitted [`Disaggregator`].
///
/// It is `Send + Sync`, clones share their weights, and predictions take no lock.
///
/// ```no_run
/// use nilm_core::Disaggregator;
/// # let house = nilm_sim::Home::new(0).simulate()?;
///
/// let model = nilm_hybrid::HybridModel::load("house.safetensors")?;
/// let estimate = model.disaggregate(&house)?;
/// println!("{:?}", estimate.watts_of("kettle"));
/// # Ok::<(), nilm_core::Error>(())
/// ```
#[derive(Clone)]
pub struct HybridModel {
    fitted: Arc<Fitted>,
    report: Arc<FitReport>,
    tiled: Tiled,
    device: Device,
}

impl HybridModel {
    pub(crate) fn new(fitted: Arc<Fitted>, report: Arc<FitReport>, device: Device) -> Result<Self> {
        let spec = &fitted.description.spec;
        let appliances: Vec<Appliance> = spec.loads.iter().map(Load::appliance).collect();
        let tiled = Tiled::new(Engine::new(Arc::clone(&fitted), device)?, appliances, spec.period)?
            .reactive(spec.reactive)
            .sample_period(spec.data_period)
            .fingerprint(fingerprint(&fitted.weights));
        Ok(Self { fitted, report, tiled, device })
    }

    /// Reads a model file. The model runs on the CPU until it is moved by [`on`](Self::on).
    ///
    /// # Errors
    /// [`Error::Io`], and those of [`from_bytes`](Self::from_bytes).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        load_model(path.as_ref(), Self::from_bytes)
    }

    /// Reads a model from the bytes of its file.
    ///
    /// # Errors
    /// [`Error::ModelFile`] if they are damaged or hold something else, and [`Error::NewerModel`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (description, weights): (Description, _) = decode_model(bytes)?;
        description.spec.check().map_err(|cause| Error::ModelFile(cause.to_string()))?;
        Self::new(Arc::new(Fitted { description, weights }), Arc::default(), Device::Cpu)
    }

    /// Writes one safetensors file, atomically.
    ///
    /// # Errors
    /// [`Error::Io`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let bytes = self.to_bytes()?;
        write_atomically(path.as_ref(), |out| out.write_all(&bytes))
    }

    /// The bytes of the model's file.
    ///
    /// # Errors
    /// [`Error::ModelFile`] if it is too large for the format.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        encode_model(&self.fitted.description, &self.fitted.weights)
    }

    /// The same model, running on `device`.
    ///
    /// # Errors
    /// [`Error::Device`] if the device is absent, and [`Error::Setting`] for a GPU without the feature `train`.
    pub fn on(self, device: Device) -> Result<Self> {
        if device == self.device { Ok(self) } else { Self::new(self.fitted, self.report, device) }
    }

    /// What the fit did and left out. It is empty for a loaded model.
    pub fn report(&self) -> &FitReport {
        &self.report
    }

    /// The settings that it was trained with.
    pub fn settings(&self) -> &Hybrid {
        &self.fitted().description.settings
    }

    /// The period that the network works at. It takes data up to 1.5 times as coarse, and any finer.
    pub fn period(&self) -> Duration {
        self.spec().period
    }

    /// Whether it needs reactive power.
    pub fn needs_reactive(&self) -> bool {
        self.spec().reactive
    }

    pub(crate) fn fitted(&self) -> &Arc<Fitted> {
        &self.fitted
    }

    pub(crate) fn spec(&self) -> &Spec {
        &self.fitted.description.spec
    }
}

impl Disaggregator for HybridModel {
    fn appliances(&self) -> &[Appliance] {
        self.tiled.appliances()
    }

    fn disaggregate_rows(&self, recording: &Recording, rows: Range<usize>) -> Result<Estimate> {
        self.tiled.disaggregate_rows(recording, rows)
    }

    fn context(&self) -> Option<Context> {
        self.tiled.context()
    }

    fn follower(&self, period: Duration) -> Result<Option<Box<dyn Follower>>> {
        self.tiled.follower(period)
    }
}

impl fmt::Debug for HybridModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HybridModel").field("spec", self.spec()).field("device", &self.device).finish_non_exhaustive()
    }
}
