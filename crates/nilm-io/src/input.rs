//! A file, or bytes in memory. Either can be read more than once, as some dates and refusals need.

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use nilm_core::{Error, Result};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    /// The file, or only a name for messages if there are bytes.
    pub path: &'a Path,
    pub bytes: Option<&'a [u8]>,
}

#[derive(PartialEq)]
pub(crate) enum Format {
    Text,
    Gzip,
    Hdf5,
}

impl<'a> Input<'a> {
    pub fn file(path: &'a Path) -> Self {
        Self { path, bytes: None }
    }

    fn open(self) -> io::Result<Box<dyn Read + Send + 'a>> {
        match self.bytes {
            Some(bytes) => Ok(Box::new(bytes)),
            None if self.path.metadata()?.is_file() => Ok(Box::new(File::open(self.path)?)),
            None => Err(io::Error::other("not a regular file")),
        }
    }

    /// The format that the first bytes show.
    pub fn format(self) -> Result<Format> {
        let mut start = vec![];
        self.open().and_then(|bytes| bytes.take(4).read_to_end(&mut start)).map_err(|cause| self.io_error(cause))?;
        match &start[..] {
            b"\x89HDF" => Ok(Format::Hdf5),
            [0x1f, 0x8b, ..] => Ok(Format::Gzip),
            b"PK\x03\x04" if self.path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip")) => {
                Err(self.error("this is a zip archive; unpack it"))
            }
            b"PK\x03\x04" | b"\xd0\xcf\x11\xe0" => Err(self.error("this is a spreadsheet; save it as CSV")),
            _ => Ok(Format::Text),
        }
    }

    /// The text, unzipped and in UTF-8.
    pub fn text(self) -> Result<impl Read + Send + 'a> {
        let mut bytes = self.open().map_err(|cause| self.io_error(cause))?;
        if self.format()? == Format::Gzip {
            bytes = Box::new(MultiGzDecoder::new(bytes));
        }
        Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
    }

    pub fn error(self, cause: impl Display) -> Error {
        Error::parse(self.path.display(), cause)
    }

    pub fn error_at(self, line: usize, cause: impl Display) -> Error {
        Error::parse(format!("{}, line {line}", self.path.display()), cause)
    }

    pub fn io_error(self, cause: io::Error) -> Error {
        Error::io(self.path, cause)
    }
}
