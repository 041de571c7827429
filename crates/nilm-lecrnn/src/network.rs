use crate::Preset;
use crate::image::Images;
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
/// A class with twice the energy of another is taken to be 2 to this power times as likely.
const ENERGY_ODDS: f64 = 2.0;

pub(crate) struct Net {
    body: Body,
    head: Linear,
    device: Device,
}

enum Body {
    Default { stem: Conv, block: Conv, lstm: Lstm, owner: Linear },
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
                let lstm = Lstm::new(parameters, &name("lstm"), WIDTH, WIDTH / 2, true)?;
                // One more owner than there are classes takes the energy that is none of theirs.
                let owner = Linear::new(parameters, &name("head_of_steps"), WIDTH + WIDTH / 2, classes + 1)?;
                (Body::Default { stem, block, lstm, owner }, 4 * WIDTH)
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

    /// Each class's logit, as (heads, curves, classes). With `rng`, dropout is on.
    pub fn forward(&self, images: &Images, mut rng: Option<&mut ChaCha8Rng>) -> TorchResult<Tensor> {
        let mut dropout = |values: &Tensor, rate: f64| -> TorchResult<Tensor> {
            let Some(rng) = &mut rng else { return Ok(values.shallow_clone()) };
            // A feature is dropped at every step or at none.
            let mut shape: Vec<usize> = values.size().into_iter().map(|len| len as usize).collect();
            shape[1..values.dim() - 1].fill(1);
            let mask = Array::from_shape_simple_fn(shape, || f32::from(!rng.random_bool(rate)) / (1.0 - rate as f32));
            Ok(values.f_mul(&tensor(&mask, self.device)?)?)
        };
        let mean = |steps: &Tensor| steps.f_mean_dim(1, false, None);
        let features = match &self.body {
            Body::Default { stem, block, lstm, owner } => {
                let by_energy = |steps: &Tensor| steps.f_mul(&images.energy)?.f_sum_dim_intlist(1, false, None);
                let hidden = stem.forward(&dropout(&images.features, INPUT_DROPOUT)?, 1, Padding::None)?.f_relu_()?;
                let hidden = block.forward(&hidden, 1, Padding::Centred)?.f_relu_()?.f_add(&hidden)?;
                let peaks = nilm_torch::max_pool(&hidden, POOL, POOL)?;
                let memory = lstm.forward(&peaks)?;
                let pooled = [
                    mean(&hidden)?,
                    by_energy(&hidden)?,
                    peaks.f_amax(1, false)?,
                    mean(&memory)?,
                    memory.f_amax(1, false)?,
                ];
                let overall = self.head.forward(&dropout(&Tensor::f_cat(&pooled, 1)?, DROPOUT)?)?;

                // The second head shares out each step's energy, and adds it up, as a curve's label does.
                let pools = (0..hidden.size3()?.1).map(|step| (step / POOL).min(memory.size()[1] - 1));
                let pools = Tensor::f_from_slice(&pools.collect::<Vec<_>>())?.f_to_device(memory.device())?;
                let owners = owner.forward(&Tensor::f_cat(&[hidden, memory.f_index_select(1, &pools)?], 2)?)?;
                let shares = by_energy(&owners.f_softmax(2, None)?)?.f_narrow(1, 0, overall.size2()?.1)?;
                let dominant = shares.f_add_scalar(1e-4)?.f_log()?.f_mul_scalar(ENERGY_ODDS)?;
                return Ok(Tensor::f_stack(&[overall, dominant], 0)?);
            }
            Body::Paper { convs, lstm } => mean(&lstm.forward(&convs.forward(&images.features)?)?)?,
            Body::Cnn { convs, dense } => dense.forward(&mean(&convs.forward(&images.features)?)?)?.f_relu()?,
        };
        Ok(self.head.forward(&dropout(&features, PAPER_DROPOUT)?)?.f_unsqueeze(0)?)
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
