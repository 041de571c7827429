//! Recordings of single appliances.

use nilm_core::{Error, Recording, Result};

/// A recording of one appliance alone, as a smart plug makes it.
///
/// ```
/// use nilm_hybrid::ApplianceTrace;
/// # let plug = nilm_sim::Home::new(0).days(1).simulate()?.without_submeters();
///
/// let kettle = ApplianceTrace::new("kettle", plug)?; // as from nilm::read("kettle.csv")
/// assert_eq!(kettle.appliance(), "kettle");
/// # Ok::<(), nilm_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ApplianceTrace {
    appliance: String,
    recording: Recording,
}

impl ApplianceTrace {
    /// The recording's mains are the appliance's power.
    ///
    /// # Errors
    /// [`Error::Data`] if the recording has submeters, and so is a home's, or if no submeter could have this name.
    pub fn new(appliance: impl Into<String>, recording: Recording) -> Result<Self> {
        let appliance = appliance.into();
        if let Some((name, _)) = recording.submeters().next() {
            let cause = format!("it must have one column of power, and also has `{name}`");
            return Err(Error::data(format!("the trace of `{appliance}`"), cause));
        }
        recording.clone().with_submeter(&appliance, recording.mains().to_vec())?;
        Ok(Self { appliance, recording })
    }

    /// The appliance's name.
    pub fn appliance(&self) -> &str {
        &self.appliance
    }

    /// Its readings, as the mains.
    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// Each submeter of a home, as a trace.
    pub(super) fn of_submeters(home: &Recording) -> Result<Vec<Self>> {
        let trace = |(name, watts): (&str, &[f32])| {
            Self::new(name, Recording::with_period(home.time().to_vec(), home.period(), watts.to_vec())?)
        };
        home.submeters().map(trace).collect()
    }

    /// Whether most of it was recorded while `home` was.
    fn lies_within(&self, home: &Recording) -> bool {
        let rows = self.recording.rows_within(home.time()[0]..home.time()[home.len() - 1] + home.period());
        2 * rows.len() > self.recording.len()
    }

    /// Its mean over each of the home's rows, or NaN where it covers less than half of the row.
    fn on_rows_of(&self, home: &Recording) -> Vec<f32> {
        let readings: Vec<_> =
            self.recording.spans().zip(self.recording.mains()).filter(|(_, watts)| !watts.is_nan()).collect();
        let mean = |row: std::ops::Range<nilm_core::Time>| {
            let first = readings.partition_point(|(span, _)| span.end <= row.start);
            let (mut energy, mut covered) = (0.0, 0.0);
            for (span, watts) in readings[first..].iter().take_while(|(span, _)| span.start < row.end) {
                let share = (span.end.min(row.end) - span.start.max(row.start)).div_duration_f32(row.end - row.start);
                energy += share * *watts;
                covered += share;
            }
            if covered >= 0.5 { energy / covered } else { f32::NAN }
        };
        home.spans().map(mean).collect()
    }
}

/// Makes each trace a submeter of the one home that was recorded at the same time. Gives the homes,
/// and the traces that have no such home.
pub(super) fn attach(homes: &[Recording], traces: &[ApplianceTrace]) -> Result<(Vec<Recording>, Vec<ApplianceTrace>)> {
    let mut homes = homes.to_vec();
    let mut loose = vec![];
    for trace in traces {
        let mut matching = homes.iter_mut().filter(|home| trace.lies_within(home));
        let (Some(home), None) = (matching.next(), matching.next()) else {
            loose.push(trace.clone());
            continue;
        };
        let watts = trace.on_rows_of(home);
        *home = match home.submeter(&trace.appliance) {
            None => home.clone().with_submeter(&trace.appliance, watts)?,
            // The plug came back to this appliance.
            Some(_) => home.map_channels(|name, known| {
                let is_filled = name == trace.appliance;
                known
                    .iter()
                    .zip(&watts)
                    .map(|(&known, &new)| if is_filled && known.is_nan() { new } else { known })
                    .collect()
            })?,
        };
    }
    Ok((homes, loose))
}
