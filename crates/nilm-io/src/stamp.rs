//! Times as files spell them.

use crate::number::{self, Decimal};
use jiff::civil::DateTime;
use jiff::fmt::strtime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use nilm_core::Time;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stamp {
    Instant(Time),
    /// A time without an offset.
    Wall(DateTime),
}

/// Dates whose day and month cannot be mistaken. Two-digit years come first, as `%Y` takes them too.
const DATES: [&str; 12] = [
    "%d.%m.%y",
    "%d.%m.%Y",
    "%d-%b-%y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%Y/%m/%d",
    "%Y-%m-%d",
    "%Y.%m.%d",
];
const DAY_FIRST: [&str; 3] = ["%d/%m/%y", "%d/%m/%Y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 3] = ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"];
const CLOCKS: [&str; 7] = [" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ", %H:%M:%S", ", %I:%M:%S %p", ""];
const OFFSETS: [&str; 3] = ["", " %:z", " %z"];

/// Parses times, trying first the spelling that worked last.
pub(crate) struct StampParser {
    day_first: bool,
    last_format: Option<String>,
}

impl StampParser {
    pub fn new(day_first: bool) -> Self {
        Self { day_first, last_format: None }
    }

    /// Whether the reading of `cell` depends on which of day and month comes first.
    pub fn depends_on_order(cell: &str) -> bool {
        let is_two_digits = |part: &str| part.len() <= 2 && part.parse::<u8>().is_ok();
        cell.trim().split(['/', '-']).take(2).filter(|part| is_two_digits(part)).count() == 2
    }

    #[inline]
    pub fn parse(&mut self, cell: &[u8]) -> Option<Stamp> {
        let cell = cell.trim_ascii();
        let stamp = match number::parse_digits(cell.strip_prefix(b"+").unwrap_or(cell)) {
            Some(whole) => Stamp::Instant(unix(whole, 0.0)),
            None => self.parse_text(std::str::from_utf8(cell).ok()?)?,
        };
        let is_plausible = match stamp {
            Stamp::Instant(time) => (Time::MIN..=Time::MAX).contains(&time),
            Stamp::Wall(wall) => (1901..2199).contains(&wall.year()),
        };
        is_plausible.then_some(stamp)
    }

    fn parse_text(&mut self, text: &str) -> Option<Stamp> {
        if let Ok(pieces) = Pieces::parse(text) {
            return at_offset(pieces.date().to_datetime(pieces.time().unwrap_or_default()), pieces.to_numeric_offset());
        }
        if let Some(stamp) = self.last_format.as_deref().and_then(|format| parse_as(format, text)) {
            return Some(stamp);
        }
        if let Some(text) = ["UTC", "GMT"]
            .iter()
            .find_map(|zone| text.strip_suffix(zone))
            .filter(|rest| !rest.ends_with(char::is_alphabetic))
        {
            let Stamp::Wall(wall) = self.parse_text(text.trim_end().trim_end_matches(char::is_alphabetic))? else {
                return None;
            };
            return at_offset(wall, Some(Offset::UTC));
        }
        if let Some(time) = parse_unix(text) {
            return Some(Stamp::Instant(time));
        }
        let dates = DATES.iter().chain(if self.day_first { &DAY_FIRST } else { &MONTH_FIRST });
        let mut formats = dates.flat_map(|date| {
            CLOCKS.iter().flat_map(move |clock| OFFSETS.iter().map(move |offset| [*date, clock, offset].concat()))
        });
        let (stamp, format) = formats.find_map(|format| Some((parse_as(&format, text)?, format)))?;
        self.last_format = Some(format);
        Some(stamp)
    }
}

fn parse_as(format: &str, text: &str) -> Option<Stamp> {
    let fields = strtime::parse(format, text).ok()?;
    at_offset(fields.to_datetime().ok().filter(|wall| wall.year() > 1900)?, fields.offset())
}

fn at_offset(wall: DateTime, offset: Option<Offset>) -> Option<Stamp> {
    offset.map_or(Some(Stamp::Wall(wall)), |offset| Some(Stamp::Instant(instant(wall, offset)?)))
}

pub(crate) fn instant(wall: DateTime, offset: Offset) -> Option<Time> {
    Some(Time::from_micros(offset.to_timestamp(wall).ok()?.as_microsecond()))
}

pub(crate) fn wall_in_utc(time: Time) -> Option<DateTime> {
    Some(TimeZone::UTC.to_datetime(jiff::Timestamp::from_microsecond(time.micros()).ok()?))
}

/// Unix time that is more than plain digits. A spreadsheet's `1.7E+09` has lost its seconds, and is refused.
fn parse_unix(text: &str) -> Option<Time> {
    if let Ok(whole) = text.parse() {
        return Some(unix(whole, 0.0));
    }
    let value = number::parse(text.as_bytes(), Decimal::Unknown { point_is_likely: true }).ok()?;
    (value.abs() < 9e18 && !text.contains(['e', 'E'])).then(|| unix(value.trunc() as i64, value.fract()))
}

/// Seconds, milliseconds, microseconds or nanoseconds, told apart by their size.
#[inline]
pub(crate) fn unix(whole: i64, fraction: f64) -> Time {
    let micros_per_unit = match whole.unsigned_abs() {
        0..100_000_000_000 => 1_000_000,
        100_000_000_000..100_000_000_000_000 => 1000,
        100_000_000_000_000..100_000_000_000_000_000 => 1,
        _ => return Time::from_micros(whole / 1000),
    };
    let extra = if fraction == 0.0 { 0 } else { (fraction * micros_per_unit as f64).round() as i64 };
    Time::from_micros(whole * micros_per_unit + extra)
}
