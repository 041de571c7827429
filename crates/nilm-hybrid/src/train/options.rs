//! What the settings mean for a fit.

use crate::settings::{Hybrid, Preset, Selection};
use nilm_core::{Error, PERIODS, Result, Selector};
use nilm_hull::{ApproxHull, CertifiedHull, RandomRows};
use nilm_nn::Weights;
use nilm_torch::{Parameters, Torch};
use std::sync::Arc;

/// The share of the windows that a selector chooses, where it would otherwise decide nothing.
const SELECTED_SHARE: f64 = 0.5;
const PAPER_VALIDATION: f64 = 0.1;

impl Hybrid {
    pub(super) fn check(&self) -> Result<()> {
        Torch::on(self.device)?;
        let periods = PERIODS.start().as_secs_f64()..=PERIODS.end().as_secs_f64();
        let ranges = [
            ("period", self.period, periods),
            ("look_ahead", self.look_ahead, 0.0..=PERIODS.end().as_secs_f64()),
            ("validation", self.validation, 0.0..=0.5),
            ("share", self.share, 1e-6..=1.0),
        ];
        for (name, value, range) in ranges {
            if let Some(value) = value {
                Error::check_setting(name, value, range)?;
            }
        }
        for &watts in self.on_watts.values() {
            Error::check_setting("on_watts", watts, 0.0..1e6)?;
        }
        if !self.is_paper() && !self.window.is_empty() {
            return Err(Error::setting("window", "only the paper preset has a window per appliance"));
        }
        Ok(())
    }

    /// Refuses the settings that made-up homes have no use for.
    pub(super) fn check_composable(&self) -> Result<()> {
        let unusable = [
            ("preset", self.is_paper()),
            ("validation", self.held_out() > 0.0),
            ("share", self.trained_share().is_some()),
        ];
        match unusable.into_iter().find(|&(_, is_set)| is_set) {
            Some((name, _)) => Err(Error::setting(
                name,
                "it needs appliances that were recorded together with the mains, and another preset than `any_home`",
            )),
            None => Ok(()),
        }
    }

    pub(super) fn is_paper(&self) -> bool {
        self.preset == Some(Preset::Paper)
    }

    /// The fraction of the data that is held out.
    pub(super) fn held_out(&self) -> f64 {
        self.validation.unwrap_or(if self.is_paper() { PAPER_VALIDATION } else { 0.0 })
    }

    /// The share of the windows that is trained on, if not all are.
    pub(super) fn trained_share(&self) -> Option<f64> {
        // In the paper preset, a selector also keeps its picks out of validation.
        let would_be_idle = !self.is_paper() || self.held_out() == 0.0;
        let has_selector = self.selection.is_some() || self.selector.0.is_some();
        self.share.or((has_selector && would_be_idle).then_some(SELECTED_SHARE))
    }

    /// Refuses a validation fraction that the data is too short for.
    pub(super) fn check_held_out(&self, count: usize) -> Result<()> {
        match self.validation {
            Some(fraction) if fraction > 0.0 && count == 0 => {
                Err(Error::setting("validation", format!("{fraction} of so little data holds nothing out")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn row_selector(&self) -> Arc<dyn Selector> {
        self.selector.0.clone().unwrap_or_else(|| match self.selection.unwrap_or(Selection::ApproxHull) {
            Selection::ApproxHull => Arc::new(ApproxHull::default().seed(self.seed)),
            Selection::CertifiedHull => Arc::new(CertifiedHull::default().tolerance(0.05)),
            Selection::Random => Arc::new(RandomRows::default().seed(self.seed)),
        })
    }

    pub(super) fn initial_parameters<'a>(&self, start: Option<&'a Weights>, torch: Torch) -> Parameters<'a> {
        start.map_or_else(|| Parameters::random(self.seed, torch), |weights| Parameters::saved(weights, torch))
    }
}
