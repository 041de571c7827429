use crate::segment::{Segment, Shape};
use nilm_core::{Error, Result, Time};
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

/// The periods that can be simulated.
pub const PERIODS: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_secs(1800);

/// A row of equally long cells of mean power, into which the simulator's parts add theirs.
///
/// ```
/// use nilm_core::Time;
/// use nilm_sim::{Device, Kind, Region, Window};
/// use rand::SeedableRng;
/// use std::time::Duration;
///
/// let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
/// let mut watts = [0.0; 256];
/// let mut window = Window::new(Time::from_seconds(1_700_000_000), Duration::from_secs(60), &mut watts)?;
/// Device::draw(Kind::Fridge, Region::Europe, &mut rng).fill(&mut window);
/// assert!(watts.iter().any(|&cell| cell > 20.0));
/// # Ok::<(), nilm_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Window<'a> {
    start: f64,
    pub(crate) period: f64,
    pub(crate) watts: &'a mut [f32],
    pub(crate) var: Option<&'a mut [f32]>,
}

impl<'a> Window<'a> {
    /// A window over `watts`, whose first cell begins at `start`. The home's clock is taken to be UTC.
    ///
    /// # Errors
    /// [`Error::Setting`] unless the period is from 1 s to 30 minutes and the start is from 1900 to 2200.
    pub fn new(start: Time, period: Duration, watts: &'a mut [f32]) -> Result<Self> {
        check_period(period)?;
        Error::check_setting("start", start.seconds(), Time::MIN.seconds()..=Time::MAX.seconds())?;
        Ok(Self { start: start.seconds(), period: period.as_secs_f64(), watts, var: None })
    }

    /// The same window, which also collects reactive power in `var`.
    ///
    /// # Errors
    /// [`Error::Data`] unless `var` has as many cells as the window.
    pub fn with_reactive(self, var: &'a mut [f32]) -> Result<Self> {
        if var.len() != self.watts.len() {
            return Err(Error::data("var", format!("has {} cells for a window of {}", var.len(), self.watts.len())));
        }
        Ok(Self { var: Some(var), ..self })
    }

    /// The Unix seconds that the window covers.
    pub(crate) fn span(&self) -> Range<f64> {
        self.start..self.start + self.period * self.watts.len() as f64
    }

    /// Adds the exact cell means of a segment whose times count from `origin`, cut short at `until`.
    pub(crate) fn add(&mut self, segment: &Segment, origin: f64, until: f64, gain: f64) {
        let start = origin - self.start + segment.start;
        let end = (start + segment.seconds).min(until - self.start);
        if end <= start.max(0.0) {
            return;
        }
        let placed = Placed { shape: segment.shape, start, end, period: self.period };
        placed.add_to(self.watts, segment.load.watts * gain);
        if let Some(var) = &mut self.var
            && segment.load.var != 0.0
        {
            placed.add_to(var, segment.load.var * gain);
        }
    }
}

pub(crate) fn check_period(period: Duration) -> Result<()> {
    Error::check_setting("period", period, PERIODS)
}

/// A shape between two times that count from the first cell's start.
struct Placed {
    shape: Shape,
    start: f64,
    end: f64,
    period: f64,
}

impl Placed {
    fn add_to(&self, cells: &mut [f32], power: f64) {
        let first = (self.start / self.period) as usize;
        let scale = power / self.period;
        let mut before = self.shape.integral((-self.start).max(0.0));
        for (index, cell) in cells.iter_mut().enumerate().skip(first) {
            let edge = (index as i64 + 1) as f64 * self.period;
            let after = self.shape.integral(edge.min(self.end) - self.start);
            // Rounding must not leave a cell between two pulses below zero.
            *cell += (scale * (after - before).max(0.0)) as f32;
            if edge >= self.end {
                break;
            }
            before = after;
        }
    }
}
