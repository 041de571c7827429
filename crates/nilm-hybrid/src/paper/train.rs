use super::network::Net;
use super::{Shape, Window};
use crate::Hybrid;
use crate::dataset::{Dataset, clamp_to};
use crate::spec::Spec;
use ndarray::{Array2, Axis, s};
use nilm_core::Error;
use nilm_hull::Partition;
use nilm_torch::{Device, Objective, Parameters, Schedule, TorchResult, Training, Weights, tensor};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tch::{Reduction, Tensor};

const BATCH: usize = 256;
const EPOCHS: usize = 4;
const STEPS: std::ops::RangeInclusive<usize> = 300..=3000;
/// The longest schedule sees about this many windows, so more are thinned out evenly.
const MAX_WINDOWS: usize = 500_000;
const MAX_VALIDATION_WINDOWS: usize = 4096;

/// Trains each appliance's network in turn.
pub(crate) fn train(
    settings: &Hybrid,
    spec: &Spec,
    shape: &Shape,
    data: &Dataset,
    start: Option<&Weights>,
) -> TorchResult<(Weights, Vec<Training>)> {
    let (mut weights, mut trainings) = (Weights::new(), vec![]);
    for (index, (load, &window)) in spec.loads.iter().zip(&shape.windows).enumerate() {
        let table = table(shape, data, index, window);
        let rows = table.nrows();
        if rows == 0 {
            return Err(Error::data(&load.name, "has no readings where the mains has").into());
        }
        let validation = ((rows as f64 * settings.validation.unwrap_or(0.1)) as usize).min(MAX_VALIDATION_WINDOWS);
        let train = ((rows as f64 * settings.share.unwrap_or(1.0)).ceil() as usize).min(rows - validation);
        let split = Partition::new(&*settings.row_selector(), &table, train, validation, settings.seed)?;

        let steps = settings.steps.unwrap_or((EPOCHS * train / BATCH).clamp(*STEPS.start(), *STEPS.end()));
        let adam_rate = if start.is_some() { 3e-4 } else { 2e-3 };
        let schedule = Schedule { steps, batch: BATCH, adam_rate, muon_rate: None, seed: settings.seed };
        let objective = Windows { spec, index, window, table, split, device: settings.device };
        let (trained, training) = schedule.train(
            &load.name,
            settings.initial_parameters(start)?,
            &objective,
            settings.observer.0.as_deref(),
        )?;
        weights.extend(trained);
        trainings.push(training);
    }
    Ok((weights, trainings))
}

/// One row for each labelled cell: its scaled window, sample by sample, and then its watts.
fn table(shape: &Shape, data: &Dataset, appliance: usize, window: Window) -> Array2<f32> {
    let (target, channels) = (data.targets.row(appliance), data.inputs.nrows());
    let labelled: Vec<usize> = (0..data.len()).filter(|&cell| !target[cell].is_nan()).collect();
    let cells: Vec<usize> = labelled.iter().copied().step_by(labelled.len() / MAX_WINDOWS + 1).collect();
    let scaled =
        Array2::from_shape_fn(data.inputs.dim(), |(channel, cell)| shape.scale(channel, data.inputs[[channel, cell]]));
    let mut table = Array2::zeros((cells.len(), window.len * channels + 1));
    for (cell, mut row) in cells.into_iter().zip(table.outer_iter_mut()) {
        let (section, first) = (data.section_of(cell), cell as isize - window.target as isize);
        let samples = (0..window.len as isize).flat_map(|offset| scaled.column(clamp_to(&section, first + offset)));
        row.iter_mut().zip(samples.chain([&target[cell]])).for_each(|(slot, &value)| *slot = value);
    }
    table
}

struct Windows<'a> {
    spec: &'a Spec,
    /// Which appliance.
    index: usize,
    window: Window,
    table: Array2<f32>,
    split: Partition,
    device: Device,
}

impl Windows<'_> {
    /// The squared error of power × on-probability, plus the gate's cross-entropy.
    fn loss_on(&self, net: &Net, rows: &[usize]) -> TorchResult<Tensor> {
        let (batch, usage) = (self.table.select(Axis(0), rows), self.spec.loads[self.index].usage);
        let windows =
            tensor(&batch.slice(s![.., ..-1]), self.device)?.f_view([rows.len() as i64, self.window.len as i64, -1])?;
        let watts = batch.slice(s![.., -1]);
        let on = tensor(&watts.mapv(|watts| f32::from(watts > usage.on_watts)), self.device)?;
        let target = tensor(&(&watts / usage.mean_on_watts), self.device)?;
        let (logits, power) = net.forward(&windows)?;
        let regression = power.f_mul(&logits.f_sigmoid()?)?.f_mse_loss(&target, Reduction::Mean)?;
        Ok(regression.f_add(&logits.f_binary_cross_entropy_with_logits::<Tensor>(
            &on,
            None,
            None,
            Reduction::Mean,
        )?)?)
    }
}

impl Objective for Windows<'_> {
    type Network = Net;

    fn network(&self, parameters: &mut Parameters) -> TorchResult<Net> {
        Net::new(parameters, self.spec.channels(), self.index, &self.spec.loads[self.index], self.window)
    }

    fn loss(&self, net: &Net, examples: usize, rng: &mut ChaCha8Rng) -> TorchResult<Tensor> {
        let rows = &self.split.train;
        self.loss_on(net, &(0..examples).map(|_| rows[rng.random_range(0..rows.len())]).collect::<Vec<_>>())
    }

    fn validation_batches(&self) -> usize {
        self.split.validation.len().div_ceil(BATCH)
    }

    fn validation_loss(&self, net: &Net, batch: usize) -> TorchResult<Tensor> {
        let rows = self.split.validation.iter().copied().skip(batch).step_by(self.validation_batches());
        self.loss_on(net, &rows.collect::<Vec<_>>())
    }
}
