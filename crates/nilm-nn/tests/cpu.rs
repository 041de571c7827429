//! The pure-Rust backend against direct sums, and in pieces against itself. These need no libtorch.

use approx::assert_abs_diff_eq;
use ndarray::{Array3, ArrayD, Axis, s};
use nilm_core::Result;
use nilm_nn::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Draws each parameter, and remembers it.
struct Random<'a> {
    cpu: &'a Cpu,
    rng: ChaCha8Rng,
    weights: Weights,
}

impl<'a> Random<'a> {
    fn new(cpu: &'a Cpu) -> Self {
        Self { cpu, rng: ChaCha8Rng::seed_from_u64(0), weights: Weights::new() }
    }

    fn input(&mut self, shape: [usize; 3]) -> Array3<f32> {
        Array3::from_shape_simple_fn(shape, || self.rng.random_range(-1.0..1.0))
    }
}

impl Source<Cpu> for Random<'_> {
    fn backend(&self) -> &Cpu {
        self.cpu
    }

    fn take(&mut self, Parameter { name, shape, bound, .. }: Parameter) -> Result<Vec<f32>> {
        let values = ArrayD::from_shape_simple_fn(shape, || self.rng.random_range(-bound..bound));
        self.cpu.parameter(self.weights.entry(name).or_insert(values))
    }
}

#[test]
fn convolutions_match_direct_sums() -> Result<()> {
    for cpu in Cpu::each_available() {
        for (padding, zeros, len) in [(Padding::None, 0, 253), (Padding::Centred, 2, 257), (Padding::Causal, 4, 257)] {
            let mut source = Random::new(&cpu);
            let layer = Conv::new(19, 53, 3).dilation(2).padding(padding).build(&mut source, "c")?;
            let input = source.input([2, 257, 19]);
            let (weight, bias) = (&source.weights["c.weight"], &source.weights["c.bias"]);
            let expected = Array3::from_shape_fn((2, len, 53), |(item, step, out)| {
                let term = |tap: usize, channel: usize| {
                    Some(
                        input.get((item, (step + 2 * tap).checked_sub(zeros)?, channel))? * weight[[out, tap, channel]],
                    )
                };
                bias[[out]] + (0..3 * 19).filter_map(|index| term(index / 19, index % 19)).sum::<f32>()
            });
            assert_abs_diff_eq!(cpu.array(&cpu.conv(&layer, &cpu.tensor(input.view())?)?)?, expected, epsilon = 1e-5);
        }
    }
    Ok(())
}

#[test]
fn an_lstm_matches_its_equations() -> Result<()> {
    const UNITS: usize = 5;
    for cpu in Cpu::each_available() {
        let mut source = Random::new(&cpu);
        let layer = Lstm { inputs: 3, units: UNITS, is_bidirectional: true }.build(&mut source, "l")?;
        let input = source.input([1, 30, 3]);
        let mut expected = Array3::<f32>::zeros((1, 30, UNITS));
        for (direction, steps) in [("forward", Vec::from_iter(0..30)), ("backward", Vec::from_iter((0..30).rev()))] {
            let part = |name: &str| &source.weights[&format!("l.{direction}.{name}")];
            let (mut output, mut cell) = ([0.0; UNITS], [0.0; UNITS]);
            for step in steps {
                let before = output;
                let gate = |row: usize| -> f32 {
                    let from_input: f32 = (0..3).map(|at| part("input.weight")[[row, at]] * input[[0, step, at]]).sum();
                    let from_state: f32 = (0..UNITS).map(|at| part("state.weight")[[row, at]] * before[at]).sum();
                    from_input + from_state + part("input.bias")[[row]] + part("state.bias")[[row]]
                };
                let opening = |row| 1.0 / (1.0 + (-gate(row)).exp());
                for unit in 0..UNITS {
                    cell[unit] = opening(UNITS + unit) * cell[unit] + opening(unit) * gate(2 * UNITS + unit).tanh();
                    output[unit] = opening(3 * UNITS + unit) * cell[unit].tanh();
                    expected[[0, step, unit]] += output[unit];
                }
            }
        }
        assert_abs_diff_eq!(cpu.array(&cpu.lstm(&layer, &cpu.tensor(input.view())?)?)?, expected, epsilon = 1e-5);
    }
    Ok(())
}

#[test]
fn a_causal_network_in_pieces_equals_the_whole() -> Result<()> {
    for cpu in Cpu::each_available() {
        let source = &mut Random::new(&cpu);
        let block = Conv::new(6, 6, 3)
            .dilation(2)
            .padding(Padding::Causal)
            .activation(Activation::Residual)
            .build(source, "block")?;
        let down = Conv::runs(6, 10, 4).build(source, "down")?;
        let lstm = Lstm { inputs: 10, units: 24, is_bidirectional: false }.build(source, "lstm")?;
        let input = source.input([1, 200, 6]);
        let pass = |cpu: &Cpu, steps: std::ops::Range<usize>| {
            let fine = cpu.conv(&block, &cpu.tensor(input.slice(s![.., steps.clone(), ..]))?)?;
            let coarse = cpu.lstm(&lstm, &cpu.conv(&down, &fine)?)?;
            cpu.array(&cpu.add(cpu.unfold(&coarse, 4, 3, steps.len())?, &fine)?)
        };
        let mut carried = Carried::default();
        let mut pieces = Array3::zeros((1, 0, 6));
        for steps in [0, 1, 2, 3, 4, 5, 5, 11, 12, 130, 131, 200].windows(2) {
            pieces.append(Axis(1), cpu.carrying(&mut carried, |cpu| pass(cpu, steps[0]..steps[1]))?.view()).unwrap();
        }
        assert_abs_diff_eq!(pieces, pass(&cpu, 0..200)?, epsilon = 1e-5);
    }
    Ok(())
}

#[test]
fn misfits_are_errors() -> Result<()> {
    let cpu = Cpu::new();
    let source = &mut Random::new(&cpu);
    let centred = Conv::new(2, 2, 3).padding(Padding::Centred).build(source, "c")?;
    let x = cpu.tensor(source.input([1, 9, 2]).view())?;
    assert!(cpu.conv(&centred, &cpu.tensor(source.input([1, 9, 3]).view())?).is_err());
    assert!(cpu.carrying(&mut Carried::default(), |cpu| cpu.conv(&centred, &x)).is_err());
    assert!(cpu.select_steps(&x, &[9]).is_err() && cpu.unfold(&x, 2, 0, 19).is_err());
    Ok(())
}
