//! One source's readings, turned into watts.

use crate::column::Silence;
use crate::counter;
use crate::message::shown;
use crate::plan::Source;
use crate::report::ReadReport;
use crate::table::Numbers;
use crate::unit::Unit;
use nilm_core::{Recording, Time};
use std::sync::Arc;
use std::time::Duration;

/// Watts at increasing times.
pub(crate) struct Series {
    pub source: Source,
    pub time: Arc<Vec<Time>>,
    pub watts: Vec<f32>,
    /// For a source of energy: the end of the time over which each value is the mean.
    pub until: Option<Vec<Time>>,
}

/// A source's numbers as the file has them.
pub(crate) struct Readings {
    pub time: Arc<Vec<Time>>,
    pub numbers: Numbers,
}

impl Readings {
    /// Only the rows that `keep`.
    pub fn filtered(&self, keep: impl Fn(usize) -> bool) -> Self {
        let rows = || (0..self.time.len()).filter(|&row| keep(row));
        let time = Arc::new(rows().map(|row| self.time[row]).collect());
        Self { time, numbers: self.numbers.alike(rows().map(|row| self.numbers.get(row))) }
    }

    pub fn is_known(&self, row: usize) -> bool {
        !self.numbers.get(row).is_nan()
    }

    pub fn is_sparse(&self) -> bool {
        self.numbers.count_missing() > 1 && is_sparse(&self.time, |row| self.is_known(row))
    }
}

/// Whether most of a column's empty cells are in other sources' rows, where no reading of its own was due.
pub(crate) fn is_sparse(time: &[Time], is_known: impl Fn(usize) -> bool) -> bool {
    let known: Vec<usize> = (0..time.len()).filter(|&row| is_known(row)).collect();
    let Some(period) = Recording::period_of(&known.iter().map(|&row| time[row]).collect::<Vec<_>>()) else {
        return false;
    };
    let empty_in_steps_up_to = |longest: Duration| {
        let steps = known.windows(2).filter(|pair| time[pair[1]] - time[pair[0]] <= longest);
        steps.map(|pair| pair[1] - pair[0] - 1).sum::<usize>()
    };
    let not_due = empty_in_steps_up_to(period * 3 / 2);
    not_due > 1 && 4 * not_due >= 3 * empty_in_steps_up_to(period * 7 / 2)
}

impl Series {
    /// Converts readings, whose times end their intervals if `times_end`.
    pub fn new(source: Source, readings: Readings, times_end: bool, report: &mut ReadReport) -> Result<Self, String> {
        report.missing += readings.numbers.count_missing();
        let mut series = if source.unit.is_counter() {
            Self::of_counter(source, readings, report)?
        } else {
            Self::of_intervals(source, readings, times_end)
        };
        if series.source.column.subtract {
            for watts in &mut series.watts {
                *watts = -*watts;
            }
        }
        Ok(series)
    }

    /// From power, or from the energy of each interval.
    fn of_intervals(source: Source, readings: Readings, times_end: bool) -> Self {
        let unit = source.unit;
        let mut series = Self { source, time: readings.time, watts: readings.numbers.into_single(), until: None };
        if unit == Unit::Watts && !times_end {
            return series;
        }
        let lengths = interval_lengths(&series.time, times_end);
        for (value, length) in series.watts.iter_mut().zip(&lengths) {
            let factor = Some(unit.watts(length.as_secs_f64())).filter(|factor| factor.is_finite());
            *value = (f64::from(*value) * factor.unwrap_or(f64::NAN)) as f32;
        }
        if times_end {
            series.time = Arc::new(series.time.iter().zip(&lengths).map(|(&end, &length)| end - length).collect());
        }
        if !unit.is_power() {
            series.until = Some(series.time.iter().zip(lengths).map(|(&start, length)| start + length).collect());
        }
        series
    }

    fn of_counter(source: Source, mut readings: Readings, report: &mut ReadReport) -> Result<Self, String> {
        if source.silence == Silence::Missing {
            readings = without_outages(readings);
        }
        let time = readings.time;
        let watts =
            counter::to_watts(&time, &readings.numbers.into_double(), source.unit, report).ok_or_else(|| {
                let per_interval = source.unit.to_string().replace("counter", "interval");
                let flag = source.flag(&format!("@{per_interval}"));
                format!(
                    "{} goes up and down, as no counter does; give its unit, as in `{flag}`",
                    shown(&source.name.text)
                )
            })?;
        let until = time.iter().skip(1).chain(time.last()).copied().collect();
        Ok(Self { source, time, watts, until: Some(until) })
    }

    pub fn period(&self) -> Option<Duration> {
        Recording::period_of(&self.time)
    }

    /// The watt-seconds in `span`, and the seconds for which they are known, if row `at` holds to `end(at)`.
    /// No row before `from` reaches into the span.
    pub fn integral(&self, from: usize, span: std::ops::Range<Time>, end: impl Fn(usize) -> Time) -> (f64, f64) {
        let mut energy = 0.0;
        let mut covered = 0.0;
        for at in (from..self.time.len()).take_while(|&at| self.time[at] < span.end) {
            if !self.watts[at].is_nan() {
                let overlap = (end(at).min(span.end) - self.time[at].max(span.start)).as_secs_f64();
                energy += overlap * f64::from(self.watts[at]);
                covered += overlap;
            }
        }
        (energy, covered)
    }
}

/// Drops a counter's empty rows where there are too many to bridge. They become a gap with known
/// energy, and not a stretch of made-up flat power.
fn without_outages(readings: Readings) -> Readings {
    let time = &readings.time;
    let max_step = Recording::max_step_at(Recording::period_of(time).unwrap_or_default());
    let known: Vec<usize> = (0..time.len()).filter(|&row| readings.is_known(row)).collect();
    let mut is_kept = vec![true; time.len()];
    for pair in known.windows(2).filter(|pair| time[pair[1]] - time[pair[0]] > max_step) {
        is_kept[pair[0] + 1..pair[1]].fill(false);
    }
    if is_kept.contains(&false) { readings.filtered(|row| is_kept[row]) } else { readings }
}

/// How long each row's interval is: the step after it, or before it if `times_end`.
///
/// A longer step than the last is a hole, and the interval stays as it was. But an export can also
/// change its interval, as Shelly's does for the latest days, and then the new step recurs.
fn interval_lengths(time: &[Time], times_end: bool) -> Vec<Duration> {
    let steps: Vec<Duration> = time.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let usual = Recording::period_of(time).unwrap_or_default();
    let are_alike = |a: Duration, b: Duration| a.max(b) <= a.min(b) * 3 / 2;
    let mut lengths = Vec::with_capacity(time.len());
    let mut length = usual;
    for (index, &step) in steps.iter().enumerate() {
        let recurs = steps.get(index + 1..index + 3).is_some_and(|next| next.iter().all(|&next| are_alike(next, step)));
        if step <= length * 3 / 2 || are_alike(step, usual) || recurs {
            length = step;
        }
        lengths.push(length);
    }
    if times_end {
        lengths.insert(0, lengths.first().copied().unwrap_or_default());
    } else {
        lengths.push(length);
    }
    lengths
}
