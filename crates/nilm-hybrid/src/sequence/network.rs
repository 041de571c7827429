use super::{Shape, features};
use crate::spec::{Network, Spec, Tiling};
use ndarray::{Array1, ArrayView3};
use nilm_torch::{Conv, Device, Lstm, Padding, Parameters, TorchResult, tensor};
use nilm_window::Usage;
use tch::Tensor;

/// Appliances are mostly off, so the gate starts from that guess.
const GATE_PRIOR: f64 = -2.0;
/// Training sees an appliance that is on for less of the time than this far more often than a home does.
const RARE_SHARE: f32 = 0.02;

/// Residual convolutions at a few time scales, around an LSTM at the coarsest.
pub(crate) struct Net<'a> {
    shape: &'a Shape,
    device: Device,
    stem: Conv,
    levels: Vec<Level>,
    lstm: Lstm,
    head: Conv,
    /// For each appliance.
    pub(super) mean_on_watts: Tensor,
    pub(super) standby_watts: Tensor,
    /// What prediction takes off the gate's logit for a rare appliance.
    rarity: Tensor,
}

struct Level {
    encoder: Vec<Conv>,
    decoder: Vec<Conv>,
    /// From the level before, and back to it.
    link: Option<Link>,
}

struct Link {
    stride: i64,
    down: Conv,
    up: Conv,
}

impl<'a> Net<'a> {
    pub fn new(parameters: &mut Parameters, spec: &Spec, shape: &'a Shape) -> TorchResult<Self> {
        let device = parameters.device();
        let (first, last) = (shape.levels[0].width, shape.levels[shape.levels.len() - 1].width);
        let mut levels = vec![];
        for (index, level) in shape.levels.iter().enumerate() {
            let mut conv = |part: &str, inputs, outputs, kernel| {
                Conv::new(parameters, &format!("level{index}.{part}"), inputs, outputs, kernel)
            };
            let mut blocks = |side: &str| {
                (0..level.blocks)
                    .map(|block| conv(&format!("{side}{block}"), level.width, level.width, 3))
                    .collect::<TorchResult<_>>()
            };
            let (encoder, decoder) = (blocks("encoder")?, blocks("decoder")?);
            let link = index.checked_sub(1).map(|before| -> TorchResult<_> {
                let finer = shape.levels[before].width;
                let down = conv("down", finer, level.width, level.stride)?;
                Ok(Link { stride: level.stride as i64, down, up: conv("up", level.width, finer * level.stride, 1)? })
            });
            levels.push(Level { encoder, decoder, link: link.transpose()? });
        }
        let each = |level: fn(&Usage) -> f32| {
            tensor(&Array1::from_iter(spec.loads.iter().map(|load| level(&load.usage))), device)
        };
        Ok(Self {
            shape,
            device,
            stem: Conv::new(parameters, "stem", features::count(shape, spec.channels()), first, 3)?,
            levels,
            lstm: Lstm::new(parameters, "lstm", last, last, shape.ahead.is_none())?,
            head: Conv::new(parameters, "head", first, 2 * spec.loads.len(), 1)?,
            mean_on_watts: each(|usage| usage.mean_on_watts)?,
            standby_watts: each(|usage| usage.standby_watts)?,
            rarity: each(|usage| 0.5 * (RARE_SHARE / usage.on_share).ln().max(0.0))?,
        })
    }

    /// From (crops, channels, cells) of watts to the gate's logit and the raw power, each as (crops,
    /// cells, appliances). A causal network has none for the last cells. The raw power's softplus is
    /// in units of the mean on-power.
    pub(super) fn forward(&self, crops: ArrayView3<f32>) -> TorchResult<(Tensor, Tensor)> {
        let (len, ahead) = (crops.dim().2 as i64, self.shape.ahead.unwrap_or(0) as i64);
        let mut features = tensor(&features::extract(self.shape, crops), self.device)?;
        if let missing @ 1.. = (-len).rem_euclid(self.shape.fold() as i64) {
            features = features.f_constant_pad_nd([0, 0, 0, missing])?;
        }
        let hidden = self.through(&self.levels, self.stem.forward(&features, 1, self.padding())?)?;
        let output = self.head.forward(&hidden, 1, Padding::None)?.f_narrow(1, ahead, len - ahead)?;
        let appliances = output.size3()?.2 / 2;
        let power = output.f_narrow(2, appliances, appliances)?.f_contiguous()?;
        Ok((output.f_narrow(2, 0, appliances)?.f_add_scalar(GATE_PRIOR)?, power))
    }

    fn padding(&self) -> Padding {
        if self.shape.ahead.is_some() { Padding::Causal } else { Padding::Centred }
    }

    fn through(&self, levels: &[Level], input: Tensor) -> TorchResult<Tensor> {
        let Some((level, coarser)) = levels.split_first() else { return self.lstm.forward(&input) };
        let block = |hidden: Tensor, (depth, conv): (usize, &Conv)| -> TorchResult<_> {
            Ok(conv.forward(&hidden, 1 << depth, self.padding())?.f_relu_()?.f_add(&hidden)?)
        };
        let hidden = level.link.as_ref().map_or(Ok(input.shallow_clone()), |link| link.down.forward_on_runs(&input))?;
        let hidden = level.encoder.iter().enumerate().try_fold(hidden, block)?;
        let hidden = self.through(coarser, hidden.shallow_clone())?.f_add(&hidden)?;
        let hidden = level.decoder.iter().enumerate().rev().try_fold(hidden, block)?;
        let Some(link) = &level.link else { return Ok(hidden) };
        let finer = link.up.forward(&hidden, 1, Padding::None)?.f_reshape_as(&input)?;
        // A coarse step is known only once its last fine step is, so a causal network waits for that.
        Ok(if self.shape.ahead.is_some() {
            finer.f_constant_pad_nd([0, 0, link.stride - 1, 1 - link.stride])?
        } else {
            finer
        })
    }
}

impl Network for Net<'_> {
    fn predict(&self, tiles: ArrayView3<f32>) -> TorchResult<(Tensor, Tensor)> {
        let Tiling { before, keep, .. } = self.shape.tiling();
        let (logits, power) = self.forward(tiles)?;
        let kept = |all: Tensor| all.f_narrow(1, before as i64, keep as i64);
        let (logits, watts) =
            (kept(logits)?.f_sub(&self.rarity)?, kept(power)?.f_softplus()?.f_mul(&self.mean_on_watts)?);
        // The gate is hard, but for a ramp where it is in doubt.
        let open = logits.f_add_scalar(1.0)?.f_div_scalar(2.0)?.f_clamp(0.0, 1.0)?;
        Ok((logits.f_sigmoid()?, self.standby_watts.f_lerp_tensor(&watts, &open)?))
    }
}
