use crate::header::{Header, records};
use crate::number::{self, Decimal};
use crate::stamp::{Stamp, StampParser};
use crate::{Column, Reader, Unit, clock};
use jiff::tz::TimeZone;
use nilm_core::{Error, Result, Sample, Time};

/// Parses CSV lines one at a time, as they come from a meter.
///
/// The first line may be a header in any layout that holds power. Without one, the columns are the
/// time, the mains and, optionally, reactive power.
pub struct LineParser {
    reader: Reader,
    zone: Option<TimeZone>,
    plan: Option<Plan>,
    lines: usize,
    latest: Time,
}

struct Plan {
    header: Header,
    /// Each column's place, the column, and its watts per unit.
    sources: Vec<(usize, Column, f64)>,
}

impl LineParser {
    /// A parser that follows the settings of `reader`.
    pub fn new(reader: Reader) -> Result<Self> {
        Ok(Self { zone: reader.zone()?, reader, plan: None, lines: 0, latest: Time::MIN })
    }

    /// The sample on the next line, or `None` for a header or an empty line. After an error, the
    /// parser can go on with the line after.
    pub fn parse(&mut self, line: &[u8]) -> Result<Option<Sample>> {
        self.lines += 1;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        self.parse_line(line).map_err(|cause| Error::parse(format!("line {}", self.lines), cause))
    }

    fn parse_line(&mut self, line: &[u8]) -> Result<Option<Sample>, String> {
        if line.is_empty() {
            return Ok(None);
        }
        let Some(Plan { header, sources }) = &self.plan else {
            let has_header = self.plan.insert(Plan::new(line, &self.reader)?).header.offset > 0;
            return if has_header { Ok(None) } else { self.parse_line(line) };
        };
        let record = records(line, header.separator).into_byte_records().flatten().next().unwrap_or_default();
        let cell = |place: usize| {
            record.get(place).ok_or_else(|| format!("has {} cells, expected {}", record.len(), header.names.len()))
        };
        let text = header.time.iter().map(|&place| cell(place)).collect::<Result<Vec<_>, _>>()?.join(&b' ');
        let shown = String::from_utf8_lossy(&text);
        if self.reader.day_first.is_none() && StampParser::depends_on_order(&shown) {
            return Err(format!("`{shown}` may have the day or the month first; set `day-first` to true or false"));
        }
        let time = match StampParser::new(self.reader.day_first.unwrap_or(true))
            .parse(&text)
            .ok_or_else(|| format!("`{shown}` is not a time"))?
        {
            Stamp::Instant(time) => time,
            Stamp::Wall(_) if self.zone.is_none() => return Err(format!("`{shown}` has no offset; set `time-zone`")),
            Stamp::Wall(wall) => {
                let (earlier, later) = clock::instants(wall, self.zone.as_ref())?;
                later.filter(|&later| later - self.latest < self.latest - earlier).unwrap_or(earlier)
            }
        };
        let mut sums = [None; 3];
        for (place, column, factor) in sources {
            let watts = (number::parse(cell(*place)?, header.decimal)? * factor) as f32;
            for (sum, _) in
                sums.iter_mut().zip(nilm_core::Recording::RESERVED_NAMES).filter(|(_, name)| column.feeds(name))
            {
                *sum.get_or_insert(0.0) += watts;
            }
        }
        self.latest = time;
        Ok(Some(Sample { time, mains: sums[0].unwrap_or(f32::NAN), reactive: sums[1], generation: sums[2] }))
    }
}

impl Plan {
    fn new(line: &[u8], reader: &Reader) -> Result<Self, String> {
        let mut header = Header::find(line, reader)?;
        let mut columns = header.layout.assign(&header.names, reader);
        if let (0, Some(third), true) = (header.offset, columns.get_mut(2), reader.columns.is_empty()) {
            *third = Some(Column::reactive("feed_2"));
        }
        if header.separator == b',' && reader.decimal_comma.is_none() {
            header.decimal = Decimal::Point;
        }
        let mut sources = vec![];
        for (place, column) in columns
            .into_iter()
            .enumerate()
            .filter_map(|(place, column)| Some((place, column.filter(|column| !column.is_appliance())?)))
        {
            let unit = column.unit.or(header.names[place].unit()?).or(reader.unit).unwrap_or(Unit::Watts);
            if !matches!(unit, Unit::Watts | Unit::Kilowatts) {
                return Err("live input must be power, in W or kW".into());
            }
            sources.push((place, column.clone(), unit.watts(1.0) * if column.subtract { -1.0 } else { 1.0 }));
        }
        if header.layout.entities.is_some() {
            return Err("live input must have a column for the mains".into());
        }
        Ok(Self { header, sources })
    }
}
