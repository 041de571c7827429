//! How layers get their parameters.

use crate::backend::Backend;
use crate::layers::{Conv, ImageConv, Lstm, LstmWeights, Role};
use crate::weights::Weights;
use ndarray::ArrayD;
use nilm_core::{Error, Result};

/// A weight or a bias that a layer asks for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the model file.
    pub name: String,
    /// Its shape.
    pub shape: Vec<usize>,
    /// A new one is uniform within plus and minus this.
    pub bound: f32,
    /// What it does.
    pub role: Role,
}

impl Parameter {
    /// Its values among a fitted network's weights.
    ///
    /// # Errors
    /// [`Error::ModelFile`] if they are absent or have another shape.
    pub fn among<'a>(&self, weights: &'a Weights) -> Result<&'a ArrayD<f32>> {
        let Self { name, shape, .. } = self;
        let found = weights.get(name).filter(|values| values.shape() == shape);
        found.ok_or_else(|| Error::ModelFile(format!("it lacks a tensor `{name}` of shape {shape:?}")))
    }
}

/// Hands a network its parameters while it is being built: saved ones, or new ones to train.
pub trait Source<B: Backend> {
    /// The backend that the layers are for.
    fn backend(&self) -> &B;

    /// The values of one parameter.
    ///
    /// # Errors
    /// [`Error::ModelFile`] if it should have been saved and is not.
    fn take(&mut self, parameter: Parameter) -> Result<B::Parameter>;
}

/// The parameters of a fitted network.
pub struct Saved<'a, B> {
    backend: &'a B,
    weights: &'a Weights,
}

impl<'a, B> Saved<'a, B> {
    /// Gives these `weights` to layers for this `backend`.
    pub fn new(backend: &'a B, weights: &'a Weights) -> Self {
        Self { backend, weights }
    }
}

impl<B: Backend> Source<B> for Saved<'_, B> {
    fn backend(&self) -> &B {
        self.backend
    }

    fn take(&mut self, parameter: Parameter) -> Result<B::Parameter> {
        self.backend.parameter(parameter.among(self.weights)?)
    }
}

fn weight(layer: &str, shape: Vec<usize>, bound: f32, role: Role) -> Parameter {
    Parameter { name: format!("{layer}.weight"), shape, bound, role }
}

fn bias(layer: &str, len: usize, bound: f32) -> Parameter {
    Parameter { name: format!("{layer}.bias"), shape: vec![len], bound, role: Role::Bias }
}

impl Conv {
    /// The layer, with the parameters that are saved under `name`.
    ///
    /// # Errors
    /// Those of the source.
    pub fn build<B: Backend>(self, source: &mut impl Source<B>, name: &str) -> Result<B::Conv> {
        let Self { inputs, outputs, kernel, .. } = self;
        let shape = if self.is_dense { vec![outputs, inputs] } else { vec![outputs, kernel, inputs] };
        let bound = ((kernel * inputs) as f32).sqrt().recip();
        let weight = source.take(weight(name, shape, bound, self.role))?;
        let bias = source.take(bias(name, outputs, bound))?;
        source.backend().pack_conv(self, weight, bias)
    }
}

impl Lstm {
    /// The layer, with the parameters that are saved under `name`.
    ///
    /// # Errors
    /// Those of the source.
    pub fn build<B: Backend>(self, source: &mut impl Source<B>, name: &str) -> Result<B::Lstm> {
        let gates = 4 * self.units;
        let bound = (self.units as f32).sqrt().recip();
        let mut directions = vec![];
        for direction in ["forward"].into_iter().chain(self.is_bidirectional.then_some("backward")) {
            let input = format!("{name}.{direction}.input");
            let state = format!("{name}.{direction}.state");
            directions.push(LstmWeights {
                input: source.take(weight(&input, vec![gates, self.inputs], bound, Role::Hidden))?,
                state: source.take(weight(&state, vec![gates, self.units], bound, Role::Hidden))?,
                biases: [source.take(bias(&input, gates, bound))?, source.take(bias(&state, gates, bound))?],
            });
        }
        source.backend().pack_lstm(self, directions)
    }
}

impl ImageConv {
    /// The layer, with the parameters that are saved under `name`.
    ///
    /// # Errors
    /// Those of the source.
    pub fn build<B: Backend>(self, source: &mut impl Source<B>, name: &str) -> Result<B::ImageConv> {
        let Self { inputs, filters, side } = self;
        let bound = (6.0 / (inputs * side * side) as f32).sqrt();
        let weight = source.take(weight(name, vec![filters, side, side, inputs], bound, Role::Hidden))?;
        let bias = source.take(bias(name, filters, 0.01))?;
        source.backend().pack_image_conv(self, weight, bias)
    }
}
