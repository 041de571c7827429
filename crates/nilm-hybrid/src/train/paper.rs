//! Trains the paper's networks.

use super::dataset::Dataset;
use crate::paper::{Input, Net, Shape, Window};
use crate::settings::Hybrid;
use crate::spec::Spec;
use ndarray::{Array2, Axis, s};
use nilm_core::{Error, Partition, Result};
use nilm_nn::{Training, Weights};
use nilm_torch::{Objective, Parameters, Schedule, Torch, TorchResult};
use nilm_window::{copy_with_edges, sliding};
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
pub(super) fn train(
    settings: &Hybrid,
    spec: &Spec,
    shape: &Shape,
    data: &Dataset,
    start: Option<&Weights>,
) -> TorchResult<(Weights, Vec<Training>)> {
    let torch = Torch::on(settings.device)?;
    let (mut weights, mut trainings) = (Weights::new(), vec![]);
    for (index, (load, &window)) in spec.loads.iter().zip(&shape.windows).enumerate() {
        let table = table(shape, data, index, window)?;
        let rows = table.nrows();
        if rows == 0 {
            return Err(Error::data(&load.name, "has no readings where the mains has").into());
        }
        let validation = ((rows as f64 * settings.held_out()) as usize).min(MAX_VALIDATION_WINDOWS);
        settings.check_held_out(validation)?;
        let train = ((rows as f64 * settings.trained_share().unwrap_or(1.0)).ceil() as usize).min(rows - validation);
        let split = Partition::new(&*settings.row_selector(), &table, train, validation, settings.seed)?;

        let steps = settings.steps.unwrap_or((EPOCHS * train / BATCH).clamp(*STEPS.start(), *STEPS.end()));
        let adam_rate = if start.is_some() { 3e-4 } else { 2e-3 };
        let schedule = Schedule { steps, batch: BATCH, adam_rate, muon_rate: None, seed: settings.seed };
        let objective = Windows { spec, index, window, table, split, torch };
        let (trained, training) = schedule.train(
            &load.name,
            settings.initial_parameters(start, torch),
            &objective,
            settings.observer.0.as_deref(),
        )?;
        weights.extend(trained);
        trainings.push(training);
    }
    Ok((weights, trainings))
}

/// One row for each labelled cell: its scaled window, sample by sample, and then its watts.
fn table(shape: &Shape, data: &Dataset, appliance: usize, window: Window) -> Result<Array2<f32>> {
    let target = data.targets.row(appliance);
    let channels = data.inputs.nrows();
    let labelled: Vec<usize> = (0..data.len()).filter(|&cell| !target[cell].is_nan()).collect();
    let cells: Vec<usize> = labelled.iter().copied().step_by(labelled.len() / MAX_WINDOWS + 1).collect();
    let mut table = Array2::zeros((cells.len(), window.len * channels + 1));
    let mut rows = table.outer_iter_mut();
    for cells in cells.chunk_by(|&a, &b| data.section_of(a).contains(&b)) {
        let section = data.section_of(cells[0]);
        let mut padded_cells = vec![0; section.len() + window.len - 1];
        copy_with_edges(&Vec::from_iter(section.clone()), -(window.target as isize), &mut padded_cells);
        let scaled = |cell: usize| (0..channels).map(move |channel| shape.scale(channel, data.inputs[[channel, cell]]));
        let samples: Vec<f32> = padded_cells.into_iter().flat_map(scaled).collect();
        let windows = sliding(&samples, window.len * channels, channels)?;
        for (&cell, mut row) in cells.iter().zip(&mut rows) {
            row.slice_mut(s![..-1]).assign(&windows.row(cell - section.start));
            row[windows.ncols()] = target[cell];
        }
    }
    Ok(table)
}

struct Windows<'a> {
    spec: &'a Spec,
    /// Which appliance.
    index: usize,
    window: Window,
    table: Array2<f32>,
    split: Partition,
    torch: Torch,
}

impl Windows<'_> {
    /// The squared error of power × on-probability, plus the gate's cross-entropy.
    fn loss_on(&self, net: &Net<Torch>, rows: &[usize]) -> TorchResult<Tensor> {
        let usage = self.spec.loads[self.index].usage;
        let batch = self.table.select(Axis(0), rows);
        let windows =
            self.torch.copy(&batch.slice(s![.., ..-1]))?.f_view([rows.len() as i64, self.window.len as i64, -1])?;
        let watts = batch.slice(s![.., -1]);
        let on = self.torch.copy(&watts.mapv(|watts| f32::from(watts > usage.on_watts)))?;
        let target = self.torch.copy(&(&watts / usage.mean_on_watts))?;
        let logits = net.logits(&self.torch, &windows)?.f_flatten(0, -1)?;
        let power = net.deviation(&self.torch, &windows)?.f_flatten(0, -1)?.f_add_scalar(1.0)?;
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
    type Network = Net<Torch>;

    fn network(&self, parameters: &mut Parameters) -> TorchResult<Net<Torch>> {
        Ok(Net::new(parameters, self.index, self.spec.channels(), self.window, Input::Windows)?)
    }

    fn loss(&self, net: &Net<Torch>, examples: usize, rng: &mut ChaCha8Rng) -> TorchResult<Tensor> {
        let rows = &self.split.train;
        self.loss_on(net, &(0..examples).map(|_| rows[rng.random_range(0..rows.len())]).collect::<Vec<_>>())
    }

    fn validation_batches(&self) -> usize {
        self.split.validation.len().div_ceil(BATCH)
    }

    fn validation_loss(&self, net: &Net<Torch>, batch: usize) -> TorchResult<Tensor> {
        let rows = self.split.validation.iter().copied().skip(batch).step_by(self.validation_batches());
        self.loss_on(net, &rows.collect::<Vec<_>>())
    }
}
