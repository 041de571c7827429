//! One real appliance, cut into runs that can be replayed with changes.

use super::scene::Scene;
use super::strip::Overlay;
use crate::train::crops::jitter;
use nilm_core::{DAY, Kind, Recording, Result};
use nilm_window::{OnOff, resample};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rand_distr::Poisson;
use std::ops::Range;
use std::time::Duration;

/// Finer readings are averaged to this.
const FINEST_STEP: Duration = Duration::from_secs(6);
/// A run draws this much more than standby, and may pause for so long.
const ON_WATTS: f32 = 8.0;
const PAUSE: Duration = Duration::from_secs(20 * 60);
/// A trace of one run never idles, so a higher floor than this is no standby.
const MAX_STANDBY_WATTS: f32 = 15.0;
/// A run with less than this share of a typical run's energy is a door's lamp or a drain.
const LEAST_ENERGY: f64 = 0.04;
/// A machine that is on for more than this share of a day or more runs by itself.
const RESTLESS_SHARE: f64 = 0.3;
/// The power up to which a machine's draw is taken to be its motors', and beyond which its heater's.
const MOTOR_WATTS: f32 = 300.0;
/// Some traces hold only the days with a run, and some plugs were idle for long.
const RUNS_PER_DAY: Range<f64> = 0.7..7.0;
/// What a lively scene adds to that.
const FURTHER_RUNS_PER_DAY: f64 = 0.6;
/// A run's pace changes about this often.
const STAGE: Duration = Duration::from_secs(12 * 60);

pub(super) struct Specimen {
    step: Duration,
    habit: Habit,
}

enum Habit {
    /// It runs day and night, as a fridge does, so its readings are replayed in order.
    Restless(Vec<f32>),
    /// Someone starts it.
    Started { runs: Vec<Vec<f32>>, per_day: f64 },
}

/// How a replayed machine differs from the recorded one.
struct Variant {
    motor_gain: f32,
    heater_gain: f32,
    pace: f32,
}

impl Specimen {
    /// From a recording whose mains are the one appliance. There is none if it is never on.
    pub fn new(name: &str, trace: &Recording) -> Result<Option<Self>> {
        let step = trace.period().max(FINEST_STEP);
        let trace = resample(trace, step)?;
        let mut known: Vec<f32> =
            trace.mains().iter().filter(|watts| !watts.is_nan()).map(|watts| watts.max(0.0)).collect();
        let days = (step * known.len() as u32).div_duration_f64(DAY);
        let readings = known.clone();
        known.sort_unstable_by(f32::total_cmp);
        let Some(&median) = known.get(known.len() / 2) else { return Ok(None) };
        let standby = if median < MAX_STANDBY_WATTS { median } else { known[known.len() / 20].min(MAX_STANDBY_WATTS) };
        let on = known.iter().filter(|&&watts| watts > standby + ON_WATTS).count();
        if on == 0 {
            return Ok(None);
        }
        if Kind::from_name(name) == Some(Kind::Fridge)
            || (days >= 0.5 && on as f64 > RESTLESS_SHARE * known.len() as f64)
        {
            return Ok(Some(Self { step, habit: Habit::Restless(readings) }));
        }

        let mut found = OnOff::above(standby + ON_WATTS).min_off(PAUSE).activations(&trace, trace.mains())?;
        let energies = || found.iter().map(|run| run.kilowatt_hours);
        let typical = energies().map(|energy| energy * energy).sum::<f64>() / energies().sum::<f64>();
        found.retain(|run| run.kilowatt_hours >= LEAST_ENERGY * typical);
        let working = |watts: &[f32]| watts.iter().map(|watts| (watts - standby).max(0.0)).collect();
        let runs: Vec<Vec<f32>> =
            found.iter().map(|run| working(&trace.mains()[trace.rows_within(run.start..run.end)])).collect();
        // A short trace was made for its run, and tells nothing of how often there is one.
        let per_day = runs.len() as f64 / days.max(1.0);
        Ok(Some(Self { step, habit: Habit::Started { runs, per_day } }))
    }

    /// How much it is worth beside others of its kind: more with more runs, but far from in proportion.
    pub fn weight(&self) -> f64 {
        match &self.habit {
            Habit::Restless(readings) => {
                (self.step * readings.len() as u32).div_duration_f64(DAY / 8).max(1.0).powf(0.25)
            }
            Habit::Started { runs, .. } => (runs.len() as f64).powf(0.25),
        }
    }

    /// Adds what a machine like this one draws.
    pub fn fill(&self, rng: &mut ChaCha8Rng, scene: &Scene, cells: &mut [f32]) {
        let Scene { spread, period, .. } = *scene;
        let variant = Variant {
            motor_gain: jitter(rng, 2.5 * spread),
            heater_gain: jitter(rng, spread),
            pace: jitter(rng, 1.5 * spread),
        };
        let width = period.div_duration_f64(self.step);
        match &self.habit {
            Habit::Restless(readings) => {
                let overlay = Overlay {
                    first: rng.random_range(0.0..readings.len() as f64),
                    width: width * f64::from(variant.pace),
                };
                overlay.add_looped(readings, jitter(rng, 1.5 * spread), cells);
            }
            Habit::Started { runs, per_day } => {
                let days = (period * cells.len() as u32).div_duration_f64(DAY);
                let further = if scene.is_lively() { FURTHER_RUNS_PER_DAY } else { 0.0 };
                let per_day = per_day.clamp(RUNS_PER_DAY.start, RUNS_PER_DAY.end) + further;
                let expected = days * per_day * f64::from(jitter(rng, 0.4));
                let count: f64 = rng.sample(Poisson::new(expected).expect("some runs are expected"));
                let mut free = f64::MIN;
                let span = width * cells.len() as f64;
                let mut starts: Vec<f64> = (0..count as usize).map(|_| rng.random_range(-0.1 * span..span)).collect();
                starts.sort_unstable_by(f64::total_cmp);
                for start in starts {
                    let recorded = runs.choose(rng).expect("it was on");
                    let run = self.replay(rng, recorded, &variant, spread);
                    let start = start.max(free);
                    Overlay { first: -start, width }.add_once(&run, 1.0, cells);
                    free = start + (run.len() as f64) + PAUSE.div_duration_f64(self.step) * rng.random::<f64>();
                }
            }
        }
    }

    /// The run with other gains, and each of its stages at another pace.
    fn replay(&self, rng: &mut ChaCha8Rng, run: &[f32], variant: &Variant, spread: f32) -> Vec<f32> {
        let new_stage = self.step.div_duration_f64(STAGE).min(1.0);
        let mut replayed = Vec::with_capacity(run.len());
        let mut place = 0.0;
        let mut pace = variant.pace * jitter(rng, 2.0 * spread);
        while let Some(&watts) = run.get(place as usize) {
            let motors = watts.min(MOTOR_WATTS);
            // A heater that is alone, as a kettle's is, has no motors beneath it.
            let motor_gain = if watts < 2.0 * MOTOR_WATTS { variant.motor_gain.min(2.0) } else { variant.heater_gain };
            replayed.push(motors * motor_gain + (watts - motors) * variant.heater_gain);
            if rng.random_bool(new_stage) {
                pace = variant.pace * jitter(rng, 2.0 * spread);
            }
            place += pace;
        }
        replayed
    }
}
