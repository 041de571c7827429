use crate::{Device, TorchResult, array, tensor};
use ndarray::ArrayD;
use nilm_core::{Error, Result};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::collections::BTreeMap;
use tch::Tensor;

/// A fitted network's numbers, by name.
pub type Weights = BTreeMap<String, ArrayD<f32>>;

enum Source<'a> {
    Random(Box<ChaCha8Rng>),
    Saved(&'a Weights),
}

/// Hands a network its tensors while it is being built, and keeps track of them.
pub struct Parameters<'a> {
    source: Source<'a>,
    device: Device,
    pub(crate) tensors: BTreeMap<String, Tensor>,
}

impl<'a> Parameters<'a> {
    /// For a new network.
    pub fn random(seed: u64, device: Device) -> Result<Self> {
        Self::new(Source::Random(Box::new(ChaCha8Rng::seed_from_u64(seed))), device)
    }

    /// For a network that was fitted before.
    pub fn saved(weights: &'a Weights, device: Device) -> Result<Self> {
        Self::new(Source::Saved(weights), device)
    }

    fn new(source: Source<'a>, device: Device) -> Result<Self> {
        Ok(Self { source, device: device.available()?, tensors: BTreeMap::new() })
    }

    /// The named tensor: the one handed out before, the saved one, or a new one that is uniform
    /// within ±`bound`.
    pub fn take(&mut self, name: &str, shape: &[usize], bound: f32) -> TorchResult<Tensor> {
        if let Some(shared) = self.tensors.get(name) {
            return Ok(shared.shallow_clone());
        }
        let taken = match &mut self.source {
            Source::Random(rng) => {
                tensor(&ArrayD::from_shape_simple_fn(shape, || bound * rng.random_range(-1.0..1.0)), self.device)?
            }
            Source::Saved(weights) => {
                let saved = weights.get(name).filter(|saved| saved.shape() == shape);
                tensor(
                    saved.ok_or_else(|| Error::ModelFile(format!("it lacks a tensor `{name}` of shape {shape:?}")))?,
                    self.device,
                )?
            }
        };
        Ok(self.tensors.entry(name.into()).or_insert(taken.f_detach()?).shallow_clone())
    }

    /// Where the tensors are.
    pub fn device(&self) -> Device {
        self.device
    }

    /// A copy of the current values.
    pub fn weights(&self) -> TorchResult<Weights> {
        self.tensors.iter().map(|(name, tensor)| Ok((name.clone(), array(tensor)?))).collect()
    }
}
