use super::cells::{Cells, Section};
use super::follow::TileFollower;
use super::network::Network;
use super::pipeline::{CellEstimates, Pipeline, RowEstimates};
use super::tiling::Tile;
use crate::grid::Grid;
use crate::windows::block_len;
use ndarray::{Array2, Axis};
use nilm_core::{Appliance, Context, Disaggregator, Error, Estimate, Follower, PERIODS, Recording, Result};
use rayon::prelude::*;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

/// Rows are taken this many at a time, which bounds the working memory.
const ROWS_PER_PIECE: usize = 1 << 19;
/// About this many cells go through the network at once, which keeps them in cache, but long tiles
/// go at least so many at once, to share each pass over an LSTM's weights.
const CELLS_PER_BATCH: usize = 2048;
const MIN_TILES_PER_BATCH: usize = 4;

/// A [`Network`] as a [`Disaggregator`]. It resamples a recording to the network's period, cuts it
/// into tiles that cross no gap, runs them in parallel, and caps the result. It also runs in a stream.
///
/// ```
/// use ndarray::{Axis, s};
/// use nilm_core::{Appliance, Disaggregator, Recording, Result, Time};
/// use nilm_window::{Network, Prediction, Tiled, Tiles, Tiling};
/// use std::time::Duration;
///
/// /// Calls the rise from the cell before a kettle.
/// struct Rise;
///
/// impl Network for Rise {
///     fn tiling(&self) -> Tiling {
///         Tiling::window(1, 0)
///     }
///
///     fn predict(&self, tiles: &Tiles) -> Result<Prediction> {
///         let rise = &tiles.watts.slice(s![.., 0, 1..]) - &tiles.watts.slice(s![.., 0, ..-1]);
///         Ok(Prediction::new(rise.insert_axis(Axis(2))))
///     }
/// }
///
/// let minute = Duration::from_secs(60);
/// let model = Tiled::new(Rise, [Appliance { name: "kettle".into(), on_watts: 500. }], minute)?;
/// let house = Recording::regular(Time::from_seconds(0), minute, vec![100., 2100., 100.])?;
/// assert_eq!(model.disaggregate(&house)?.watts().row(0).to_vec(), [0., 2000., 0.]);
/// # Ok::<(), nilm_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Tiled {
    pipeline: Pipeline,
    sample_period: Duration,
    fingerprint: Option<u64>,
}

impl Tiled {
    /// For a network that works on cells of `period`, and estimates these appliances in this order.
    ///
    /// # Errors
    /// [`Error::Setting`] if the period or the network's tiling is out of range.
    pub fn new(
        network: impl Network + 'static,
        appliances: impl Into<Arc<[Appliance]>>,
        period: Duration,
    ) -> Result<Self> {
        Error::check_setting("period", period, PERIODS)?;
        network.tiling().check()?;
        let pipeline = Pipeline { network: Arc::new(network), appliances: appliances.into(), period, reactive: false };
        Ok(Self { pipeline, sample_period: period, fingerprint: None })
    }

    /// Whether the network takes reactive power as a second channel: not by default.
    #[must_use]
    pub fn reactive(mut self, reactive: bool) -> Self {
        self.pipeline.reactive = reactive;
        self
    }

    /// The time between samples that a stream expects: the network's period by default.
    #[must_use]
    pub fn sample_period(self, sample_period: Duration) -> Self {
        Self { sample_period, ..self }
    }

    /// A number that tells this model from others, such as a hash of its weights. See [`Context`].
    #[must_use]
    pub fn fingerprint(self, fingerprint: u64) -> Self {
        Self { fingerprint: Some(fingerprint), ..self }
    }

    /// Estimates the rows `piece` of `input`, and flags the unfamiliar ones.
    fn estimate_piece(
        &self,
        input: &Recording,
        piece: Range<usize>,
        grid: &Grid,
        out: RowEstimates,
        unfamiliar: &mut [bool],
    ) -> Result<()> {
        let block = block_len(self.pipeline.period) as i64;
        let (first, last) = (input.time()[piece.start], input.time()[piece.end - 1]);
        let from = grid.start(self.pipeline.first_needed(grid, first) - block);
        let to = grid.start(self.pipeline.network.tiling().last_needed(grid.cells_near(last).end) + block);
        let context = input.rows_within(from - grid.margin()..to + grid.margin());
        let (cells, row_cells) = Cells::of(&input.slice(context.clone())?, grid);
        let row_cells = &row_cells[piece.start - context.start..piece.end - context.start];
        let wanted = Pipeline::wanted(row_cells);

        let (estimates, flagged) = rayon::join(
            || self.estimate_cells(&cells, wanted.clone(), grid),
            || self.unfamiliar_cells(&cells, wanted.clone()),
        );
        estimates?.to_rows(&cells, &input.slice(piece)?, row_cells, out);
        let flagged = flagged?;
        let mut ahead = &flagged[..];
        for (flag, number) in unfamiliar.iter_mut().zip(row_cells) {
            let Some(number) = number else { continue };
            ahead = &ahead[ahead.iter().take_while(|block| block.end <= *number).count()..];
            *flag = ahead.first().is_some_and(|block| block.contains(number));
        }
        Ok(())
    }

    fn estimate_cells(&self, cells: &Cells, wanted: Range<i64>, grid: &Grid) -> Result<CellEstimates> {
        let len = |(_, tile): &(Section, Tile)| tile.input.clone().count();
        let mut tiles = self.pipeline.tiles(cells, wanted.clone());
        tiles.sort_by_key(|tile| std::cmp::Reverse(len(tile)));
        let alike = tiles.chunk_by(|a, b| len(a) == len(b));
        let batches: Vec<_> = alike.flat_map(|alike| alike.chunks(batch_size(alike.len(), len(&alike[0])))).collect();
        let predict = |batch: &&[(Section, Tile)]| {
            let prediction = self.pipeline.network.predict(&cells.gather(batch, grid))?;
            self.pipeline.check(prediction, batch.len(), batch[0].1.kept.clone().count())
        };
        let predictions: Vec<_> = batches.par_iter().with_max_len(1).map(predict).collect::<Result<_>>()?;
        let mut estimates = CellEstimates::new(cells, wanted, self.appliances().len());
        for (batch, prediction) in batches.iter().zip(&predictions) {
            for (place, tile) in batch.iter().enumerate() {
                estimates.take(tile, prediction, place);
            }
        }
        Ok(estimates)
    }

    /// The blocks around the `wanted` cells that the network finds unfamiliar, in order.
    fn unfamiliar_cells(&self, cells: &Cells, wanted: Range<i64>) -> Result<Vec<Range<i64>>> {
        let len = block_len(self.pipeline.period) as i64;
        let mut blocks = vec![];
        for section in cells.sections() {
            let first = section.numbers.start.max(wanted.start).div_euclid(len) * len;
            let starts = (first..section.numbers.end.min(wanted.end)).step_by(len as usize);
            blocks.extend(starts.map(|start| section.indices(start..start + len)).filter(|block| !block.is_empty()));
        }
        let watts: Vec<&[f32]> = blocks.iter().map(|block| &cells.channels[0][block.clone()]).collect();
        let flags = self.pipeline.network.unfamiliar(&watts)?;
        let flagged = blocks.iter().zip(flags).filter(|&(_, is_flagged)| is_flagged);
        Ok(flagged.map(|(block, _)| cells.numbers[block.start]..cells.numbers[block.end - 1] + 1).collect())
    }
}

/// How many of so many tiles of `len` cells make a batch, so that each thread gets as many batches.
fn batch_size(tiles: usize, len: usize) -> usize {
    let batches = tiles.div_ceil(CELLS_PER_BATCH.div_ceil(len).max(MIN_TILES_PER_BATCH));
    tiles.div_ceil(batches.next_multiple_of(rayon::current_num_threads()))
}

impl Disaggregator for Tiled {
    fn appliances(&self) -> &[Appliance] {
        &self.pipeline.appliances
    }

    fn disaggregate_rows(&self, recording: &Recording, rows: Range<usize>) -> Result<Estimate> {
        let grid = self.pipeline.grid(recording.period())?;
        let asked = recording.slice(rows.clone())?;
        let input = self.pipeline.input(recording)?;
        let mut watts = Array2::zeros((self.appliances().len(), asked.len()));
        let mut on_probability = watts.clone();
        let mut unfamiliar = vec![false; asked.len()];

        let outputs = watts
            .axis_chunks_iter_mut(Axis(1), ROWS_PER_PIECE)
            .zip(on_probability.axis_chunks_iter_mut(Axis(1), ROWS_PER_PIECE))
            .map(|(watts, on_probability)| RowEstimates { watts, on_probability });
        let pieces: Vec<_> =
            rows.step_by(ROWS_PER_PIECE).zip(outputs).zip(unfamiliar.chunks_mut(ROWS_PER_PIECE)).collect();
        pieces.into_par_iter().try_for_each(|((first, out), unfamiliar)| {
            self.estimate_piece(&input, first..first + unfamiliar.len(), &grid, out, unfamiliar)
        })?;
        Estimate::new(&asked, self.appliances(), watts)?
            .with_on_probability(on_probability)?
            .with_unfamiliar(unfamiliar)
    }

    fn context(&self) -> Option<Context> {
        let period = self.pipeline.period;
        let (before, after) = self.pipeline.network.tiling().furthest();
        // Samples of any period that the model takes are rounded into their cells within this margin.
        let margin = self.pipeline.grid(nilm_core::longest_step(period).min(*PERIODS.end())).ok()?.margin();
        let context = Context::new(self.sample_period, period * (before + 3) + margin, period * (after + 3));
        Some(self.fingerprint.map_or(context, |fingerprint| context.with_fingerprint(fingerprint)))
    }

    fn follower(&self, period: Duration) -> Result<Option<Box<dyn Follower>>> {
        Ok(Some(Box::new(TileFollower::new(self.pipeline.clone(), period)?)))
    }
}

impl fmt::Debug for Tiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Pipeline { appliances, period, .. } = &self.pipeline;
        f.debug_struct("Tiled").field("appliances", appliances).field("period", period).finish_non_exhaustive()
    }
}
