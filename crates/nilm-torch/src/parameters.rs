use crate::backend::Torch;
use crate::convert::{TorchResult, array, external};
use ndarray::ArrayD;
use nilm_core::Result;
use nilm_nn::{Parameter, Role, Source, Weights};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::collections::BTreeMap;
use tch::Tensor;

enum Start<'a> {
    Random(Box<ChaCha8Rng>),
    Saved(&'a Weights),
}

/// The parameters of a network in training. Networks that are built from one of these share them.
pub struct Parameters<'a> {
    start: Start<'a>,
    torch: Torch,
    pub(crate) tensors: BTreeMap<String, (Tensor, Role)>,
}

impl<'a> Parameters<'a> {
    /// For a new network.
    pub fn random(seed: u64, torch: Torch) -> Self {
        Self { start: Start::Random(Box::new(ChaCha8Rng::seed_from_u64(seed))), torch, tensors: BTreeMap::new() }
    }

    /// For a network that was fitted before.
    pub fn saved(weights: &'a Weights, torch: Torch) -> Self {
        Self { start: Start::Saved(weights), torch, tensors: BTreeMap::new() }
    }

    /// A copy of the current values.
    ///
    /// # Errors
    /// If the device fails.
    pub fn weights(&self) -> TorchResult<Weights> {
        self.tensors.iter().map(|(name, (tensor, _))| Ok((name.clone(), array(tensor)?))).collect()
    }
}

impl Source<Torch> for Parameters<'_> {
    fn backend(&self) -> &Torch {
        &self.torch
    }

    fn take(&mut self, parameter: Parameter) -> Result<Tensor> {
        if let Some((shared, _)) = self.tensors.get(&parameter.name) {
            return Ok(shared.shallow_clone());
        }
        let tensor = match &mut self.start {
            Start::Random(rng) => {
                let draw = || parameter.bound * rng.random_range(-1.0..1.0);
                self.torch.copy(&ArrayD::from_shape_simple_fn(parameter.shape, draw))?
            }
            Start::Saved(weights) => self.torch.copy(parameter.among(weights)?)?,
        };
        let tensor = tensor.f_detach().map_err(external)?;
        self.tensors.insert(parameter.name, (tensor.shallow_clone(), parameter.role));
        Ok(tensor)
    }
}
