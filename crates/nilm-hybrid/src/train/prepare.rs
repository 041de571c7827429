//! From a user's recordings to those that are trained on, with a report of what was left out.

use crate::report::FitReport;
use crate::settings::Hybrid;
use nilm_core::{Error, Recording, Result, longest_step};
use nilm_window::{Usage, clean, network_input, resample};
use std::time::Duration;

/// Averaging finer data to this period loses little, so houses that are this fine can be mixed.
const FINE_ENOUGH: Duration = Duration::from_secs(60);

/// Recordings without their faults.
pub(super) struct Houses {
    pub recordings: Vec<Recording>,
    pub report: FitReport,
    /// Standby belongs to one machine, and the mains do not show it. So it is learnt only from one home.
    books_standby: bool,
}

impl Houses {
    /// `other_names` are those that a setting may name besides the submeters.
    pub fn cleaned(recordings: &[Recording], settings: &Hybrid, other_names: &[&str]) -> Result<Self> {
        let names = [&Recording::submeter_names(recordings), other_names].concat();
        for (setting, named) in
            [("on_watts", Vec::from_iter(settings.on_watts.keys())), ("window", Vec::from_iter(settings.window.keys()))]
        {
            if let Some(name) = named.iter().find(|name| !names.contains(&name.as_str())) {
                return Err(Error::setting(setting, format!("`{name}` is not one of the submeters {names:?}")));
            }
        }
        let books_standby = recordings.windows(2).all(|pair| pair[0].is_part_of_same(&pair[1]));
        let mut houses = Self { recordings: vec![], report: FitReport::default(), books_standby };
        for (number, recording) in (1..).zip(recordings) {
            let (cleaned, faults) = clean(recording)?;
            let whole = faults.iter().filter(|fault| fault.kind.is_whole_channel());
            let mut sound: Vec<&str> = cleaned.submeters().map(|(name, _)| name).collect();
            for fault in whole {
                if fault.voids_mains() {
                    return Err(Error::data(format!("recording {number}"), fault));
                }
                sound.retain(|&name| fault.channel.as_deref() != Some(name));
            }
            houses.recordings.push(cleaned.keep_submeters(sound)?);
            houses.report.faults.push(faults);
        }
        Ok(houses)
    }

    pub fn submeter_names(&self) -> Vec<String> {
        Recording::submeter_names(&self.recordings).into_iter().map(String::from).collect()
    }

    /// The error for recordings that leave nothing to learn, with the reasons.
    pub fn nothing_to_learn(&self, cause: &str) -> Error {
        let faults = self.report.faults.iter().flatten().filter(|fault| fault.kind.is_whole_channel());
        let unused = self.report.unused.iter().map(|(name, reason)| format!("`{name}` {reason}"));
        let reasons: String =
            faults.map(ToString::to_string).chain(unused).map(|reason| format!("; {reason}")).collect();
        Error::data("submeters", format!("{cause}{reasons}"))
    }

    /// Whether every house has reactive power.
    pub fn share_reactive(&mut self) -> bool {
        let has_reactive = |house: &Recording| house.reactive().is_some_and(|var| var.iter().any(|var| !var.is_nan()));
        let is_shared = self.recordings.iter().all(has_reactive);
        if !is_shared && self.recordings.iter().any(|house| house.reactive().is_some()) {
            self.report.unused.push(("mains_q".into(), "is not in every recording"));
        }
        is_shared
    }

    /// The coarsest house's period. Unless a period was set, that may not cost the others their detail.
    pub fn period(&mut self, is_period_set: bool) -> Result<Duration> {
        let periods = || (1..).zip(self.recordings.iter().map(Recording::period));
        let extremes = periods().min_by_key(|&(_, period)| period).zip(periods().max_by_key(|&(_, period)| period));
        let Some(((fine_number, finest), (coarse_number, coarsest))) = extremes else {
            return Err(Error::data("recordings", "there are none to train on"));
        };
        if is_period_set || coarsest <= longest_step(finest) {
            return Ok(coarsest);
        }
        let difference = format!(
            "recording {coarse_number} has a row every {coarsest:?}, and recording {fine_number} one every {finest:?}"
        );
        if coarsest > longest_step(FINE_ENOUGH) {
            let seconds = coarsest.as_secs_f64();
            let choice =
                format!("leave out the coarser one, or set `period` to {seconds} for a less exact model of both");
            return Err(Error::setting("period", format!("{difference}; {choice}")));
        }
        self.report.notes.push(format!("{difference}; the model takes the coarser period"));
        Ok(coarsest)
    }

    /// Brings every house to the network's period and channels.
    pub fn resample(&mut self, period: Duration, reactive: bool) -> Result<()> {
        for house in &mut self.recordings {
            *house = resample(&network_input(house, reactive)?, period)?;
            if !self.books_standby {
                *house = without_standby(house)?;
            }
        }
        Ok(())
    }

    /// Notes that a submeter has no [`usage`](Self::usage).
    pub fn report_idle(&mut self, name: String, threshold: Option<f32>) {
        let reason = if threshold.is_some() { "is never above its `on_watts`" } else { "is never on" };
        self.report.unused.push((name, reason));
    }

    /// An appliance's power levels, or `None` if it is never on.
    pub fn usage(&self, name: &str, threshold: Option<f32>) -> Option<Usage> {
        let watts = self.recordings.iter().filter_map(|house| house.submeter(name)).flatten().copied();
        let mut usage = match threshold {
            Some(threshold) => Usage::with_threshold(watts, threshold),
            None => Usage::find(watts),
        }?;
        if !self.books_standby {
            usage.standby_watts = 0.0;
        }
        Some(usage)
    }
}

/// Leaves each submeter's standby to the unmetered rest.
pub(super) fn without_standby(house: &Recording) -> Result<Recording> {
    house.map_channels(|name, watts| {
        let usage = house.submeter(name).and_then(|watts| Usage::find(watts.iter().copied()));
        let standby = usage.map_or(0.0, |usage| usage.standby_watts);
        watts.iter().map(|&watts| if watts > 0.0 { (watts - standby).max(0.0) } else { watts }).collect()
    })
}
