use crate::dataset::Dataset;
use crate::spec::{Architecture, Load, Spec};
use crate::{Hybrid, HybridModel, Preset, familiarity, paper, sequence};
use nilm_core::{Disaggregator, Error, Recording, Result};
use nilm_torch::{Parameters, Training, Weights};
use nilm_window::{Fault, Usage, clean};
use std::fmt;
use std::time::Duration;

/// What a fit did, and what it left out. It prints the latter, one line each.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FitReport {
    /// The meter faults that were not trained on, for each recording.
    pub faults: Vec<Vec<Fault>>,
    /// The channels that the model does not use, each with the reason.
    pub unused: Vec<(String, &'static str)>,
    /// How each network's training went.
    pub trainings: Vec<Training>,
}

impl fmt::Display for FitReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 10;
        for (index, faults) in self.faults.iter().enumerate() {
            faults
                .iter()
                .take(SHOWN)
                .try_for_each(|fault| writeln!(f, "left out of recording {}: {fault}", index + 1))?;
            if faults.len() > SHOWN {
                writeln!(f, "left out of recording {}: {} more faults", index + 1, faults.len() - SHOWN)?;
            }
        }
        self.unused.iter().try_for_each(|(channel, reason)| writeln!(f, "not used: `{channel}` {reason}"))
    }
}

impl Hybrid {
    /// Trains on one recording or on several, for every submeter that any of them has.
    ///
    /// Meter faults and appliances that are never on are left out: see [`HybridModel::report`].
    pub fn fit(&self, recordings: &(impl AsRef<[Recording]> + ?Sized)) -> Result<HybridModel> {
        let (houses, mut report) = self.prepare(recordings.as_ref())?;
        let mut loads = vec![];
        for name in Recording::submeter_names(&houses) {
            match self.usage(&houses, name) {
                Some(usage) => loads.push(Load { name: name.into(), usage }),
                None => report.unused.push((name.into(), "is never on")),
            }
        }
        if loads.is_empty() {
            return Err(Error::data(
                "submeters",
                format!("training needs one that is sometimes on, found {:?}", Recording::submeter_names(&houses)),
            ));
        }
        let has_reactive = |house: &Recording| house.reactive().is_some_and(|var| var.iter().any(|var| !var.is_nan()));
        let reactive = houses.iter().all(has_reactive);
        if !reactive && houses.iter().any(|house| house.reactive().is_some()) {
            report.unused.push(("mains_q".into(), "is not in every recording"));
        }

        let data_period = houses.iter().map(Recording::period).max().unwrap_or_default();
        let period = self.cell_period(data_period);
        let ahead = self.look_ahead.map(|seconds| {
            // A row at the start of a longer cell already waits for the rest of that cell.
            let spare = Duration::from_secs_f64(seconds).saturating_sub(period.saturating_sub(data_period));
            spare.div_duration_f64(period) as usize
        });
        let data = Dataset::new(&houses, period, reactive, &loads)?;
        let network = match self.preset {
            Preset::Default => Architecture::Sequence(sequence::Shape::new(period, ahead)),
            Preset::Paper => Architecture::Paper(paper::Shape::new(self, &data, &loads, ahead)?),
        };
        self.train(Spec { period, data_period, reactive, loads, network }, &data, None, report)
    }

    /// Adapts a fitted model to a few days from a new house.
    ///
    /// The network, period and appliances stay the model's. An appliance that the new house does not
    /// meter is trained towards the model's own estimates, so that it is not forgotten.
    pub fn fine_tune(
        &self,
        model: &HybridModel,
        recordings: &(impl AsRef<[Recording]> + ?Sized),
    ) -> Result<HybridModel> {
        let Hybrid { preset, look_ahead, .. } = *model.settings();
        if self.period.is_some()
            || self.look_ahead.is_some()
            || !self.window.is_empty()
            || ![Preset::Default, preset].contains(&self.preset)
        {
            let cause = "the preset, period, look-ahead and windows are the fitted model's, and cannot change".into();
            return Err(Error::Setting { name: "fine_tune", cause });
        }
        let (mut houses, mut report) = self.prepare(recordings.as_ref())?;
        let mut spec = model.spec().clone();
        let (known, unknown): (Vec<_>, Vec<_>) = Recording::submeter_names(&houses)
            .into_iter()
            .partition(|&name| spec.loads.iter().any(|load| load.name == name));
        if known.is_empty() {
            return Err(Error::data("submeters", format!("none of {unknown:?} is an appliance of the model")));
        }
        report.unused.extend(unknown.into_iter().map(|name| (name.into(), "is not an appliance of the model")));
        for load in &mut spec.loads {
            // The weights were learnt in units of the old mean power, so that one stays.
            let unit = load.usage.mean_on_watts;
            load.usage = self.usage(&houses, &load.name).unwrap_or(load.usage);
            load.usage.mean_on_watts = unit;
        }
        for house in &mut houses {
            let estimate = model.disaggregate(house)?;
            for (load, watts) in spec.loads.iter().zip(estimate.watts().outer_iter()) {
                if house.submeter(&load.name).is_none() {
                    *house = house.clone().with_submeter(&load.name, watts.to_vec())?;
                }
            }
        }
        let data = Dataset::new(&houses, spec.period, spec.reactive, &spec.loads)?;
        let mut settings = self.clone();
        (settings.preset, settings.look_ahead) = (preset, look_ahead);
        settings.train(spec, &data, Some(model), report)
    }

    fn prepare(&self, recordings: &[Recording]) -> Result<(Vec<Recording>, FitReport)> {
        self.check()?;
        let names = Recording::submeter_names(recordings);
        for (setting, name) in
            self.on_watts.keys().map(|name| ("on_watts", name)).chain(self.window.keys().map(|name| ("window", name)))
        {
            if !names.contains(&name.as_str()) {
                return Err(Error::Setting {
                    name: setting,
                    cause: format!("`{name}` is not one of the submeters {names:?}"),
                });
            }
        }
        let (houses, faults) = recordings.iter().map(clean).collect::<Result<_>>()?;
        Ok((houses, FitReport { faults, ..FitReport::default() }))
    }

    fn usage(&self, houses: &[Recording], name: &str) -> Option<Usage> {
        let watts = houses.iter().filter_map(|house| house.submeter(name)).flatten().copied();
        match self.on_watts.get(name) {
            Some(&threshold) => Usage::with_threshold(watts, threshold),
            None => Usage::find(watts),
        }
    }

    fn cell_period(&self, data_period: Duration) -> Duration {
        let coarser = data_period * sequence::FINEST_PERIOD.div_duration_f64(data_period).ceil() as u32;
        let has_time = self.look_ahead.is_none_or(|seconds| seconds >= 2.0 * coarser.as_secs_f64());
        self.period.map_or(
            if self.preset == Preset::Default && has_time { coarser } else { data_period },
            Duration::from_secs_f64,
        )
    }

    pub(crate) fn initial_parameters<'a>(&self, start: Option<&'a Weights>) -> Result<Parameters<'a>> {
        start.map_or_else(
            || Parameters::random(self.seed, self.device),
            |weights| Parameters::saved(weights, self.device),
        )
    }

    fn train(
        &self,
        spec: Spec,
        data: &Dataset,
        start: Option<&HybridModel>,
        mut report: FitReport,
    ) -> Result<HybridModel> {
        spec.check()?;
        let start_weights = start.map(HybridModel::weights);
        let weights;
        (weights, report.trainings) = match &spec.network {
            Architecture::Sequence(shape) => sequence::train(self, &spec, shape, data, start_weights)?,
            Architecture::Paper(shape) => paper::train(self, &spec, shape, data, start_weights)?,
        };
        let familiar = familiarity::learn(data, spec.period, start.map(HybridModel::familiar))?;
        HybridModel::new(self.clone(), spec, familiar, weights, report).on(self.device)
    }
}
