//! From a recording's rows to the network's cells, through the network in tiles, and back.

use crate::dataset::{clamp_to, input_channels, network_input};
use crate::{HybridModel, familiarity};
use ndarray::{Array2, Array3, ArrayView2, s};
use nilm_core::{Appliance, Disaggregator, Estimate, Recording, Result, Time};
use nilm_torch::{Parameters, TorchResult, array, side_by_side, workers};
use nilm_window::{Grid, sections};
use std::ops::{Range, RangeInclusive};

/// Rows are taken this many at a time, which bounds the working memory.
const ROWS_PER_PIECE: usize = 1 << 20;
/// About this many cells go through the network at once, so that its tensors stay in cache.
const CELLS_PER_BATCH: usize = 4096;
/// A smaller change in the mains between two cells is not put down to any appliance.
const MIN_STEP_WATTS: f32 = 30.0;

/// The network's output, as (appliances, cells) or (appliances, rows).
struct Output {
    watts: Array2<f32>,
    on_probability: Array2<f32>,
    unfamiliar: Vec<bool>,
}

impl Output {
    fn unknown(appliances: usize, len: usize) -> Self {
        let unknown = || Array2::from_elem((appliances, len), f32::NAN);
        Self { watts: unknown(), on_probability: unknown(), unfamiliar: vec![false; len] }
    }
}

/// A tile: its section, and the row of its first kept cell, which may lie before that section.
type Tile = (Range<usize>, isize);

impl Disaggregator for HybridModel {
    fn appliances(&self) -> &[Appliance] {
        self.known_appliances()
    }

    fn disaggregate_rows(&self, recording: &Recording, rows: Range<usize>) -> Result<Estimate> {
        self.estimate(recording, rows, &Grid::new(recording.time()[0], recording.period(), self.period())?)
    }
}

impl HybridModel {
    pub(crate) fn estimate(&self, recording: &Recording, rows: Range<usize>, grid: &Grid) -> Result<Estimate> {
        let (asked, input) =
            (recording.slice(rows)?, network_input(&recording.without_submeters(), self.needs_reactive())?);
        let (tiling, time) = (self.spec().tiling(), asked.time());
        let mut output = Output::unknown(self.appliances().len(), asked.len());
        for first in (0..asked.len()).step_by(ROWS_PER_PIECE) {
            let piece = first..asked.len().min(first + ROWS_PER_PIECE);
            let wanted = grid.cell(time[piece.start]) - 1..=grid.cell(time[piece.end - 1]);
            let from = self.context_start(grid, time[piece.start]);
            let to = grid.start(tiling.tile_start(*wanted.end()) + (tiling.keep + tiling.after) as i64);
            let context = input.rows_within(from - 2 * input.max_step()..to + 2 * input.max_step());
            let cells = grid.resample(&input.slice(context)?)?;
            let channels = input_channels(&cells);
            let by_cell = self.predict_cells(&cells, channels.view(), grid, wanted)?;

            let mut cell = 0;
            for (row, consumption) in piece.clone().zip(asked.slice(piece)?.consumption()) {
                let start = grid.start(grid.cell(time[row]));
                cell += cells.time()[cell..].iter().take_while(|&&time| time < start).count();
                // A row differs from its cell's mean where something switches within the cell. The
                // appliances share that difference as they share the step from the cell before.
                let before = cell.saturating_sub(1);
                let step = channels[[0, cell]] - channels[[0, before]];
                let is_step = step.abs() > MIN_STEP_WATTS && start - cells.time()[before] == self.period();
                let difference = consumption - channels[[0, cell]];
                for (appliance, watts) in by_cell.watts.outer_iter().enumerate() {
                    let share = ((watts[cell] - watts[before]) / step).clamp(0.0, 1.0);
                    let refinement = if is_step && (share * difference).is_finite() { share * difference } else { 0.0 };
                    output.watts[[appliance, row]] = watts[cell] + refinement;
                    output.on_probability[[appliance, row]] = by_cell.on_probability[[appliance, cell]];
                }
                output.unfamiliar[row] = by_cell.unfamiliar[cell];
            }
        }
        Estimate::new(&asked, self.appliances(), output.watts)?
            .with_on_probability(output.on_probability)?
            .with_unfamiliar(output.unfamiliar)
    }

    /// When the input begins that the estimate at `time` depends on.
    pub(crate) fn context_start(&self, grid: &Grid, time: Time) -> Time {
        let tiling = self.spec().tiling();
        grid.start(tiling.tile_start(grid.cell(time) - 1) - tiling.before as i64)
    }

    /// Runs the tiles that hold the `wanted` cell numbers.
    fn predict_cells(
        &self,
        cells: &Recording,
        channels: ArrayView2<f32>,
        grid: &Grid,
        wanted: RangeInclusive<i64>,
    ) -> TorchResult<Output> {
        let tiling = self.spec().tiling();
        let mut tiles: Vec<Tile> = vec![];
        for section in sections(cells) {
            let first = grid.cell(cells.time()[section.start]);
            let (from, to) = (first.max(*wanted.start()), (first + section.len() as i64 - 1).min(*wanted.end()));
            let starts = (tiling.tile_start(from)..=to).step_by(tiling.keep).filter(|_| from <= to);
            tiles.extend(starts.map(|start| (section.clone(), section.start as isize + (start - first) as isize)));
        }

        let mut output = Output::unknown(self.appliances().len(), cells.len());
        let within = |(section, start): &Tile, part: Range<usize>| {
            let clip =
                |offset: usize| (start + offset as isize).clamp(section.start as isize, section.end as isize) as usize;
            clip(part.start)..clip(part.end)
        };
        let batches: Vec<&[Tile]> = tiles.chunks(CELLS_PER_BATCH.div_ceil(tiling.len())).collect();
        let shares = batches.chunks(batches.len().div_ceil(workers(self.device)).max(1));
        let results = side_by_side(shares.collect(), |share| self.run(share, channels))
            .into_iter()
            .collect::<TorchResult<Vec<_>>>()?;
        for (batch, results) in batches.iter().zip(results.iter().flatten()) {
            for (values, into) in results.iter().zip([&mut output.on_probability, &mut output.watts]) {
                for (tile, values) in batch.iter().zip(values.outer_iter()) {
                    let rows = within(tile, 0..tiling.keep);
                    let skipped = (rows.start as isize - tile.1) as usize;
                    into.slice_mut(s![.., rows.clone()])
                        .assign(&values.slice(s![skipped..skipped + rows.len(), ..]).t());
                }
            }
        }

        let len = familiarity::block_len(self.period());
        let blocks = tiles.iter().flat_map(|tile| {
            (0..tiling.keep).step_by(len).map(|start| within(tile, start..tiling.keep.min(start + len)))
        });
        let blocks: Vec<_> = blocks.filter(|block| !block.is_empty()).collect();
        for (block, unfamiliar) in
            blocks.iter().zip(familiarity::unfamiliar(self.familiar(), channels.row(0), &blocks)?)
        {
            output.unfamiliar[block.clone()].fill(unfamiliar);
        }
        Ok(output)
    }

    /// For each batch, the on-probability and the watts as (tiles, cells, appliances).
    fn run(&self, batches: &[&[Tile]], channels: ArrayView2<f32>) -> TorchResult<Vec<[Array3<f32>; 2]>> {
        let (network, tiling) =
            (self.spec().build(&mut Parameters::saved(self.weights(), self.device)?)?, self.spec().tiling());
        let run = |batch: &&[Tile]| {
            let input =
                Array3::from_shape_fn((batch.len(), channels.nrows(), tiling.len()), |(tile, channel, cell)| {
                    let (section, start) = &batch[tile];
                    channels[[channel, clamp_to(section, start + cell as isize - tiling.before as isize)]]
                });
            let (on_probability, watts) = network.predict(input.view())?;
            Ok([array(&on_probability)?, array(&watts)?])
        };
        batches.iter().map(run).collect()
    }
}
