//! Trains the default network.

use super::course::Course;
use super::crops::{CropSource, Crops};
use super::dataset::{Dataset, clamp_to};
use super::remix::Remixer;
use crate::familiarity::{compress, summary};
use crate::sequence::{GATE_PRIOR, Input, Net, Shape};
use crate::settings::Hybrid;
use crate::spec::Spec;
use ndarray::{Array1, Array2, Array3, Axis, s};
use nilm_core::{DAY, Partition, Result};
use nilm_nn::{Training, Weights};
use nilm_torch::{Objective, Parameters, Schedule, Torch, TorchResult};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use std::ops::Range;
use tch::{Kind, Reduction, Tensor};

/// The fewest crops in a batch.
const MIN_CROPS: usize = 8;
/// A share of the mean on-power that is too small to be meant.
const COLLAPSED_POWER: f64 = 0.002;
/// How much the error of the gated power counts beside the gate's cross-entropy.
const GATED_ERROR_WEIGHT: f64 = 3.0;
/// The cells in a stretch whose energy is compared.
const ENERGY_CELLS: i64 = 64;
const MAX_VALIDATION_BATCHES: usize = 32;

pub(super) fn train(
    settings: &Hybrid,
    spec: &Spec,
    shape: &Shape,
    data: &Dataset,
    start: Option<&Weights>,
) -> TorchResult<(Weights, Vec<Training>)> {
    let (kept, held_out) = divide(settings, shape, data)?;
    let part = (kept != data.sections).then(|| data.part(&kept));
    let training_data = part.as_ref().unwrap_or(data);

    let days = training_data.len() as f64 * spec.period.div_duration_f64(DAY);
    let course = match start {
        None => Course::of_one_home(days, spec.period),
        Some(_) if settings.is_any_home() => Course::adapting_any_home(days),
        Some(_) => Course::adapting(days, spec.period),
    };
    let held_out = held_out_crops(spec, shape, data, &held_out);
    let remixer = Remixer::new(training_data, &spec.loads, shape, spec.period);
    let (weights, training) = train_on(settings, spec, shape, &remixer, course, held_out, start)?;
    Ok((weights, vec![training]))
}

/// Trains on the crops of any source.
pub(super) fn train_on(
    settings: &Hybrid,
    spec: &Spec,
    shape: &Shape,
    source: &dyn CropSource,
    course: Course,
    held_out: Vec<Crops>,
    start: Option<&Weights>,
) -> TorchResult<(Weights, Training)> {
    let schedule = Schedule {
        steps: settings.steps.unwrap_or(course.steps),
        batch: (course.cells / shape.crop).max(MIN_CROPS),
        adam_rate: 3e-3 * course.pace,
        muon_rate: Some(0.01 * course.pace),
        seed: settings.seed,
    };
    let torch = Torch::on(settings.device)?;
    let torch = if settings.is_any_home() { torch.in_half_precision() } else { torch };
    let objective =
        Lesson { spec, shape, source, weights: balance(source, spec, course.balance)?, course, held_out, torch };
    schedule.train("training", settings.initial_parameters(start, torch), &objective, settings.observer.0.as_deref())
}

type Stretches = Vec<Range<usize>>;

/// The stretches to train on, and the blocks to validate on.
fn divide(settings: &Hybrid, shape: &Shape, data: &Dataset) -> Result<(Stretches, Stretches)> {
    let fraction = settings.held_out();
    let (mut blocks, mut held_out) = (vec![], vec![]);
    for (index, block) in data.blocks(shape.crop).into_iter().enumerate() {
        let is_due = ((index + 1) as f64 * fraction) as usize > held_out.len();
        if is_due { &mut held_out } else { &mut blocks }.push(block);
    }
    settings.check_held_out(held_out.len())?;
    if let Some(share) = settings.trained_share() {
        // Whole crops would nearly all be vertices, so the selector sees a few summaries of each.
        let mut points = Array2::zeros((blocks.len(), summary(&[]).len() + data.targets.nrows()));
        for (block, mut point) in blocks.iter().zip(points.outer_iter_mut()) {
            let targets = data.targets.slice(s![.., block.clone()]);
            let totals = targets.outer_iter().map(|watts| watts.iter().map(|watts| watts.max(0.0)).sum::<f32>());
            let means = totals.map(|total| compress(total / block.len() as f32));
            point.assign(&Array1::from_iter(summary(&data.consumption()[block.clone()]).into_iter().chain(means)));
        }
        let budget = (blocks.len() as f64 * share).ceil() as usize;
        let chosen = Partition::new(&*settings.row_selector(), &points, budget, 0, settings.seed)?.train;
        blocks = chosen.into_iter().map(|index| blocks[index].clone()).collect();
    }
    let mut stretches: Stretches = vec![];
    for block in blocks {
        match stretches.last_mut() {
            Some(last) if last.end == block.start && data.section_of(block.start).start < block.start => {
                last.end = block.end
            }
            _ => stretches.push(block),
        }
    }
    Ok((stretches, held_out))
}

/// Batches of the held-out blocks, each drawn evenly from all of them.
fn held_out_crops(spec: &Spec, shape: &Shape, data: &Dataset, held_out: &[Range<usize>]) -> Vec<Crops> {
    let stride = held_out.len().div_ceil(MIN_CROPS);
    let batches = stride.min(MAX_VALIDATION_BATCHES);
    let crops = |batch: usize| {
        let blocks: Vec<_> = held_out.iter().skip(batch * stride / batches).step_by(stride).collect();
        let cut = |all: &Array2<f32>, pad: bool| {
            Array3::from_shape_fn((blocks.len(), all.nrows(), shape.crop), |(crop, row, cell)| {
                let block = blocks[crop];
                if pad || cell < block.len() {
                    all[[row, clamp_to(block, (block.start + cell) as isize)]]
                } else {
                    f32::NAN
                }
            })
        };
        let starts = blocks.iter().map(|block| data.time[block.start]).collect();
        Crops { mains: cut(&data.inputs, true), targets: cut(&data.targets, false), starts, period: spec.period }
    };
    (0..batches).map(crops).collect()
}

/// Gives rarely used appliances more weight in the loss, so that they are not just predicted as off.
fn balance(source: &dyn CropSource, spec: &Spec, exponent: f32) -> Result<Array1<f32>> {
    let targets = source.draw(&mut ChaCha8Rng::seed_from_u64(0), 256)?.targets;
    let weights = Array1::from_iter(targets.axis_iter(Axis(1)).zip(&spec.loads).map(|(watts, load)| {
        let on = watts.iter().filter(|&&watts| watts > load.usage.on_watts).count();
        (on as f32 / watts.len() as f32 + 0.003).powf(-exponent)
    }));
    Ok(&weights * (weights.len() as f32 / weights.sum()))
}

struct Lesson<'a> {
    spec: &'a Spec,
    shape: &'a Shape,
    source: &'a dyn CropSource,
    /// Each appliance's weight in the loss.
    weights: Array1<f32>,
    course: Course,
    held_out: Vec<Crops>,
    torch: Torch,
}

impl Lesson<'_> {
    /// The gate's cross-entropy, and the absolute errors of the gated power, of the power where on, and of the energy.
    fn loss_on(&self, net: &Net<Torch>, crops: &Crops) -> TorchResult<Tensor> {
        let (loads, late) = (&self.spec.loads, self.shape.ahead.unwrap_or(0));
        let input = Input { watts: crops.mains.view(), starts: &crops.starts, period: crops.period };
        let output = net.forward(&self.torch, input, 0)?.f_to_kind(Kind::Float)?.f_slice(1, late as i64, None, 1)?;
        let logits = output.f_narrow(2, 0, loads.len() as i64)?.f_add_scalar(f64::from(GATE_PRIOR))?;
        let raw = output.f_narrow(2, loads.len() as i64, loads.len() as i64)?.f_contiguous()?;
        let power = raw.f_softplus()?;
        let targets = crops.targets.slice(s![.., .., ..logits.size3()?.1 as usize]).permuted_axes([0, 2, 1]);
        let each = |value: &dyn Fn(f32, usize) -> f32| {
            let known = |(index, appliance): (_, usize)| {
                if f32::is_nan(targets[index]) { 0.0 } else { value(targets[index], appliance) }
            };
            self.torch.copy(&Array3::from_shape_fn(targets.dim(), |index| known((index, index.2))))
        };
        let on = each(&|watts, appliance| f32::from(watts > self.spec.loads[appliance].usage.on_watts))?;
        let target = each(&|watts, appliance| watts / self.spec.loads[appliance].usage.mean_on_watts)?;
        let weight = each(&|_, appliance| self.weights[appliance])?;

        let standby = Array1::from_iter(loads.iter().map(|load| load.usage.standby_watts / load.usage.mean_on_watts));
        let gated = self.torch.copy(&standby)?.f_lerp_tensor(&power, &logits.f_sigmoid()?)?;
        let error = |estimate: &Tensor| estimate.f_sub(&target)?.f_abs();
        // A rare appliance's power is pushed towards zero early on, where softplus has no slope left to
        // come back by. The raw power still has.
        let collapse = raw.f_neg()?.f_add_scalar(COLLAPSED_POWER.ln())?.f_relu()?;
        let gate = logits.f_binary_cross_entropy_with_logits::<Tensor>(&on, None, None, Reduction::None)?;
        let loss = gate
            .f_add(&error(&gated)?.f_mul_scalar(GATED_ERROR_WEIGHT)?)?
            .f_addcmul(&on, &error(&power)?.f_mul_scalar(self.course.power_weight)?.f_add(&collapse)?)?;
        let loss = loss.f_mul(&weight)?.f_mean(None)?;
        if self.course.energy_weight == 0.0 {
            return Ok(loss);
        }
        let surplus = gated.f_sub(&target)?.f_mul(&weight)?;
        let stretches = surplus.f_unfold(1, ENERGY_CELLS, ENERGY_CELLS)?.f_mean_dim(3, false, None)?;
        Ok(loss.f_add(&stretches.f_abs()?.f_mean(None)?.f_mul_scalar(self.course.energy_weight)?)?)
    }
}

impl Objective for Lesson<'_> {
    type Network = Net<Torch>;

    fn network(&self, parameters: &mut Parameters) -> TorchResult<Net<Torch>> {
        Ok(Net::new(parameters, self.shape, self.spec.channels(), self.spec.loads.len())?)
    }

    fn loss(&self, net: &Net<Torch>, examples: usize, rng: &mut ChaCha8Rng) -> TorchResult<Tensor> {
        self.loss_on(net, &self.source.draw(rng, examples)?)
    }

    fn validation_batches(&self) -> usize {
        self.held_out.len()
    }

    fn validation_loss(&self, net: &Net<Torch>, batch: usize) -> TorchResult<Tensor> {
        self.loss_on(net, &self.held_out[batch])
    }
}
