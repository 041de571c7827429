use super::network::Net;
use super::{Shape, Window};
use crate::Hybrid;
use crate::dataset::{Dataset, clamp_to};
use crate::spec::Spec;
use ndarray::{Array2, Axis, s};
use nilm_core::Error;
use nilm_hull::Partition;
use nilm_torch::{Device, Objective, Schedule, TorchResult, Training, Weights, tensor};
use nilm_window::Usage;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use tch::{Reduction, Tensor};

const BATCH: usize = 128;
const EPOCHS: usize = 6;
const STEPS: std::ops::RangeInclusive<usize> = 300..=5000;
/// The longest schedule sees about this many windows, so more are thinned out evenly.
const MAX_WINDOWS: usize = 500_000;
const MAX_VALIDATION_WINDOWS: usize = 8192;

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

        let (mut parameters, rng) = settings.begin(start, index as u64)?;
        let net = Net::new(&mut parameters, spec.channels(), index, load, window)?;
        let steps = settings.steps.unwrap_or((EPOCHS * train / BATCH).clamp(*STEPS.start(), *STEPS.end()));
        let schedule = Schedule { steps, adam_rate: if start.is_some() { 3e-4 } else { 2e-3 }, muon_rate: None };
        let mut objective =
            Windows { net, table, window, usage: load.usage, split, unseen: vec![], rng, device: settings.device };
        let (trained, training) =
            schedule.train(&load.name, &parameters, &mut objective, settings.observer.0.as_deref())?;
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

struct Windows {
    net: Net,
    table: Array2<f32>,
    window: Window,
    usage: Usage,
    split: Partition,
    /// The training rows that this epoch has yet to use.
    unseen: Vec<usize>,
    rng: ChaCha8Rng,
    device: Device,
}

impl Windows {
    /// The squared error of power × on-probability, plus the gate's cross-entropy.
    fn loss_on(&self, rows: &[usize]) -> TorchResult<Tensor> {
        let batch = self.table.select(Axis(0), rows);
        let windows =
            tensor(&batch.slice(s![.., ..-1]), self.device)?.f_view([rows.len() as i64, self.window.len as i64, -1])?;
        let watts = batch.slice(s![.., -1]);
        let on = tensor(&watts.mapv(|watts| f32::from(watts > self.usage.on_watts)), self.device)?;
        let target = tensor(&(&watts / self.usage.mean_on_watts), self.device)?;
        let (logits, power) = self.net.forward(&windows)?;
        let regression = power.f_mul(&logits.f_sigmoid()?)?.f_mse_loss(&target, Reduction::Mean)?;
        Ok(regression.f_add(&logits.f_binary_cross_entropy_with_logits::<Tensor>(
            &on,
            None,
            None,
            Reduction::Mean,
        )?)?)
    }
}

impl Objective for Windows {
    fn loss(&mut self) -> TorchResult<Tensor> {
        if self.unseen.len() < BATCH {
            self.unseen.clone_from(&self.split.train);
            self.unseen.shuffle(&mut self.rng);
        }
        let rows = self.unseen.split_off(self.unseen.len().saturating_sub(BATCH));
        self.loss_on(&rows)
    }

    fn validation_loss(&mut self) -> TorchResult<Option<f64>> {
        let (rows, mut total) = (&self.split.validation, 0.0);
        for batch in rows.chunks(2 * BATCH) {
            total += self.loss_on(batch)?.f_double_value(&[])? * batch.len() as f64;
        }
        Ok((!rows.is_empty()).then(|| total / rows.len() as f64))
    }
}
