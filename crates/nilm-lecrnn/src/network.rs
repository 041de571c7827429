use crate::Preset;
use ndarray::Array;
use nilm_torch::{Conv, Device, Linear, Lstm, Padding, Parameters, TorchResult, tensor};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tch::Tensor;

/// The paper's convolutions, as (filters, kernel side).
const FILTERS: [(usize, usize); 3] = [(3, 4), (16, 3), (20, 3)];
/// The paper's BiLSTM has 44 outputs, and flattens them to 22.
const PAPER_LSTM_UNITS: usize = 22;
const PAPER_DENSE_UNITS: usize = 100;
const PAPER_DROPOUT: f64 = 0.4;

const WIDTH: usize = 64;
const INPUT_DROPOUT: f64 = 0.1;
const DROPOUT: f64 = 0.2;
/// The default's BiLSTM runs on the maxima of this many steps.
const POOL: i64 = 5;

pub(crate) struct Net {
    body: Body,
    head: Linear,
    device: Device,
}

enum Body {
    Default { stem: Conv, block: Conv, lstm: Lstm },
    Paper { convs: Convs, lstm: Lstm },
    Cnn { convs: Convs, dense: Linear },
}

impl Net {
    /// One `member` of an ensemble, for images `width` wide.
    pub fn new(
        parameters: &mut Parameters,
        preset: Preset,
        member: usize,
        width: usize,
        classes: usize,
    ) -> TorchResult<Self> {
        let name = |layer: &str| format!("{layer}.{member}");
        let convolved = FILTERS[2].0 * width.div_ceil(8);
        let (body, features) = match preset {
            Preset::Default => {
                let (stem, block) = (
                    Conv::new(parameters, &name("stem"), width, WIDTH, 1)?,
                    Conv::new(parameters, &name("block"), WIDTH, WIDTH, 3)?,
                );
                (
                    Body::Default { stem, block, lstm: Lstm::new(parameters, &name("lstm"), WIDTH, WIDTH / 2, true)? },
                    3 * WIDTH,
                )
            }
            Preset::Paper => {
                let lstm = Lstm::new(parameters, &name("lstm"), convolved, PAPER_LSTM_UNITS, true)?;
                (Body::Paper { convs: Convs::new(parameters, member)?, lstm }, PAPER_LSTM_UNITS)
            }
            Preset::Cnn => {
                let dense = Linear::new(parameters, &name("dense"), convolved, PAPER_DENSE_UNITS)?;
                (Body::Cnn { convs: Convs::new(parameters, member)?, dense }, PAPER_DENSE_UNITS)
            }
        };
        Ok(Self { body, head: Linear::new(parameters, &name("head"), features, classes)?, device: parameters.device() })
    }

    /// From (curves, time, features) to each class's logit. With `rng`, dropout is on.
    pub fn forward(&self, images: &Tensor, mut rng: Option<&mut ChaCha8Rng>) -> TorchResult<Tensor> {
        let mut dropout = |values: Tensor, shape: &[usize], rate: f64| -> TorchResult<Tensor> {
            let Some(rng) = &mut rng else { return Ok(values) };
            let mask = Array::from_shape_simple_fn(shape, || f32::from(!rng.random_bool(rate)) / (1.0 - rate as f32));
            Ok(values.f_mul(&tensor(&mask, self.device)?)?)
        };
        let (curves, _, width) = images.size3()?;
        let mean = |steps: &Tensor| steps.f_mean_dim(1, false, None);
        let features = match &self.body {
            Body::Default { stem, block, lstm } => {
                let images = dropout(images.shallow_clone(), &[curves as usize, 1, width as usize], INPUT_DROPOUT)?;
                let hidden = stem.forward(&images, 1, Padding::None)?.f_relu_()?;
                let hidden = block.forward(&hidden, 1, Padding::Centred)?.f_relu_()?.f_add(&hidden)?;
                let peaks = nilm_torch::max_pool(&hidden, POOL, POOL)?;
                let remembered = lstm.forward(&peaks)?;
                Tensor::f_cat(
                    &[mean(&hidden)?, peaks.f_amax(1, false)?, mean(&remembered)?, remembered.f_amax(1, false)?],
                    1,
                )?
            }
            Body::Paper { convs, lstm } => mean(&lstm.forward(&convs.forward(images)?)?)?,
            Body::Cnn { convs, dense } => dense.forward(&mean(&convs.forward(images)?)?)?.f_relu()?,
        };
        let shape = [curves as usize, features.size2()?.1 as usize];
        self.head.forward(&dropout(
            features,
            &shape,
            if matches!(self.body, Body::Default { .. }) { DROPOUT } else { PAPER_DROPOUT },
        )?)
    }
}

/// The paper's three convolutions over time × coordinates, each with 2 × 2 max pooling.
struct Convs(Vec<(Tensor, Tensor)>);

impl Convs {
    fn new(parameters: &mut Parameters, member: usize) -> TorchResult<Self> {
        let layer = |(index, (filters, side)): (usize, (usize, usize))| {
            let inputs = index.checked_sub(1).map_or(1, |before| FILTERS[before].0);
            let bound = (6.0 / (inputs * side * side) as f32).sqrt();
            let weight =
                parameters.take(&format!("conv{index}.{member}.weight"), &[filters, side, side, inputs], bound)?;
            Ok((weight, parameters.take(&format!("conv{index}.{member}.bias"), &[filters], 0.01)?))
        };
        Ok(Self(FILTERS.into_iter().enumerate().map(layer).collect::<TorchResult<_>>()?))
    }

    /// Gives (curves, time / 8, features).
    fn forward(&self, images: &Tensor) -> TorchResult<Tensor> {
        let mut hidden = images.f_unsqueeze(3)?.f_permute([0, 3, 1, 2])?;
        for ((weight, bias), (_, side)) in self.0.iter().zip(FILTERS) {
            // An even kernel needs one more zero on one side to keep the size.
            let (padding, extra) = ((side as i64 - 1) / 2, 1 - side as i64 % 2);
            let padded = if extra > 0 { hidden.f_constant_pad_nd([0, extra, 0, extra])? } else { hidden };
            let convolved =
                padded.f_conv2d(&weight.f_permute([0, 3, 1, 2])?, Some(bias), [1, 1], [padding, padding], [1, 1], 1)?;
            hidden = convolved.f_max_pool2d([2, 2], [2, 2], [0, 0], [1, 1], true)?.f_relu()?;
        }
        Ok(hidden.f_permute([0, 2, 3, 1])?.f_flatten(2, 3)?)
    }
}
