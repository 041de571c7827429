use super::{CONV_REACH, Shape, Window};
use crate::spec::{Load, Network, Spec};
use ndarray::{Array3, ArrayView3};
use nilm_torch::{Conv, Device, Linear, Lstm, Padding, Parameters, TorchResult, max_pool, tensor};
use nilm_window::Usage;
use tch::Tensor;

const FILTERS: [usize; 3] = [32, 64, 128];
const DENSE_UNITS: usize = 1024;
const LSTM_UNITS: usize = 32;
/// The regressor takes windows this many at a time, so that its states stay in cache.
const WINDOWS_PER_BATCH: i64 = 512;

/// One appliance's network.
pub(super) struct Net {
    convs: Vec<Conv>,
    /// The dense layer, held as a convolution over the pooled steps of one window.
    dense: Conv,
    gate: Linear,
    lstm: Lstm,
    power: Linear,
    window: Window,
    usage: Usage,
}

impl Net {
    pub fn new(
        parameters: &mut Parameters,
        channels: usize,
        index: usize,
        load: &Load,
        window: Window,
    ) -> TorchResult<Self> {
        let inputs = [channels, FILTERS[0], FILTERS[1]];
        let convs = (0..3)
            .map(|layer| Conv::new(parameters, &format!("{index}.conv{layer}"), inputs[layer], FILTERS[layer], 3));
        Ok(Self {
            convs: convs.collect::<TorchResult<_>>()?,
            dense: Conv::new(
                parameters,
                &format!("{index}.dense"),
                FILTERS[2],
                DENSE_UNITS,
                (window.len - CONV_REACH) / window.pool(),
            )?,
            gate: Linear::new(parameters, &format!("{index}.gate"), DENSE_UNITS, 1)?,
            lstm: Lstm::new(parameters, &format!("{index}.lstm"), channels, LSTM_UNITS, true)?,
            power: Linear::new(parameters, &format!("{index}.power"), LSTM_UNITS, 1)?,
            window,
            usage: load.usage,
        })
    }

    /// For (windows, samples, channels): the gate's logit, and the power in units of the mean on-power.
    pub fn forward(&self, windows: &Tensor) -> TorchResult<(Tensor, Tensor)> {
        let hidden = self.dense.forward_on_runs(&self.pooled(windows, self.window.pool() as i64)?)?.f_relu()?;
        Ok((self.gate.forward(&hidden)?.f_flatten(0, -1)?, self.regress(windows)?))
    }

    fn pooled(&self, input: &Tensor, stride: i64) -> TorchResult<Tensor> {
        let mut hidden = input.shallow_clone();
        for conv in &self.convs {
            hidden = conv.forward(&hidden, 1, Padding::None)?.f_relu_()?;
        }
        max_pool(&hidden, self.window.pool() as i64, stride)
    }

    fn regress(&self, windows: &Tensor) -> TorchResult<Tensor> {
        let at_target = self.lstm.forward(windows)?.f_select(1, self.window.target as i64)?;
        Ok(self.power.forward(&at_target)?.f_flatten(0, -1)?.f_add_scalar(1.0)?)
    }

    /// The on-probability and watts of every window in (tiles, samples, channels).
    ///
    /// Overlapping windows share their convolutions: pooling at every offset and dilating the dense
    /// layer gives each window's own result. The regressor runs only where the gate is on.
    fn slide(&self, tiles: &Tensor) -> TorchResult<(Tensor, Tensor)> {
        let windows = tiles.f_unfold(1, self.window.len as i64, 1)?.f_transpose(2, 3)?;
        let hidden =
            self.dense.forward(&self.pooled(tiles, 1)?, self.window.pool() as i64, Padding::None)?.f_relu_()?;
        let logits = self.gate.forward(&hidden)?.f_squeeze_dim(2)?.f_narrow(1, 0, windows.size4()?.1)?;
        let mut watts = logits.f_full_like(f64::from(self.usage.standby_watts))?;
        for on in logits.f_gt(0.0)?.f_nonzero()?.f_split(WINDOWS_PER_BATCH, 0)?.iter().filter(|on| on.numel() > 0) {
            let places = [Some(on.f_select(1, 0)?), Some(on.f_select(1, 1)?)];
            let power = self.regress(&windows.f_index(&places)?)?.f_mul_scalar(f64::from(self.usage.mean_on_watts))?;
            let _ = watts.f_index_put_(&places, &power, false)?;
        }
        Ok((logits.f_sigmoid()?, watts))
    }
}

/// Every appliance's network.
pub(crate) struct Nets<'a> {
    nets: Vec<Net>,
    shape: &'a Shape,
    device: Device,
}

impl<'a> Nets<'a> {
    pub fn new(parameters: &mut Parameters, spec: &Spec, shape: &'a Shape) -> TorchResult<Self> {
        let nets = spec.loads.iter().zip(&shape.windows).enumerate();
        let nets = nets.map(|(index, (load, &window))| Net::new(parameters, spec.channels(), index, load, window));
        Ok(Self { nets: nets.collect::<TorchResult<_>>()?, shape, device: parameters.device() })
    }
}

impl Network for Nets<'_> {
    fn predict(&self, tiles: ArrayView3<f32>) -> TorchResult<(Tensor, Tensor)> {
        let (tiling, (count, channels, len)) = (self.shape.tiling(), tiles.dim());
        let scaled = Array3::from_shape_fn((count, len, channels), |(tile, cell, channel)| {
            self.shape.scale(channel, tiles[[tile, channel, cell]])
        });
        let scaled = tensor(&scaled, self.device)?;
        let slide = |net: &Net| {
            net.slide(&scaled.f_narrow(
                1,
                (tiling.before - net.window.target) as i64,
                (tiling.keep + net.window.len - 1) as i64,
            )?)
        };
        let (on_probability, watts): (Vec<_>, Vec<_>) = self.nets.iter().map(slide).collect::<TorchResult<_>>()?;
        Ok((Tensor::f_stack(&on_probability, 2)?, Tensor::f_stack(&watts, 2)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sliding_equals_running_each_window_alone() -> TorchResult<()> {
        let load = Load { name: "a".into(), usage: Usage::with_threshold([3.0, 100.0], 20.0).unwrap() };
        let signal =
            Array3::from_shape_fn((1, 300, 2), |(_, cell, channel)| 40.0 * ((cell * cell + channel) as f32).sin());
        let signal = tensor(&signal, Device::Cpu)?;
        let mut gates_seen = [false; 2];
        for len in [10, 21, 38] {
            let mut parameters = Parameters::random(len as u64, Device::Cpu)?;
            let net = Net::new(&mut parameters, 2, 0, &load, Window { len, target: len / 2 })?;
            let (logits, power) = net.forward(&signal.get(0).unfold(0, len as i64, 1).transpose(1, 2))?;
            let (on_probability, watts) = net.slide(&signal)?;
            assert!(on_probability.get(0).allclose(&logits.sigmoid(), 1e-4, 1e-5, false));
            assert!(watts.get(0).allclose(&(power * 100.0).where_scalarother(&logits.gt(0.0), 3.0), 1e-4, 1e-3, false));
            gates_seen[0] |= logits.min().double_value(&[]) < 0.0;
            gates_seen[1] |= logits.max().double_value(&[]) > 0.0;
        }
        assert_eq!(gates_seen, [true; 2]);
        Ok(())
    }
}
