//! Opens a text file, and finds its separator, its header and its layout.

use crate::layout::{Layout, Name};
use crate::number::{self, Decimal};
use crate::stamp::StampParser;
use crate::{MAX_COLUMNS, MAX_LINE_BYTES, Reader};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use nilm_core::{Error, Result};
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(crate) const SEPARATORS: [u8; 5] = *b",;\t| ";
/// The header must be within this many lines of the top.
const MAX_TITLE_LINES: usize = 50;
const SAMPLED_ROWS: usize = 2000;

/// The file's text, unzipped if its name ends in `.gz`.
pub(crate) fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    let io = |cause| Error::io(path, cause);
    // The file is read more than once, which a pipe cannot be.
    if !path.metadata().map_err(io)?.is_file() {
        return Err(io(std::io::Error::other("not a regular file")));
    }
    let file = File::open(path).map_err(io)?;
    let bytes: Box<dyn Read + Send> = if is_gzip(path) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
}

pub(crate) fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

pub(crate) fn records(text: &[u8], separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text)
}

pub(crate) struct Header {
    pub layout: &'static Layout,
    pub separator: u8,
    pub decimal: Decimal,
    pub names: Vec<Name>,
    /// The places of the time's one or two columns.
    pub time: Vec<usize>,
    /// The bytes and the lines before the data, and how many of those lines are titles.
    pub offset: usize,
    pub lines: usize,
    pub titles: usize,
    /// The columns whose first rows hold words and no numbers.
    pub wordy: Vec<usize>,
    /// The first data row's time cell.
    pub first_time: String,
}

impl Header {
    pub fn read(path: &Path, reader: &Reader) -> Result<Self> {
        let mut head = vec![];
        open(path)?.take(MAX_LINE_BYTES as u64).read_to_end(&mut head).map_err(|cause| Error::io(path, cause))?;
        if head.len() == MAX_LINE_BYTES {
            let whole_lines = head.iter().rposition(|byte| b"\r\n".contains(byte));
            head.truncate(whole_lines.ok_or_else(|| {
                Error::parse(path.display(), format!("line 1 is longer than {MAX_LINE_BYTES} bytes"))
            })?);
        }
        Self::find(&head, reader).map_err(|cause| Error::parse(path.display(), cause))
    }

    pub fn find(head: &[u8], reader: &Reader) -> Result<Self, String> {
        let mut widest: Vec<String> = vec![];
        for separator in SEPARATORS {
            let (mut rows, mut offset) = (records(head, separator), 0);
            let (mut record, mut titles) = (csv::ByteRecord::new(), 0);
            while titles < MAX_TITLE_LINES && rows.read_byte_record(&mut record).unwrap_or(false) {
                let start = std::mem::replace(&mut offset, rows.position().byte() as usize);
                if record.iter().all(|cell| cell.trim_ascii().is_empty()) {
                    continue;
                }
                if record.len() > MAX_COLUMNS && separator != b' ' {
                    return Err(format!("it has {} columns, and the limit is {MAX_COLUMNS}", record.len()));
                }
                let mut cells: Vec<String> =
                    record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect();
                let is_data = is_data(&record);
                if is_data && titles > 0 {
                    break;
                } else if is_data {
                    let used = cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0).max(if separator == b' ' {
                        0
                    } else {
                        cells.len() - 1
                    });
                    cells =
                        (0..=used).map(|feed| if feed == 0 { "time".into() } else { format!("feed_{feed}") }).collect();
                }
                let names: Vec<Name> = cells.iter().map(|cell| Name::new(cell)).collect();
                if let Some((layout, time)) = Layout::find(&names, reader) {
                    let offset = if is_data { start } else { offset };
                    let lines = head[..offset].iter().filter(|&&byte| byte == b'\n').count();
                    let mut rows = records(&head[offset..], separator);
                    let rows: Vec<_> = rows.byte_records().take(SAMPLED_ROWS).flatten().collect();
                    let first_time = cells_in(&rows, time[0])
                        .next()
                        .map_or(String::new(), |cell| String::from_utf8_lossy(cell).into());
                    let wordy = (0..names.len()).filter(|&place| is_wordy(cells_in(&rows, place))).collect();
                    let decimal = decimal_mark(&rows, separator, &time);
                    let decimal = reader
                        .decimal_comma
                        .map_or(decimal, |comma| if comma { Decimal::Comma } else { Decimal::Point });
                    return Ok(Self {
                        layout,
                        separator,
                        decimal,
                        names,
                        time,
                        offset,
                        lines,
                        titles,
                        wordy,
                        first_time,
                    });
                }
                if (cells.len() > widest.len() && separator != b' ') || widest.is_empty() {
                    widest = cells;
                }
                titles += 1;
            }
        }
        Err(unrecognised(&widest, reader))
    }
}

/// Whether a row is a time and then numbers.
fn is_data(record: &csv::ByteRecord) -> bool {
    let is_time = [true, false].iter().any(|&day_first| StampParser::new(day_first).parse(&record[0]).is_some());
    is_time && record.len() > 1 && record.iter().skip(1).all(|cell| any_number(cell).is_some())
}

fn any_number(cell: &[u8]) -> Option<f64> {
    [Decimal::Point, Decimal::Comma].into_iter().find_map(|decimal| number::parse(cell, decimal).ok())
}

fn cells_in(rows: &[csv::ByteRecord], place: usize) -> impl Iterator<Item = &[u8]> + Clone {
    rows.iter().filter_map(move |row| Some(row.get(place)?.trim_ascii())).filter(|cell| !cell.is_empty())
}

fn is_wordy<'a>(mut cells: impl Iterator<Item = &'a [u8]> + Clone) -> bool {
    cells.clone().all(|cell| any_number(cell).is_none_or(f64::is_nan)) && cells.any(|cell| any_number(cell).is_none())
}

fn decimal_mark(rows: &[csv::ByteRecord], separator: u8, time: &[usize]) -> Decimal {
    let cells = rows.iter().flat_map(|row| row.iter().enumerate()).filter(|(place, _)| !time.contains(place));
    let proven =
        cells.filter_map(|(_, cell)| std::str::from_utf8(cell).ok()).find_map(|cell| number::proven_mark(cell.trim()));
    proven.unwrap_or(Decimal::Unknown { point_is_likely: separator != b';' })
}

fn unrecognised(cells: &[String], reader: &Reader) -> String {
    if cells.is_empty() {
        return "it is empty".into();
    }
    let names: Vec<Name> = cells.iter().map(|cell| Name::new(cell)).collect();
    let shown: Vec<String> = cells.iter().take(30).map(|cell| cell.chars().take(40).collect()).collect();
    let mut named = reader.time.iter().chain(reader.columns.iter().map(|column| &column.header));
    match named.find(|header| crate::layout::position(&names, header).is_none()) {
        Some(header) => format!("there is no column `{header}` among {shown:?}"),
        None => format!("no known layout has the columns {shown:?}; name the `time` and `mains` columns"),
    }
}
