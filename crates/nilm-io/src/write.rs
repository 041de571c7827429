//! Writes this project's CSV layout.

use crate::doubt::of_unitless_mains;
use crate::extras::{Extras, is_extra};
use crate::header::SAMPLED_ROWS;
use crate::layout::Layout;
use crate::name::{Name, Quantity};
use crate::series::is_sparse;
use crate::stamp::Spelling;
use flate2::write::GzEncoder;
use nilm_core::{Estimate, Recording, Result, Time, write_atomically};
use rayon::prelude::*;
use std::io::{self, Write};
use std::path::Path;

const ROWS_PER_TASK: usize = 1 << 14;
const TASKS_PER_ROUND: usize = 16;

/// Writes a recording as CSV, gzipped if the name ends in `.gz`. The file is whole or untouched.
///
/// It reads back as the same recording. Values keep all their digits, and a missing one is an empty
/// cell. Energy in gaps, and a period that the times do not show, get columns of their own.
///
/// # Errors
/// [`Error::Io`](nilm_core::Error::Io) if the file cannot be written.
pub fn write_recording(path: impl AsRef<Path>, recording: &Recording) -> Result<()> {
    let (time, mains) = (recording.time(), recording.mains());
    let looks_sparse = mains.iter().any(|watts| watts.is_nan()) && is_sparse(time, |row| !mains[row].is_nan());
    let with_period = looks_sparse || Recording::period_of(time) != Some(recording.period());
    let extras = Extras::columns(recording, with_period)?;
    let channels: Vec<&[f32]> = recording.channels().map(|(_, values)| values).collect();
    let headers = recording.channels().map(|(name, values)| channel_header(name, values));
    let headers: Vec<String> = headers.chain(extras.iter().map(|(header, _)| header.clone())).collect();
    write_text(path.as_ref(), |out| {
        write_header(out, &headers)?;
        write_rows(out, time, headers.len(), |text, column, row| match channels.get(column).map(|values| values[row]) {
            Some(watts) if watts.is_nan() => Ok(()),
            Some(watts) if watts.fract() == 0.0 => text.write_all(itoa::Buffer::new().format(watts as i64).as_bytes()),
            Some(watts) => write!(text, "{watts}"),
            None => extras[column - channels.len()].1.get(&row).map_or(Ok(()), |value| write!(text, "{value}")),
        })
    })
}

/// The plainest header that reads back as this channel, in watts.
fn channel_header(channel: &str, values: &[f32]) -> String {
    let with_unit = format!("{channel} (W)");
    if Recording::RESERVED_NAMES.contains(&channel) {
        return if channel == "mains" && of_unitless_mains(values).is_some() { with_unit } else { channel.into() };
    }
    let reads_back = |header: &String| {
        let name = Name::new(header);
        let is_in_watts = matches!(name.quantity, Quantity::Unstated | Quantity::Power { kilo: false });
        let is_special = is_extra(header) || Layout::own().has_time_column(&name);
        name.bare == channel && is_in_watts && name.could_be_appliance() && !is_special && !looks_like_formula(header)
    };
    [channel.to_owned(), with_unit].into_iter().find(reads_back).unwrap_or_else(|| format!("'{channel}"))
}

/// Writes the consecutive pieces of an estimate as one CSV: the time, then each appliance's watts.
///
/// The pieces are taken one at a time, so a year need not be in memory. Watts are rounded down to
/// a tenth, which keeps their sum within the consumption. A row in a gap has empty cells.
///
/// # Errors
/// The first error among the pieces, or [`Error::Io`](nilm_core::Error::Io) if the file cannot be written.
pub fn write_estimates(path: impl AsRef<Path>, pieces: impl IntoIterator<Item = Result<Estimate>>) -> Result<()> {
    write_text(path.as_ref(), |out| {
        for (index, piece) in pieces.into_iter().enumerate() {
            let piece = piece.map_err(io::Error::other)?;
            if index == 0 {
                let inert = |name: &String| if looks_like_formula(name) { format!("'{name}") } else { name.clone() };
                let headers: Vec<String> = piece.appliances().iter().map(|appliance| inert(&appliance.name)).collect();
                write_header(out, &headers)?;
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
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            return fill(out);
        }
        let mut zipped = GzEncoder::new(out, flate2::Compression::default());
        fill(&mut zipped)?;
        zipped.try_finish()
    })
}

/// Whether a spreadsheet would run this text.
fn looks_like_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r'])
}

fn write_header(out: &mut dyn Write, headers: &[String]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(std::iter::once("time").chain(headers.iter().map(String::as_str)))?;
    writer.flush()
}

fn write_rows(
    out: &mut dyn Write,
    time: &[Time],
    columns: usize,
    cell: impl Fn(&mut Vec<u8>, usize, usize) -> io::Result<()> + Sync,
) -> io::Result<()> {
    // Some Unix times spell a date or a day number. A sign says that they do not mean one.
    let first_times: Vec<String> = time.iter().take(SAMPLED_ROWS).map(Time::to_string).collect();
    if Spelling::of(&first_times) != Ok(Spelling::Usual) {
        out.write_all(b"+")?;
    }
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
    for firsts in (0..time.len()).step_by(ROWS_PER_TASK).collect::<Vec<_>>().chunks(TASKS_PER_ROUND) {
        for text in firsts.par_iter().map(|&first| format(first)).collect::<Vec<_>>() {
            out.write_all(&text?)?;
        }
    }
    Ok(())
}
