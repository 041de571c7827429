//! Scores an estimate that comes in pieces.

use crate::metrics::Tally;
use crate::{ApplianceReport, Report};
use nilm_core::{Appliance, Estimate};

#[derive(Clone, Debug, Default)]
pub(crate) struct Scorer(Vec<Scored>);

#[derive(Clone, Debug)]
struct Scored {
    appliance: Appliance,
    model: Tally,
    /// The scored readings, as runs of equal ones. The guess of their mean has to wait for the last.
    truths: Vec<(f32, u32)>,
}

impl Scorer {
    /// Every piece must have the same appliances.
    pub fn add(&mut self, estimate: &Estimate) {
        let blank =
            |appliance: &Appliance| Scored { appliance: appliance.clone(), model: Tally::default(), truths: vec![] };
        if self.0.is_empty() {
            self.0 = estimate.appliances().iter().map(blank).collect();
        }
        for (Scored { appliance, model, truths }, watts) in self.0.iter_mut().zip(estimate.watts().outer_iter()) {
            let pairs = estimate.recording().submeter(&appliance.name).unwrap_or_default().iter().zip(watts);
            for (&truth, &watts) in pairs.filter(|(truth, watts)| !truth.is_nan() && !watts.is_nan()) {
                model.add(truth, watts, appliance.on_watts, 1);
                match truths.last_mut() {
                    Some((last, rows)) if *last == truth && *rows < u32::MAX => *rows += 1,
                    _ => truths.push((truth, 1)),
                }
            }
        }
    }

    /// `None` if no row had both a reading and an estimate.
    pub fn report(&self) -> Option<Report> {
        let any = self.0.iter().any(|scored| scored.model.rows > 0);
        any.then(|| Report { appliances: self.0.iter().map(Scored::report).collect() })
    }
}

impl Scored {
    fn report(&self) -> ApplianceReport {
        let Appliance { name, on_watts } = self.appliance.clone();
        let constant = |guess: f32| {
            let mut tally = Tally::default();
            self.truths.iter().for_each(|&(truth, rows)| tally.add(truth, guess, on_watts, rows as usize));
            tally.scores()
        };
        let (always_off, mean) = (constant(0.0), constant(self.model.mean_truth().unwrap_or(0.0) as f32));
        ApplianceReport { name, on_watts, rows: self.model.rows, model: self.model.scores(), always_off, mean }
    }
}
