//! Each operation, written once, on libtorch and on every instruction set of the pure-Rust backend.

use approx::assert_abs_diff_eq;
use ndarray::{Array2, Array3};
use nilm_core::Result;
use nilm_nn::*;
use nilm_torch::{Parameters, Torch};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A computation with sizes and input that are drawn from `rng`.
trait Case {
    fn run<B: Backend>(&self, source: &mut impl Source<B>, rng: &mut ChaCha8Rng) -> Result<B::Tensor>;
}

fn assert_backends_agree(case: impl Case) {
    let torch = Torch::on(Device::Cpu).unwrap();
    for seed in 0..40 {
        let mut parameters = Parameters::random(seed, torch);
        let expected = torch.array(&case.run(&mut parameters, &mut ChaCha8Rng::seed_from_u64(seed)).unwrap()).unwrap();
        let weights = parameters.weights().unwrap();
        for cpu in Cpu::each_available() {
            let output = case.run(&mut Saved::new(&cpu, &weights), &mut ChaCha8Rng::seed_from_u64(seed)).unwrap();
            assert_abs_diff_eq!(cpu.array(&output).unwrap(), expected, epsilon = 2e-5);
        }
    }
}

fn input<B: Backend>(backend: &B, shape: [usize; 3], rng: &mut ChaCha8Rng) -> Result<B::Tensor> {
    backend.tensor(Array3::from_shape_simple_fn(shape, || rng.random_range(-2.0..2.0)).view())
}

macro_rules! case {
    ($name:ident, |$source:ident, $rng:ident| $body:block) => {
        #[test]
        fn $name() {
            struct This;
            impl Case for This {
                fn run<B: Backend>(&self, $source: &mut impl Source<B>, $rng: &mut ChaCha8Rng) -> Result<B::Tensor> $body
            }
            assert_backends_agree(This);
        }
    };
}

case!(convolutions, |source, rng| {
    let (inputs, outputs) = (rng.random_range(1..70), rng.random_range(1..150));
    let padding = [Padding::None, Padding::Centred, Padding::Causal][rng.random_range(0..3)];
    let activation = [Activation::None, Activation::Relu][rng.random_range(0..2)];
    let layer = Conv::new(inputs, outputs, [1, 3, 5, 7][rng.random_range(0..4)]).dilation(rng.random_range(1..4));
    let layer = layer.padding(padding).activation(activation).build(source, "layer")?;
    let shape = [rng.random_range(1..4), rng.random_range(19..600), inputs];
    source.backend().conv(&layer, &input(source.backend(), shape, rng)?)
});

case!(residual_blocks, |source, rng| {
    let width = [16, 24, 48, 64, 7][rng.random_range(0..5)];
    let layer = Conv::new(width, width, 3).dilation(rng.random_range(1..3)).activation(Activation::Residual);
    let layer = layer.padding([Padding::Centred, Padding::Causal][rng.random_range(0..2)]).build(source, "layer")?;
    let steps = 1 + rng.random_range(0..25_usize).pow(2);
    source.backend().conv(&layer, &input(source.backend(), [2, steps, width], rng)?)
});

case!(runs_and_dense_layers, |source, rng| {
    let (inputs, len) = (rng.random_range(1..50), rng.random_range(1..9));
    let runs = Conv::runs(inputs, 33, len).build(source, "runs")?;
    let dense = Conv::dense(33, rng.random_range(1..9)).build(source, "dense")?;
    let x = input(source.backend(), [2, rng.random_range(len..300), inputs], rng)?;
    source.backend().conv(&dense, &source.backend().conv(&runs, &x)?)
});

case!(sparse_input, |source, rng| {
    let steps = rng.random_range(1..40);
    let mut x = Sparse::new(2, steps);
    x.push((0..2 * steps).map(|_| rng.random()));
    x.push_bins(9, (0..2 * steps).map(|_| rng.random_range(-1.0..11.0)));
    let padding = [Padding::Centred, Padding::Causal][rng.random_range(0..2)];
    let layer = Conv::new(10, rng.random_range(1..80), 3).padding(padding).build(source, "layer")?;
    source.backend().conv_sparse(&layer, &x)
});

case!(lstms, |source, rng| {
    let layer =
        Lstm { inputs: rng.random_range(1..70), units: rng.random_range(1..70), is_bidirectional: rng.random() };
    let x = input(source.backend(), [rng.random_range(1..30), rng.random_range(1..60), layer.inputs], rng)?;
    let layer = layer.build(source, "layer")?;
    source.backend().lstm(&layer, &x)
});

case!(image_convolutions, |source, rng| {
    let layer =
        ImageConv { inputs: rng.random_range(1..17), filters: rng.random_range(1..21), side: rng.random_range(3..5) };
    let x = input(source.backend(), [2, rng.random_range(1..12), layer.inputs * rng.random_range(1..12)], rng)?;
    let layer = layer.build(source, "layer")?;
    source.backend().image_conv(&layer, &x)
});

case!(unfolding_and_adding, |source, rng| {
    let (backend, factor, delay) = (source.backend(), rng.random_range(1..9), rng.random_range(0..8));
    let steps = rng.random_range(1..=5 * factor + delay);
    let unfolded = backend.unfold(&input(backend, [2, 5, 6 * factor], rng)?, factor, delay, steps)?;
    backend.add(unfolded, &input(backend, [2, steps, 6], rng)?)
});

case!(pooling_and_selecting, |source, rng| {
    let backend = source.backend();
    let x = input(backend, [2, rng.random_range(1..30), 19], rng)?;
    let pooled = backend.max_pool(&x, rng.random_range(1..9), rng.random_range(1..4))?;
    let steps = backend.shape(&pooled)[1];
    backend.select_steps(&pooled, &Vec::from_iter((0..2 * steps).map(|_| rng.random_range(0..steps))))
});

case!(joining_and_reducing, |source, rng| {
    let backend = source.backend();
    let parts = [input(backend, [3, 7, rng.random_range(1..20)], rng)?, input(backend, [3, 7, 5], rng)?];
    let shares = backend.softmax(backend.concat(&[&parts[0], &parts[1]])?)?;
    let weights = Array2::from_shape_simple_fn((3, 7), || rng.random());
    backend.scaled_log(backend.weighted_sum(&shares, weights.view())?, 1e-4, 2.0)
});
