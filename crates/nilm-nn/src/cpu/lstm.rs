use super::matrix::{Matrix, Rows, Sums};
use super::tensor::Tensor;
use crate::layers::{Lstm, LstmWeights};
use crate::math::{sigmoid, tanh};
use crate::simd::Vectors;
use std::ops::Range;

const GATES: usize = 4;
/// Items go through their steps together in groups of this many, which share each pass over the weights.
const ITEMS_PER_GROUP: usize = 12;
/// The input's part of the gates is worked out for this many steps at a time.
const STEPS_PER_BLOCK: usize = 24;

/// An LSTM with its packed weights.
pub struct PackedLstm {
    pub(super) layer: Lstm,
    vectors: Vectors,
    directions: Vec<Direction>,
}

/// Each gives a row of the four gates in turn, each gate in whole vectors.
struct Direction {
    from_input: Matrix,
    from_state: Matrix,
}

impl PackedLstm {
    pub(super) fn new(vectors: Vectors, layer: Lstm, directions: &[LstmWeights<Vec<f32>>]) -> Self {
        let pitch = vectors.pitch(layer.units);
        let saved_row =
            |output: usize| (output % pitch < layer.units).then(|| output / pitch * layer.units + output % pitch);
        let pack = |LstmWeights { input, state, biases }: &LstmWeights<Vec<f32>>| {
            let matrix = |weights: &[f32], inputs: usize| {
                let weight = |output, _, input| saved_row(output).map_or(0.0, |row| weights[row * inputs + input]);
                let bias = |output| saved_row(output).map_or(0.0, |row| biases[0][row] + biases[1][row]);
                Matrix::new(vectors, [GATES * pitch, 1, inputs], weight, bias)
            };
            Direction { from_input: matrix(input, layer.inputs), from_state: matrix(state, layer.units) }
        };
        Self { layer, vectors, directions: directions.iter().map(pack).collect() }
    }

    /// A state of zeros: for each item, a step for the output and a step for the cell.
    pub(super) fn first_state(&self, batch: usize) -> Tensor {
        Tensor::zeros(self.vectors, [batch, 2, self.layer.units])
    }

    /// The output at every step. The forward direction starts from `state`, and leaves its last one there.
    pub(super) fn apply(&self, x: &Tensor, state: &mut Tensor) -> Tensor {
        let mut out = Tensor::zeros(self.vectors, [x.batch, x.steps, self.layer.units]);
        let mut backward_state = self.first_state(x.batch);
        for first in (0..x.batch).step_by(ITEMS_PER_GROUP) {
            let items = first..x.batch.min(first + ITEMS_PER_GROUP);
            self.run(&self.directions[0], false, x, items.clone(), state, &mut out);
            if let Some(backward) = self.directions.get(1) {
                self.run(backward, true, x, items, &mut backward_state, &mut out);
            }
        }
        out
    }

    /// Adds one direction's output for some items to `out`.
    fn run(
        &self,
        direction: &Direction,
        is_backward: bool,
        x: &Tensor,
        items: Range<usize>,
        state: &mut Tensor,
        out: &mut Tensor,
    ) {
        let pitch = out.pitch;
        let in_order = |index: usize, count: usize| if is_backward { count - 1 - index } else { index };
        // Here the batch counts the steps of a block, so that one step's gates for all items are adjacent.
        let mut gates = Tensor::blank(self.vectors, [STEPS_PER_BLOCK.min(x.steps), items.len(), GATES * pitch]);
        let blocks = x.steps.div_ceil(STEPS_PER_BLOCK);
        for block in 0..blocks {
            let first = in_order(block, blocks) * STEPS_PER_BLOCK;
            let count = STEPS_PER_BLOCK.min(x.steps - first);
            for (place, item) in items.clone().enumerate() {
                let sums = Sums::new(&mut gates.values_mut()[place * GATES * pitch..], items.len() * GATES * pitch);
                direction.from_input.multiply(Rows::plain(&x.item(item)[first * x.pitch..], count, x.pitch), sums);
            }
            for step in (0..count).map(|index| in_order(index, count)) {
                let outputs = Rows::plain(&state.values()[items.start * 2 * pitch..], items.len(), 2 * pitch);
                let sums = Sums { values: gates.item_mut(step), row_step: GATES * pitch, accumulates: true };
                direction.from_state.multiply(outputs, sums);
                self.vectors.run(
                    #[inline(always)]
                    || {
                        for (place, item) in items.clone().enumerate() {
                            let (output, cell) = state.item_mut(item).split_at_mut(pitch);
                            advance(gates.row_mut(step, place), output, cell, out.row_mut(item, first + step));
                        }
                    },
                );
            }
        }
    }
}

/// One step of one item, whose output is also added to `sum`.
#[inline(always)]
fn advance(gates: &mut [f32], output: &mut [f32], cell: &mut [f32], sum: &mut [f32]) {
    let len = cell.len();
    let (admit_and_keep, rest) = gates.split_at_mut(2 * len);
    let (candidate, reveal) = rest.split_at_mut(len);
    for gates in [&mut *admit_and_keep, &mut *reveal] {
        for gate in gates {
            *gate = sigmoid(*gate);
        }
    }
    let (admit, keep) = admit_and_keep.split_at(len);
    for (((cell, candidate), admit), keep) in cell.iter_mut().zip(&*candidate).zip(admit).zip(keep) {
        *cell = keep * *cell + admit * tanh(*candidate);
    }
    for (((output, sum), cell), reveal) in output.iter_mut().zip(sum).zip(&*cell).zip(&*reveal) {
        *output = reveal * tanh(*cell);
        *sum += *output;
    }
}
