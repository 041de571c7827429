//! Writes this project's CSV layout.

use crate::header::is_gzip;
use flate2::write::GzEncoder;
use nilm_core::{Estimate, Recording, Result, Time, write_atomically};
use std::io::{self, Write};
use std::path::Path;

/// Writes a recording as CSV, gzipped if the name ends in `.gz`. The file is whole or untouched.
///
/// Values keep all their digits, and a missing one is an empty cell.
pub fn write_recording(path: impl AsRef<Path>, recording: &Recording) -> Result<()> {
    let (names, channels): (Vec<&str>, Vec<&[f32]>) = recording.channels().unzip();
    write_text(path.as_ref(), |out| {
        write_header(out, names.into_iter())?;
        write_rows(out, recording.time(), channels.len(), |text, column, row| match channels[column][row] {
            watts if watts.is_nan() => Ok(()),
            watts if watts.fract() == 0.0 => text.write_all(itoa::Buffer::new().format(watts as i64).as_bytes()),
            watts => write!(text, "{watts}"),
        })
    })
}

/// Writes the consecutive pieces of an estimate as one CSV: the time, then each appliance's watts.
///
/// The pieces are taken one at a time, so a year need not be in memory. Watts are rounded down to
/// a tenth, which keeps their sum within the consumption. A row in a gap has empty cells.
pub fn write_estimates(path: impl AsRef<Path>, pieces: impl IntoIterator<Item = Result<Estimate>>) -> Result<()> {
    write_text(path.as_ref(), |out| {
        for (index, piece) in pieces.into_iter().enumerate() {
            let piece = piece.map_err(io::Error::other)?;
            if index == 0 {
                write_header(out, piece.appliances().iter().map(|appliance| appliance.name.as_str()))?;
            }
            let watts = piece.watts();
            write_rows(out, piece.recording().time(), watts.nrows(), |text, column, row| {
                let watts = f64::from(watts[[column, row]]);
                if !watts.is_nan() {
                    let tenths = (watts * 10.0) as u64;
                    text.extend(itoa::Buffer::new().format(tenths / 10).bytes());
                    text.extend([b'.', b'0' + (tenths % 10) as u8].iter().filter(|_| !tenths.is_multiple_of(10)));
                }
                Ok(())
            })?;
        }
        Ok(())
    })
}

fn write_text(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    write_atomically(path, |out| {
        if !is_gzip(path) {
            return fill(out);
        }
        let mut zipped = GzEncoder::new(out, flate2::Compression::default());
        fill(&mut zipped)?;
        zipped.try_finish()
    })
}

/// Whether a spreadsheet would run this text.
pub(crate) fn looks_like_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r'])
}

fn write_header<'a>(out: &mut dyn Write, names: impl Iterator<Item = &'a str>) -> io::Result<()> {
    let inert = names.map(|name| if looks_like_formula(name) { format!("'{name}") } else { name.into() });
    let mut header = csv::Writer::from_writer(out);
    header.write_record(std::iter::once("time".into()).chain(inert))?;
    header.flush()
}

fn write_rows(
    out: &mut dyn Write,
    time: &[Time],
    columns: usize,
    cell: impl Fn(&mut Vec<u8>, usize, usize) -> io::Result<()> + Sync,
) -> io::Result<()> {
    use rayon::prelude::*;
    const ROWS_PER_TASK: usize = 1 << 14;
    let format = |first: usize| -> io::Result<Vec<u8>> {
        let mut text = vec![];
        for (row, time) in time.iter().enumerate().skip(first).take(ROWS_PER_TASK) {
            match time.micros() {
                micros if micros % 1_000_000 == 0 => {
                    text.extend(itoa::Buffer::new().format(micros / 1_000_000).bytes())
                }
                _ => write!(text, "{time}")?,
            }
            for column in 0..columns {
                text.push(b',');
                cell(&mut text, column, row)?;
            }
            text.push(b'\n');
        }
        Ok(text)
    };
    for firsts in (0..time.len()).step_by(ROWS_PER_TASK).collect::<Vec<_>>().chunks(16) {
        firsts
            .par_iter()
            .map(|&first| format(first))
            .collect::<io::Result<Vec<_>>>()?
            .iter()
            .try_for_each(|text| out.write_all(text))?;
    }
    Ok(())
}
