//! Layers against direct sums, the loop against a known optimum, and the file against damage.

use approx::assert_abs_diff_eq;
use ndarray::{Array3, ArrayD, array};
use nilm_core::{CancelToken, Error};
use nilm_torch::*;
use rand_chacha::ChaCha8Rng;
use tch::Tensor;

fn parameters() -> Parameters<'static> {
    Parameters::random(0, Device::Cpu).unwrap()
}

#[test]
fn convolutions_match_direct_sums() {
    let mut parameters = parameters();
    let conv = Conv::new(&mut parameters, "c", 2, 4, 3).unwrap();
    let weights = parameters.weights().unwrap();
    let input = Array3::from_shape_fn((2, 9, 2), |(b, t, c)| ((b * 31 + t * 7 + c * 3) as f32).sin());
    for (padding, zeros, len) in [(Padding::None, 0, 5), (Padding::Centred, 2, 9), (Padding::Causal, 4, 9)] {
        let expected = Array3::from_shape_fn((2, len, 4), |(b, t, out)| {
            let tap = |k: usize, c: usize| {
                Some(input.get((b, (t + 2 * k).checked_sub(zeros)?, c))? * weights["c.weight"][[out, k, c]])
            };
            weights["c.bias"][[out]] + (0..6).filter_map(|index| tap(index / 2, index % 2)).sum::<f32>()
        });
        let output: Array3<f32> =
            array(&conv.forward(&tensor(&input, Device::Cpu).unwrap(), 2, padding).unwrap()).unwrap();
        assert_abs_diff_eq!(output, expected, epsilon = 1e-5);
    }
}

/// Pulls a matrix towards 1, and validates it against another value.
struct Pull(Option<f64>);

impl Objective for Pull {
    type Network = Tensor;

    fn network(&self, parameters: &mut Parameters) -> TorchResult<Tensor> {
        parameters.take("matrix", &[3, 2], 0.1)
    }

    fn loss(&self, matrix: &Tensor, _: usize, _: &mut ChaCha8Rng) -> TorchResult<Tensor> {
        Ok((matrix - 1.0).square().mean(None))
    }

    fn validation_batches(&self) -> usize {
        usize::from(self.0.is_some())
    }

    fn validation_loss(&self, matrix: &Tensor, _: usize) -> TorchResult<Tensor> {
        Ok((matrix - self.0.unwrap()).square().mean(None))
    }
}

fn pull(muon_rate: Option<f64>, validation: Option<f64>, token: &CancelToken) -> Result<(Weights, Training), Error> {
    let schedule = Schedule { steps: 320, batch: 2, adam_rate: 0.02, muon_rate, seed: 0 };
    Ok(schedule.train("pull", parameters(), &Pull(validation), Some(token))?)
}

#[test]
fn training_converges_stops_early_and_can_be_cancelled() {
    let token = CancelToken::default();
    for muon_rate in [None, Some(0.05)] {
        let (weights, training) = pull(muon_rate, None, &token).unwrap();
        assert_abs_diff_eq!(weights["matrix"], ArrayD::ones(vec![3, 2]), epsilon = 0.02);
        assert_eq!((training.steps, training.stop), (320, Stop::Finished));
    }
    let (weights, training) = pull(None, Some(0.0), &token).unwrap();
    assert_eq!((training.steps, training.stop), (140, Stop::Early));
    assert!(weights["matrix"].iter().all(|&weight| weight < 0.5), "the best weights are kept, not the last");
    token.cancel();
    assert!(matches!(pull(None, None, &token), Err(Error::Cancelled)));
}

#[test]
fn damaged_foreign_and_newer_files_are_told_apart() {
    let weights = Weights::from([("w".into(), array![[1., 2.], [3., 4.]].reversed_axes().into_dyn())]);
    let bytes = encode_model("toy", &7, &weights).unwrap();
    assert_eq!(decode_model::<u8>("toy", &bytes).unwrap(), (7, weights));
    let message = |kind, bytes: &[u8]| decode_model::<u8>(kind, bytes).unwrap_err().to_string();
    assert!((0..bytes.len()).all(|len| message("toy", &bytes[..len]).contains("cut off")));
    assert!(message("other", &bytes).contains("`toy` model"));
    let edited = |from: &[u8], to: &[u8]| {
        let at = bytes.windows(from.len()).position(|part| part == from).unwrap();
        [&bytes[..at], to, &bytes[at + from.len()..]].concat()
    };
    assert!(message("toy", &edited(b"nilm", b"else")).contains("another program"));
    assert!(message("toy", &edited(b":1,", b":9,")).contains("version 9"));
    assert!(message("toy", &edited(&4_f32.to_le_bytes(), &f32::NAN.to_le_bytes())).contains("finite"));
}

#[test]
fn an_absent_device_is_an_error() {
    assert!(matches!("cuda:99".parse::<Device>().unwrap().available(), Err(Error::Device(_))));
    assert!("gpu".parse::<Device>().is_err());
}
