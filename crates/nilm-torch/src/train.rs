use crate::convert::TorchResult;
use crate::optimiser::Optimiser;
use crate::parameters::Parameters;
use crate::threads::{side_by_side, workers};
use nilm_core::{Error, Observer, Progress};
use nilm_nn::{Role, Source, Stop, Training, Weights};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tch::Tensor;

/// How often in a full schedule the validation loss is measured.
const VALIDATIONS: usize = 16;
/// Training stops after this many measurements in a row without a new best.
const PATIENCE: usize = 6;
/// A batch is split between at most this many threads, as smaller parts are inefficient.
const MAX_SHARDS: usize = 4;

/// What a network is trained to do. Each training thread builds its own copy of the network, on
/// shared weights.
pub trait Objective: Sync {
    /// The layers.
    type Network: Send;

    /// Builds the network.
    fn network(&self, parameters: &mut Parameters) -> TorchResult<Self::Network>;

    /// The loss on `examples` training examples, drawn with `rng`.
    fn loss(&self, network: &Self::Network, examples: usize, rng: &mut ChaCha8Rng) -> TorchResult<Tensor>;

    /// The number of held-out batches. With none, there is no early stopping.
    fn validation_batches(&self) -> usize;

    /// The loss on one held-out batch.
    fn validation_loss(&self, network: &Self::Network, batch: usize) -> TorchResult<Tensor>;
}

/// How to train. Learning rates rise quickly to their peak, and later fall to zero.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// The most steps to take.
    pub steps: usize,
    /// The examples in each step.
    pub batch: usize,
    /// Adam's peak learning rate.
    pub adam_rate: f64,
    /// If set, [hidden](Role::Hidden) weights follow Muon at this peak rate.
    pub muon_rate: Option<f64>,
    /// Seeds the batches.
    pub seed: u64,
}

/// One thread's part of the training.
struct Shard<N> {
    network: N,
    tensors: Vec<Tensor>,
    rng: ChaCha8Rng,
}

impl Schedule {
    /// Trains `parameters`, and gives the weights with the lowest validation loss, or else the last.
    ///
    /// # Errors
    /// [`Error::NotConverged`] if the loss stops being a number, and [`Error::Cancelled`] by the observer.
    pub fn train(
        &self,
        task: &str,
        mut parameters: Parameters,
        objective: &impl Objective,
        observer: Option<&dyn Observer>,
    ) -> TorchResult<(Weights, Training)> {
        let steps = self.steps;
        Error::check_setting("steps", steps, 1..=10_000_000)?;
        Error::check_setting("batch", self.batch, 1..)?;
        let mut shards = vec![];
        for index in 0..workers(*parameters.backend()).min(MAX_SHARDS).min(self.batch) {
            let network = objective.network(&mut parameters)?;
            let tensors = parameters
                .tensors
                .values()
                .map(|(tensor, _)| tensor.f_set_requires_grad(true))
                .collect::<Result<_, _>>()?;
            let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
            rng.set_stream(1 + index as u64);
            shards.push(Shard { network, tensors, rng });
        }
        let mut optimisers = vec![];
        for (tensor, role) in parameters.tensors.values() {
            optimisers.push(Optimiser::new(tensor, self.adam_rate, self.muon_rate.filter(|_| *role == Role::Hidden))?);
        }

        let mut training = Training::finished(task, steps);
        let (mut best, mut validation_loss, mut stale) = (None, None, 0);
        for step in 1..=steps {
            let loss = self.step(step, objective, &mut shards, &mut optimisers)?;
            if !loss.is_finite() {
                return Err(Error::NotConverged(format!("the loss of `{task}` became {loss} at step {step}")).into());
            }
            if objective.validation_batches() > 0 && (step % steps.div_ceil(VALIDATIONS) == 0 || step == steps) {
                let loss = validate(objective, &mut shards)?;
                (validation_loss, stale) = (Some(loss), stale + 1);
                if training.validation_loss.is_none_or(|lowest| loss < lowest) {
                    (best, training.validation_loss, stale) = (Some(parameters.weights()?), Some(loss), 0);
                }
            }
            let progress = Progress::new(task, step, steps, loss).with_validation_loss(validation_loss);
            if observer.is_some_and(|observer| observer.observe(&progress).is_break()) {
                return Err(Error::Cancelled.into());
            }
            if stale == PATIENCE && step < steps {
                (training.steps, training.stop) = (step, Stop::Early);
                break;
            }
        }
        Ok((best.map_or_else(|| parameters.weights(), Ok)?, training))
    }

    /// The share of the peak learning rate at a step.
    fn pace(&self, step: usize) -> f64 {
        const RISING: f64 = 0.03;
        const FALLING: f64 = 0.7;
        let done = step as f64 / self.steps as f64;
        let left = (self.steps + 1 - step) as f64 / self.steps as f64;
        (done / RISING).min(left / FALLING).min(1.0)
    }

    fn step<O: Objective>(
        &self,
        step: usize,
        objective: &O,
        shards: &mut [Shard<O::Network>],
        optimisers: &mut [Optimiser],
    ) -> TorchResult<f64> {
        let count = shards.len();
        let results = side_by_side(shards.iter_mut().collect(), |shard| -> TorchResult<_> {
            let loss = tch::with_grad(|| objective.loss(&shard.network, self.batch.div_ceil(count), &mut shard.rng))?;
            Ok((loss.f_double_value(&[])?, Tensor::f_run_backward(&[loss], &shard.tensors, false, false)?))
        });
        let mut loss = 0.0;
        let mut updates: Vec<_> = optimisers.iter_mut().map(|optimiser| (optimiser, vec![])).collect();
        for result in results {
            let (part, gradients) = result?;
            loss += part / count as f64;
            updates.iter_mut().zip(gradients).for_each(|((_, parts), gradient)| parts.push(gradient));
        }
        let pace = self.pace(step);
        let updated = side_by_side(updates, |(optimiser, parts)| {
            optimiser.step(&parts[1..].iter().try_fold(parts[0].f_contiguous()?, |sum, part| sum.f_add(part))?, pace)
        });
        updated.into_iter().collect::<TorchResult<()>>().map(|()| loss)
    }
}

fn validate<O: Objective>(objective: &O, shards: &mut [Shard<O::Network>]) -> TorchResult<f64> {
    let (count, batches) = (shards.len(), objective.validation_batches());
    let sums = side_by_side(shards.iter_mut().enumerate().collect(), |(first, shard)| -> TorchResult<f64> {
        let _untracked = tch::no_grad_guard();
        (first..batches)
            .step_by(count)
            .map(|batch| Ok(objective.validation_loss(&shard.network, batch)?.f_double_value(&[])?))
            .sum()
    });
    Ok(sums.into_iter().sum::<TorchResult<f64>>()? / batches as f64)
}
