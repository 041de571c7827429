use crate::optimiser::Optimiser;
use crate::{Parameters, TorchResult, Weights};
use nilm_core::{Error, Observer, Progress};
use serde::{Deserialize, Serialize};
use tch::Tensor;

/// How often in a full schedule the validation loss is measured.
const VALIDATIONS: usize = 16;
/// Training stops after this many measurements in a row without a new best.
const PATIENCE: usize = 6;

/// What a network is trained to do.
pub trait Objective {
    /// The loss on the next training batch.
    fn loss(&mut self) -> TorchResult<Tensor>;

    /// The loss on held-out data, or `None` if there is none.
    fn validation_loss(&mut self) -> TorchResult<Option<f64>>;
}

/// How long and how fast to train. Rates rise quickly to their peak, and later fall to zero.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// The most steps to take.
    pub steps: usize,
    /// Adam's peak learning rate.
    pub adam_rate: f64,
    /// If set, weight matrices whose name does not start with `head` follow Muon at this peak rate.
    pub muon_rate: Option<f64>,
}

/// Why training ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// It took all its steps.
    Finished,
    /// The validation loss had stopped falling.
    Early,
}

/// How one network's training went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// What was trained.
    pub task: String,
    /// The steps taken.
    pub steps: usize,
    /// Why it ended.
    pub stop: Stop,
    /// The validation loss of the weights that were kept: the lowest that was seen.
    pub validation_loss: Option<f64>,
}

impl Schedule {
    /// Trains `parameters`, and gives the weights with the lowest validation loss, or else the last.
    pub fn train(
        &self,
        task: &str,
        parameters: &Parameters,
        objective: &mut dyn Objective,
        observer: Option<&dyn Observer>,
    ) -> TorchResult<(Weights, Training)> {
        let steps = self.steps;
        Error::check_setting("steps", steps, 1..)?;
        let mut optimiser = Optimiser::new(parameters, self)?;
        let mut training = Training { task: task.into(), steps, stop: Stop::Finished, validation_loss: None };
        let (mut best, mut validation_loss, mut stale) = (None, None, 0);
        for step in 1..=steps {
            let loss = tch::with_grad(|| objective.loss())?;
            let value = loss.f_double_value(&[])?;
            if !value.is_finite() {
                return Err(Error::NotConverged(format!("the loss of `{task}` became {value} at step {step}")).into());
            }
            optimiser.step(&loss, self.pace(step))?;

            if step % steps.div_ceil(VALIDATIONS) == 0 || step == steps {
                validation_loss = tch::no_grad(|| objective.validation_loss())?;
                if let Some(loss) = validation_loss {
                    stale += 1;
                    if training.validation_loss.is_none_or(|lowest| loss < lowest) {
                        (best, training.validation_loss, stale) = (Some(parameters.weights()?), Some(loss), 0);
                    }
                }
            }
            let progress = Progress { task, step, steps, loss: value, validation_loss };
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

    fn pace(&self, step: usize) -> f64 {
        let (step, steps) = (step as f64, self.steps as f64);
        (step / (0.03 * steps)).min((steps + 1.0 - step) / (0.7 * steps)).min(1.0)
    }
}
