//! The flags that say how to read a recording.

use clap::Args;
use nilm::io::{Column, Reader, Silence, Unit};

#[derive(Args)]
#[command(next_help_heading = "Reading (known layouts need none of these)")]
pub struct Reading {
    /// The time column; give it twice for a date and a time of day
    #[arg(long, value_name = "COLUMN")]
    time: Vec<String>,
    /// A mains column or entity; several are summed
    #[arg(long, value_name = "COLUMN")]
    mains: Vec<String>,
    /// A column of export, which is subtracted from the mains
    #[arg(long, value_name = "COLUMN", requires = "mains")]
    export: Vec<String>,
    /// A column of reactive power
    #[arg(long, value_name = "COLUMN")]
    reactive: Vec<String>,
    /// A column of solar or other generation
    #[arg(long, value_name = "COLUMN")]
    generation: Vec<String>,
    /// An appliance column; only those that are named are then read
    #[arg(long, value_name = "COLUMN[=NAME]")]
    appliance: Vec<String>,
    /// W, kW, Wh-interval, kWh-interval, Wh-counter or kWh-counter, for columns that state none
    #[arg(long)]
    unit: Option<Unit>,
    /// The zone of times without an offset, and of a report's days, such as Europe/Amsterdam
    #[arg(long, value_name = "ZONE")]
    pub time_zone: Option<String>,
    /// Whether 01/02/2025 is in February
    #[arg(long, value_name = "true|false")]
    day_first: Option<bool>,
    /// Whether 1,234 is a little over one
    #[arg(long, value_name = "true|false")]
    decimal_comma: Option<bool>,
    /// What a time without rows means
    #[arg(long, value_parser = ["missing", "unchanged"])]
    silence: Option<String>,
    /// The building to take from a NILMTK file
    #[arg(long, value_name = "N")]
    building: Option<u32>,
}

/// Applies `set` if the flag was given.
pub fn given<S, T>(settings: S, flag: Option<T>, set: impl FnOnce(S, T) -> S) -> S {
    match flag {
        Some(value) => set(settings, value),
        None => settings,
    }
}

impl Reading {
    pub fn reader(&self) -> Reader {
        let appliance = |text: &String| match text.rsplit_once('=') {
            Some((header, name)) => Column::appliance(header).named(name),
            None => Column::appliance(text),
        };
        let columns = (self.mains.iter().map(Column::mains))
            .chain(self.export.iter().map(|header| Column::mains(header).subtract()))
            .chain(self.reactive.iter().map(Column::reactive))
            .chain(self.generation.iter().map(Column::generation))
            .chain(self.appliance.iter().map(appliance));
        let mut reader = columns.fold(self.time.iter().fold(Reader::default(), Reader::time), Reader::column);
        reader = given(reader, self.unit, Reader::unit);
        reader = given(reader, self.time_zone.as_ref(), Reader::time_zone);
        reader = given(reader, self.day_first, Reader::day_first);
        reader = given(reader, self.decimal_comma, Reader::decimal_comma);
        reader = given(reader, self.building, Reader::building);
        let silence =
            self.silence.as_deref().map(|name| if name == "unchanged" { Silence::Unchanged } else { Silence::Missing });
        given(reader, silence, Reader::silence)
    }
}
