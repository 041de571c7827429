use nilm_core::{Disaggregator, Error, Result};
use nilm_hybrid::{Card, HybridModel};
use nilm_nn::{load_model, looks_like_model, model_kind};
use serde::Serialize;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// What a model is, and how far it can be trusted. It prints as a short page.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ModelSummary {
    /// `hybrid` for a disaggregator, or `lecrnn` for a classifier.
    pub kind: String,
    /// What a disaggregator estimates.
    pub appliances: Vec<String>,
    /// The period that a disaggregator works at.
    pub period_seconds: Option<f64>,
    /// How far past a row it looks, if that was limited.
    pub look_ahead_seconds: Option<f64>,
    /// Whether it needs reactive power.
    pub needs_reactive: bool,
    /// Its licence, its sources and its measured errors.
    #[serde(flatten)]
    pub card: Card,
}

impl ModelSummary {
    /// Looks a disaggregator over.
    pub fn of(model: &HybridModel) -> Self {
        Self {
            kind: "hybrid".into(),
            appliances: model.appliances().iter().map(|appliance| appliance.name.clone()).collect(),
            period_seconds: Some(model.period().as_secs_f64()),
            look_ahead_seconds: model.settings().look_ahead,
            needs_reactive: model.needs_reactive(),
            card: model.card().clone(),
        }
    }

    /// Whether a file begins as a model's does, and not as a recording's.
    ///
    /// # Errors
    /// [`Error::Io`] for a file that cannot be read.
    pub fn is_model_file(path: &Path) -> Result<bool> {
        let mut head = vec![];
        if path.is_file() {
            File::open(path)
                .and_then(|file| file.take(16).read_to_end(&mut head))
                .map_err(|cause| Error::io(path, cause))?;
        }
        Ok(looks_like_model(&head))
    }

    /// Looks a model file over, or gives `None` for anything else, such as a recording.
    ///
    /// # Errors
    /// [`Error::Io`], and those of [`HybridModel::load`] for a model file that cannot be used.
    pub fn of_file(path: impl AsRef<Path>) -> Result<Option<Self>> {
        let path = path.as_ref();
        let summarise = |bytes: &[u8]| match model_kind(bytes)? {
            kind if kind == "hybrid" => Ok(Self::of(&HybridModel::from_bytes(bytes)?)),
            kind => Ok(Self { kind, ..Self::default() }),
        };
        Self::is_model_file(path)?.then(|| load_model(path, summarise)).transpose()
    }
}

impl fmt::Display for ModelSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "model     {}", self.kind)?;
        if let Some(seconds) = self.period_seconds {
            writeln!(f, "finds     {}", self.appliances.join(", "))?;
            if !self.card.withheld.is_empty() {
                writeln!(f, "not found {}, at this period", self.card.withheld.join(", "))?;
            }
            if !self.card.idle.is_empty() {
                writeln!(f, "not found {}, which did not run in its fine-tuning", self.card.idle.join(", "))?;
            }
            writeln!(
                f,
                "takes     {} every {seconds} s",
                if self.needs_reactive { "mains and mains_q" } else { "mains" }
            )?;
        }
        if let Some(seconds) = self.look_ahead_seconds {
            writeln!(f, "looks     at most {seconds} s ahead")?;
        }
        write!(f, "\n{}", self.card)
    }
}
