use crate::calendar::HOUR;
use crate::dice::Dice;
use crate::load::Load;
use crate::segment::{Segment, Shape};
use crate::window::Window;
use nilm_core::{Error, Result};
use std::time::Duration;

/// One run of a machine, as steps, ramps and trains of pulses in continuous time.
///
/// ```
/// use nilm_core::Time;
/// use nilm_sim::{Device, Kind, Region, Window};
/// use rand::SeedableRng;
/// use std::time::Duration;
///
/// let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
/// let boil = Device::draw(Kind::Kettle, Region::Europe, &mut rng).run(&mut rng);
/// let mut watts = [0.0; 60];
/// boil.add_to(&mut Window::new(Time::default(), Duration::from_secs(60), &mut watts)?, 90.0, 1.0)?;
/// let kilowatt_hours = f64::from(watts.iter().sum::<f32>()) / 60_000.0;
/// assert!((kilowatt_hours - boil.kilowatt_hours()).abs() < 1e-6);
/// # Ok::<(), nilm_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// These may overlap, as a heater does the pump.
    segments: Vec<Segment>,
    /// Where the next segment begins.
    now: f64,
}

impl Trace {
    /// The time from the start of the run until it last draws power.
    pub fn duration(&self) -> Duration {
        Duration::from_secs_f64(self.seconds())
    }

    /// The run's active energy.
    pub fn kilowatt_hours(&self) -> f64 {
        self.integral(|load| load.watts) / (1000.0 * HOUR)
    }

    /// The run's mean active power.
    pub fn mean_watts(&self) -> f64 {
        self.integral(|load| load.watts) / self.seconds()
    }

    /// The run's mean reactive power, which is positive for a motor.
    pub fn mean_var(&self) -> f64 {
        self.integral(|load| load.var) / self.seconds()
    }

    /// Adds the run's exact cell means, times `gain`. The run begins `offset` seconds after the window does,
    /// and whatever lies outside the window is left out.
    ///
    /// # Errors
    /// [`Error::Setting`] unless the offset is finite and the gain is within ±1,000.
    pub fn add_to(&self, window: &mut Window, offset: f64, gain: f64) -> Result<()> {
        Error::check_setting("offset", offset, f64::MIN..=f64::MAX)?;
        Error::check_setting("gain", gain, -1000.0..=1000.0)?;
        self.place(window, window.span().start + offset, f64::INFINITY, gain);
        Ok(())
    }

    /// Adds the run from the Unix second `origin`, cut short at `until`.
    pub(crate) fn place(&self, window: &mut Window, origin: f64, until: f64, gain: f64) {
        for segment in &self.segments {
            window.add(segment, origin, until, gain);
        }
    }

    pub(crate) fn seconds(&self) -> f64 {
        self.segments.iter().map(|segment| segment.start + segment.seconds).fold(0.0, f64::max)
    }

    fn integral(&self, power: impl Fn(Load) -> f64) -> f64 {
        self.segments.iter().map(|segment| power(segment.load) * segment.shape.integral(segment.seconds)).sum()
    }
}

/// The steps in which machines write their runs. Each one moves the clock on, unless it says otherwise.
impl Trace {
    pub(crate) fn new() -> Self {
        Self { segments: Vec::with_capacity(16), now: 0.0 }
    }

    pub(crate) fn clear(&mut self) {
        self.segments.clear();
        self.now = 0.0;
    }

    pub(crate) fn now(&self) -> f64 {
        self.now
    }

    /// Moves the clock, so that another component can run over the same time.
    pub(crate) fn seek(&mut self, time: f64) {
        self.now = time;
    }

    pub(crate) fn wait(&mut self, seconds: f64) {
        self.now += seconds;
    }

    fn push(&mut self, seconds: f64, load: Load, shape: Shape) {
        if seconds <= 0.0 {
            return;
        }
        if load.watts > 0.0 {
            self.segments.push(Segment { start: self.now, seconds, load, shape });
        }
        self.now += seconds;
    }

    pub(crate) fn hold(&mut self, seconds: f64, load: Load) {
        self.push(seconds, load, Shape::Ramp { from: 1.0, slope: 0.0 });
    }

    /// Goes in a straight line from one multiple of the load to another.
    pub(crate) fn ramp(&mut self, seconds: f64, load: Load, from: f64, to: f64) {
        self.push(seconds, load, Shape::line(from, to, seconds));
    }

    /// Switches the load on for `duty` of each `cycle`.
    pub(crate) fn pulse(&mut self, seconds: f64, load: Load, cycle: f64, duty: f64) {
        self.push(seconds, load, Shape::Pulses { on: cycle * duty.min(1.0), cycle });
    }

    /// Adds a steady load from the time `since` until now, leaving the clock where it is.
    pub(crate) fn underlay(&mut self, since: f64, load: Load) {
        let now = self.now;
        self.seek(since);
        self.hold(now - since, load);
        self.seek(now);
    }

    /// Starts at `1 + excess` times the load and nears it exponentially, with the time constant `tau`.
    pub(crate) fn settle(&mut self, seconds: f64, load: Load, excess: f64, tau: f64) {
        // Pairs of a length in time constants and the share of the excess that is left after it.
        const CURVE: [(f64, f64); 4] = [(0.4, 0.66), (0.6, 0.36), (1.0, 0.13), (2.0, 0.0)];
        let mut left = seconds;
        let mut from = 1.0 + excess;
        for (length, share) in CURVE {
            let to = 1.0 + excess * share;
            let piece = left.min(length * tau);
            self.push(piece, load, Shape::line(from, to, length * tau));
            left -= piece;
            from = to;
        }
        self.hold(left, load);
    }

    /// Steps to a new level within `spread` of the load about every `step` seconds.
    pub(crate) fn wander(&mut self, seconds: f64, load: Load, spread: f64, step: f64, dice: &mut Dice) {
        let mut left = seconds;
        while left > 0.0 {
            let piece = left.min(step * dice.about(0.85));
            self.hold(piece, load * dice.about(spread));
            left -= piece;
        }
    }

    /// Rests and runs by turns, as a thermostat does, with each time varying by `spread`.
    pub(crate) fn cycle(&mut self, seconds: f64, load: Load, cycle: f64, duty: f64, spread: f64, dice: &mut Dice) {
        let end = self.now + seconds;
        while self.now < end {
            self.wait(cycle * (1.0 - duty) * dice.about(spread));
            self.hold((cycle * duty * dice.about(spread)).min(end - self.now), load);
        }
        self.seek(end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use approx::assert_abs_diff_eq;
    use nilm_core::Time;

    #[test]
    fn cells_match_means_worked_out_by_hand() {
        let mut trace = Trace::new();
        trace.hold(15.0, Load::resistive(100.0));
        trace.ramp(10.0, Load::resistive(200.0), 0.0, 1.0);
        trace.pulse(15.0, Load::motor(400.0, 0.8), 4.0, 0.25);
        trace.underlay(30.0, Load::resistive(7.0));
        let mut watts = [0.0; 5];
        let mut var = [0.0; 5];
        let window = Window::new(Time::default(), Duration::from_secs(10), &mut watts).unwrap();
        trace.add_to(&mut window.with_reactive(&mut var).unwrap(), 0.0, 1.0).unwrap();
        // The pulses begin at 25, 29, 33 and 37 s.
        assert_abs_diff_eq!(watts[..], [100.0, 50.0 + 25.0, 75.0 + 80.0, 80.0 + 7.0, 0.0], epsilon = 1e-4);
        assert_abs_diff_eq!(var[..], [0.0, 0.0, 60.0, 60.0, 0.0], epsilon = 1e-4);
        assert_eq!(trace.duration(), Duration::from_secs(40));
        assert_abs_diff_eq!(trace.kilowatt_hours(), 4170.0 / 3.6e6, epsilon = 1e-12);
        assert_abs_diff_eq!(trace.mean_var(), 30.0, epsilon = 1e-9);
    }
}
