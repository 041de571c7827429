//! The training loop against a known optimum.

use approx::assert_abs_diff_eq;
use ndarray::{Array2, ArrayD};
use nilm_core::{CancelToken, Error};
use nilm_nn::{Backend, Conv, Device, Stop, Training, Weights};
use nilm_torch::*;
use rand_chacha::ChaCha8Rng;
use tch::Tensor;

fn torch() -> Torch {
    Torch::on(Device::Cpu).unwrap()
}

/// Pulls a matrix towards 1, and validates it against another value.
struct Pull(Option<f64>);

type Layer = <Torch as Backend>::Conv;

/// The mean squared distance of a layer's weights from `target`.
fn distance(layer: &Layer, target: f64) -> TorchResult<Tensor> {
    let apply = |input: Array2<f32>| torch().conv(layer, &torch().copy(&input)?.unsqueeze(0));
    Ok((apply(Array2::eye(2))? - apply(Array2::zeros((2, 2)))? - target).square().mean(None))
}

impl Objective for Pull {
    type Network = Layer;

    fn network(&self, parameters: &mut Parameters) -> TorchResult<Layer> {
        Ok(Conv::dense(2, 3).build(parameters, "layer")?)
    }

    fn loss(&self, layer: &Layer, _: usize, _: &mut ChaCha8Rng) -> TorchResult<Tensor> {
        distance(layer, 1.0)
    }

    fn validation_batches(&self) -> usize {
        usize::from(self.0.is_some())
    }

    fn validation_loss(&self, layer: &Layer, _: usize) -> TorchResult<Tensor> {
        distance(layer, self.0.unwrap())
    }
}

fn pull(muon_rate: Option<f64>, validation: Option<f64>, token: &CancelToken) -> Result<(Weights, Training), Error> {
    let schedule = Schedule { steps: 320, batch: 2, adam_rate: 0.02, muon_rate, seed: 0 };
    Ok(schedule.train("pull", Parameters::random(0, torch()), &Pull(validation), Some(token))?)
}

#[test]
fn training_converges_stops_early_and_can_be_cancelled() {
    let token = CancelToken::default();
    for muon_rate in [None, Some(0.05)] {
        let (weights, training) = pull(muon_rate, None, &token).unwrap();
        assert_abs_diff_eq!(weights["layer.weight"], ArrayD::ones(vec![3, 2]), epsilon = 0.02);
        assert_eq!((training.steps, training.stop), (320, Stop::Finished));
    }
    let (weights, training) = pull(None, Some(-1.0), &token).unwrap();
    assert_eq!((training.steps, training.stop), (140, Stop::Early));
    assert!(weights["layer.weight"].mean() < Some(0.6), "the best weights are kept, not the last");
    token.cancel();
    assert!(matches!(pull(None, None, &token), Err(Error::Cancelled)));
}

#[test]
fn an_absent_device_is_an_error() {
    assert!(matches!(Torch::on("cuda:99".parse().unwrap()), Err(Error::Device(_))));
    assert!("gpu".parse::<Device>().is_err());
}
