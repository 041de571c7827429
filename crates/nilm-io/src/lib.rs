//! Reads the files that meters and data sets really come in, and writes recordings and estimates.
//!
//! [`read`] recognises this project's CSV, UK-DALE and REDD folders, REFIT, AMPds2, UCI, Home
//! Assistant, Shelly, emoncms and HomeWizard, gzipped or not, and NILMTK HDF5 with the `hdf5`
//! feature. A [`Reader`] takes any other table, and reports what it did to the rows.
//!
//! ```
//! use nilm_io::{Column, Reader, Unit};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("meter.csv");
//! std::fs::write(&path, "When;L1;L2\n31.01.2025 10:00;0,5;0,25\n31.01.2025 10:01;1,5;0,25\n")?;
//! let reader = Reader::default().time("When").time_zone("Europe/Berlin").unit(Unit::Kilowatts);
//! let (house, report) = reader.column(Column::mains("L1")).column(Column::mains("L2")).read(&path)?;
//! assert_eq!((house.mains(), report.rows), (&[750., 1750.][..], 2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod align;
mod blocks;
mod channels;
mod clock;
mod column;
mod folder;
mod header;
mod layout;
mod live;
#[cfg(feature = "hdf5")]
mod nilmtk;
mod number;
mod reader;
mod report;
mod series;
mod stamp;
mod table;
mod write;

pub use column::{Column, Silence, Unit};
pub use live::LineParser;
pub use reader::{Reader, read};
pub use report::ReadReport;
pub use write::{write_estimates, write_recording};

/// The longest line that is read, in bytes.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// The most columns that a table may have.
pub const MAX_COLUMNS: usize = 1024;
/// The most rows that a log written only on change is expanded to: three years at 1 Hz.
pub const MAX_RESAMPLED_ROWS: usize = 100_000_000;
