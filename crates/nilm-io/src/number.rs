//! Numbers as meters, spreadsheets and people write them.

use crate::message::shown;

const MISSING: [&str; 10] = ["", "nan", "na", "n/a", "#n/a", "null", "none", "?", "unavailable", "unknown"];

/// Which mark a file puts before its decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decimal {
    Point,
    Comma,
    /// Not shown so far. `1,234` is refused, and so is `1.234` unless a point is likely.
    Unknown {
        point_is_likely: bool,
    },
}

/// Why a cell gives no value.
#[derive(Debug)]
pub(crate) enum Fault {
    /// The cell is wrong.
    Bad(String),
    /// The cell can be read in two ways, and this setting says which.
    Needs { setting: &'static str, cause: String },
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Bad(cause) | Self::Needs { cause, .. }) = self;
        f.write_str(cause)
    }
}

impl Decimal {
    /// The mark that the first of `cells` with unmistakable decimals has.
    pub fn shown_by<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        cells.filter_map(|cell| std::str::from_utf8(cell).ok()).find_map(|cell| {
            let mark = proven_mark(cell.trim())?;
            cell.contains(if mark == Self::Comma { ',' } else { '.' }).then_some(mark)
        })
    }

    pub fn takes_points(self) -> bool {
        matches!(self, Self::Point | Self::Unknown { point_is_likely: true })
    }
}

/// The mark that `cell` proves: one that cannot be a thousands separator.
fn proven_mark(cell: &str) -> Option<Decimal> {
    let (whole, last) = cell.rsplit_once(['.', ','])?;
    let (mark, other, decimal, grouping) = if cell[whole.len()..].starts_with('.') {
        ('.', ',', Decimal::Point, Decimal::Comma)
    } else {
        (',', '.', Decimal::Comma, Decimal::Point)
    };
    let digits = whole.trim_start_matches(['-', '+']);
    let could_group = last.len() == 3 && (1..=3).contains(&digits.len()) && !digits.starts_with('0');
    // A version such as `1.2.3` is no number.
    let is_number = !last.is_empty()
        && (last.len() == 3 || !whole.contains(mark))
        && cell.chars().all(|c| c.is_ascii_digit() || "+-.,eE".contains(c) || is_spacer(c));
    match (is_number, whole.contains(mark), whole.contains(other) || !could_group) {
        (true, true, _) => Some(grouping),
        (true, false, true) => Some(decimal),
        _ => None,
    }
}

fn is_spacer(c: char) -> bool {
    c.is_whitespace() || c == '\'' || c == '’'
}

/// The number in a cell, NaN if it is marked as missing, or else why it cannot be read.
#[inline]
pub(crate) fn parse(cell: &[u8], decimal: Decimal) -> Result<f64, Fault> {
    if let Some(whole) = parse_digits(cell) {
        return Ok(whole as f64);
    }
    if decimal.takes_points()
        && let Ok(value) = fast_float2::parse::<f64, _>(cell)
        && value.is_finite()
    {
        return Ok(value);
    }
    parse_spelled(String::from_utf8_lossy(cell).trim(), decimal)
}

/// The number in a cell under either decimal mark, or NaN if it is marked as missing.
pub(crate) fn parse_any(cell: &[u8]) -> Option<f64> {
    [Decimal::Point, Decimal::Comma].into_iter().find_map(|decimal| parse(cell, decimal).ok())
}

/// Up to 18 digits, which cannot overflow.
#[inline]
pub(crate) fn parse_digits(cell: &[u8]) -> Option<i64> {
    let add = |sum: i64, &digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0'));
    if (1..=18).contains(&cell.len()) { cell.iter().try_fold(0, add) } else { None }
}

/// Fills `cells` from a line of plain decimals and empty cells, and gives the text after that line.
/// Anything else gives `None`. Most large files are all such lines, and this is their quick path.
#[inline]
pub(crate) fn parse_plain_line<'a>(mut text: &'a [u8], separator: u8, cells: &mut [f64]) -> Option<&'a [u8]> {
    const POWERS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let digits = |text: &mut &[u8], sum: &mut i64| {
        let before = text.len();
        while let [digit @ b'0'..=b'9', rest @ ..] = *text {
            (*sum, *text) = (sum.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), rest);
        }
        before - text.len()
    };
    let last = cells.len().checked_sub(1)?;
    for (place, cell) in cells.iter_mut().enumerate() {
        let (mut sum, negative) = (0, text.strip_prefix(b"-").inspect(|rest| text = rest).is_some());
        let mut count = digits(&mut text, &mut sum);
        *cell = sum as f64;
        if let [b'.', rest @ ..] = text {
            text = rest;
            let decimals = digits(&mut text, &mut sum);
            // Up to 15 digits both numbers are exact, so the quotient is correctly rounded.
            (*cell, count) = (sum as f64 / POWERS.get(decimals).filter(|_| decimals > 0)?, count + decimals);
        }
        *cell = match count {
            0 => f64::NAN,
            1..=15 if negative => -*cell,
            1..=15 => *cell,
            _ => return None,
        };
        text = match text {
            [byte, rest @ ..] if place < last && *byte == separator => rest,
            [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] if place == last => rest,
            _ => return None,
        };
    }
    Some(text)
}

#[cold]
fn parse_spelled(cell: &str, decimal: Decimal) -> Result<f64, Fault> {
    if cell == "-" || MISSING.iter().any(|missing| cell.eq_ignore_ascii_case(missing)) {
        return Ok(f64::NAN);
    }
    let text = cell.replace('−', "-");
    let not_a_number = || Fault::Bad(format!("{} is not a number", shown(cell)));
    let comma = match (decimal, proven_mark(&text)) {
        (Decimal::Unknown { .. }, Some(proven)) => proven == Decimal::Comma,
        (Decimal::Unknown { point_is_likely }, None)
            if text.contains(',') || (text.contains('.') && !point_is_likely) =>
        {
            text.replace(['.', ','], "").parse::<i64>().map_err(|_| not_a_number())?;
            let cause =
                format!("{} may have decimals or thousands; add `--decimal-comma true` or `false`", shown(cell));
            return Err(Fault::Needs { setting: "decimal-comma", cause });
        }
        (known, Some(proven)) if known != proven => {
            return Err(Fault::Bad(format!("{} has another decimal mark than the rest of its column", shown(cell))));
        }
        (known, _) => known == Decimal::Comma,
    };
    let (mark, grouping) = if comma { (',', '.') } else { ('.', ',') };
    let (whole, fraction) = text.split_once(mark).unwrap_or((&text, ""));
    let groups: Vec<&str> = whole.split(|c| c == grouping || is_spacer(c)).collect();
    if groups[1..].iter().any(|group| group.len() != 3) {
        return Err(not_a_number());
    }
    let plain = if fraction.is_empty() { groups.concat() } else { format!("{}.{fraction}", groups.concat()) };
    plain.parse().ok().filter(|value: &f64| value.is_finite()).ok_or_else(not_a_number)
}
