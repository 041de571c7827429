use crate::calendar::MINUTE;
use crate::dice::Dice;
use crate::window::Window;
use nilm_core::{Error, Result};
use rand::Rng;
use std::time::Duration;

/// Meters that report less often than this count energy, and so give means.
const LONGEST_SNAPSHOT_PERIOD: Duration = Duration::from_secs(120);
/// The time over which the supply voltage forgets where it was.
const DRIFT_SECONDS: f64 = 30.0 * MINUTE;

/// How a meter's readings differ from the true mean power. The default is an ideal meter.
///
/// ```
/// use nilm_sim::{Home, Meter};
///
/// let meter = Meter::default().resolution(10.0).import_only(true);
/// let day = Home::new(1).days(1).solar(4000.0).meter(meter).simulate()?;
/// assert!(day.mains().iter().all(|&watts| watts >= 0.0 && watts % 10.0 == 0.0));
/// # Ok::<(), nilm_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Meter {
    jitter: f32,
    snapshots: bool,
    resolution: f32,
    noise: f32,
    ripple: f32,
    drift: f32,
    gain_error: f32,
    spikes: f32,
    stalls: f32,
    apparent: bool,
    import_only: bool,
}

impl Meter {
    /// Draws the habits of a meter that reports at this period.
    pub fn draw(period: Duration, rng: &mut impl Rng) -> Self {
        let mut dice = Dice::new(rng.next_u64());
        let seconds = period.as_secs_f64().max(1.0);
        let fine = period <= LONGEST_SNAPSHOT_PERIOD;
        // Errors average out over a longer period.
        let averaging = (8.0 / seconds).sqrt().min(1.0);
        let watt_hour = 3600.0 / seconds;
        let resolution = if seconds >= MINUTE && dice.chance(0.08) {
            watt_hour
        } else {
            dice.pick(&[0.0, 1.0, 1.0, 1.0, 5.0, 10.0])
        };
        Self {
            jitter: (dice.maybe(0.5, 0.0..0.3) * averaging) as f32,
            snapshots: fine && dice.chance(0.3),
            resolution: resolution as f32,
            noise: (dice.skewed(0.3..10.0) * averaging) as f32,
            ripple: (dice.skewed(0.002..0.012) * averaging.sqrt()) as f32,
            drift: dice.between(0.003..0.025) as f32,
            gain_error: (0.02 * dice.normal()).clamp(-0.1, 0.1) as f32,
            spikes: if fine { dice.maybe(0.3, 0.0..0.002) as f32 } else { 0.0 },
            stalls: if fine { (dice.maybe(0.25, 0.0..0.1) * averaging.powi(2)) as f32 } else { 0.0 },
            apparent: fine && dice.chance(0.2),
            import_only: dice.chance(0.3),
        }
    }

    /// Each reading is taken early or late by up to this share of a period, from 0 to 0.5.
    pub fn jitter(self, jitter: f32) -> Self {
        Self { jitter, ..self }
    }

    /// Whether it reads the power at an instant, so that a cell in which the power steps shows one level or the other.
    pub fn snapshots(self, snapshots: bool) -> Self {
        Self { snapshots, ..self }
    }

    /// Readings are rounded to a multiple of this many watts, from 0.001 to 10,000. Zero leaves them as they are.
    pub fn resolution(self, resolution: f32) -> Self {
        Self { resolution, ..self }
    }

    /// The standard deviation of the noise that is added to each reading, from 0 to 1,000 W.
    pub fn noise(self, noise: f32) -> Self {
        Self { noise, ..self }
    }

    /// The standard deviation of quick changes in power that follow the supply voltage, as a share from 0 to 0.1.
    pub fn ripple(self, ripple: f32) -> Self {
        Self { ripple, ..self }
    }

    /// Like the [`ripple`](Self::ripple), for changes that last about half an hour.
    pub fn drift(self, drift: f32) -> Self {
        Self { drift, ..self }
    }

    /// Readings are too high by this share, from -0.5 to 0.5.
    pub fn gain_error(self, gain_error: f32) -> Self {
        Self { gain_error, ..self }
    }

    /// This share of the readings, from 0 to 0.1, is too high by 300 to 3,000 W, as when one catches a motor starting.
    pub fn spikes(self, spikes: f32) -> Self {
        Self { spikes, ..self }
    }

    /// This share of the readings, from 0 to 0.5, is lost, and the one before is repeated.
    pub fn stalls(self, stalls: f32) -> Self {
        Self { stalls, ..self }
    }

    /// Whether it reports apparent power, as a current clamp does. Export then looks like import.
    pub fn apparent(self, apparent: bool) -> Self {
        Self { apparent, ..self }
    }

    /// Whether it reports zero while the home exports.
    pub fn import_only(self, import_only: bool) -> Self {
        Self { import_only, ..self }
    }

    /// Replaces the true means in a window by this meter's readings.
    ///
    /// Apparent power uses the window's reactive power, or a typical home's if the window has none.
    /// A missing value (NaN) stays missing, and does not spread.
    ///
    /// # Errors
    /// [`Error::Setting`] if a habit is outside its range. The window is then unchanged.
    pub fn apply(&self, window: &mut Window, rng: &mut impl Rng) -> Result<()> {
        self.check()?;
        // Both channels are read at the same instants and voltages, so they get the same draws.
        let seed = rng.next_u64();
        self.measure(window.watts, window.period, seed);
        if let Some(var) = &mut window.var {
            self.measure(var, window.period, seed);
        }
        for (index, watts) in window.watts.iter_mut().enumerate() {
            if self.import_only && *watts < 0.0 {
                *watts = 0.0;
            } else if self.apparent {
                let var = window.var.as_ref().map_or_else(|| typical_var(*watts), |var| var[index]);
                *watts = (*watts * *watts + var * var).sqrt();
            }
        }
        self.round(window.watts);
        if let Some(var) = &mut window.var {
            self.round(var);
        }
        Ok(())
    }

    pub(crate) fn needs_reactive(&self) -> bool {
        self.apparent
    }

    pub(crate) fn check(&self) -> Result<()> {
        Error::check_setting("jitter", self.jitter, 0.0..=0.5)?;
        if self.resolution != 0.0 {
            Error::check_setting("resolution", self.resolution, 0.001..=10_000.0)?;
        }
        Error::check_setting("noise", self.noise, 0.0..=1000.0)?;
        Error::check_setting("ripple", self.ripple, 0.0..=0.1)?;
        Error::check_setting("drift", self.drift, 0.0..=0.1)?;
        Error::check_setting("spikes", self.spikes, 0.0..=0.1)?;
        Error::check_setting("stalls", self.stalls, 0.0..=0.5)?;
        Error::check_setting("gain_error", self.gain_error, -0.5..=0.5)
    }

    fn measure(&self, cells: &mut [f32], period: f64, seed: u64) {
        if self.jitter > 0.0 {
            shift_edges(cells, self.jitter, &mut Dice::stream(seed, 0));
        }
        if self.snapshots {
            sharpen_steps(cells, &mut Dice::stream(seed, 1));
        }
        self.add_errors(cells, period, &mut Dice::stream(seed, 2));
        if self.spikes > 0.0 {
            add_spikes(cells, self.spikes, &mut Dice::stream(seed, 3));
        }
        if self.stalls > 0.0 {
            repeat_readings(cells, self.stalls, &mut Dice::stream(seed, 4));
        }
    }

    fn add_errors(&self, cells: &mut [f32], period: f64, dice: &mut Dice) {
        let memory = (-period / DRIFT_SECONDS).exp() as f32;
        let renewal = self.drift * (1.0 - memory * memory).sqrt();
        let mut drift = self.drift * dice.normal() as f32;
        for cell in cells {
            drift = memory * drift + renewal * dice.normal() as f32;
            let voltage = 1.0 + drift + self.ripple * dice.normal() as f32;
            *cell = *cell * voltage * (1.0 + self.gain_error) + self.noise * dice.normal() as f32;
        }
    }

    fn round(&self, cells: &mut [f32]) {
        if self.resolution > 0.0 {
            for cell in cells {
                *cell = (*cell / self.resolution).round() * self.resolution;
            }
        }
    }
}

/// Motors and electronics make up the first few hundred watts of a home, and heaters most of the rest.
fn typical_var(watts: f32) -> f32 {
    0.5 * watts.abs().min(400.0) + 0.04 * watts.abs()
}

/// Takes each cell's mean over a stretch that is early or late, and so reaches into a neighbour.
fn shift_edges(cells: &mut [f32], jitter: f32, dice: &mut Dice) {
    with_neighbours(cells, |before, cell, after| {
        let shift = jitter * dice.between(-1.0..1.0) as f32;
        cell + shift.abs() * (if shift < 0.0 { before } else { after } - cell)
    });
}

/// Gives a cell that lies between its neighbours the level of one of them, with the odds that keep its mean.
fn sharpen_steps(cells: &mut [f32], dice: &mut Dice) {
    with_neighbours(cells, |before, cell, after| {
        let instant = dice.between(0.0..1.0) as f32;
        let share_after = (cell - before) / (after - before);
        if !(0.0..=1.0).contains(&share_after) {
            cell
        } else if instant < share_after {
            after
        } else {
            before
        }
    });
}

fn add_spikes(cells: &mut [f32], share: f32, dice: &mut Dice) {
    for cell in cells {
        if dice.chance(share.into()) {
            *cell += dice.skewed(300.0..3000.0) as f32;
        }
    }
}

fn repeat_readings(cells: &mut [f32], share: f32, dice: &mut Dice) {
    for index in 1..cells.len() {
        let lost = dice.chance(share.into());
        if lost && !cells[index - 1].is_nan() && !cells[index].is_nan() {
            cells[index] = cells[index - 1];
        }
    }
}

/// Replaces each cell by a function of its own and its neighbours' old values. A cell stands in for a
/// neighbour that is missing.
fn with_neighbours(cells: &mut [f32], mut change: impl FnMut(f32, f32, f32) -> f32) {
    let mut before = f32::NAN;
    for index in 0..cells.len() {
        let cell = cells[index];
        let after = cells.get(index + 1).copied().unwrap_or(f32::NAN);
        let known = |neighbour: f32| if neighbour.is_nan() { cell } else { neighbour };
        cells[index] = change(known(before), cell, known(after));
        before = cell;
    }
}
