//! What a disaggregator states about itself in order to run live.

use crate::error::Result;
use crate::estimate::Estimate;
use crate::export::Exports;
use crate::recording::Recording;
use crate::sample::Sample;
use crate::time::Time;
use std::ops::Range;
use std::time::Duration;

/// The input that an estimate depends on. A disaggregator that states this can run in a stream.
///
/// The promise is that a row's estimate stays the same when every row outside the context is left out.
///
/// ```
/// use nilm_core::Context;
/// use std::time::Duration;
///
/// let minute = Duration::from_secs(60);
/// let context = Context::new(minute, 30 * minute, 2 * minute).widened(60 * minute, minute);
/// assert_eq!((context.before, context.after), (90 * minute, 3 * minute));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Context {
    /// The usual time between samples, which a stream expects unless it is told another.
    pub period: Duration,
    /// How far before a row its estimate looks.
    pub before: Duration,
    /// How far after a row its estimate looks.
    pub after: Duration,
    /// Tells this model from others, so that a stream can refuse the saved state of another.
    pub fingerprint: Option<u64>,
}

impl Context {
    /// For samples that are `period` apart, and estimates that look this far `before` and `after` a row.
    pub fn new(period: Duration, before: Duration, after: Duration) -> Self {
        Self { period, before, after, fingerprint: None }
    }

    /// The context of a wrapper whose own work on the input looks this much further each way.
    #[must_use]
    pub fn widened(self, before: Duration, after: Duration) -> Self {
        Self { before: self.before.saturating_add(before), after: self.after.saturating_add(after), ..self }
    }

    /// Sets the [`fingerprint`](Self::fingerprint).
    #[must_use]
    pub fn with_fingerprint(self, fingerprint: u64) -> Self {
        Self { fingerprint: Some(fingerprint), ..self }
    }
}

/// A stream's samples, as a [`Follower`] sees them.
#[derive(Clone, Copy, Debug)]
pub struct Backlog<'a> {
    /// In order of time: those that are kept as context, and then those that await their estimates.
    pub samples: &'a [Sample],
    /// How many of them have been estimated.
    pub estimated: usize,
    /// The usual time between them.
    pub period: Duration,
    /// When the home has exported, as the estimated samples and all before them show.
    pub exports: &'a Exports,
    /// Whether no more samples will come, as at the end of a recording.
    pub is_finished: bool,
}

impl Backlog<'_> {
    /// Some of the samples as a recording, which knows what the earlier ones tell about export.
    ///
    /// # Errors
    /// Those of [`Recording::from_samples`].
    ///
    /// # Panics
    /// If `rows` reaches beyond the samples.
    pub fn recording(&self, rows: Range<usize>) -> Result<Recording> {
        let mut exports = self.exports.clone();
        for sample in self.samples[..rows.end].iter().skip(self.estimated) {
            exports.observe(sample.time, sample.mains);
        }
        Ok(Recording::from_samples(&self.samples[rows], self.period)?.with_exports(exports))
    }
}

/// Estimates one home's samples as they arrive, and may keep its work from one call to the next.
///
/// What it keeps is only a cache. A stream starts a new follower whenever samples change other than
/// by new ones at the end, so a new one must give the same estimates from the backlog alone.
pub trait Follower: Send + Sync {
    /// The longest that a sample waits for its estimate, while samples keep coming.
    fn delay(&self) -> Duration;

    /// The earliest time whose samples a new follower needs in order to estimate those from `time` on.
    fn context_start(&self, time: Time) -> Time;

    /// Estimates as many of the waiting samples as later ones cannot change, if there are any.
    ///
    /// # Errors
    /// Those of the model that it follows.
    fn advance(&mut self, backlog: Backlog) -> Result<Option<Estimate>>;
}
