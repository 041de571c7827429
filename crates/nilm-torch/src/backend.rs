use crate::convert::{TorchResult, array, external, tensor};
use ndarray::{Array3, ArrayD, ArrayRef, ArrayView2, ArrayView3, Axis, Dimension};
use nilm_core::Result;
use nilm_nn::{Activation, Backend, Conv, Device, ImageConv, Lstm, LstmWeights, Padding, Sparse};
use tch::{Kind, TchError, Tensor};

/// The libtorch backend, on one device. It keeps track of gradients where its parameters ask for that.
#[derive(Clone, Copy, Debug)]
pub struct Torch {
    device: tch::Device,
    /// The numbers that convolutions work in.
    kind: Kind,
}

/// A layer with its weight and bias.
pub struct Weighted<L> {
    layer: L,
    weight: Tensor,
    bias: Tensor,
}

impl Torch {
    /// The backend on `device`.
    ///
    /// # Errors
    /// [`Error::Device`](nilm_core::Error::Device) if this machine and libtorch do not have it.
    pub fn on(device: Device) -> Result<Self> {
        Ok(Self { device: crate::device::find(device)?, kind: Kind::Float })
    }

    /// The same backend, with [`Backend::conv`] in bf16 if the processor has instructions for that.
    /// Training is then quicker. Parameters stay in f32, and the output is in bf16.
    #[must_use]
    pub fn in_half_precision(self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if self.is_cpu() && is_x86_feature_detected!("avx512bf16") {
            return Self { kind: Kind::BFloat16, ..self };
        }
        self
    }

    /// Copies an array of any shape to the device.
    ///
    /// # Errors
    /// If the device fails.
    pub fn copy<D: Dimension>(&self, values: &ArrayRef<f32, D>) -> TorchResult<Tensor> {
        tensor(values, self.device)
    }

    pub(crate) fn is_cpu(&self) -> bool {
        self.device == tch::Device::Cpu
    }
}

/// A view as (batch, channels, 1, time), which libtorch recognises as channels-last and does not reorder.
fn to_image(steps: &Tensor) -> Result<Tensor, TchError> {
    steps.f_unsqueeze(1)?.f_permute([0, 3, 1, 2])
}

fn from_image(image: &Tensor) -> Result<Tensor, TchError> {
    image.f_permute([0, 2, 3, 1])?.f_squeeze_dim(1)
}

fn convolve(Weighted { layer, weight, bias }: &Weighted<Conv>, x: &Tensor, kind: Kind) -> Result<Tensor, TchError> {
    let (weight, bias, x) = (&weight.f_to_kind(kind)?, &bias.f_to_kind(kind)?, &x.f_to_kind(kind)?);
    let (batch, steps, channels) = x.size3()?;
    let kernel = layer.kernel as i64;
    let mut sums = if layer.on_runs || kernel == 1 {
        let runs = x.f_narrow(1, 0, steps - steps % kernel)?.f_reshape([batch, -1, kernel * channels])?;
        runs.f_linear(&weight.f_flatten(1, -1)?, Some(bias))?
    } else {
        let zeros = layer.zeros().0 as i64;
        let image =
            to_image(x)?.f_conv2d(&to_image(weight)?, Some(bias), [1, 1], [0, zeros], [1, layer.dilation as i64], 1)?;
        if layer.padding == Padding::Causal { from_image(&image)?.f_narrow(1, 0, steps)? } else { from_image(&image)? }
    };
    match layer.activation {
        Activation::None => Ok(sums),
        Activation::Relu => sums.f_relu_(),
        Activation::Residual => sums.f_relu_()?.f_add(x),
    }
}

fn recur((layer, tensors): &(Lstm, Vec<Tensor>), x: &Tensor) -> Result<Tensor, TchError> {
    let x = &x.f_to_kind(Kind::Float)?;
    let directions = 1 + i64::from(layer.is_bidirectional);
    let zeros = Tensor::f_zeros([directions, x.size3()?.0, layer.units as i64], (x.kind(), x.device()))?;
    let is_training = tensors[0].requires_grad();
    let tensors: Vec<&Tensor> = tensors.iter().collect();
    let (output, ..) =
        x.f_lstm(&[&zeros, &zeros], &tensors, true, 1, 0.0, is_training, layer.is_bidirectional, true)?;
    match &output.f_chunk(directions, 2)?[..] {
        [forward, backward] => forward.f_add(backward),
        _ => Ok(output),
    }
}

fn convolve_image(Weighted { layer, weight, bias }: &Weighted<ImageConv>, x: &Tensor) -> Result<Tensor, TchError> {
    let (batch, height, _) = x.size3()?;
    let mut image = x.f_reshape([batch, height, -1, layer.inputs as i64])?.f_permute([0, 3, 1, 2])?;
    let (before, after) = layer.zeros();
    if after > before {
        image = image.f_constant_pad_nd([0, 1, 0, 1])?;
    }
    let sums = image.f_conv2d(&weight.f_permute([0, 3, 1, 2])?, Some(bias), [1, 1], [before as i64; 2], [1, 1], 1)?;
    sums.f_max_pool2d([2, 2], [2, 2], [0, 0], [1, 1], true)?.f_relu()?.f_permute([0, 2, 3, 1])?.f_flatten(2, 3)
}

fn unfold(x: &Tensor, factor: i64, delay: i64, steps: i64) -> Result<Tensor, TchError> {
    let (batch, _, channels) = x.size3()?;
    let mut unfolded = x.f_reshape([batch, -1, channels / factor])?;
    if delay > 0 {
        unfolded = unfolded.f_constant_pad_nd([0, 0, delay, 0])?;
    }
    if unfolded.size3()?.1 == steps { Ok(unfolded) } else { unfolded.f_narrow(1, 0, steps) }
}

fn max_pool(x: &Tensor, size: i64, stride: i64) -> Result<Tensor, TchError> {
    let size = size.min(x.size3()?.1);
    from_image(&to_image(x)?.f_max_pool2d([1, size], [1, stride], [0, 0], [1, 1], false)?)
}

impl Backend for Torch {
    type Tensor = Tensor;
    type Parameter = Tensor;
    type Conv = Weighted<Conv>;
    type Lstm = (Lstm, Vec<Tensor>);
    type ImageConv = Weighted<ImageConv>;

    fn parameter(&self, values: &ArrayD<f32>) -> Result<Tensor> {
        Ok(self.copy(values)?)
    }

    fn pack_conv(&self, layer: Conv, weight: Tensor, bias: Tensor) -> Result<Self::Conv> {
        Ok(Weighted { layer, weight, bias })
    }

    fn pack_lstm(&self, layer: Lstm, directions: Vec<LstmWeights<Tensor>>) -> Result<Self::Lstm> {
        let in_order = |LstmWeights { input, state, biases }| [input, state].into_iter().chain(biases);
        Ok((layer, directions.into_iter().flat_map(in_order).collect()))
    }

    fn pack_image_conv(&self, layer: ImageConv, weight: Tensor, bias: Tensor) -> Result<Self::ImageConv> {
        Ok(Weighted { layer, weight, bias })
    }

    fn tensor(&self, values: ArrayView3<f32>) -> Result<Tensor> {
        Ok(self.copy(&values)?)
    }

    fn array(&self, x: &Tensor) -> Result<Array3<f32>> {
        Ok(array(x)?)
    }

    fn shape(&self, x: &Tensor) -> [usize; 3] {
        let size = x.size();
        std::array::from_fn(|axis| size.get(axis).map_or(0, |&len| len as usize))
    }

    fn conv(&self, layer: &Self::Conv, x: &Tensor) -> Result<Tensor> {
        convolve(layer, x, self.kind).map_err(external)
    }

    fn conv_sparse(&self, layer: &Self::Conv, x: &Sparse) -> Result<Tensor> {
        self.conv(layer, &self.tensor(x.to_dense().view())?)
    }

    fn lstm(&self, layer: &Self::Lstm, x: &Tensor) -> Result<Tensor> {
        recur(layer, x).map_err(external)
    }

    fn image_conv(&self, layer: &Self::ImageConv, x: &Tensor) -> Result<Tensor> {
        convolve_image(layer, x).map_err(external)
    }

    fn add(&self, x: Tensor, y: &Tensor) -> Result<Tensor> {
        x.f_add(y).map_err(external)
    }

    fn unfold(&self, x: &Tensor, factor: usize, delay: usize, steps: usize) -> Result<Tensor> {
        unfold(x, factor as i64, delay as i64, steps as i64).map_err(external)
    }

    fn max_pool(&self, x: &Tensor, size: usize, stride: usize) -> Result<Tensor> {
        max_pool(x, size as i64, stride as i64).map_err(external)
    }

    fn select_steps(&self, x: &Tensor, steps: &[usize]) -> Result<Tensor> {
        let steps: Vec<i64> = steps.iter().map(|&step| step as i64).collect();
        let steps = Tensor::f_from_slice(&steps).and_then(|steps| steps.f_to_device(self.device));
        steps.and_then(|steps| x.f_index_select(1, &steps)).map_err(external)
    }

    fn weighted_sum(&self, x: &Tensor, weights: ArrayView2<f32>) -> Result<Tensor> {
        self.tensor(weights.insert_axis(Axis(1)))?.f_bmm(x).map_err(external)
    }

    fn concat(&self, parts: &[&Tensor]) -> Result<Tensor> {
        Tensor::f_cat(parts, 2).map_err(external)
    }

    fn softmax(&self, x: Tensor) -> Result<Tensor> {
        x.f_softmax(2, None).map_err(external)
    }

    fn scaled_log(&self, x: Tensor, offset: f32, factor: f32) -> Result<Tensor> {
        let log = x.f_add_scalar(f64::from(offset)).and_then(|x| x.f_log());
        log.and_then(|log| log.f_mul_scalar(f64::from(factor))).map_err(external)
    }
}
