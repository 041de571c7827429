//! The ways to read a whole recording.

use crate::align::assemble;
use crate::extras::Extras;
use crate::folder::read_folder;
use crate::input::{Format, Input};
use crate::report::ReadReport;
use crate::settings::Reader;
use crate::text::read_text;
use nilm_core::{Error, Recording, Result};
use std::io::Read;
use std::path::Path;

/// Reads a file or folder in any known layout. [`Reader::read`] also reports what it did.
///
/// # Errors
/// As [`Reader::read`].
pub fn read(path: impl AsRef<Path>) -> Result<Recording> {
    Ok(Reader::default().read(path)?.0)
}

impl Reader {
    /// Reads a file or a folder.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be opened. [`Error::Parse`] if its content is wrong or can be read
    /// in two ways, with the line and the setting that would help. [`Error::Setting`] if a setting
    /// cannot apply to it.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<(Recording, ReadReport)> {
        self.read_input(Input::file(path.as_ref()))
    }

    /// Reads a file's content from memory. Errors call it `name`.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    pub fn read_bytes(&self, name: &str, bytes: &[u8]) -> Result<(Recording, ReadReport)> {
        self.read_input(Input { path: Path::new(name), bytes: Some(bytes) })
    }

    /// Reads a file's content from any source, such as a pipe, and holds it in memory meanwhile.
    /// Errors call it `name`.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    pub fn read_from(&self, name: &str, mut source: impl Read) -> Result<(Recording, ReadReport)> {
        let mut bytes = vec![];
        source.read_to_end(&mut bytes).map_err(|cause| Error::io(name, cause))?;
        self.read_bytes(name, &bytes)
    }

    fn read_input(&self, input: Input) -> Result<(Recording, ReadReport)> {
        // A misspelt zone is refused even where the times need none.
        self.zone()?;
        let mut report = ReadReport::default();
        let (series, extras) = if input.bytes.is_none() && input.path.is_dir() {
            (read_folder(input.path, self, &mut report)?, Extras::default())
        } else if input.format()? == Format::Hdf5 {
            #[cfg(not(feature = "hdf5"))]
            return Err(input.error("reading HDF5 needs the `hdf5` feature"));
            #[cfg(feature = "hdf5")]
            (crate::nilmtk::read_hdf5(input, self, &mut report)?, Extras::default())
        } else {
            self.refuse(&["building"], "a text file")?;
            read_text(input, self, &mut report)?
        };
        let recording = assemble(series, extras).map_err(|cause| input.error(cause))?;
        let (holes, gaps) = rayon::join(|| recording.holes().count(), || recording.gaps().len());
        report.gaps = gaps;
        report.bridged = holes - gaps;
        report.gap_kilowatt_hours = recording.gap_energy().iter().fold(0.0, |sum, gap| sum + gap.kilowatt_hours);
        Ok((recording, report))
    }
}
