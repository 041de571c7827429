use nilm_core::{DAY, Time};
use serde::{Deserialize, Serialize};

/// How well one appliance was estimated. A score whose denominator is zero is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// The share of on rows that were estimated as on.
    pub recall: Option<f64>,
    /// The share of rows estimated as on that were on.
    pub precision: Option<f64>,
    /// The harmonic mean of recall and precision; `None` if the appliance was never on.
    pub f1: Option<f64>,
    /// Mean absolute error, in watts.
    pub mae: Option<f64>,
    /// Signal aggregate error, |Σŷ − Σy| / Σy: the relative error in total energy.
    pub sae: Option<f64>,
    /// Estimation accuracy, 1 − Σ|ŷ − y| / 2Σy.
    pub ea: Option<f64>,
}

impl Scores {
    /// Scores (truth, estimate) pairs of watts, skipping those that hold a NaN.
    pub fn of(pairs: impl IntoIterator<Item = (f32, f32)>, on_watts: f32) -> Self {
        let mut tally = Tally::default();
        pairs.into_iter().for_each(|(truth, estimate)| tally.add(truth, estimate, on_watts, 1));
        tally.scores()
    }

    /// Each score's mean over the entries in which it is defined.
    pub fn average(all: impl IntoIterator<Item = Self>) -> Self {
        let all: Vec<Self> = all.into_iter().collect();
        let mean = |score: fn(Self) -> Option<f64>| {
            let defined = || all.iter().copied().filter_map(score);
            ratio(defined().sum(), defined().count() as f64)
        };
        Self {
            recall: mean(|scores| scores.recall),
            precision: mean(|scores| scores.precision),
            f1: mean(|scores| scores.f1),
            mae: mean(|scores| scores.mae),
            sae: mean(|scores| scores.sae),
            ea: mean(|scores| scores.ea),
        }
    }
}

/// The sums that scores are made of.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub rows: usize,
    on: usize,
    said_on: usize,
    both_on: usize,
    truth: f64,
    estimate: f64,
    error: f64,
}

impl Tally {
    /// Counts `rows` equal rows.
    pub fn add(&mut self, truth: f32, estimate: f32, on_watts: f32, rows: usize) {
        if truth.is_nan() || estimate.is_nan() {
            return;
        }
        self.rows += rows;
        self.on += rows * usize::from(truth > on_watts);
        self.said_on += rows * usize::from(estimate > on_watts);
        self.both_on += rows * usize::from(truth.min(estimate) > on_watts);
        self.truth += rows as f64 * f64::from(truth);
        self.estimate += rows as f64 * f64::from(estimate);
        self.error += rows as f64 * f64::from((truth - estimate).abs());
    }

    pub fn mean_truth(&self) -> Option<f64> {
        ratio(self.truth, self.rows as f64)
    }

    pub fn scores(&self) -> Scores {
        let (on, said_on, both_on) = (self.on as f64, self.said_on as f64, self.both_on as f64);
        Scores {
            recall: ratio(both_on, on),
            precision: ratio(both_on, said_on),
            f1: ratio(2.0 * both_on, on + said_on).filter(|_| self.on > 0),
            mae: ratio(self.error, self.rows as f64),
            sae: ratio((self.estimate - self.truth).abs(), self.truth),
            ea: ratio(self.error, 2.0 * self.truth).map(|lost| 1.0 - lost),
        }
    }
}

/// The sums that the error in daily energy is made of. Rows must come in order of time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DailyTally {
    day: i64,
    /// The estimate less the truth, on that day so far.
    surplus: f64,
    earlier_error: f64,
    truth: f64,
}

impl DailyTally {
    pub fn add(&mut self, time: Time, truth: f32, estimate: f32) {
        let day = time.micros().div_euclid(DAY.as_micros() as i64);
        if day != self.day {
            self.earlier_error += std::mem::take(&mut self.surplus).abs();
            self.day = day;
        }
        self.surplus += f64::from(estimate - truth);
        self.truth += f64::from(truth);
    }

    pub fn error(&self) -> Option<f64> {
        ratio(self.earlier_error + self.surplus.abs(), self.truth)
    }
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}
