//! The built-in model, and how a model is narrowed to what it can do at a period.

use crate::engine::Fitted;
use crate::file::Description;
use crate::model::HybridModel;
use crate::sequence::{COARSE_PERIODS, keep_appliances};
use crate::spec::Architecture;
use nilm_core::{Error, PERIODS, Result, longest_step};
use std::sync::Arc;
use std::time::Duration;

/// A meter that is polled every half hour comes out a little slower than that.
const CLOCK_SLACK: f64 = 1.05;

impl HybridModel {
    /// The model that needs no training, for a meter whose rows are `period` apart: up to 30 minutes.
    ///
    /// It finds `fridge` (all cold appliances together), `kettle`, `microwave`, `dishwasher`,
    /// `washing_machine`, `tumble_dryer`, `electric_shower` and `ev_charger`, but for the kinds that
    /// such rows are too coarse for. Its [`card`](Self::card) names those, and gives the measured
    /// errors of the rest.
    ///
    /// ```
    /// use nilm_core::Disaggregator;
    /// # let meter = nilm_sim::Home::new(0).simulate()?.without_submeters();
    ///
    /// let model = nilm_hybrid::HybridModel::built_in(meter.period())?;
    /// let estimate = model.disaggregate(&meter)?;
    /// assert!(estimate.watts_of("kettle").unwrap().iter().any(|&watts| watts > 1000.));
    /// # Ok::<(), nilm_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Period`] beyond 30 minutes.
    pub fn built_in(period: Duration) -> Result<Self> {
        Self::either(nilm_weights::FINE, nilm_weights::COARSE, period)
    }

    /// The [built-in model](Self::built_in) for a [`Stream`](crate::Stream). Its delay is at most five
    /// minutes, and its errors are larger.
    ///
    /// # Errors
    /// [`Error::Period`] beyond 30 minutes.
    pub fn built_in_live(period: Duration) -> Result<Self> {
        Self::either(nilm_weights::FINE_LIVE, nilm_weights::COARSE_LIVE, period)
    }

    fn either(fine: &[u8], coarse: &[u8], period: Duration) -> Result<Self> {
        let fitted = Fitted::from_bytes(if period > *COARSE_PERIODS.start() { coarse } else { fine })?;
        Self::of(fitted.for_period(period)?)
    }

    /// The same model for a meter whose rows are `period` apart. If its card has measurements, it
    /// leaves out the appliances for which it did not beat guessing "off" on such rows.
    ///
    /// A model of the preset `AnyHome` that was fitted for rows more than 90 s apart runs at any
    /// period up to 30 minutes in this way.
    ///
    /// # Errors
    /// [`Error::Period`] if the rows are too coarse for the network, or for each of its appliances.
    pub fn for_period(&self, period: Duration) -> Result<Self> {
        Self::of(Fitted::clone(self.fitted()).for_period(period)?)?.on(self.device())
    }
}

impl Fitted {
    fn for_period(mut self, period: Duration) -> Result<Self> {
        Error::check_setting("period", period, PERIODS)?;
        let spec = &mut self.description.spec;
        let mut coarsest = longest_step(spec.period);
        if matches!(&spec.network, Architecture::Sequence(shape) if shape.any_coarse_period) {
            coarsest = COARSE_PERIODS.end().mul_f64(CLOCK_SLACK);
            spec.period = period.clamp(*COARSE_PERIODS.start(), *COARSE_PERIODS.end());
        }
        let too_coarse = Error::Period { needed: spec.period, actual: period };
        if period > coarsest {
            return Err(too_coarse);
        }
        spec.data_period = period;

        let card = &mut self.description.card;
        card.keep_period(spec.period.as_secs_f64());
        if card.measurements.is_empty() || matches!(spec.network, Architecture::Paper(_)) {
            return Ok(self);
        }
        let is_useless = |name: &String| !card.errors_of(name).is_some_and(|errors| errors.beat_off());
        let withheld: Vec<String> = spec.loads.iter().map(|load| load.name.clone()).filter(is_useless).collect();
        if withheld.len() == spec.loads.len() {
            return Err(too_coarse);
        }
        card.withheld = withheld;
        Ok(self)
    }

    /// The network without its outputs for the withheld appliances. The model keeps those for fine-tuning.
    pub fn offered(self: &Arc<Self>) -> Result<Arc<Self>> {
        let Description { spec, card, .. } = &self.description;
        let kept: Vec<usize> = (0..spec.loads.len())
            .filter(|&place| card.left_out().all(|name| *name != spec.loads[place].name))
            .collect();
        if kept.len() == spec.loads.len() {
            return Ok(Arc::clone(self));
        }
        if kept.is_empty() || matches!(spec.network, Architecture::Paper(_)) {
            return Err(Error::setting(
                "withheld",
                "it must leave an appliance, and the paper preset can withhold none",
            ));
        }
        let mut offered = Self::clone(self);
        keep_appliances(&mut offered.weights, spec.loads.len(), &kept)?;
        offered.description.spec.loads = kept.into_iter().map(|place| spec.loads[place].clone()).collect();
        Ok(Arc::new(offered))
    }
}
