//! From wall-clock times to instants, across clock changes.

use crate::stamp::{instant, wall_in_utc};
use jiff::civil::{DateTime, Weekday};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use nilm_core::{Recording, Time};
use std::time::Duration;

const HOUR: Duration = Duration::from_secs(3600);

/// A row whose wall-clock time happened twice. It holds the earlier instant until it is settled.
pub(crate) struct Twice {
    pub row: usize,
    pub line: usize,
    pub later: Time,
}

/// The first instant at which clocks showed `wall` and any second one, or else why there is none.
pub(crate) fn instants(wall: DateTime, zone: Option<&TimeZone>) -> Result<(Time, Option<Time>), String> {
    let at = |offset| instant(wall, offset).ok_or_else(|| format!("{wall} is out of range"));
    match zone.map(|zone| zone.to_ambiguous_timestamp(wall).offset()) {
        None => Ok((at(Offset::UTC)?, None)),
        Some(AmbiguousOffset::Unambiguous { offset }) => Ok((at(offset)?, None)),
        Some(AmbiguousOffset::Fold { before, after }) => Ok((at(before)?, Some(at(after)?))),
        Some(AmbiguousOffset::Gap { .. }) => {
            Err(format!("{wall} never happened in this time zone: the clocks skipped it"))
        }
    }
}

/// Moves the rows after the clock went back to their later instants. The order of the file tells
/// which those are; where it does not, this gives the line.
pub(crate) fn settle(time: &mut [Time], mut twice: Vec<Twice>) -> Result<(), usize> {
    let is_newest_first = time.windows(2).filter(|pair| pair[1] < pair[0]).count() > time.len() / 2;
    if is_newest_first {
        twice.reverse();
    }
    let is_hourly = time.windows(2).all(|pair| (pair[1].micros() - pair[0].micros()) % HOUR.as_micros() as i64 == 0);
    let same_night = |a: &Twice, b: &Twice| a.later.micros().abs_diff(b.later.micros()) < 2 * HOUR.as_micros() as u64;
    for night in twice.chunk_by(same_night) {
        let goes_back = |&at: &usize| {
            night[at].later < night[at - 1].later || (is_hourly && night[at].later == night[at - 1].later)
        };
        let mut turns = (1..night.len()).filter(goes_back);
        let turn = turns.next().unwrap_or(night.len());
        if let Some(again) = turns.next() {
            return Err(night[again].line);
        }
        night[turn..].iter().for_each(|row| time[row.row] = row.later);
    }
    Ok(())
}

/// In wall-clock times that were taken as UTC: where an hour is skipped or repeated early on a
/// Sunday in spring or autumn, as when clocks change.
pub(crate) fn clock_change(time: &[Time]) -> Option<DateTime> {
    let mut sorted = time.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    let period = Recording::period_of(&sorted).filter(|&period| period <= HOUR)?;
    let is_an_hour = |step: Duration| step.abs_diff(HOUR) <= period / 2;
    let skips = sorted.windows(2).filter(|pair| is_an_hour((pair[1] - pair[0]).saturating_sub(period)));
    let is_newest_first = time.first() > time.last();
    let repeats = time.windows(2).filter(|pair| {
        let (from, to) = if is_newest_first { (pair[1], pair[0]) } else { (pair[0], pair[1]) };
        to <= from && is_an_hour(from - to + period)
    });
    let is_usual = |wall: &DateTime| {
        wall.weekday() == Weekday::Sunday && wall.hour() <= 4 && matches!(wall.month(), 3 | 4 | 9..=11)
    };
    skips.chain(repeats).filter_map(|pair| wall_in_utc(pair[1])).find(is_usual)
}
