use crate::{Device, TorchResult, array, tensor};
use ndarray::ArrayD;
use nilm_core::{Error, Result};
use rand::RngExt;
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
    pub(crate) tensors: Vec<(String, Tensor)>,
}

impl<'a> Parameters<'a> {
    /// For a new network.
    pub fn random(rng: ChaCha8Rng, device: Device) -> Result<Self> {
        Ok(Self { source: Source::Random(Box::new(rng)), device: device.available()?, tensors: vec![] })
    }

    /// For a network that was fitted before.
    pub fn saved(weights: &'a Weights, device: Device) -> Result<Self> {
        Ok(Self { source: Source::Saved(weights), device: device.available()?, tensors: vec![] })
    }

    /// The named tensor: the saved one, or a new one that is uniform within ±`bound`.
    pub fn take(&mut self, name: &str, shape: &[usize], bound: f32) -> TorchResult<Tensor> {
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
        let taken = taken.f_detach()?;
        self.tensors.push((name.into(), taken.shallow_clone()));
        Ok(taken)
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
