use crate::cut;
use crate::ensemble::Ensemble;
use crate::file::Description;
use crate::image::{Embedded, FULL_DETAIL};
use crate::settings::LeCrnn;
use ndarray::{Array2, Axis};
use nilm_core::{Classifier, Embedder, Embedding, Error, Identity, Result, write_atomically};
use nilm_eigenmaps::Eigenmaps;
use nilm_nn::{Cpu, Device, Weights, decode_model, encode_model, load_model};
use rayon::prelude::*;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// Curves are embedded this many at a time, which bounds the working memory.
const CURVES_PER_PIECE: usize = 512;
const STEPS_PER_BATCH: usize = 600;

struct Fitted {
    description: Description,
    embedding: Box<dyn Embedding>,
    weights: Weights,
    packed: Ensemble<Cpu>,
}

/// A fitted [`Classifier`]. It is `Send + Sync`, and clones share their weights.
///
/// ```no_run
/// use nilm_core::Classifier;
///
/// let model = nilm_lecrnn::LeCrnnModel::load("curves.safetensors")?;
/// println!("{:?}", model.classify(&[&[2000.; 64]])?);
/// # Ok::<(), nilm_core::Error>(())
/// ```
#[derive(Clone)]
pub struct LeCrnnModel {
    fitted: Arc<Fitted>,
    device: Device,
}

impl LeCrnnModel {
    pub(crate) fn new(mut description: Description, embedding: Box<dyn Embedding>, weights: Weights) -> Result<Self> {
        description.settings.observer = Default::default();
        let packed = Ensemble::new(&Cpu::new(), &description, &weights)?;
        Ok(Self { fitted: Arc::new(Fitted { description, embedding, weights, packed }), device: Device::Cpu })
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
        Self::from_bytes_with(bytes, &Eigenmaps::default())
    }

    /// Reads a model that was trained with an embedder of your own.
    ///
    /// # Errors
    /// As for [`from_bytes`](Self::from_bytes), and those of the embedder.
    pub fn from_bytes_with(bytes: &[u8], embedder: &dyn Embedder) -> Result<Self> {
        let (description, weights): (Description, _) = decode_model(bytes)?;
        let embedder =
            [embedder, &Identity].into_iter().find(|known| known.name() == description.embedder).ok_or_else(|| {
                Error::ModelFile(format!(
                    "its embedding is a `{}`; give that embedder to `from_bytes_with`",
                    description.embedder
                ))
            })?;
        if description.members.is_empty() || description.classes.is_empty() {
            return Err(Error::ModelFile("it has no network or no classes".into()));
        }
        description.members.iter().try_for_each(|&detail| Error::check_setting("detail", detail, ..=FULL_DETAIL))?;
        let embedding = embedder.restore(&description.embedding)?;
        Self::new(description, embedding, weights)
    }

    /// Writes one safetensors file, atomically. The embedding is in it.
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
        if device != Device::Cpu {
            #[cfg(feature = "train")]
            nilm_torch::Torch::on(device)?;
            #[cfg(not(feature = "train"))]
            return Err(device.needs_libtorch());
        }
        Ok(Self { device, ..self })
    }

    /// The settings that it was trained with.
    pub fn settings(&self) -> &LeCrnn {
        &self.fitted.description.settings
    }

    /// The probabilities for curves of one length.
    fn run(&self, curves: &[Embedded]) -> Result<Array2<f32>> {
        #[cfg(feature = "train")]
        if self.device != Device::Cpu {
            let torch = nilm_torch::Torch::on(self.device)?;
            let Fitted { description, weights, .. } = &*self.fitted;
            return nilm_torch::on_this_thread(|| {
                Ensemble::new(&torch, description, weights)?.probabilities(&torch, curves)
            });
        }
        self.fitted.packed.probabilities(&Cpu::new(), curves)
    }
}

impl Classifier for LeCrnnModel {
    fn classes(&self) -> &[String] {
        &self.fitted.description.classes
    }

    fn probabilities(&self, curves: &[&[f32]]) -> Result<Array2<f32>> {
        let Fitted { description: Description { settings, scalers, .. }, embedding, .. } = &*self.fitted;
        cut::check(settings, curves)?;
        let mut probabilities = Array2::zeros((0, self.classes().len()));
        for curves in curves.chunks(CURVES_PER_PIECE) {
            let coordinates = cut::coordinates(&**embedding, &cut::points(settings, curves))?;
            let curves = cut::embedded(settings, curves, &coordinates, scalers)?;
            let alike = curves.chunk_by(|a, b| a.steps() == b.steps());
            let batches: Vec<_> =
                alike.flat_map(|alike| alike.chunks(STEPS_PER_BATCH.div_ceil(alike[0].steps()))).collect();
            for part in batches.into_par_iter().map(|batch| self.run(batch)).collect::<Vec<_>>() {
                probabilities.append(Axis(0), part?.view()).map_err(|cause| Error::data("curves", cause))?;
            }
        }
        Ok(probabilities)
    }
}

impl fmt::Debug for LeCrnnModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LeCrnnModel")
            .field("classes", &self.classes())
            .field("device", &self.device)
            .finish_non_exhaustive()
    }
}
