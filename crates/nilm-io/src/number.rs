//! Numbers as meters, spreadsheets and people write them.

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

/// The mark that `cell` proves: one that cannot be a thousands separator.
pub(crate) fn proven_mark(cell: &str) -> Option<Decimal> {
    let (whole, last) = cell.rsplit_once(['.', ','])?;
    let (mark, other, decimal, grouping) = if cell[whole.len()..].starts_with('.') {
        ('.', ',', Decimal::Point, Decimal::Comma)
    } else {
        (',', '.', Decimal::Comma, Decimal::Point)
    };
    let digits = whole.trim_start_matches(['-', '+']);
    let could_group = last.len() == 3 && (1..=3).contains(&digits.len()) && !digits.starts_with('0');
    let is_number =
        !last.is_empty() && cell.chars().all(|c| c.is_ascii_digit() || "+-.,eE".contains(c) || is_spacer(c));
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
pub(crate) fn parse(cell: &[u8], decimal: Decimal) -> Result<f64, String> {
    if let Some(whole) = parse_digits(cell) {
        return Ok(whole as f64);
    }
    if matches!(decimal, Decimal::Point | Decimal::Unknown { point_is_likely: true })
        && let Ok(value) = fast_float2::parse::<f64, _>(cell)
        && value.is_finite()
    {
        return Ok(value);
    }
    parse_spelled(String::from_utf8_lossy(cell).trim(), decimal)
}

/// Up to 18 digits, which cannot overflow.
#[inline]
pub(crate) fn parse_digits(cell: &[u8]) -> Option<i64> {
    let add = |sum: i64, &digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0'));
    if (1..=18).contains(&cell.len()) { cell.iter().try_fold(0, add) } else { None }
}

#[cold]
fn parse_spelled(cell: &str, decimal: Decimal) -> Result<f64, String> {
    if cell == "-" || MISSING.iter().any(|missing| cell.eq_ignore_ascii_case(missing)) {
        return Ok(f64::NAN);
    }
    let text = cell.replace('−', "-");
    let not_a_number = || format!("`{cell}` is not a number");
    let comma = match (decimal, proven_mark(&text)) {
        (Decimal::Unknown { .. }, Some(proven)) => proven == Decimal::Comma,
        (Decimal::Unknown { point_is_likely }, None)
            if text.contains(',') || (text.contains('.') && !point_is_likely) =>
        {
            text.replace(['.', ','], "").parse::<i64>().map_err(|_| not_a_number())?;
            return Err(format!("`{cell}` may have decimals or thousands; set `decimal-comma` to true or false"));
        }
        (known, Some(proven)) if known != proven => {
            return Err(format!("`{cell}` has another decimal mark than the rest of the file"));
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
