//! Adam, and Muon for hidden weight matrices.

use crate::convert::TorchResult;
use tch::Tensor;

const MOMENTUM: f64 = 0.9;
const ADAM_MEMORY: f64 = 0.98;
const MUON_DECAY: f64 = 0.05;

/// One tensor and its optimiser's state.
pub(crate) struct Optimiser {
    weight: Tensor,
    momentum: Tensor,
    /// Adam's mean squared gradient. Muon has none.
    squares: Option<Tensor>,
    peak_rate: f64,
    steps: i32,
}

impl Optimiser {
    /// Muon if it has a rate, and Adam otherwise.
    pub fn new(weight: &Tensor, adam_rate: f64, muon_rate: Option<f64>) -> TorchResult<Self> {
        Ok(Self {
            // A detached tensor shares its values, and is changed in place without being tracked.
            weight: weight.f_detach()?,
            momentum: weight.f_zeros_like()?,
            squares: muon_rate.is_none().then(|| weight.f_zeros_like()).transpose()?,
            peak_rate: muon_rate.unwrap_or(adam_rate),
            steps: 0,
        })
    }

    /// One step down `gradient`, at `pace` times the peak learning rate. Its scale does not matter.
    pub fn step(&mut self, gradient: &Tensor, pace: f64) -> TorchResult<()> {
        self.steps += 1;
        let rate = self.peak_rate * pace;
        let _ = self.momentum.f_lerp_(gradient, 1.0 - MOMENTUM)?;
        if let Some(squares) = &mut self.squares {
            let _ = squares.f_lerp_(&gradient.f_square()?, 1.0 - ADAM_MEMORY)?;
            let size = rate * (1.0 - ADAM_MEMORY.powi(self.steps)).sqrt() / (1.0 - MOMENTUM.powi(self.steps));
            let _ = self
                .weight
                .f_addcdiv_(&self.momentum, &squares.f_sqrt()?.f_add_scalar_(1e-8)?.f_mul_scalar_(-1.0 / size)?)?;
            return Ok(());
        }
        let update = gradient.f_lerp(&self.momentum, MOMENTUM)?.f_flatten(1, -1)?;
        let (rows, columns) = update.size2()?;
        let update = if rows > columns {
            orthogonalise(&update.f_transpose(0, 1)?)?.f_transpose(0, 1)?
        } else {
            orthogonalise(&update)?
        };
        let size = rate * (rows as f64 / columns as f64).max(1.0).sqrt();
        let _ = self
            .weight
            .f_mul_scalar_(1.0 - rate * MUON_DECAY)?
            .f_sub_(&update.f_reshape_as(gradient)?.f_mul_scalar_(size)?)?;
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
