use nilm_core::{Recording, Result, Time, kilowatt_hours};
use nilm_window::{Fault, OnOff, Usage, clean};
use serde::Serialize;
use std::fmt;
use std::ops::Range;
use std::time::Duration;

/// Pauses shorter than this, as within a wash cycle, do not end an activation.
const PAUSE: Duration = Duration::from_secs(300);
/// The most gaps and faults that are printed.
const SHOWN: usize = 10;

/// What a recording holds. It prints as a short page.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The number of rows.
    pub rows: usize,
    /// From the first row to the end of the last.
    pub span: Range<Time>,
    /// The usual time between rows.
    pub period_seconds: f64,
    /// The names of all channels.
    pub channels: Vec<String>,
    /// Where the mains is missing.
    pub gaps: Vec<Range<Time>>,
    /// Readings that are not to be trusted.
    pub faults: Vec<Fault>,
    /// The energy through the meter, net of export.
    pub mains_kilowatt_hours: f64,
    /// How much of that a counter shows for the gaps.
    pub gap_kilowatt_hours: f64,
    /// How much of it lies in the faults.
    pub faulty_kilowatt_hours: f64,
    /// Whether the mains show export and there is no generation channel.
    pub unmetered_generation: bool,
    /// Each submeter.
    pub appliances: Vec<ApplianceSummary>,
}

/// What one submeter shows.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ApplianceSummary {
    /// The appliance.
    pub name: String,
    /// The energy that it used.
    pub kilowatt_hours: f64,
    /// How much of that lies in the faults.
    pub faulty_kilowatt_hours: f64,
    /// The threshold found for it, or `None` if it is never on.
    pub on_watts: Option<f32>,
    /// How often it ran. Pauses under five minutes do not count.
    pub activations: usize,
}

impl Summary {
    /// Looks a recording over.
    pub fn of(recording: &Recording) -> Result<Self> {
        let (cleaned, faults) = clean(recording)?;
        let energy = |watts: &[f32]| {
            let known = cleaned.spans().zip(watts).filter(|(_, watts)| !watts.is_nan());
            known.fold(0.0, |sum, (span, &watts)| sum + kilowatt_hours(watts, span.end - span.start))
        };
        let appliances = cleaned.submeters().zip(recording.submeters()).map(|((name, watts), (_, recorded))| {
            let on_watts = Usage::find(watts.iter().copied()).map(|usage| usage.on_watts);
            let activations =
                OnOff::above(on_watts.unwrap_or(f32::MAX)).min_off(PAUSE).activations(&cleaned, watts)?.len();
            let kilowatt_hours = energy(recorded);
            Ok(ApplianceSummary {
                name: name.into(),
                kilowatt_hours,
                faulty_kilowatt_hours: kilowatt_hours - energy(watts),
                on_watts,
                activations,
            })
        });
        let gap_kilowatt_hours = recording.gap_energy().iter().fold(0.0, |sum, gap| sum + gap.kilowatt_hours);
        let in_rows = energy(recording.mains());
        Ok(Self {
            rows: recording.len(),
            span: recording.time()[0]..recording.time()[recording.len() - 1] + recording.period(),
            period_seconds: recording.period().as_secs_f64(),
            channels: recording.channels().map(|(name, _)| name.into()).collect(),
            gaps: recording.gaps(),
            faults,
            mains_kilowatt_hours: in_rows + gap_kilowatt_hours,
            gap_kilowatt_hours,
            faulty_kilowatt_hours: in_rows - energy(cleaned.mains()),
            unmetered_generation: recording.has_unmetered_generation(),
            appliances: appliances.collect::<Result<_>>()?,
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let span = |span: &Range<Time>| {
            let [start, end] =
                [span.start, span.end].map(|time| jiff::Timestamp::from_microsecond(time.micros()).unwrap_or_default());
            format!("{start} to {end}")
        };
        writeln!(
            f,
            "span      {} ({:.1} days)",
            span(&self.span),
            (self.span.end - self.span.start).as_secs_f64() / 86_400.0
        )?;
        writeln!(f, "rows      {}, one every {} s", self.rows, self.period_seconds)?;
        writeln!(f, "channels  {}", self.channels.join(", "))?;
        writeln!(
            f,
            "mains     {:.3} kWh{}",
            self.mains_kilowatt_hours,
            if self.unmetered_generation { ", net of export" } else { "" }
        )?;
        write!(f, "gaps      {}", self.gaps.len())?;
        if self.gap_kilowatt_hours != 0.0 {
            write!(f, ", with {:.3} kWh of the mains", self.gap_kilowatt_hours)?;
        }
        self.gaps.iter().take(SHOWN).try_for_each(|gap| write!(f, "\n          {}", span(gap)))?;
        write!(f, "\nfaults    {}, with {:.3} kWh of the mains", self.faults.len(), self.faulty_kilowatt_hours)?;
        self.faults.iter().take(SHOWN).try_for_each(|fault| write!(f, "\n          {fault}"))?;
        let width = self.appliances.iter().map(|appliance| appliance.name.chars().count()).fold(9, usize::max);
        if !self.appliances.is_empty() {
            write!(
                f,
                "\n\n{:width$} {:>10} {:>10} {:>9} {:>11}",
                "appliance", "kWh", "in faults", "on above", "activations"
            )?;
        }
        self.appliances.iter().try_for_each(
            |ApplianceSummary { name, kilowatt_hours, faulty_kilowatt_hours: faulty, on_watts, activations }| {
                let threshold = on_watts.map_or("never on".into(), |watts| format!("{watts:.0} W"));
                write!(f, "\n{name:width$} {kilowatt_hours:>10.3} {faulty:>10.3} {threshold:>9} {activations:>11}")
            },
        )
    }
}
