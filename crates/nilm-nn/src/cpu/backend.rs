use super::conv::PackedConv;
use super::image::PackedImageConv;
use super::lstm::PackedLstm;
use super::steps;
use super::tensor::Tensor;
use crate::backend::Backend;
use crate::layers::{Activation, Conv, ImageConv, Lstm, LstmWeights, Padding};
use crate::simd::Vectors;
use crate::sparse::Sparse;
use ndarray::{Array3, ArrayD, ArrayView2, ArrayView3, aview_mut1};
use nilm_core::{Error, Result};
use std::cell::RefCell;
use std::collections::VecDeque;

/// The backend that needs nothing but Rust. It runs on the calling thread, with the widest vector
/// instructions that the processor has. Its layers are `Send + Sync`.
pub struct Cpu {
    vectors: Vectors,
    /// What each layer kept of the pass before, in the order in which they are called.
    memory: Option<RefCell<Memory>>,
}

/// What a causal network's layers keep from one pass to the next: see [`Cpu::carrying`].
#[derive(Default)]
pub struct Carried(Vec<Tensor>);

#[derive(Default)]
struct Memory {
    earlier: VecDeque<Tensor>,
    kept: Vec<Tensor>,
}

impl Cpu {
    /// With the widest vectors.
    pub fn new() -> Self {
        Self { vectors: Vectors::widest(), memory: None }
    }

    /// One backend for each instruction set that this processor has. A layer runs only on the backend that built it.
    pub fn each_available() -> Vec<Self> {
        Vectors::available().into_iter().map(|vectors| Self { vectors, memory: None }).collect()
    }

    /// Runs one `pass` of a causal network on the next steps of its input, as if they followed those
    /// of the passes before. `carried` holds what the layers keep in between, and starts empty.
    ///
    /// # Errors
    /// Those of the pass. It must call the same layers each time, and none that looks ahead.
    pub fn carrying<T>(&self, carried: &mut Carried, pass: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let memory = Memory { earlier: std::mem::take(&mut carried.0).into(), kept: vec![] };
        let backend = Self { vectors: self.vectors, memory: Some(RefCell::new(memory)) };
        let result = pass(&backend);
        carried.0 = backend.memory.unwrap_or_default().into_inner().kept;
        result
    }

    /// What the layer that is being called kept of the pass before.
    fn recall(&self) -> Option<Tensor> {
        self.memory.as_ref()?.borrow_mut().earlier.pop_front()
    }

    fn keep(&self, tensor: Tensor) {
        if let Some(memory) = &self.memory {
            memory.borrow_mut().kept.push(tensor);
        }
    }

    /// The steps that the layer left unused in the pass before, or else so many zeros, and then `x`.
    fn after_unused(&self, zeros: usize, x: &Tensor) -> Tensor {
        let unused = self.recall().unwrap_or_else(|| Tensor::zeros(self.vectors, [x.batch, zeros, x.channels]));
        steps::join(self.vectors, &unused, x)
    }

    fn keep_unused(&self, x: &Tensor, used: usize) {
        self.keep(steps::select(self.vectors, x, x.steps - used, |step| used + step));
    }

    fn check_not_carrying(&self, is_causal: bool) -> Result<()> {
        check(is_causal || self.memory.is_none(), "a layer that looks ahead cannot be carried")
    }
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new()
    }
}

fn check(holds: bool, cause: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::data("tensor", cause)) }
}

fn check_channels(channels: usize, expected: usize) -> Result<()> {
    check(channels == expected, "has other channels than its layer takes")
}

impl Backend for Cpu {
    type Tensor = Tensor;
    type Parameter = Vec<f32>;
    type Conv = PackedConv;
    type Lstm = PackedLstm;
    type ImageConv = PackedImageConv;

    fn parameter(&self, values: &ArrayD<f32>) -> Result<Vec<f32>> {
        Ok(values.iter().copied().collect())
    }

    fn pack_conv(&self, layer: Conv, weight: Vec<f32>, bias: Vec<f32>) -> Result<PackedConv> {
        let keeps_shape = layer.inputs == layer.outputs && layer.padding != Padding::None && !layer.on_runs;
        check(layer.activation != Activation::Residual || keeps_shape, "a residual layer must keep its input's shape")?;
        Ok(PackedConv::new(self.vectors, layer, &weight, &bias))
    }

    fn pack_lstm(&self, layer: Lstm, directions: Vec<LstmWeights<Vec<f32>>>) -> Result<PackedLstm> {
        Ok(PackedLstm::new(self.vectors, layer, &directions))
    }

    fn pack_image_conv(&self, layer: ImageConv, weight: Vec<f32>, bias: Vec<f32>) -> Result<PackedImageConv> {
        Ok(PackedImageConv::new(self.vectors, layer, &weight, &bias))
    }

    fn tensor(&self, values: ArrayView3<f32>) -> Result<Tensor> {
        let mut x = Tensor::blank(self.vectors, values.dim().into());
        for (row, values) in x.rows_mut().zip(values.rows()) {
            aview_mut1(&mut row[..values.len()]).assign(&values);
        }
        Ok(x)
    }

    fn array(&self, x: &Tensor) -> Result<Array3<f32>> {
        let mut values = Vec::with_capacity(x.shape().iter().product());
        x.rows().for_each(|row| values.extend_from_slice(&row[..x.channels]));
        Ok(Array3::from_shape_vec(x.shape(), values).expect("the length follows from the shape"))
    }

    fn shape(&self, x: &Tensor) -> [usize; 3] {
        x.shape()
    }

    fn conv(&self, conv: &PackedConv, x: &Tensor) -> Result<Tensor> {
        let layer = conv.layer;
        check_channels(x.channels, layer.inputs)?;
        if self.memory.is_none() || layer.kernel == 1 {
            return Ok(conv.apply(x, layer.zeros()));
        }
        self.check_not_carrying(layer.padding != Padding::Centred)?;
        let input = self.after_unused(layer.zeros().0, x);
        let output = conv.apply(&input, (0, 0));
        self.keep_unused(&input, output.steps * layer.stride());
        Ok(output)
    }

    fn conv_sparse(&self, conv: &PackedConv, x: &Sparse) -> Result<Tensor> {
        check_channels(x.shape()[2], conv.layer.inputs)?;
        if self.memory.is_some() || conv.layer.on_runs || conv.layer.activation == Activation::Residual {
            return self.conv(conv, &self.tensor(x.to_dense().view())?);
        }
        Ok(conv.apply_sparse(x))
    }

    fn lstm(&self, lstm: &PackedLstm, x: &Tensor) -> Result<Tensor> {
        check_channels(x.channels, lstm.layer.inputs)?;
        self.check_not_carrying(!lstm.layer.is_bidirectional)?;
        let mut state = self.recall().unwrap_or_else(|| lstm.first_state(x.batch));
        let output = lstm.apply(x, &mut state);
        self.keep(state);
        Ok(output)
    }

    fn image_conv(&self, conv: &PackedImageConv, x: &Tensor) -> Result<Tensor> {
        check(x.channels.is_multiple_of(conv.layer.inputs), "does not hold whole pixels")?;
        self.check_not_carrying(false)?;
        Ok(conv.apply(x))
    }

    fn add(&self, mut x: Tensor, y: &Tensor) -> Result<Tensor> {
        check(x.shape() == y.shape(), "is added to one of another shape")?;
        steps::add(self.vectors, &mut x, y);
        Ok(x)
    }

    fn unfold(&self, x: &Tensor, factor: usize, delay: usize, count: usize) -> Result<Tensor> {
        const TOO_FEW: &str = "unfolds to too few steps";
        check(factor > 0 && x.channels.is_multiple_of(factor), "has channels that the factor does not divide")?;
        if self.memory.is_none() {
            check(count <= delay + x.steps * factor, TOO_FEW)?;
            return Ok(steps::unfold(self.vectors, x, factor, delay, count));
        }
        let all = self.after_unused(delay, &steps::unfold(self.vectors, x, factor, 0, x.steps * factor));
        check(count <= all.steps, TOO_FEW)?;
        self.keep_unused(&all, count);
        Ok(steps::select(self.vectors, &all, count, |step| step))
    }

    fn max_pool(&self, x: &Tensor, size: usize, stride: usize) -> Result<Tensor> {
        check(x.steps.min(size).min(stride) > 0, "is pooled over no steps")?;
        self.check_not_carrying(false)?;
        Ok(steps::max_pool(self.vectors, x, size, stride))
    }

    fn select_steps(&self, x: &Tensor, chosen: &[usize]) -> Result<Tensor> {
        check(chosen.iter().all(|&step| step < x.steps), "lacks a step that is selected")?;
        Ok(steps::select(self.vectors, x, chosen.len(), |step| chosen[step]))
    }

    fn weighted_sum(&self, x: &Tensor, weights: ArrayView2<f32>) -> Result<Tensor> {
        check(weights.dim() == (x.batch, x.steps), "has other steps than their weights")?;
        Ok(steps::weighted_sum(self.vectors, x, weights))
    }

    fn concat(&self, parts: &[&Tensor]) -> Result<Tensor> {
        let are_alike = parts.windows(2).all(|pair| pair[0].shape()[..2] == pair[1].shape()[..2]);
        check(are_alike && !parts.is_empty(), "is joined to one of other steps")?;
        Ok(steps::concat(self.vectors, parts))
    }

    fn softmax(&self, mut x: Tensor) -> Result<Tensor> {
        steps::softmax(&mut x);
        Ok(x)
    }

    fn scaled_log(&self, mut x: Tensor, offset: f32, factor: f32) -> Result<Tensor> {
        x.values_mut().iter_mut().for_each(|value| *value = factor * (*value + offset).ln());
        Ok(x)
    }
}
