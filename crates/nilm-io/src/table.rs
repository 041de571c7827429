//! The one table reader: a file's rows, parsed in parallel blocks, then sorted by time.

use crate::blocks::{Block, Blocks};
use crate::clock::{self, Twice};
use crate::header::{Header, records};
use crate::layout::Name;
use crate::stamp::{Stamp, StampParser, unix};
use crate::{ReadReport, number};
use csv::ByteRecord;
use jiff::tz::TimeZone;
use nilm_core::{Error, Result, Time};
use rayon::prelude::*;
use std::path::Path;

/// What to take from a file.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    pub path: &'a Path,
    pub header: &'a Header,
    pub zone: Option<&'a TimeZone>,
    pub day_first: Option<bool>,
    /// The places of the columns to read in single precision, and of the counters, which need double.
    pub values: &'a [usize],
    pub counters: &'a [usize],
    /// Only the rows that have this text in this column.
    pub only: Option<(usize, &'a str)>,
}

#[derive(Default)]
pub(crate) struct Table {
    pub time: Vec<Time>,
    pub values: Vec<Vec<f32>>,
    pub counters: Vec<Vec<f64>>,
    twice: Vec<Twice>,
    has_wall_times: bool,
    skipped_lines: usize,
}

impl Query<'_> {
    /// The rows in order of time, one for each time.
    pub fn run(&self, report: &mut ReadReport) -> Result<Table> {
        let place = self.path.display();
        let mut table = match self.day_first {
            None if StampParser::depends_on_order(&self.header.first_time) => {
                match (self.parse(true), self.parse(false)) {
                    (Ok(day_first), Ok(month_first)) if day_first.time != month_first.time => {
                        let example = &self.header.first_time;
                        return Err(Error::parse(
                            place,
                            format!(
                                "dates such as `{example}` may have the day or the month first; set `day-first` to true or false"
                            ),
                        ));
                    }
                    (Ok(table), _) | (_, Ok(table)) => table,
                    (Err(day_first), Err(month_first)) => {
                        return Err(if day_first.to_string().contains(NOT_A_TIME) { month_first } else { day_first });
                    }
                }
            }
            day_first => self.parse(day_first.unwrap_or(true))?,
        };
        clock::settle(&mut table.time, std::mem::take(&mut table.twice)).map_err(|line| {
            Error::parse(format!("{place}, line {line}"), "this time happened twice as the clocks went back, and the order of the rows does not tell which is meant")
        })?;
        if table.has_wall_times && self.zone.is_none() {
            if let Some(wall) = clock::clock_change(&table.time) {
                return Err(Error::parse(
                    place,
                    format!("the clocks seem to change at {wall}, but the times have no offset; set `time-zone`"),
                ));
            }
            report.assumed_utc = true;
        }
        report.skipped_lines += table.skipped_lines;
        table.tidy(report);
        Ok(table)
    }

    fn parse(&self, day_first: bool) -> Result<Table> {
        let (mut table, mut blocks) = (self.empty(), Blocks::new(self.path, self.header)?);
        let mut round = blocks.round()?;
        while !round.is_empty() {
            let parse = || round.par_iter().map(|block| self.parse_block(block, day_first)).collect::<Vec<_>>();
            let (parts, next) = rayon::join(parse, || blocks.round());
            table.append(parts.into_iter().collect::<Result<_>>()?);
            round = next?;
        }
        Ok(table)
    }

    fn empty(&self) -> Table {
        Table {
            values: vec![vec![]; self.values.len()],
            counters: vec![vec![]; self.counters.len()],
            ..Table::default()
        }
    }

    fn parse_block(&self, block: &Block, day_first: bool) -> Result<Table> {
        let Header { separator, names, .. } = self.header;
        let mut table = self.empty();
        let rest = self.parse_plain_lines(block.text.strip_prefix(b"\n").unwrap_or(&block.text), &mut table);
        let mut rows = records(rest, *separator);
        let (mut record, mut stamps) = (ByteRecord::new(), StampParser::new(day_first));
        let (mut counted, mut lines) = (0, block.lines_before + 1);
        let mut line_ending_at = |end: usize| {
            let end = block.text[..end].trim_ascii_end().len().max(counted);
            lines +=
                block.text[std::mem::replace(&mut counted, end)..end].iter().filter(|&&byte| byte == b'\n').count();
            lines
        };
        while rows.read_byte_record(&mut record).map_err(|cause| Error::parse(self.path.display(), cause))? {
            let end = block.text.len() - rest.len() + rows.position().byte() as usize;
            match self.parse_row(&record, &mut stamps, &mut table) {
                Ok(None) => {}
                Ok(Some(later)) => {
                    table.twice.push(Twice { row: table.time.len() - 1, line: line_ending_at(end), later })
                }
                Err(_) if record.iter().all(|cell| cell.trim_ascii().is_empty()) => {}
                Err(cause) => {
                    let is_cut_off =
                        record.len() < names.len() && block.is_last && block.text[end..].trim_ascii().is_empty();
                    let is_header =
                        record.iter().map(|cell| Name::new(&String::from_utf8_lossy(cell))).eq(names.iter().cloned());
                    if !(is_cut_off || is_header || record[0].starts_with(b"#")) {
                        return Err(Error::parse(
                            format!("{}, line {}", self.path.display(), line_ending_at(end)),
                            cause,
                        ));
                    }
                    table.skipped_lines += 1;
                }
            }
        }
        Ok(table)
    }

    /// Takes lines for as long as they are whole Unix times and plain decimals, and gives the rest.
    fn parse_plain_lines<'t>(&self, mut text: &'t [u8], table: &mut Table) -> &'t [u8] {
        let Header { separator, names, decimal, time, .. } = self.header;
        let (&[time_place], None, true) = (&time[..], self.only, decimal.takes_points()) else { return text };
        let mut cells = vec![0.0; names.len()];
        while let Some(rest) = number::parse_plain_line(text, *separator, &mut cells) {
            let whole = cells[time_place] as i64;
            let time = unix(whole, 0.0);
            if whole as f64 != cells[time_place] || !(Time::MIN..=Time::MAX).contains(&time) {
                break;
            }
            table.time.push(time);
            table.values.iter_mut().zip(self.values).for_each(|(column, &place)| column.push(cells[place] as f32));
            table.counters.iter_mut().zip(self.counters).for_each(|(column, &place)| column.push(cells[place]));
            text = rest;
        }
        text
    }

    /// Adds a row to `table`, and gives its later instant if its time happened twice.
    #[inline]
    fn parse_row(
        &self,
        record: &ByteRecord,
        stamps: &mut StampParser,
        table: &mut Table,
    ) -> Result<Option<Time>, String> {
        let Header { names, decimal, .. } = self.header;
        if record.len() != names.len() {
            let is_blank = |cell: &[u8]| cell.trim_ascii().is_empty();
            let lacks_named = names.iter().skip(record.len()).any(|name| !name.full.is_empty());
            if lacks_named || !record.iter().skip(names.len()).all(is_blank) {
                return Err(format!("has {} cells, but the header has {}", record.len(), names.len()));
            }
        }
        let cell = |place: usize| record.get(place).unwrap_or_default();
        if self.only.is_some_and(|(place, wanted)| cell(place).trim_ascii() != wanted.as_bytes()) {
            return Ok(None);
        }
        let joined;
        let text = match self.header.time[..] {
            [only] => cell(only),
            _ => {
                joined = self.header.time.iter().map(|&place| cell(place).trim_ascii()).collect::<Vec<_>>().join(&b' ');
                &joined
            }
        };
        let (time, later) =
            match stamps.parse(text).ok_or_else(|| format!("`{}` {NOT_A_TIME}", String::from_utf8_lossy(text)))? {
                Stamp::Instant(time) => (time, None),
                Stamp::Wall(wall) => {
                    table.has_wall_times = true;
                    clock::instants(wall, self.zone)?
                }
            };
        let number = |place: usize| {
            number::parse(cell(place), *decimal).map_err(|cause| format!("column `{}`: {cause}", names[place].full))
        };
        let row = table.time.len();
        // A skipped row may have left values behind, so each column is cut back first.
        for (column, &place) in table.values.iter_mut().zip(self.values) {
            column.truncate(row);
            column.push(number(place)? as f32);
        }
        for (column, &place) in table.counters.iter_mut().zip(self.counters) {
            column.truncate(row);
            column.push(number(place)?);
        }
        table.time.push(time);
        Ok(later)
    }
}

const NOT_A_TIME: &str = "is not a time between 1900 and 2200";

impl Table {
    #[cfg(feature = "hdf5")]
    pub fn new(time: Vec<Time>, values: Vec<Vec<f32>>) -> Self {
        Self { time, values, ..Self::default() }
    }

    fn append(&mut self, mut parts: Vec<Self>) {
        fn extend<T: Copy + Send + Sync>(columns: &mut [Vec<T>], parts: &[Table], of: fn(&Table) -> &[Vec<T>]) {
            let extend = |(index, column): (usize, &mut Vec<T>)| {
                parts.iter().for_each(|part| column.extend(&of(part)[index][..part.time.len()]))
            };
            columns.par_iter_mut().enumerate().for_each(extend);
        }
        let mut rows = self.time.len();
        for part in &mut parts {
            self.twice.extend(part.twice.drain(..).map(|twice| Twice { row: rows + twice.row, ..twice }));
            self.has_wall_times |= part.has_wall_times;
            self.skipped_lines += part.skipped_lines;
            rows += part.time.len();
        }
        rayon::join(
            || extend(std::slice::from_mut(&mut self.time), &parts, |part| std::slice::from_ref(&part.time)),
            || {
                extend(&mut self.values, &parts, |part| &part.values);
                extend(&mut self.counters, &parts, |part| &part.counters);
            },
        );
    }

    /// Sorts the rows, and averages the known values of those that share a time.
    pub fn tidy(&mut self, report: &mut ReadReport) {
        report.rows += self.time.len();
        report.missing +=
            self.values.par_iter().map(|column| column.iter().filter(|value| value.is_nan()).count()).sum::<usize>();
        report.missing += self.counters.iter().flatten().filter(|value| value.is_nan()).count();
        if self.time.is_sorted_by(|a, b| a < b) {
            return;
        }
        report.sorted += self.time.windows(2).filter(|pair| pair[1] < pair[0]).count();
        let mut order: Vec<usize> = (0..self.time.len()).collect();
        order.par_sort_by_key(|&row| self.time[row]);
        let groups = || order.chunk_by(|&a, &b| self.time[a] == self.time[b]);
        let mean = |rows: &[usize], value: &dyn Fn(usize) -> f64| {
            let known = || rows.iter().map(|&row| value(row)).filter(|value| !value.is_nan());
            known().sum::<f64>() / known().count() as f64
        };
        self.values
            .iter_mut()
            .for_each(|column| *column = groups().map(|rows| mean(rows, &|row| column[row].into()) as f32).collect());
        self.counters
            .iter_mut()
            .for_each(|column| *column = groups().map(|rows| mean(rows, &|row| column[row])).collect());
        self.time = groups().map(|rows| self.time[rows[0]]).collect();
        report.merged += order.len() - self.time.len();
    }
}
