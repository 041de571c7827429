use nilm_core::{Error, Recording, Result, Time};
use std::ops::Range;
use std::time::Duration;

/// Resamples to cells of `period` that start at the first row. See [`Grid::resample`].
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
}

impl Grid {
    /// Cells of `period` for samples that are about `spacing` apart.
    ///
    /// Samples more than 1.5 periods apart are an [`Error::Period`]: the detail is not there.
    pub fn new(origin: Time, spacing: Duration, period: Duration) -> Result<Self> {
        let sensible = Duration::from_millis(1)..=Duration::from_secs(86_400);
        Error::check_setting("period", period, sensible.clone())?;
        Error::check_setting("spacing", spacing, sensible)?;
        if spacing > period * 3 / 2 {
            return Err(Error::Period { needed: period, actual: spacing });
        }
        Ok(Self {
            origin: origin.micros(),
            period: period.as_micros() as i64,
            tick: spacing.min(period).as_micros() as i64,
        })
    }

    /// The number of the cell that a sample at `time` falls into.
    pub fn cell(&self, time: Time) -> i64 {
        self.snap(time).div_euclid(self.period)
    }

    /// When a cell starts.
    pub fn start(&self, cell: i64) -> Time {
        Time::from_micros(self.origin + cell * self.period)
    }

    fn snap(&self, time: Time) -> i64 {
        (time.micros() - self.origin + self.tick / 2).div_euclid(self.tick) * self.tick
    }

    /// The span on the grid's own axis, at least one tick long.
    fn snap_span(&self, span: &Range<Time>) -> Range<i64> {
        let start = self.snap(span.start);
        start..self.snap(span.end).max(start + self.tick)
    }

    /// Each channel's time-weighted mean in each cell.
    ///
    /// Holes up to [`Recording::max_step`] are bridged by holding the last value. Longer ones get
    /// no rows, so no energy is invented and no memory is spent on them. A submeter's NaN is never
    /// bridged, so that no label is made up.
    pub fn resample(&self, recording: &Recording) -> Result<Recording> {
        let period = Duration::from_micros(self.period as u64);
        let on_grid = |&time: &Time| (time.micros() - self.origin) % self.period == 0;
        let unbridged = |pair: &[Time]| pair[1] - pair[0] == period || pair[1] - pair[0] > recording.max_step();
        let complete =
            || recording.channels().all(|(name, values)| !is_bridged(name) || !values.iter().any(|v| v.is_nan()));
        let time = recording.time();
        if recording.period() == period && time.iter().all(on_grid) && time.windows(2).all(unbridged) && complete() {
            return Ok(recording.clone());
        }

        let spans: Vec<_> = recording.spans().map(|span| self.snap_span(&span)).collect();
        let mut cells: Vec<i64> = vec![];
        for span in &spans {
            let first = span.start.div_euclid(self.period).max(cells.last().map_or(i64::MIN, |last| last + 1));
            cells.extend(first..=(span.end - 1).div_euclid(self.period));
        }
        let mut channels = recording.channels().map(|(name, values)| {
            let bridged = is_bridged(name).then(|| bridge(recording, values));
            (name, self.means(&cells, &spans, bridged.as_deref().unwrap_or(values)))
        });
        let mains = channels.next().map(|(_, means)| means).unwrap_or_default();
        let resampled = Recording::with_period(cells.iter().map(|&cell| self.start(cell)).collect(), period, mains)?;
        channels.try_fold(resampled, |resampled, (name, means)| resampled.with_channel(name, means))
    }

    fn means(&self, cells: &[i64], spans: &[Range<i64>], values: &[f32]) -> Vec<f32> {
        let mut first = 0;
        let mean = |&cell: &i64| {
            let (start, end) = (cell * self.period, (cell + 1) * self.period);
            first += spans[first..].iter().take_while(|span| span.end <= start).count();
            let overlapping = spans[first..].iter().zip(&values[first..]).take_while(|(span, _)| span.start < end);
            let (mut sum, mut weight) = (0.0, 0.0);
            for (span, &value) in overlapping.filter(|(_, value)| !value.is_nan()) {
                let overlap = (span.end.min(end) - span.start.max(start)) as f64;
                sum += overlap * f64::from(value);
                weight += overlap;
            }
            (sum / weight) as f32
        };
        cells.iter().map(mean).collect()
    }
}

fn is_bridged(channel: &str) -> bool {
    Recording::RESERVED_NAMES.contains(&channel)
}

/// Fills the runs of NaN that are no longer than a bridgeable step with the value before them.
fn bridge(recording: &Recording, values: &[f32]) -> Vec<f32> {
    let (time, mut bridged) = (recording.time(), values.to_vec());
    for hole in crate::runs(values.iter().map(|value| value.is_nan())) {
        if hole.start > 0 && hole.end < time.len() && time[hole.end] - time[hole.start - 1] <= recording.max_step() {
            bridged[hole.clone()].fill(values[hole.start - 1]);
        }
    }
    bridged
}
