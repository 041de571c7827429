use crate::column::Column;
use crate::{Error, Result, Time};
use std::ops::Range;
use std::time::Duration;

/// The largest magnitude that a channel may hold: a terawatt, far above any meter glitch.
pub const MAX_WATTS: f32 = 1e12;

/// Below this the mains are exporting, and not just showing a meter's offset.
const EXPORT_WATTS: f32 = -10.0;

/// One home's measurements: the mains and, optionally, reactive power, generation and submeters.
///
/// Times increase strictly but need not be evenly spaced. Power is in watts, and NaN marks a
/// missing value. A row holds until the next one, unless a [gap](Self::gaps) lies between them.
/// Clones and slices share their samples.
#[derive(Clone, Debug)]
pub struct Recording {
    time: Column<Time>,
    mains: Column<f32>,
    reactive: Option<Column<f32>>,
    generation: Option<Column<f32>>,
    submeters: Vec<(String, Column<f32>)>,
    period: Duration,
    exports: bool,
}

impl Recording {
    /// The names that files and reports use for the mains, reactive power and generation.
    pub const RESERVED_NAMES: [&str; 3] = ["mains", "mains_q", "generation"];

    /// A recording of two or more mains samples, whose period is their median spacing.
    pub fn new(time: Vec<Time>, mains: Vec<f32>) -> Result<Self> {
        let period = Self::period_of(&time)
            .ok_or_else(|| Error::data("time", format!("a period needs two rows or more, found {}", time.len())))?;
        Self::with_period(time, period, mains)
    }

    /// A recording of mains samples that are `period` apart.
    pub fn regular(start: Time, period: Duration, mains: Vec<f32>) -> Result<Self> {
        let time = std::iter::successors(Some(start), |&time| Some(time + period));
        Self::with_period(time.take(mains.len()).collect(), period, mains)
    }

    /// A recording whose period is known, though its times may jitter or skip.
    pub fn with_period(time: Vec<Time>, period: Duration, mains: Vec<f32>) -> Result<Self> {
        if time.is_empty() {
            return Err(Error::data("time", "there are no rows"));
        }
        if let Some(row) = time.iter().position(|time| !(Time::MIN..=Time::MAX).contains(time)) {
            return Err(Error::data(format!("time, row {row}"), format!("{} is not between 1900 and 2200", time[row])));
        }
        if let Some(row) = time.windows(2).position(|pair| pair[0] >= pair[1]) {
            let cause = format!("{} does not come after {}", time[row + 1], time[row]);
            return Err(Error::data(format!("time, row {}", row + 1), cause));
        }
        Error::check_setting("period", period, Duration::from_millis(1)..=Duration::from_secs(86_400))?;
        let mains = checked("mains", mains, time.len())?;
        let exports = mains.iter().any(|&watts| watts < EXPORT_WATTS);
        Ok(Self {
            time: Column::new(time),
            mains,
            reactive: None,
            generation: None,
            submeters: vec![],
            period,
            exports,
        })
    }

    /// The median spacing of increasing times, rounded to whole seconds if it is within 2% of them.
    #[doc(hidden)]
    pub fn period_of(time: &[Time]) -> Option<Duration> {
        // An odd stride does not lock on to alternating steps.
        let sampled = time.windows(2).step_by((time.len() / 100_000) | 1);
        let mut steps: Vec<_> = sampled.map(|pair| pair[1] - pair[0]).collect();
        let middle = steps.len().checked_sub(1)? / 2;
        let median = *steps.select_nth_unstable(middle).1;
        let whole = Duration::from_secs(median.as_secs_f64().round() as u64);
        Some(if whole.abs_diff(median) <= median / 50 { whole } else { median })
    }

    /// Adds the mains' reactive power, in var.
    pub fn with_reactive(mut self, var: Vec<f32>) -> Result<Self> {
        self.reactive = Some(checked("mains_q", var, self.len())?);
        Ok(self)
    }

    /// Adds local generation, such as solar, in positive watts.
    pub fn with_generation(mut self, watts: Vec<f32>) -> Result<Self> {
        self.generation = Some(checked("generation", watts, self.len())?);
        Ok(self)
    }

    /// Adds one appliance's own measurements.
    pub fn with_submeter(mut self, name: impl Into<String>, watts: Vec<f32>) -> Result<Self> {
        let name = name.into();
        if name.is_empty() || name == "time" || Self::RESERVED_NAMES.contains(&&*name) || self.submeter(&name).is_some()
        {
            return Err(Error::data(format!("submeter `{name}`"), "the name is empty or already taken"));
        }
        let watts = checked(&name, watts, self.len())?;
        self.submeters.push((name, watts));
        Ok(self)
    }

    /// Adds a channel by its name: `mains_q`, `generation`, or else a submeter.
    pub fn with_channel(self, name: &str, values: Vec<f32>) -> Result<Self> {
        match name {
            "mains_q" => self.with_reactive(values),
            "generation" => self.with_generation(values),
            _ => self.with_submeter(name, values),
        }
    }

    /// The same recording with only the named submeters, in that order.
    pub fn keep_submeters(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut kept = self.without_submeters();
        for name in names {
            let name = name.as_ref();
            let found = self.submeters.iter().find(|(own, _)| own == name);
            let missing = || Error::MissingChannel { name: name.into(), need: "was asked for" };
            if kept.submeter(name).is_none() {
                kept.submeters.push(found.ok_or_else(missing)?.clone());
            }
        }
        Ok(kept)
    }

    /// The same recording without submeters.
    pub fn without_submeters(&self) -> Self {
        Self { submeters: vec![], ..self.clone() }
    }

    /// The same recording without reactive power.
    pub fn without_reactive(&self) -> Self {
        Self { reactive: None, ..self.clone() }
    }

    /// Marks the home as one that exports, though these rows may not show it.
    #[doc(hidden)]
    pub fn with_export(self) -> Self {
        Self { exports: true, ..self }
    }

    /// The number of rows, which is never zero.
    #[expect(clippy::len_without_is_empty, reason = "a recording is never empty")]
    pub fn len(&self) -> usize {
        self.time.len()
    }

    /// The usual time between rows.
    pub fn period(&self) -> Duration {
        self.period
    }

    /// Each row's time.
    pub fn time(&self) -> &[Time] {
        &self.time
    }

    /// Active power at the meter, negative while the home exports.
    pub fn mains(&self) -> &[f32] {
        &self.mains
    }

    /// Reactive power at the meter, in var.
    pub fn reactive(&self) -> Option<&[f32]> {
        self.reactive.as_deref()
    }

    /// Local generation.
    pub fn generation(&self) -> Option<&[f32]> {
        self.generation.as_deref()
    }

    /// The named appliance's own measurements.
    pub fn submeter(&self, name: &str) -> Option<&[f32]> {
        self.submeters().find(|&(own, _)| own == name).map(|(_, watts)| watts)
    }

    /// Each submeter with its name.
    pub fn submeters(&self) -> impl ExactSizeIterator<Item = (&str, &[f32])> {
        self.submeters.iter().map(|(name, watts)| (name.as_str(), &**watts))
    }

    /// The name of every submeter that any of `recordings` has, in order of first appearance.
    #[doc(hidden)]
    pub fn submeter_names(recordings: &[Self]) -> Vec<&str> {
        let mut names = vec![];
        for (name, _) in recordings.iter().flat_map(Self::submeters) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// Every channel with its name, the mains first.
    pub fn channels(&self) -> impl Iterator<Item = (&str, &[f32])> {
        let own = Self::RESERVED_NAMES.into_iter().zip([Some(self.mains()), self.reactive(), self.generation()]);
        own.filter_map(|(name, values)| Some((name, values?))).chain(self.submeters())
    }

    /// What the home uses at each row: the mains plus any generation.
    pub fn consumption(&self) -> impl ExactSizeIterator<Item = f32> {
        let generation = self.generation();
        self.mains.iter().enumerate().map(move |(row, mains)| mains + generation.map_or(0.0, |watts| watts[row]))
    }

    /// Whether the mains show export that no generation channel accounts for, so that the home's
    /// consumption is unknown. A slice inherits this from the whole recording.
    pub fn has_unmetered_generation(&self) -> bool {
        self.exports && self.generation.is_none()
    }

    /// The longest step between rows that is bridged: a minute, or 3.5 periods if that is more.
    pub fn max_step(&self) -> Duration {
        Self::max_step_at(self.period)
    }

    /// The [`max_step`](Self::max_step) of a recording with this period.
    #[doc(hidden)]
    pub fn max_step_at(period: Duration) -> Duration {
        (period.saturating_mul(7) / 2).max(Duration::from_secs(60))
    }

    /// The stretch of time that each row stands for: up to the next row, or one period before a gap.
    pub fn spans(&self) -> impl Iterator<Item = Range<Time>> {
        let max_step = self.max_step();
        self.time.iter().enumerate().map(move |(row, &start)| {
            let next = self.time.get(row + 1).filter(|&&next| next - start <= max_step);
            start..next.copied().unwrap_or(start + self.period)
        })
    }

    /// The stretches in which a mains value was due and there is none, whether bridged or not.
    pub fn holes(&self) -> impl Iterator<Item = Range<Time>> {
        let known = || self.time.iter().zip(self.mains()).filter(|(_, watts)| !watts.is_nan()).map(|(&time, _)| time);
        let (steps, late) = (known().zip(known().skip(1)), self.period * 3 / 2);
        steps.filter(move |&(from, to)| to > from + late).map(|(from, to)| from + self.period..to)
    }

    /// The [`holes`](Self::holes) that are too long to bridge.
    pub fn gaps(&self) -> Vec<Range<Time>> {
        self.holes().filter(|hole| hole.end - hole.start > self.max_step() - self.period).collect()
    }

    /// Some of the rows, without copying them.
    pub fn slice(&self, rows: Range<usize>) -> Result<Self> {
        if rows.is_empty() || rows.end > self.len() {
            return Err(Error::data(format!("rows {rows:?}"), format!("empty, or outside the {} rows", self.len())));
        }
        Ok(Self {
            time: self.time.slice(&rows),
            mains: self.mains.slice(&rows),
            reactive: self.reactive.as_ref().map(|column| column.slice(&rows)),
            generation: self.generation.as_ref().map(|column| column.slice(&rows)),
            submeters: self.submeters.iter().map(|(name, column)| (name.clone(), column.slice(&rows))).collect(),
            ..*self
        })
    }

    /// The rows whose time lies in `span`.
    pub fn rows_within(&self, span: Range<Time>) -> Range<usize> {
        self.time.partition_point(|&time| time < span.start)..self.time.partition_point(|&time| time < span.end)
    }

    /// The first `fraction` of the rows, and the rest.
    pub fn split_at_fraction(&self, fraction: f64) -> Result<(Self, Self)> {
        Error::check_setting("fraction", fraction, 0.0..1.0)?;
        let row = (self.len() as f64 * fraction).round() as usize;
        Ok((self.slice(0..row)?, self.slice(row..self.len())?))
    }

    /// A recording on the same rows, with each channel replaced by `change(name, values)`.
    pub fn map_channels(&self, mut change: impl FnMut(&str, &[f32]) -> Vec<f32>) -> Result<Self> {
        let mains = Self::with_period(self.time.to_vec(), self.period, change("mains", self.mains()))?;
        self.channels()
            .skip(1)
            .try_fold(mains, |changed, (name, values)| changed.with_channel(name, change(name, values)))
    }
}

/// Lets one recording stand where several are accepted.
impl AsRef<[Recording]> for Recording {
    fn as_ref(&self) -> &[Recording] {
        std::slice::from_ref(self)
    }
}

fn checked(name: &str, values: Vec<f32>, rows: usize) -> Result<Column<f32>> {
    if values.len() != rows {
        return Err(Error::data(name, format!("has {} values for {rows} times", values.len())));
    }
    match values.iter().position(|value| value.abs() > MAX_WATTS) {
        Some(row) => Err(Error::data(format!("{name}, row {row}"), format!("{:e} is no power reading", values[row]))),
        None => Ok(Column::new(values)),
    }
}
