use clap::{Args, Parser};
use nilm::Device;
use nilm::io::{Column, Reader, Silence, Unit};
use std::path::PathBuf;
use std::time::Duration;

/// Works out what each appliance used, from a home's one meter.
#[derive(Parser)]
#[command(name = "nilm", version)]
pub enum Command {
    /// Train a model on recordings that have submeters
    Train(Train),
    /// Estimate each appliance's watts for each row of a recording
    Disaggregate(Disaggregate),
    /// Score a model against a recording's submeters
    Evaluate(Evaluate),
    /// Show a recording's span, gaps, faults, energy and activations
    Inspect(Inspect),
    /// Write any readable recording as plain CSV
    Convert(Convert),
    /// Read CSV lines on standard input, and write estimates as JSON lines
    Stream(Stream),
}

#[derive(Args)]
pub struct Train {
    /// One recording for each house
    #[arg(required = true, value_name = "RECORDING")]
    pub recordings: Vec<PathBuf>,
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    pub out: PathBuf,
    /// The network: ours, or the published one
    #[arg(long, value_parser = ["default", "paper"])]
    pub preset: Option<String>,
    /// Seeds everything random [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Training settings; flags win over them
    #[arg(long, value_name = "FILE.toml")]
    pub config: Option<PathBuf>,
    /// Look at most this far ahead, for live use
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub look_ahead: Option<Duration>,
    /// Adapt this model to the recordings, and do not start anew
    #[arg(long, value_name = "MODEL")]
    pub fine_tune: Option<PathBuf>,
    /// cpu, cuda or cuda:N [default: cpu]
    #[arg(long)]
    pub device: Option<Device>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Model {
    /// A model file from `nilm train`
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    /// cpu, cuda or cuda:N
    #[arg(long, default_value = "cpu")]
    pub device: Device,
}

#[derive(Args)]
pub struct Input {
    /// A file, or a UK-DALE or REDD folder
    pub recording: PathBuf,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Disaggregate {
    #[command(flatten)]
    pub model: Model,
    /// The CSV file to write: the time, then each appliance's watts
    #[arg(long, value_name = "ESTIMATE.csv")]
    pub out: PathBuf,
    /// Also write a page of charts
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub input: Input,
}

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    pub model: Model,
    /// Also write a page of charts
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub input: Input,
}

#[derive(Args)]
pub struct Inspect {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub input: Input,
}

#[derive(Args)]
pub struct Convert {
    /// The CSV file to write, gzipped if it ends in .gz
    #[arg(long, value_name = "CLEAN.csv")]
    pub out: PathBuf,
    #[command(flatten)]
    pub input: Input,
}

#[derive(Args)]
pub struct Stream {
    #[command(flatten)]
    pub model: Model,
    /// The time between samples [default: that of the training data]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub period: Option<Duration>,
    /// Carry on from this file if it exists, and keep the state in it
    #[arg(long, value_name = "FILE.json")]
    pub state: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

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

fn seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
