use super::dataset::Dataset;
use super::prepare::Houses;
use super::traces::{ApplianceTrace, attach};
use super::{paper, sequence, sizing};
use crate::engine::Fitted;
use crate::familiarity::summaries;
use crate::file::Description;
use crate::load::{Load, remixed_caution};
use crate::model::HybridModel;
use crate::report::FitReport;
use crate::settings::Hybrid;
use crate::spec::{Architecture, Spec};
use nilm_core::{Disaggregator, Error, Kind, Recording, Result};
use nilm_hull::CertifiedHull;
use nilm_nn::Weights;
use nilm_window::{block_len, learn_runs};
use std::sync::Arc;

impl Hybrid {
    /// Trains on one recording or on several, for every submeter that any of them has.
    ///
    /// Meter faults, submeters that cannot be right and appliances that are never on are left out:
    /// see [`HybridModel::report`].
    ///
    /// # Errors
    /// [`Error::Setting`] for a setting that is out of range or cannot apply, and for recordings of
    /// very different periods. [`Error::Data`] if a recording's mains cannot be right, or if no
    /// submeter is left. [`Error::Cancelled`] by the observer.
    pub fn fit(&self, recordings: &(impl AsRef<[Recording]> + ?Sized)) -> Result<HybridModel> {
        self.fit_with_traces(recordings, &[])
    }

    /// As [`fit`](Self::fit), and also for appliances that were recorded alone, as by one smart plug
    /// that was moved from appliance to appliance.
    ///
    /// A trace that was made while one of the recordings was becomes a submeter of it, which is best.
    /// Other traces are laid on made-up homes. The preset `AnyHome` takes every trace and submeter as
    /// an example of its [kind](nilm_core::Kind::from_name), or else as a look-alike.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit). Made-up homes take no paper preset, validation or selection.
    pub fn fit_with_traces(
        &self,
        recordings: &(impl AsRef<[Recording]> + ?Sized),
        traces: &[ApplianceTrace],
    ) -> Result<HybridModel> {
        self.check()?;
        if self.is_any_home() {
            return self
                .fit_any_home(Houses::cleaned(recordings.as_ref(), self, &Kind::TARGETS.map(Kind::name))?, traces);
        }
        let (recordings, loose) = attach(recordings.as_ref(), traces)?;
        let mut houses =
            Houses::cleaned(&recordings, self, &Vec::from_iter(loose.iter().map(ApplianceTrace::appliance)))?;
        if !loose.is_empty() {
            return self.fit_loose_traces(houses, &loose);
        }
        let data_period = houses.period(self.period.is_some())?;
        let period = sizing::cell_period(self, data_period);
        let reactive = houses.share_reactive();
        houses.resample(period, reactive)?;

        let mut loads = vec![];
        for name in houses.submeter_names() {
            let threshold = self.on_watts.get(&name).copied();
            match houses.usage(&name, threshold) {
                Some(usage) => {
                    let runs = learn_runs(&houses.recordings, &name, usage.on_watts)?;
                    loads.push(Load::remixed(name, usage, runs));
                }
                None => houses.report_idle(name, threshold),
            }
        }
        if loads.is_empty() {
            return Err(houses.nothing_to_learn("training needs one that is sound and sometimes on"));
        }

        let data = Dataset::new(&houses.recordings, &loads)?;
        let ahead = sizing::cells_ahead(self, period, data_period);
        let network = if self.is_paper() {
            Architecture::Paper(sizing::paper_shape(self, &data, &loads, ahead)?)
        } else {
            Architecture::Sequence(sizing::sequence_shape(period, ahead))
        };
        self.train(Spec { period, data_period, reactive, loads, network }, &data, None, houses.report)
    }

    /// Adapts a fitted model to a few days from a new house.
    ///
    /// The network and period stay the model's, and so do the thresholds that were set for it. An appliance
    /// that the new house does not meter is trained towards the model's own estimates, so that it is not
    /// forgotten. One whose submeter is never on would be forgotten, so the new model leaves it out. One that
    /// the model left out is offered again if it runs on a submeter.
    ///
    /// The built-in model, and any other for any home, also adapts to a house that has only mains:
    /// it learns from its own estimates there. That gains much less than submeters do.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), and [`Error::Setting`] for a setting that the model has fixed. The paper
    /// preset can leave nothing out, so there a submeter that is never on is an [`Error::Data`].
    pub fn fine_tune(
        &self,
        model: &HybridModel,
        recordings: &(impl AsRef<[Recording]> + ?Sized),
    ) -> Result<HybridModel> {
        let settings = self.continuing(model)?;
        let is_metered = recordings.as_ref().iter().any(|house| house.submeters().len() > 0);
        let recordings: Vec<_> =
            recordings.as_ref().iter().map(|house| labelled_for(model, house)).collect::<Result<_>>()?;
        let mut houses = Houses::cleaned(&recordings, self, &[])?;
        let mut spec = model.spec().clone();
        houses.resample(spec.period, spec.reactive)?;
        let (known, unknown): (Vec<_>, Vec<_>) =
            houses.submeter_names().into_iter().partition(|name| spec.loads.iter().any(|load| load.name == *name));
        houses.report.unused.extend(unknown.into_iter().map(|name| (name, "is not an appliance of the model")));
        let mut idle = vec![];
        for Load { name, usage, caution, runs } in &mut spec.loads {
            let threshold = settings.on_watts.get(name).copied();
            let measured = houses.usage(name, threshold);
            if is_metered && measured.is_none() && known.contains(name) {
                houses.report_idle(name.clone(), threshold);
                idle.push(name.clone());
            }
            // The weights were learnt in units of the old mean power, so that one stays.
            let unit = usage.mean_on_watts;
            // The old home's standby is not this one's.
            usage.standby_watts = 0.0;
            *usage = measured.unwrap_or(*usage);
            usage.mean_on_watts = unit;
            usage.on_watts = threshold.unwrap_or(usage.on_watts);
            *caution = remixed_caution(usage.on_share);
            *runs = learn_runs(&houses.recordings, name, usage.on_watts)?
                .or(runs.map(|runs| runs.on_watts(usage.on_watts)));
        }
        if idle.len() == known.len() {
            return Err(houses.nothing_to_learn("fine-tuning needs one that the model knows"));
        }
        if let Some(name) = idle.first().filter(|_| settings.is_paper()) {
            let cause = "is never on, so the paper preset would forget it; fine-tune on days when it ran";
            return Err(Error::data(format!("`{name}`"), cause));
        }
        let lacks_labels = |house: &Recording| spec.loads.iter().any(|load| house.submeter(&load.name).is_none());
        for house in houses.recordings.iter_mut().filter(|house| lacks_labels(house)) {
            let estimate = model.disaggregate(house)?;
            for load in &model.spec().loads {
                if let Some(watts) = estimate.watts_of(&load.name).filter(|_| house.submeter(&load.name).is_none()) {
                    let working = watts.iter().map(|watts| (watts - load.usage.standby_watts).clamp(0.0, f32::MAX));
                    *house = house.clone().with_submeter(&load.name, working.collect())?;
                }
            }
        }
        let data = Dataset::new(&houses.recordings, &spec.loads)?;
        let mut start = Fitted::clone(model.fitted());
        start.description.card.adapt(&known, idle);
        settings.train(spec, &data, Some(&start), houses.report)
    }

    /// These settings, with those that `model` has fixed.
    fn continuing(&self, model: &HybridModel) -> Result<Self> {
        let fixed = model.settings();
        let changes = [
            ("preset", self.preset.is_some_and(|preset| preset != fixed.preset.unwrap_or_default())),
            ("period", self.period.is_some_and(|seconds| seconds != model.period().as_secs_f64())),
            ("look_ahead", self.look_ahead.is_some() && self.look_ahead != fixed.look_ahead),
            ("window", !self.window.is_empty() && self.window != fixed.window),
        ];
        if let Some((name, _)) = changes.into_iter().find(|&(_, is_changed)| is_changed) {
            return Err(Error::setting(name, "it is the fitted model's, and fine-tuning cannot change it"));
        }
        let mut settings = self.clone();
        settings.preset = fixed.preset;
        settings.period = fixed.period;
        settings.look_ahead = fixed.look_ahead;
        settings.window = fixed.window.clone();
        settings.on_watts = fixed.on_watts.clone().into_iter().chain(self.on_watts.clone()).collect();
        settings.check().map(|()| settings)
    }

    fn train(&self, spec: Spec, data: &Dataset, start: Option<&Fitted>, mut report: FitReport) -> Result<HybridModel> {
        spec.check()?;
        if let Some(share) = self.trained_share().filter(|_| self.share.is_none()) {
            report.notes.push(format!("a selector without a `share` trains on {share} of the windows"));
        }
        let start_weights = start.map(|fitted| &fitted.weights);
        let weights;
        (weights, report.trainings) = match &spec.network {
            Architecture::Sequence(shape) => sequence::train(self, &spec, shape, data, start_weights)?,
            Architecture::Paper(shape) => paper::train(self, &spec, shape, data, start_weights)?,
        };
        let blocks: Vec<&[f32]> =
            data.blocks(block_len(spec.period)).into_iter().map(|block| &data.consumption()[block]).collect();
        self.finish(spec, weights, &blocks, start, report)
    }

    /// The model of a trained network that has seen these `blocks` of consumption, and what `start` had seen.
    /// It takes over the card of `start`.
    pub(super) fn finish(
        &self,
        spec: Spec,
        weights: Weights,
        blocks: &[&[f32]],
        start: Option<&Fitted>,
        report: FitReport,
    ) -> Result<HybridModel> {
        let hull = CertifiedHull::default().tolerance(0.02);
        let familiar = match start.map(|fitted| fitted.description.familiar.clone()) {
            Some(mut earlier) => {
                hull.extend(&mut earlier, &summaries(blocks))?;
                earlier
            }
            None => hull.fit(&summaries(blocks))?,
        };
        let mut settings = self.clone();
        settings.observer = Default::default();
        let card = start.map(|fitted| fitted.description.card.clone()).unwrap_or_default();
        let fitted = Fitted { description: Description { settings, spec, familiar, card }, weights };
        HybridModel::new(Arc::new(fitted), Arc::new(report), self.device)
    }
}

/// The house with its submeters under the model's names. If it has none, a model for any home gives it its own estimates.
fn labelled_for(model: &HybridModel, house: &Recording) -> Result<Recording> {
    let mut labelled = house.submeters_by_kind(model.kinds())?;
    if model.settings().is_any_home() && house.submeters().len() == 0 {
        let estimate = model.disaggregate(house)?;
        for (appliance, watts) in estimate.appliances().iter().zip(estimate.watts().outer_iter()) {
            labelled = labelled.with_submeter(&appliance.name, watts.to_vec())?;
        }
    }
    Ok(labelled)
}
