use crate::image::{Embedded, FULL_DETAIL, Images, width};
use crate::network::Net;
use crate::{LeCrnn, cut};
use ndarray::{Array2, Axis, s};
use nilm_core::{Classifier, Embedder, Embedding, Error, Identity, Result, write_atomically};
use nilm_eigenmaps::Eigenmaps;
use nilm_torch::{
    Device, Parameters, TorchResult, Weights, array, decode_model, encode_model, load_model, side_by_side, workers,
};
use nilm_window::Scaler;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

const KIND: &str = "lecrnn";
/// Curves are embedded this many at a time, which bounds the working memory.
const CURVES_PER_PIECE: usize = 512;
const STEPS_PER_BATCH: usize = 2400;

/// The JSON in the model file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Description {
    pub settings: LeCrnn,
    pub classes: Vec<String>,
    /// For each of the embedding's coordinates.
    pub scalers: Vec<Scaler>,
    /// The networks whose probabilities are averaged, each as the detail of its histograms.
    pub members: Vec<usize>,
    /// The embedder's name, and its embedding as it saved itself.
    pub embedder: String,
    pub embedding: String,
}

impl Description {
    pub fn network(&self, parameters: &mut Parameters, member: usize) -> TorchResult<Net> {
        let width = width(self.scalers.len(), self.members[member]);
        Net::new(parameters, self.settings.preset, member, width, self.classes.len())
    }

    fn networks(&self, weights: &Weights, device: Device) -> TorchResult<Vec<Net>> {
        let mut parameters = Parameters::saved(weights, device)?;
        (0..self.members.len()).map(|member| self.network(&mut parameters, member)).collect()
    }
}

struct Fitted {
    description: Description,
    embedding: Box<dyn Embedding>,
    weights: Weights,
}

/// A fitted [`Classifier`]. It is `Send + Sync`, and clones share their weights.
#[derive(Clone)]
pub struct LeCrnnModel {
    fitted: Arc<Fitted>,
    device: Device,
}

impl LeCrnnModel {
    pub(crate) fn new(mut description: Description, embedding: Box<dyn Embedding>, weights: Weights) -> Self {
        description.settings.observer = Default::default();
        Self { fitted: Arc::new(Fitted { description, embedding, weights }), device: Device::Cpu }
    }

    /// Reads a model file. The model runs on the CPU until it is moved by [`on`](Self::on).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        load_model(path.as_ref(), Self::from_bytes)
    }

    /// Reads a model from the bytes of its file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_bytes_with(bytes, &Eigenmaps::default())
    }

    /// Reads a model that was trained with an embedder of your own.
    pub fn from_bytes_with(bytes: &[u8], embedder: &dyn Embedder) -> Result<Self> {
        let (description, weights): (Description, _) = decode_model(KIND, bytes)?;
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
        description.networks(&weights, Device::Cpu)?;
        let embedding = embedder.restore(&description.embedding)?;
        Ok(Self::new(description, embedding, weights))
    }

    /// Writes one safetensors file, atomically. The embedding is in it.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let bytes = self.to_bytes()?;
        write_atomically(path.as_ref(), |out| out.write_all(&bytes))
    }

    /// The bytes of the model's file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        encode_model(KIND, &self.fitted.description, &self.fitted.weights)
    }

    /// The same model, running on `device`.
    pub fn on(self, device: Device) -> Result<Self> {
        Ok(Self { device: device.available()?, ..self })
    }

    /// The settings that it was trained with.
    pub fn settings(&self) -> &LeCrnn {
        &self.fitted.description.settings
    }

    fn run(&self, curves: &[Embedded]) -> TorchResult<Array2<f32>> {
        let Fitted { description, weights, .. } = &*self.fitted;
        let nets = description.networks(weights, self.device)?;
        let (mut probabilities, mut done) = (Array2::zeros((curves.len(), self.classes().len())), 0);
        for alike in curves.chunk_by(|a, b| a.steps() == b.steps()) {
            for batch in alike.chunks(STEPS_PER_BATCH.div_ceil(alike[0].steps())) {
                let crops: Vec<_> = batch.iter().map(Embedded::whole).collect();
                for (net, &detail) in nets.iter().zip(&description.members) {
                    let logits = net.forward(&Images::new(&crops, batch[0].steps(), detail, self.device)?, None)?;
                    let own: Array2<f32> = array(&logits.f_softmax(2, None)?.f_mean_dim(0, false, None)?)?;
                    probabilities.slice_mut(s![done..done + batch.len(), ..]).scaled_add(1.0 / nets.len() as f32, &own);
                }
                done += batch.len();
            }
        }
        Ok(probabilities)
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
            let parts = curves.chunks(curves.len().div_ceil(workers(self.device))).collect();
            for part in side_by_side(parts, |curves| self.run(curves)) {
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
