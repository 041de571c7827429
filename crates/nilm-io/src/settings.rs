use crate::column::{Column, Silence};
use crate::unit::Unit;
use jiff::tz::TimeZone;
use nilm_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// Which end of its interval a row's time marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeMarks {
    /// The row at 00:30 holds what was used from 00:30 on.
    Start,
    /// The row at 00:30 holds what was used up to 00:30.
    End,
}

/// Settings for reading: what a file does not say about itself.
///
/// A setting that cannot apply to the input, such as a building for a CSV file, is an
/// [`Error::Setting`].
///
/// ```
/// use nilm_io::Reader;
///
/// let text = "home_id,time,mains\n7,0,300\n8,0,900\n7,60,310\n8,60,910\n";
/// let (house, _) = Reader::default().rows_where("home_id", "7").read_bytes("homes", text.as_bytes())?;
/// assert_eq!(house.mains(), [300., 310.]);
/// # Ok::<(), nilm_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Reader {
    pub(crate) time: Vec<String>,
    pub(crate) time_marks: Option<TimeMarks>,
    pub(crate) columns: Vec<Column>,
    pub(crate) rows_where: Vec<(String, String)>,
    pub(crate) unit: Option<Unit>,
    pub(crate) time_zone: Option<String>,
    pub(crate) day_first: Option<bool>,
    pub(crate) decimal_comma: Option<bool>,
    pub(crate) silence: Option<Silence>,
    pub(crate) building: Option<u32>,
    pub(crate) mains_only: bool,
}

impl Reader {
    /// Names the time column. Call it twice where the date and the time of day are apart.
    pub fn time(mut self, header: impl Into<String>) -> Self {
        self.time.push(header.into());
        self
    }

    /// Whether times start or end their intervals. They start them, unless the header says `end`.
    pub fn time_marks(self, marks: TimeMarks) -> Self {
        Self { time_marks: Some(marks), ..self }
    }

    /// Names a column to read. Once the mains is named, only named columns are read; once an
    /// appliance is named, only named appliances are.
    pub fn column(mut self, column: Column) -> Self {
        self.columns.push(column);
        self
    }

    /// Reads only the rows that have `value` under `header`. Case does not count, and `*` matches
    /// any text. A row needs one of the values that are given for each header.
    pub fn rows_where(mut self, header: impl Into<String>, value: impl Into<String>) -> Self {
        self.rows_where.push((header.into(), value.into()));
        self
    }

    /// The unit of the columns for which neither the layout nor the header gives one.
    pub fn unit(self, unit: Unit) -> Self {
        Self { unit: Some(unit), ..self }
    }

    /// The zone of times for which the file gives none, by its IANA name, such as `Europe/Amsterdam`.
    pub fn time_zone(self, name: impl Into<String>) -> Self {
        Self { time_zone: Some(name.into()), ..self }
    }

    /// Whether `01/02/2025` is in February.
    pub fn day_first(self, day_first: bool) -> Self {
        Self { day_first: Some(day_first), ..self }
    }

    /// Whether `1,234` is a little over one.
    pub fn decimal_comma(self, decimal_comma: bool) -> Self {
        Self { decimal_comma: Some(decimal_comma), ..self }
    }

    /// What it means when there is no row for a while, whatever the layout says.
    pub fn silence(self, silence: Silence) -> Self {
        Self { silence: Some(silence), ..self }
    }

    /// Which building to take from a NILMTK file that has several.
    pub fn building(self, number: u32) -> Self {
        Self { building: Some(number), ..self }
    }

    /// Skips the appliances, which saves their time and memory. The rows and the other channels are
    /// those of the full read.
    pub fn mains_only(self) -> Self {
        Self { mains_only: true, ..self }
    }

    pub(crate) fn names_mains(&self) -> bool {
        self.columns.iter().any(|column| column.feeds("mains"))
    }

    /// Whether the user's columns take the place of `column`, which would be read by default.
    pub(crate) fn replaces(&self, column: &Column) -> bool {
        let is_alike =
            |own: &Column| if column.is_appliance() { own.is_appliance() } else { own.channel == column.channel };
        self.names_mains() || self.columns.iter().any(is_alike)
    }

    pub(crate) fn zone(&self) -> Result<Option<TimeZone>> {
        let zone = self.time_zone.as_deref().map(TimeZone::get).transpose();
        zone.map_err(|cause| Error::Setting { name: "time-zone", cause: cause.to_string() })
    }

    /// Refuses each of the `unusable` settings that was given, for the reader or for a column.
    pub(crate) fn refuse(&self, unusable: &[&str], input: &str) -> Result<()> {
        let any_column = |is_set: fn(&Column) -> bool| self.columns.iter().any(is_set);
        let given = [
            ("time", !self.time.is_empty()),
            ("time-marks", self.time_marks.is_some()),
            ("appliance", any_column(Column::is_appliance)),
            ("where", !self.rows_where.is_empty()),
            ("@COLUMN=VALUE", any_column(|column| !column.rows_where.is_empty())),
            ("unit", self.unit.is_some() || any_column(|column| column.unit.is_some())),
            ("day-first", self.day_first.is_some()),
            ("decimal-comma", self.decimal_comma.is_some()),
            ("silence", self.silence.is_some() || any_column(|column| column.silence.is_some())),
            ("building", self.building.is_some()),
        ];
        match given.into_iter().find(|(name, is_given)| *is_given && unusable.contains(name)) {
            Some((name, _)) => Err(Error::Setting { name, cause: format!("it does not apply to {input}") }),
            None => Ok(()),
        }
    }
}
