//! Adam, and Muon for hidden weight matrices.

use crate::{Parameters, Schedule, TorchResult};
use tch::{COptimizer, Tensor};

const MAX_GRADIENT_NORM: f64 = 1.0;
const MUON_MOMENTUM: f64 = 0.9;
const MUON_DECAY: f64 = 0.05;

pub(crate) struct Optimiser {
    tensors: Vec<Tensor>,
    adam: COptimizer,
    /// The matrices that Muon updates, each with its momentum.
    muon: Vec<(Tensor, Tensor)>,
    adam_rate: f64,
    muon_rate: f64,
}

impl Optimiser {
    pub fn new(parameters: &Parameters, schedule: &Schedule) -> TorchResult<Self> {
        let mut adam = COptimizer::adamw(schedule.adam_rate, 0.9, 0.98, 0.0, 1e-8, false)?;
        let (mut tensors, mut muon) = (vec![], vec![]);
        for (name, tensor) in &parameters.tensors {
            tensors.push(tensor.f_set_requires_grad(true)?);
            if schedule.muon_rate.is_some() && tensor.dim() > 1 && !name.starts_with("head") {
                muon.push((tensor.shallow_clone(), tensor.f_zeros_like()?));
            } else {
                adam.add_parameters(tensor, 0)?;
            }
        }
        Ok(Self { tensors, adam, muon, adam_rate: schedule.adam_rate, muon_rate: schedule.muon_rate.unwrap_or(0.0) })
    }

    /// One step down `loss`, at `pace` times the peak learning rates.
    pub fn step(&mut self, loss: &Tensor, pace: f64) -> TorchResult<()> {
        self.tensors.iter_mut().for_each(Tensor::zero_grad);
        loss.f_backward()?;
        let _untracked = tch::no_grad_guard();
        self.clip()?;
        self.adam.set_learning_rate(self.adam_rate * pace)?;
        self.adam.step()?;
        let rate = self.muon_rate * pace;
        for (weight, momentum) in &mut self.muon {
            let gradient = weight.grad();
            let _ = momentum.f_lerp_(&gradient, 1.0 - MUON_MOMENTUM)?;
            let update = gradient.f_lerp(momentum, MUON_MOMENTUM)?.f_flatten(1, -1)?;
            let (rows, columns) = update.size2()?;
            let update = if rows > columns {
                orthogonalise(&update.f_transpose(0, 1)?)?.f_transpose(0, 1)?
            } else {
                orthogonalise(&update)?
            };
            let size = rate * (rows as f64 / columns as f64).max(1.0).sqrt();
            let _ = weight
                .f_mul_scalar_(1.0 - rate * MUON_DECAY)?
                .f_sub_(&update.f_reshape_as(momentum)?.f_mul_scalar(size)?)?;
        }
        Ok(())
    }

    fn clip(&self) -> TorchResult<()> {
        let mut gradients: Vec<Tensor> = self.tensors.iter().map(Tensor::grad).collect();
        let norms = gradients.iter().map(Tensor::f_norm).collect::<Result<Vec<_>, _>>()?;
        let norm = Tensor::f_stack(&norms, 0)?.f_norm()?.f_double_value(&[])?;
        for gradient in gradients.iter_mut().filter(|_| norm > MAX_GRADIENT_NORM) {
            let _ = gradient.f_mul_scalar_(MAX_GRADIENT_NORM / norm)?;
        }
        Ok(())
    }
}

/// Brings a wide matrix's singular values near 1, by the Newton-Schulz iteration of Muon (Jordan et al., 2024).
fn orthogonalise(matrix: &Tensor) -> TorchResult<Tensor> {
    let mut x = matrix.f_div(&matrix.f_norm()?.f_add_scalar(1e-7)?)?.f_unsqueeze(0)?;
    for _ in 0..4 {
        let gram = x.f_bmm(&x.f_transpose(1, 2)?)?;
        x = x.f_baddbmm(&gram.f_baddbmm(&gram, &gram, -4.775, 2.0315)?, &x, 3.4445, 1.0)?;
    }
    Ok(x.f_squeeze_dim(0)?)
}
