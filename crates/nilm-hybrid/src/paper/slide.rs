//! Runs each appliance's network on every window of a tile.

use super::network::{Input, Net};
use super::shape::Shape;
use crate::load::Load;
use ndarray::{Array2, Array3, ArrayView2, Axis, s};
use nilm_core::{Error, Result};
use nilm_nn::{Backend, Source, sigmoid};
use nilm_window::{Prediction, Tiles, sliding};

/// The regressor takes windows this many at a time, so that its states stay in cache.
const WINDOWS_PER_BATCH: usize = 48;

/// Every appliance's network.
pub(crate) struct Nets<B: Backend> {
    nets: Vec<Net<B>>,
    shape: Shape,
}

impl<B: Backend> Nets<B> {
    pub fn new(source: &mut impl Source<B>, shape: &Shape) -> Result<Self> {
        let build = |(index, &window)| Net::new(source, index, shape.scalers.len(), window, Input::Stretches);
        Ok(Self { nets: shape.windows.iter().enumerate().map(build).collect::<Result<_>>()?, shape: shape.clone() })
    }

    pub fn predict(&self, backend: &B, loads: &[Load], tiles: &Tiles) -> Result<Prediction> {
        let tiling = self.shape.tiling();
        let (count, channels, len) = tiles.watts.dim();
        let kept = len - tiling.before() - tiling.after();
        let mut watts = Array3::zeros((count, kept, loads.len()));
        let mut on_probability = watts.clone();
        for (tile, input) in tiles.watts.outer_iter().enumerate() {
            let scaled = Array2::from_shape_fn((len, channels), |(cell, channel)| {
                self.shape.scale(channel, input[[channel, cell]])
            });
            for (appliance, (net, load)) in self.nets.iter().zip(loads).enumerate() {
                let stretch = scaled
                    .slice(s![tiling.before() - net.window.target..tiling.before() + kept + net.window.after(), ..]);
                for (cell, (logit, power)) in slide(backend, net, stretch)?.into_iter().enumerate() {
                    let usage = load.usage;
                    watts[[tile, cell, appliance]] =
                        power.map_or(usage.standby_watts, |power| power * usage.mean_on_watts);
                    on_probability[[tile, cell, appliance]] = sigmoid(logit);
                }
            }
        }
        Ok(Prediction::new(watts).with_on_probability(on_probability))
    }
}

/// For every window of a (samples, channels) stretch: the gate's logit and, only where that is on,
/// the power in units of the mean on-power.
fn slide<B: Backend>(backend: &B, net: &Net<B>, stretch: ArrayView2<f32>) -> Result<Vec<(f32, Option<f32>)>> {
    let channels = stretch.ncols();
    let windows = sliding(stretch.to_slice().expect("whole rows are contiguous"), net.window.len * channels, channels)?;
    let logits = backend.array(&net.logits(backend, &backend.tensor(stretch.insert_axis(Axis(0)))?)?)?;
    let mut results: Vec<_> = logits.iter().take(windows.nrows()).map(|&logit| (logit, None)).collect();
    let on: Vec<usize> = (0..results.len()).filter(|&window| results[window].0 > 0.0).collect();
    for on in on.chunks(WINDOWS_PER_BATCH) {
        let batch = windows.select(Axis(0), on);
        let batch =
            batch.to_shape((on.len(), net.window.len, channels)).map_err(|cause| Error::data("windows", cause))?;
        let deviations = backend.array(&net.deviation(backend, &backend.tensor(batch.view())?)?)?;
        for (&window, deviation) in on.iter().zip(deviations) {
            results[window].1 = Some(1.0 + deviation);
        }
    }
    Ok(results)
}

#[cfg(all(test, feature = "train"))]
mod tests {
    use super::super::shape::Window;
    use super::*;
    use nilm_nn::Device;
    use nilm_torch::{Parameters, Torch};

    #[test]
    fn sliding_equals_running_each_window_alone() -> Result<()> {
        let torch = Torch::on(Device::Cpu)?;
        let signal = Array2::from_shape_fn((300, 2), |(cell, channel)| 40.0 * ((cell * cell + channel) as f32).sin());
        let mut gates_seen = [false; 2];
        for len in [10, 21, 38] {
            let mut parameters = Parameters::random(len as u64, torch);
            let mut net = |input| Net::new(&mut parameters, 0, 2, Window { len, target: len / 2 }, input);
            let (alone, shared) = (net(Input::Windows)?, net(Input::Stretches)?);
            let windows =
                Array3::from_shape_fn((301 - len, len, 2), |(first, cell, channel)| signal[[first + cell, channel]]);
            let windows = torch.tensor(windows.view())?;
            let logits = torch.array(&alone.logits(&torch, &windows)?)?;
            let deviations = torch.array(&alone.deviation(&torch, &windows)?)?;
            let slid = slide(&torch, &shared, signal.view())?;
            assert_eq!(slid.len(), logits.len());
            for (((logit, power), expected), deviation) in slid.into_iter().zip(logits).zip(deviations) {
                approx::assert_abs_diff_eq!(logit, expected, epsilon = 1e-4);
                assert!(
                    power.is_some() == (logit > 0.0)
                        && power.is_none_or(|power| (power - 1.0 - deviation).abs() < 1e-4)
                );
                gates_seen[usize::from(logit > 0.0)] = true;
            }
        }
        assert_eq!(gates_seen, [true; 2]);
        Ok(())
    }
}
