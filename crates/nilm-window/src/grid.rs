//! Evenly spaced cells of time, and the way that samples fall into them.

use crate::runs::runs;
use nilm_core::{Error, PERIODS, Recording, Result, Time, longest_step};
use std::ops::Range;
use std::time::Duration;

/// For how many ticks a sample that was rounded up draws later ones the same way.
const ROUNDING_MEMORY: i64 = 32;

/// Resamples to cells of `period` that start at the first row. See [`Grid::resample`].
///
/// # Errors
/// Those of [`Grid::new`].
pub fn resample(recording: &Recording, period: Duration) -> Result<Recording> {
    Grid::new(recording.time()[0], recording.period(), period)?.resample(recording)
}

/// Evenly spaced cells of time, numbered from an origin, and the way that samples fall into them.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    origin: i64,
    period: i64,
    /// Sample times are rounded to this first, so that jitter does not blur a step over two cells.
    tick: i64,
    spacing: Duration,
}

/// Where a sample lies, in microseconds from the grid's origin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// Its own time, rounded to a tick.
    rounded: i64,
    /// Where it begins to count.
    start: i64,
}

/// The cells that some rows cover, and the stretch that each row stands for.
pub(crate) struct Layout {
    pub cells: Vec<i64>,
    spans: Vec<Range<i64>>,
    period: i64,
}

impl Grid {
    /// Cells of `period` for samples that are about `spacing` apart.
    ///
    /// # Errors
    /// [`Error::Period`] if the samples are more than 1.5 periods apart: the detail is not there.
    pub fn new(origin: Time, spacing: Duration, period: Duration) -> Result<Self> {
        Error::check_setting("period", period, PERIODS)?;
        Error::check_setting("period", spacing, PERIODS)?;
        if spacing > longest_step(period) {
            return Err(Error::Period { needed: period, actual: spacing });
        }
        let tick = spacing.min(period).as_micros() as i64;
        Ok(Self { origin: origin.micros(), period: period.as_micros() as i64, tick, spacing })
    }

    /// When a cell starts.
    pub fn start(&self, cell: i64) -> Time {
        Time::from_micros(self.origin.saturating_add(cell.saturating_mul(self.period)))
    }

    /// The cells that a sample at `time` may fall into, whatever the samples before it.
    pub(crate) fn cells_near(&self, time: Time) -> Range<i64> {
        let offset = time.micros() - self.origin;
        (offset - self.tick).div_euclid(self.period)..(offset + 2 * self.tick).div_euclid(self.period) + 1
    }

    /// How far beyond a cell's ends the samples may lie that its mean depends on.
    pub(crate) fn margin(&self) -> Duration {
        2 * Recording::max_step_at(self.spacing) + self.rounding_reach()
    }

    /// How far back the samples may lie that a sample's place depends on.
    pub(crate) fn rounding_reach(&self) -> Duration {
        Duration::from_micros(((ROUNDING_MEMORY + 2) * self.tick) as u64)
    }

    /// The cell that a sample falls into.
    pub(crate) fn cell(&self, place: Place) -> i64 {
        place.start.div_euclid(self.period)
    }

    /// The first cell that samples after this one can still change.
    pub(crate) fn open_cell(&self, latest: Place) -> i64 {
        (latest.rounded + self.tick).div_euclid(self.period)
    }

    /// Places samples of increasing times. No place depends on a later sample.
    pub(crate) fn places(&self, times: impl Iterator<Item = Time>) -> impl Iterator<Item = Place> {
        let mut rounds_up_until = i64::MIN;
        let mut previous = None;
        times.map(move |time| {
            let offset = time.micros() - self.origin;
            let phase = offset.rem_euclid(self.tick);
            // A meter that reports half-way between ticks would otherwise go up and down with its jitter.
            if (2 * self.tick..3 * self.tick).contains(&(4 * phase)) {
                rounds_up_until = offset + ROUNDING_MEMORY * self.tick;
            }
            let is_up = 2 * phase >= self.tick || (4 * phase >= self.tick && offset <= rounds_up_until);
            let rounded = offset - phase + i64::from(is_up) * self.tick;
            // A live estimate may already have used a cell whose last tick was taken.
            let is_closed = previous.replace(rounded) == Some(rounded)
                && rounded.rem_euclid(self.period) + self.tick >= self.period;
            Place { rounded, start: rounded + i64::from(is_closed) * self.tick }
        })
    }

    /// Lays out rows of increasing times. Each holds until the next, unless a gap lies between them.
    pub(crate) fn layout(&self, time: &[Time]) -> Layout {
        let max_step = Recording::max_step_at(self.spacing);
        let mut spans: Vec<_> =
            self.places(time.iter().copied()).map(|place| place.start..place.start + self.tick).collect();
        for row in 1..spans.len() {
            if time[row] - time[row - 1] <= max_step {
                spans[row - 1].end = spans[row - 1].end.max(spans[row].start);
            }
        }
        let mut cells = Vec::new();
        let mut next = i64::MIN / self.period;
        for span in &spans {
            if span.start >= (next + 1) * self.period {
                next = span.start.div_euclid(self.period);
            }
            while next * self.period < span.end {
                cells.push(next);
                next += 1;
            }
        }
        Layout { cells, spans, period: self.period }
    }

    /// Each channel's time-weighted mean in each cell.
    ///
    /// Holes up to [`Recording::max_step`] are bridged by holding the last value. Longer ones get
    /// no rows, so no energy is invented and no memory is spent on them. A submeter's NaN is never
    /// bridged, so that no label is made up.
    ///
    /// # Errors
    /// [`Error::Data`] if a cell would start outside the years that a recording may hold.
    pub fn resample(&self, recording: &Recording) -> Result<Recording> {
        let layout = self.layout(recording.time());
        let time = layout.cells.iter().map(|&cell| self.start(cell)).collect();
        let period = Duration::from_micros(self.period as u64);
        let mut resampled = Recording::with_period(time, period, layout.means(&bridge(recording, recording.mains())))?;
        for (name, values) in recording.channels().skip(1) {
            let means = match recording.submeter(name) {
                Some(watts) => layout.means(watts),
                None => layout.means(&bridge(recording, values)),
            };
            resampled = resampled.with_channel(name, means)?;
        }
        resampled.with_gap_energy(recording.gap_energy().to_vec())
    }
}

impl Layout {
    /// The mean of the rows' known `values` in each cell.
    pub fn means(&self, values: &[f32]) -> Vec<f32> {
        let mut first = 0;
        let mut means = Vec::with_capacity(self.cells.len());
        for cell in &self.cells {
            let start = cell * self.period;
            let end = start + self.period;
            first += self.spans[first..].iter().take_while(|span| span.end <= start).count();
            let overlapping = self.spans[first..].iter().zip(&values[first..]).take_while(|(span, _)| span.start < end);
            let (mut sum, mut weight) = (0.0, 0.0);
            for (span, &value) in overlapping.filter(|(_, value)| !value.is_nan()) {
                let overlap = (span.end.min(end) - span.start.max(start)) as f64;
                sum += overlap * f64::from(value);
                weight += overlap;
            }
            means.push((sum / weight) as f32);
        }
        means
    }

    /// For each row, the index in `cells` of the one that it falls into.
    pub fn cell_indices(&self) -> impl Iterator<Item = usize> {
        let mut index = 0;
        self.spans.iter().map(move |span| {
            while (self.cells[index] + 1) * self.period <= span.start {
                index += 1;
            }
            index
        })
    }
}

/// Fills the runs of NaN that are no longer than a bridgeable step with the value before them.
fn bridge(recording: &Recording, values: &[f32]) -> Vec<f32> {
    let time = recording.time();
    let mut bridged = values.to_vec();
    for hole in runs(values.iter().map(|value| value.is_nan())) {
        if hole.start > 0 && hole.end < time.len() && time[hole.end] - time[hole.start - 1] <= recording.max_step() {
            bridged[hole.clone()].fill(values[hole.start - 1]);
        }
    }
    bridged
}
