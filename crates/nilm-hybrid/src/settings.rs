use nilm_core::{Observer, Selector};
use nilm_nn::{Device, Plugged};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// Which network to train.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Preset {
    /// One sequence-to-sequence network for all appliances.
    #[default]
    Default,
    /// As published by Laouali et al. (2022): a network per appliance, and one output per window.
    Paper,
    /// A larger sequence-to-sequence network for homes that it was not trained on, as the
    /// [built-in model](crate::HybridModel::built_in) is. It finds the built-in model's kinds, and
    /// trains for several minutes on made-up homes that hold your appliances and simulated ones.
    AnyHome,
}

/// The built-in row selectors, by the names that a settings file uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Selection {
    /// [`ApproxHull`](nilm_hull::ApproxHull).
    ApproxHull,
    /// [`CertifiedHull`](nilm_hull::CertifiedHull), to a tolerance of 0.05.
    CertifiedHull,
    /// [`RandomRows`](nilm_hull::RandomRows).
    Random,
}

/// Settings for training a [`HybridModel`](crate::HybridModel). What is left unset follows from the data.
///
/// Each is set by a method and read from the field of the same name. They serialise under those
/// names, with durations in seconds. A plugged-in selector or observer is left out.
///
/// ```
/// let settings = nilm_hybrid::Hybrid::default().seed(7).on_watts("kettle", 500.);
/// assert_eq!((settings.seed, settings.on_watts["kettle"], settings.steps), (7, 500., None));
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
#[non_exhaustive]
pub struct Hybrid {
    /// Which network to train.
    pub preset: Option<Preset>,
    /// Seeds everything random.
    pub seed: u64,
    /// Where to train.
    pub device: Device,
    /// The most training steps for each network.
    pub steps: Option<usize>,
    /// The period that the network works at, in seconds.
    pub period: Option<f64>,
    /// How far past a row the model may look, in seconds.
    pub look_ahead: Option<f64>,
    /// The fraction of the data that is held out for early stopping.
    pub validation: Option<f64>,
    /// The fraction of the windows that is trained on.
    pub share: Option<f64>,
    /// The built-in selector that picks them.
    pub selection: Option<Selection>,
    /// The thresholds that were set, by appliance.
    pub on_watts: BTreeMap<String, f32>,
    /// The paper preset's window lengths that were set, by appliance.
    pub window: BTreeMap<String, usize>,
    #[serde(skip)]
    pub(crate) selector: Plugged<dyn Selector>,
    #[serde(skip)]
    pub(crate) observer: Plugged<dyn Observer>,
}

impl Hybrid {
    /// The published network, with ApproxHull selection.
    pub fn paper() -> Self {
        Self::default().preset(Preset::Paper)
    }

    pub(crate) fn is_any_home(&self) -> bool {
        self.preset == Some(Preset::AnyHome)
    }

    /// Which network to train.
    pub fn preset(self, preset: Preset) -> Self {
        Self { preset: Some(preset), ..self }
    }

    /// Seeds everything random. The same seed, device and thread count give the same model.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Where to train, and where the fitted model runs.
    pub fn device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// The most training steps for each network.
    pub fn steps(self, steps: usize) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// The period that the network works at. Finer data is averaged to it.
    pub fn period(self, period: Duration) -> Self {
        Self { period: Some(period.as_secs_f64()), ..self }
    }

    /// Limits how far past a row the model may look to estimate it, which is a
    /// [`Stream`](crate::Stream)'s delay.
    pub fn look_ahead(self, look_ahead: Duration) -> Self {
        Self { look_ahead: Some(look_ahead.as_secs_f64()), ..self }
    }

    /// The fraction of the data that is held out for early stopping.
    ///
    /// The paper preset holds out 0.1 of its windows at random. The default preset holds out
    /// nothing; if asked to, it takes blocks of time.
    pub fn validation(self, fraction: f64) -> Self {
        Self { validation: Some(fraction), ..self }
    }

    /// Trains on only this fraction of the windows: those that the selector picks, and then random ones.
    pub fn share(self, fraction: f64) -> Self {
        Self { share: Some(fraction), ..self }
    }

    /// Picks the training windows with a built-in selector, seeded by [`seed`](Self::seed()).
    pub fn selection(self, selection: Selection) -> Self {
        Self { selection: Some(selection), selector: Plugged(None), ..self }
    }

    /// Picks the training windows with any selector.
    ///
    /// Its picks are always trained on. They decide which windows stay when [`share`](Self::share())
    /// is below 1, and, in the paper preset, which are kept out of validation. Where it would
    /// otherwise decide nothing, the share is a half.
    pub fn selector(self, selector: impl Selector + 'static) -> Self {
        Self { selector: Plugged(Some(Arc::new(selector))), ..self }
    }

    /// The power above which an appliance counts as on.
    pub fn on_watts(mut self, appliance: impl Into<String>, watts: f32) -> Self {
        self.on_watts.insert(appliance.into(), watts);
        self
    }

    /// An appliance's window length in samples, for the paper preset: 102 by default.
    pub fn window(mut self, appliance: impl Into<String>, samples: usize) -> Self {
        self.window.insert(appliance.into(), samples);
        self
    }

    /// Reports progress to `observer`, which can also cancel the fit.
    pub fn observer(self, observer: impl Observer + 'static) -> Self {
        Self { observer: Plugged(Some(Arc::new(observer))), ..self }
    }
}
