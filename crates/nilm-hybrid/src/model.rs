use crate::card::Card;
use crate::engine::{Engine, Fitted};
use crate::load::Load;
use crate::report::FitReport;
use crate::settings::Hybrid;
use crate::spec::Spec;
use nilm_core::{Appliance, Context, Disaggregator, Estimate, Follower, Kind, Recording, Result, write_atomically};
use nilm_nn::{Device, encode_model, fingerprint, load_model};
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
        let offered = fitted.offered()?;
        let spec = &offered.description.spec;
        let appliances: Vec<Appliance> = spec.loads.iter().map(Load::appliance).collect();
        let tiled = Tiled::new(Engine::new(Arc::clone(&offered), device)?, appliances, spec.period)?
            .reactive(spec.reactive)
            .profiles(spec.loads.iter().map(|load| load.profile(&fitted.description.card)))
            .sample_period(spec.data_period)
            .fingerprint(fingerprint(&offered.weights));
        Ok(Self { fitted, report, tiled, device })
    }

    /// On the CPU, and without a report.
    pub(crate) fn of(fitted: Fitted) -> Result<Self> {
        Self::new(Arc::new(fitted), Arc::default(), Device::Cpu)
    }

    /// Reads a model file. The model runs on the CPU until it is moved by [`on`](Self::on).
    ///
    /// # Errors
    /// [`Error::Io`](nilm_core::Error::Io), and those of [`from_bytes`](Self::from_bytes).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        load_model(path.as_ref(), Self::from_bytes)
    }

    /// Reads a model from the bytes of its file.
    ///
    /// # Errors
    /// [`Error::ModelFile`](nilm_core::Error::ModelFile) if they are damaged or hold something else, and [`Error::NewerModel`](nilm_core::Error::NewerModel).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::of(Fitted::from_bytes(bytes)?)
    }

    /// Writes one safetensors file, atomically.
    ///
    /// # Errors
    /// [`Error::Io`](nilm_core::Error::Io).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let bytes = self.to_bytes()?;
        write_atomically(path.as_ref(), |out| out.write_all(&bytes))
    }

    /// The bytes of the model's file.
    ///
    /// # Errors
    /// [`Error::ModelFile`](nilm_core::Error::ModelFile) if it is too large for the format.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        encode_model(&self.fitted.description, &self.fitted.weights)
    }

    /// The same model, running on `device`.
    ///
    /// # Errors
    /// [`Error::Device`](nilm_core::Error::Device) if the device is absent, and [`Error::Setting`](nilm_core::Error::Setting) for a GPU without the feature `train`.
    pub fn on(self, device: Device) -> Result<Self> {
        if device == self.device { Ok(self) } else { Self::new(self.fitted, self.report, device) }
    }

    /// What the fit did and left out. It is empty for a loaded model.
    pub fn report(&self) -> &FitReport {
        &self.report
    }

    /// Its licence, its sources and its measured errors.
    pub fn card(&self) -> &Card {
        &self.fitted.description.card
    }

    /// What to tell a user about the appliances that it leaves out, if it leaves out any.
    pub fn caveat(&self) -> Option<String> {
        let Card { withheld, idle, .. } = self.card();
        let mut causes = vec![];
        if !withheld.is_empty() {
            let (period, names) = (self.period(), withheld.join(", "));
            causes.push(format!("one reading every {period:?} is too coarse for this model to find {names}"));
        }
        if !idle.is_empty() {
            causes.push(format!("this model was fine-tuned on days without {}", idle.join(", ")));
        }
        (!causes.is_empty()).then(|| format!("{}, so that energy stays in \"other\"", causes.join(", and ")))
    }

    /// The same model with another card, which its file will hold.
    ///
    /// # Errors
    /// [`Error::Setting`](nilm_core::Error::Setting) if the card withholds every appliance, or any of the paper preset's.
    pub fn with_card(mut self, card: Card) -> Result<Self> {
        Arc::make_mut(&mut self.fitted).description.card = card;
        Self::new(self.fitted, self.report, self.device)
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

    pub(crate) fn device(&self) -> Device {
        self.device
    }

    /// The kinds whose submeters count under any of their usual names.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = Kind> {
        Kind::TARGETS.into_iter().filter(|_| self.settings().is_any_home())
    }

    fn finished(&self, estimate: Result<Estimate>) -> Result<Estimate> {
        estimate?.with_caveat(self.caveat()).with_submeters_by_kind(self.kinds())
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
        self.finished(self.tiled.disaggregate_rows(recording, rows))
    }

    fn disaggregate_each(&self, recordings: &[Recording]) -> Vec<Result<Estimate>> {
        self.tiled.disaggregate_each(recordings).into_iter().map(|estimate| self.finished(estimate)).collect()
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
