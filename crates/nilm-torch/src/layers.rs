//! Layers over (batch, time, channels) tensors, the layout in which CPU convolutions are fastest.

use crate::{Parameters, TorchResult};
use tch::Tensor;

fn weight_and_bias(parameters: &mut Parameters, name: &str, shape: &[usize]) -> TorchResult<(Tensor, Tensor)> {
    let bound = (shape[1..].iter().product::<usize>() as f32).sqrt().recip();
    Ok((
        parameters.take(&format!("{name}.weight"), shape, bound)?,
        parameters.take(&format!("{name}.bias"), &shape[..1], bound)?,
    ))
}

/// A view as (batch, channels, 1, time), which libtorch recognises as channels-last and does not reorder.
fn to_image(steps: &Tensor) -> TorchResult<Tensor> {
    Ok(steps.f_unsqueeze(1)?.f_permute([0, 3, 1, 2])?)
}

fn from_image(image: &Tensor) -> TorchResult<Tensor> {
    Ok(image.f_permute([0, 2, 3, 1])?.f_squeeze_dim(1)?)
}

/// The maximum of each `size` steps, taken every `stride` steps. A shorter input gives one step.
pub fn max_pool(input: &Tensor, size: i64, stride: i64) -> TorchResult<Tensor> {
    let size = size.min(input.size3()?.1);
    from_image(&to_image(input)?.f_max_pool2d([1, size], [1, stride], [0, 0], [1, 1], false)?)
}

/// A dense layer over the last axis.
pub struct Linear {
    weight: Tensor,
    bias: Tensor,
}

impl Linear {
    /// A layer from `inputs` to `outputs` values.
    pub fn new(parameters: &mut Parameters, name: &str, inputs: usize, outputs: usize) -> TorchResult<Self> {
        let (weight, bias) = weight_and_bias(parameters, name, &[outputs, inputs])?;
        Ok(Self { weight, bias })
    }

    /// Applies the layer.
    pub fn forward(&self, input: &Tensor) -> TorchResult<Tensor> {
        Ok(input.f_linear(&self.weight, Some(&self.bias))?)
    }
}

/// What a convolution sees beyond the ends of its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Padding {
    /// Nothing: the output is shorter.
    None,
    /// Zeros on both sides, so that each output is centred on its input.
    Centred,
    /// Zeros before, so that no output depends on a later input.
    Causal,
}

/// A convolution along time.
pub struct Conv {
    /// (outputs, kernel, inputs).
    weight: Tensor,
    bias: Tensor,
    kernel: i64,
}

impl Conv {
    /// A layer from `inputs` to `outputs` channels.
    pub fn new(
        parameters: &mut Parameters,
        name: &str,
        inputs: usize,
        outputs: usize,
        kernel: usize,
    ) -> TorchResult<Self> {
        let (weight, bias) = weight_and_bias(parameters, name, &[outputs, kernel, inputs])?;
        Ok(Self { weight, bias, kernel: kernel as i64 })
    }

    /// Applies the layer, with its taps `dilation` steps apart.
    pub fn forward(&self, input: &Tensor, dilation: i64, padding: Padding) -> TorchResult<Tensor> {
        let reach = (self.kernel - 1) * dilation;
        let zeros = match padding {
            Padding::None => 0,
            Padding::Centred => reach / 2,
            Padding::Causal => reach,
        };
        let (input_image, kernel) = (to_image(input)?, to_image(&self.weight)?);
        let output =
            from_image(&input_image.f_conv2d(&kernel, Some(&self.bias), [1, 1], [0, zeros], [1, dilation], 1)?)?;
        Ok(if padding == Padding::Causal { output.f_narrow(1, 0, input.size3()?.1)? } else { output })
    }

    /// Applies the layer to each run of `kernel` steps, without overlap: a dense layer on the runs.
    pub fn forward_on_runs(&self, input: &Tensor) -> TorchResult<Tensor> {
        let (batch, _, channels) = input.size3()?;
        let runs = input.f_reshape([batch, -1, self.kernel * channels])?;
        Ok(runs.f_linear(&self.weight.f_flatten(1, 2)?, Some(&self.bias))?)
    }
}

/// One LSTM layer. With two directions, their outputs are summed.
pub struct Lstm {
    tensors: Vec<Tensor>,
    units: i64,
    directions: i64,
}

impl Lstm {
    /// A layer from `inputs` to `units` channels.
    pub fn new(
        parameters: &mut Parameters,
        name: &str,
        inputs: usize,
        units: usize,
        bidirectional: bool,
    ) -> TorchResult<Self> {
        let directions = &["forward", "backward"][..1 + usize::from(bidirectional)];
        let mut tensors = vec![];
        for direction in directions {
            let shapes = [("input.weight", vec![4 * units, inputs]), ("state.weight", vec![4 * units, units])];
            for (part, shape) in
                shapes.into_iter().chain(["input.bias", "state.bias"].map(|part| (part, vec![4 * units])))
            {
                tensors.push(parameters.take(
                    &format!("{name}.{direction}.{part}"),
                    &shape,
                    (units as f32).sqrt().recip(),
                )?);
            }
        }
        Ok(Self { tensors, units: units as i64, directions: directions.len() as i64 })
    }

    /// The output at every step.
    pub fn forward(&self, input: &Tensor) -> TorchResult<Tensor> {
        let zeros = Tensor::f_zeros([self.directions, input.size3()?.0, self.units], (input.kind(), input.device()))?;
        let tensors: Vec<&Tensor> = self.tensors.iter().collect();
        let (train, bidirectional) = (self.tensors[0].requires_grad(), self.directions == 2);
        let (output, ..) = input.f_lstm(&[&zeros, &zeros], &tensors, true, 1, 0.0, train, bidirectional, true)?;
        Ok(match &output.f_chunk(self.directions, 2)?[..] {
            [forward, backward] => forward.f_add(backward)?,
            _ => output,
        })
    }
}
