use crate::{Column, ReadReport, Silence, Unit, align, channels, folder};
use jiff::tz::TimeZone;
use nilm_core::{Error, Recording, Result};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Reads a file or folder in any known layout. [`Reader::read`] also reports what it did.
pub fn read(path: impl AsRef<Path>) -> Result<Recording> {
    Ok(Reader::default().read(path)?.0)
}

/// Settings for reading: what a file does not say about itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reader {
    pub(crate) time: Vec<String>,
    pub(crate) columns: Vec<Column>,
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

    /// Names a column to read. Once the mains is named, only named columns are read; once an
    /// appliance is named, only named appliances are.
    pub fn column(mut self, column: Column) -> Self {
        self.columns.push(column);
        self
    }

    /// The unit of the columns for which neither the layout nor the header gives one.
    pub fn unit(self, unit: Unit) -> Self {
        Self { unit: Some(unit), ..self }
    }

    /// The zone of times without an offset, by its IANA name, such as `Europe/Amsterdam`.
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

    /// Skips the appliances, which saves their time and memory.
    pub fn mains_only(self) -> Self {
        Self { mains_only: true, ..self }
    }

    /// Reads a file or a folder.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<(Recording, ReadReport)> {
        let (path, mut report) = (path.as_ref(), ReadReport::default());
        let is_hdf5 = path
            .extension()
            .is_some_and(|extension| ["h5", "hdf5", "hdf"].iter().any(|known| extension.eq_ignore_ascii_case(known)));
        let series = if path.is_dir() {
            folder::read_folder(path, self, &mut report)?
        } else if is_hdf5 {
            #[cfg(not(feature = "hdf5"))]
            return Err(Error::parse(path.display(), "reading HDF5 needs the `hdf5` feature"));
            #[cfg(feature = "hdf5")]
            crate::nilmtk::read_hdf5(path, self, &mut report)?
        } else {
            channels::read_text(path, self, &mut report)?
        };
        let recording = align::assemble(series).map_err(|cause| Error::parse(path.display(), cause))?;
        report.gaps = recording.gaps().len();
        report.bridged = recording.holes().count() - report.gaps;
        Ok((recording, report))
    }

    pub(crate) fn names_mains(&self) -> bool {
        self.columns.iter().any(|column| column.feeds("mains"))
    }

    pub(crate) fn zone(&self) -> Result<Option<TimeZone>> {
        let zone = self.time_zone.as_deref().map(TimeZone::get).transpose();
        zone.map_err(|cause| Error::Setting { name: "time-zone", cause: cause.to_string() })
    }

    /// These settings for a file of one meter, without a header.
    pub(crate) fn for_bare_numbers(&self, unit: Unit) -> Self {
        Self { time: vec![], columns: vec![], unit: self.unit.or(Some(unit)), ..self.clone() }
    }
}
