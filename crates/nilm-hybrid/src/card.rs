//! What a model says about itself: where it comes from, and how wrong it has been.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A model is said to beat guessing "off" only by this margin. One that is nearly always off scores just under 1.
const USEFUL_ERROR: f64 = 0.95;

/// A model's licence, its sources, and its errors in homes that it was not trained on.
///
/// A model that you fit has an empty card, until you give it one [`with_card`](crate::HybridModel::with_card).
///
/// ```
/// let model = nilm_hybrid::HybridModel::built_in(std::time::Duration::from_secs(60))?;
/// let dishwasher = model.card().errors_of("dishwasher").unwrap();
/// println!("{:.2} of the error of guessing off, in {} homes", dishwasher.error, dishwasher.homes);
/// # Ok::<(), nilm_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Card {
    /// The licence of the weights.
    pub licence: Option<String>,
    /// The data that it was trained on.
    pub sources: Vec<Source>,
    /// One for each appliance, unseen home and period.
    pub measurements: Vec<Measurement>,
    /// The appliances that it does not estimate, since at its period it did not beat guessing "off".
    pub withheld: Vec<String>,
    /// Those that it does not estimate, since they did not run in the days that it was fine-tuned on.
    pub idle: Vec<String>,
}

/// A data set that a model was trained on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// Its short name.
    pub name: String,
    /// Its licence.
    pub licence: String,
    /// Its authors, with any notice that the licence calls for.
    pub credit: String,
}

/// How well one appliance was estimated in one home. Guessing "off" has errors of 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// The appliance.
    pub appliance: String,
    /// The home.
    pub home: String,
    /// The seconds between the rows.
    pub period: f64,
    /// The mean absolute error, over the appliance's mean power.
    pub error: f64,
    /// The same for each day's energy.
    pub daily_error: f64,
    /// The estimated energy over the true one.
    pub energy: f64,
    /// What the appliance truly used in a day.
    #[serde(default)]
    pub kilowatt_hours_per_day: f64,
}

/// One appliance's [`Measurement`]s together.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Errors {
    /// How many measurements there are.
    pub homes: usize,
    /// The geometric mean of their errors.
    pub error: f64,
    /// The geometric mean of their daily errors.
    pub daily_error: f64,
    /// The least and the most energy that was estimated, over the true one.
    pub energy: (f64, f64),
    /// The geometric mean of what the appliance truly used in a day.
    pub kilowatt_hours_per_day: f64,
}

impl Errors {
    /// Whether the model beat guessing "off" by a twentieth or more, on power or on daily energy.
    pub fn beat_off(&self) -> bool {
        self.error.min(self.daily_error) <= USEFUL_ERROR
    }
}

impl Card {
    /// The appliances that the model does not estimate, for either reason.
    pub fn left_out(&self) -> impl Iterator<Item = &String> {
        self.withheld.iter().chain(&self.idle)
    }

    /// After fine-tuning, the credits still hold, but the errors were another model's. What is `metered` can
    /// now be found, unless it was `idle`.
    #[cfg(feature = "train")]
    pub(crate) fn adapt(&mut self, metered: &[String], idle: Vec<String>) {
        self.measurements.clear();
        self.withheld.retain(|name| !metered.contains(name));
        self.idle.retain(|name| !metered.contains(name));
        self.idle.extend(idle);
    }

    /// The measured errors of an appliance, if there are any.
    pub fn errors_of(&self, appliance: &str) -> Option<Errors> {
        let own: Vec<_> = self.measurements.iter().filter(|measured| measured.appliance == appliance).collect();
        let mean = |error: fn(&Measurement) -> f64| {
            (own.iter().map(|measured| error(measured).ln()).sum::<f64>() / own.len() as f64).exp()
        };
        let energies = || own.iter().map(|measured| measured.energy);
        let energy = energies().reduce(f64::min).zip(energies().reduce(f64::max))?;
        Some(Errors {
            homes: own.len(),
            error: mean(|measured| measured.error),
            daily_error: mean(|measured| measured.daily_error),
            energy,
            kilowatt_hours_per_day: mean(|measured| measured.kilowatt_hours_per_day),
        })
    }

    /// Keeps the measurements at the finest period that is at least `seconds`, or else at the coarsest.
    pub(crate) fn keep_period(&mut self, seconds: f64) {
        let periods = || self.measurements.iter().map(|measured| measured.period);
        let kept = periods().filter(|&period| period >= seconds).reduce(f64::min).or(periods().reduce(f64::max));
        self.measurements.retain(|measured| Some(measured.period) == kept);
    }

    fn write_errors(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names: Vec<&str> = vec![];
        for measured in &self.measurements {
            if !names.contains(&&*measured.appliance) {
                names.push(&measured.appliance);
            }
        }
        let width = names.iter().map(|name| name.chars().count()).fold(9, usize::max);
        writeln!(f, "Errors in homes that it was not trained on. Guessing \"off\" scores 1.")?;
        writeln!(f, "{:width$} {:>5} {:>6} {:>6}  energy found", "appliance", "homes", "power", "daily")?;
        for (name, errors) in names.into_iter().filter_map(|name| Some((name, self.errors_of(name)?))) {
            let Errors { homes, error, daily_error, energy: (least, most), .. } = errors;
            write!(
                f,
                "{name:width$} {homes:>5} {error:>6.2} {daily_error:>6.2}  {:.0}% to {:.0}%",
                100.0 * least,
                100.0 * most
            )?;
            writeln!(
                f,
                "{}",
                if self.withheld.iter().any(|withheld| withheld == name) { "; not estimated" } else { "" }
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.measurements.is_empty() {
            writeln!(f, "It holds no measured errors; `nilm evaluate` scores it on a recording with submeters.")?;
        } else {
            self.write_errors(f)?;
        }
        write!(f, "\nlicence   {}", self.licence.as_deref().unwrap_or("not stated"))?;
        if self.sources.is_empty() {
            write!(f, "\nsources   not stated")?;
        }
        for Source { name, licence, credit } in &self.sources {
            write!(f, "\nsource    {name} ({licence}): {credit}")?;
        }
        Ok(())
    }
}
