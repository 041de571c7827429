use crate::calendar::{DAY, HOUR, MINUTE, index_of, summer};
use crate::dice::Dice;
use crate::load::Load;
use crate::region::Region;
use crate::trace::Trace;
use crate::window::Window;
use nilm_core::{Error, Result};
use rand::Rng;
use std::f64::consts::TAU;

/// The sun's position is worked out this often, with straight lines in between.
const STEP: f64 = 20.0 * MINUTE;
const STEPS_IN_DAY: i64 = (DAY / STEP) as i64;
const AXIAL_TILT_DEGREES: f64 = 23.44;

/// Solar panels on a roof, with their inverter and their weather.
///
/// ```
/// use nilm_core::Time;
/// use nilm_sim::{Region, Solar, Window};
/// use rand::SeedableRng;
/// use std::time::Duration;
///
/// let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
/// let panels = Solar::draw(Region::Europe, &mut rng).with_peak_watts(4000.0)?;
/// let mut day = [0.0; 48];
/// panels.fill(&mut Window::new(Time::default(), Duration::from_secs(1800), &mut day)?);
/// assert!(day[0] == 0.0 && day[24] < 0.0);
/// # Ok::<(), nilm_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Solar {
    peak_watts: f64,
    /// The inverter's limit, as a share of the panels' rating.
    limit: f64,
    /// The sine and cosine of the latitude.
    latitude: (f64, f64),
    /// The direction in which the panels face: west, south and up.
    normal: [f64; 3],
    /// Whether half of the panels face the opposite way.
    two_sided: bool,
    /// When the sun is highest by the home's clock, in seconds.
    noon: f64,
    /// The share of days that are clear, over the year.
    sunniness: f64,
    seed: u64,
}

/// One day's sun and clouds.
struct Weather {
    /// The sine and cosine of the sun's declination.
    declination: (f64, f64),
    /// The share of the time for which the sun is hidden, every three hours from midnight.
    cover: [f64; 9],
    /// Whether the clouds have edges, or the light changes smoothly.
    broken: bool,
    /// The share of a clear sky's power that comes through a cloud.
    shade: f64,
    /// The usual seconds between two changes of the light.
    pace: f64,
}

/// The state at the start of a step.
struct Knot {
    /// The share of the panels' rating that a clear sky would give.
    clear: f64,
    /// The share of that which the clouds let through.
    light: f64,
    dice: Dice,
}

impl Solar {
    /// Draws an array of 1.5 to 12 kW, with its latitude, tilt, orientation and climate.
    pub fn draw(region: Region, rng: &mut impl Rng) -> Self {
        let mut dice = Dice::new(rng.next_u64());
        let two_sided = dice.chance(0.15);
        let azimuth = if two_sided { dice.between(65.0..115.0) } else { 35.0 * dice.normal() }.to_radians();
        let tilt = dice.between(10.0..48.0).to_radians();
        Self {
            peak_watts: dice.skewed(region.either(1500.0..10_000.0, 3000.0..12_000.0)),
            limit: dice.between(0.6..1.05),
            latitude: dice.between(region.either(37.0..60.0, 26.0..50.0)).to_radians().sin_cos(),
            normal: [tilt.sin() * azimuth.sin(), tilt.sin() * azimuth.cos(), tilt.cos()],
            two_sided,
            noon: HOUR * dice.between(11.5..13.7),
            sunniness: dice.between(region.either(0.08..0.38, 0.2..0.6)),
            seed: dice.seed(),
        }
    }

    /// The same array with another rating.
    ///
    /// # Errors
    /// [`Error::Setting`] unless it is from 0 to 100 kW.
    pub fn with_peak_watts(self, peak_watts: f64) -> Result<Self> {
        Error::check_setting("peak_watts", peak_watts, 0.0..=100_000.0)?;
        Ok(Self { peak_watts, ..self })
    }

    /// The panels' rating.
    pub fn peak_watts(&self) -> f64 {
        self.peak_watts
    }

    /// Subtracts what the array generates during the window, as the mains see it.
    ///
    /// An array has one history, so windows that overlap agree, whatever their periods.
    pub fn fill(&self, window: &mut Window) {
        let span = window.span();
        let steps = index_of(span.start, STEP)..index_of(span.end, STEP) + 1;
        let mut trace = Trace::new();
        for day in index_of(span.start, DAY)..=index_of(span.end, DAY) {
            let weather = self.weather(day);
            let first = steps.start.max(day * STEPS_IN_DAY);
            let mut from = self.knot(first, &weather);
            for step in first..steps.end.min((day + 1) * STEPS_IN_DAY) {
                let to = self.knot(step + 1, &weather);
                if from.clear + to.clear > 0.0 {
                    trace.clear();
                    self.write_step(&mut trace, step, &weather, from, &to);
                    trace.place(window, step as f64 * STEP, f64::INFINITY, -1.0);
                }
                from = to;
            }
        }
    }

    fn weather(&self, day: i64) -> Weather {
        let mut dice = Dice::stream(!self.seed, day);
        let summer = summer(day);
        let declination = (AXIAL_TILT_DEGREES.to_radians() * summer).sin_cos();
        if dice.chance(self.sunniness + 0.08 * summer) {
            return Weather { declination, cover: [0.0; 9], broken: false, shade: 1.0, pace: 4.0 * STEP };
        }
        if dice.chance(0.38 - 0.18 * summer) {
            let shade = dice.skewed(0.06..0.35);
            return Weather { declination, cover: [1.0; 9], broken: false, shade, pace: 0.6 * STEP };
        }
        let usual = dice.between(0.1..1.0);
        let cover = std::array::from_fn(|_| usual + dice.between(-0.6..0.6));
        Weather {
            declination,
            cover,
            broken: true,
            shade: dice.between(0.18..0.45),
            pace: MINUTE * dice.skewed(2.0..12.0),
        }
    }

    fn knot(&self, step: i64, weather: &Weather) -> Knot {
        let mut dice = Dice::stream(self.seed, step);
        Knot { clear: self.clear_sky(step, weather), light: weather.light(step, &mut dice), dice }
    }

    fn clear_sky(&self, step: i64, weather: &Weather) -> f64 {
        let hour_angle = TAU * (step.rem_euclid(STEPS_IN_DAY) as f64 * STEP - self.noon) / DAY;
        let (sin_hour, cos_hour) = hour_angle.sin_cos();
        let (sin_latitude, cos_latitude) = self.latitude;
        let (sin_declination, cos_declination) = weather.declination;
        let up = sin_latitude * sin_declination + cos_latitude * cos_declination * cos_hour;
        if up <= 0.0 {
            return 0.0;
        }
        let west = cos_declination * sin_hour;
        let south = sin_latitude * cos_declination * cos_hour - cos_latitude * sin_declination;
        let level = up * self.normal[2];
        let sideways = west * self.normal[0] + south * self.normal[1];
        let front = (level + sideways).max(0.0);
        let facing = if self.two_sided { 0.5 * (front + (level - sideways).max(0.0)) } else { front };
        // A low sun shines through more air. The factors include the losses in panels and inverter.
        0.98 * facing * up / (up + 0.17) + 0.1 * up.sqrt()
    }

    /// Writes one step as a chain of straight lines: a cloud's edge, and then the time until the next one.
    fn write_step(&self, trace: &mut Trace, step: i64, weather: &Weather, from: Knot, to: &Knot) {
        let Knot { clear, mut light, mut dice } = from;
        let mut share = (clear * light).min(self.limit);
        let mut line_to = |trace: &mut Trace, time: f64, light: f64| {
            let next = ((clear + (to.clear - clear) * time / STEP) * light).min(self.limit);
            trace.ramp(time - trace.now(), Load::resistive(self.peak_watts), share, next);
            share = next;
        };

        loop {
            let stays = trace.now() + weather.pace * dice.between(0.1..1.9);
            let edge = stays + dice.between(8.0..70.0);
            if edge >= STEP {
                break;
            }
            if weather.broken {
                line_to(trace, stays, light);
            }
            light = weather.light(step, &mut dice);
            line_to(trace, edge, light);
        }
        line_to(trace, STEP, to.light);
    }
}

impl Weather {
    /// Draws the share of a clear sky's power that arrives. Bright clouds beside the sun can raise it above 1.
    fn light(&self, step: i64, dice: &mut Dice) -> f64 {
        let position = step.rem_euclid(STEPS_IN_DAY) as f64 * STEP / (3.0 * HOUR);
        let index = position as usize;
        let cover = self.cover[index] + (self.cover[index + 1] - self.cover[index]) * (position - index as f64);
        if dice.chance(cover) {
            self.shade * dice.about(0.35)
        } else {
            1.0 + cover.max(0.0) * dice.between(-0.25..0.25)
        }
    }
}
