//! Which rows to take from a table, and how to parse their numbers.

use crate::header::Header;
use crate::message::{listed, shown};
use crate::name::{Name, fits, places};
use crate::number::Decimal;
use crate::settings::Reader;
use csv::ByteRecord;
use std::collections::HashSet;

/// The values, one of which a row must have in a column.
#[derive(Clone, PartialEq)]
pub(crate) struct Condition {
    pub place: usize,
    pub values: Vec<String>,
}

impl Condition {
    /// One condition for each header among `pairs`.
    pub fn all(names: &[Name], pairs: &[(String, String)]) -> Result<Vec<Self>, String> {
        let mut conditions: Vec<Self> = vec![];
        for (header, value) in pairs {
            let [place] = places(names, header)[..] else {
                let all = listed(names.iter().map(|name| &name.text));
                return Err(format!("rows are chosen by {}, which is not one column among {all}", shown(header)));
            };
            let value = value.trim().to_lowercase();
            match conditions.iter_mut().find(|condition| condition.place == place) {
                Some(condition) => condition.values.push(value),
                None => conditions.push(Self { place, values: vec![value] }),
            }
        }
        Ok(conditions)
    }

    pub fn holds(&self, row: &ByteRecord) -> bool {
        let cell = row.get(self.place).unwrap_or_default().trim_ascii();
        self.values.iter().any(|value| {
            let is_plain = cell.is_ascii() && !value.contains('*');
            if is_plain {
                cell.eq_ignore_ascii_case(value.as_bytes())
            } else {
                fits(value, &String::from_utf8_lossy(cell).to_lowercase())
            }
        })
    }
}

/// A column of numbers to parse.
#[derive(Clone)]
pub(crate) struct Field {
    pub place: usize,
    pub decimal: Decimal,
    /// A counter needs double precision.
    pub is_precise: bool,
}

/// Some of a file's rows, and the columns to take from them.
pub(crate) struct Selection {
    pub conditions: Vec<Condition>,
    pub fields: Vec<Field>,
    /// Columns that are not read, and that may tell meters, homes or quantities apart.
    pub labels: Vec<usize>,
}

impl Selection {
    /// Takes `columns`, each with whether it is precise, from the rows that meet `conditions`.
    ///
    /// A column's decimal mark is what its own first rows show, or else what the others of `columns` show.
    pub fn new(header: &Header, reader: &Reader, conditions: Vec<Condition>, columns: &[(usize, bool)]) -> Self {
        let mut selection = Self { conditions, fields: vec![], labels: vec![] };
        let sample: Vec<&ByteRecord> = header.sample.iter().filter(|row| selection.has(row)).collect();
        let cells = |place: usize| sample.iter().filter_map(move |row| row.get(place));
        let shown: Vec<_> = columns.iter().map(|&(place, _)| Decimal::shown_by(cells(place))).collect();
        let given = reader.decimal_comma.map(|comma| if comma { Decimal::Comma } else { Decimal::Point });
        let unknown = Decimal::Unknown { point_is_likely: header.separator != b';' };
        let of_others = shown.iter().flatten().next().copied().unwrap_or(unknown);
        for (&(place, is_precise), shown) in columns.iter().zip(&shown) {
            selection.fields.push(Field { place, decimal: given.or(*shown).unwrap_or(of_others), is_precise });
        }
        for place in 0..header.names.len() {
            let is_used = columns.iter().any(|&(own, _)| own == place)
                || selection.conditions.iter().any(|condition| condition.place == place);
            if !is_used && is_label(header, place, &cells(place).collect::<Vec<_>>()) {
                selection.labels.push(place);
            }
        }
        selection
    }

    pub fn has(&self, row: &ByteRecord) -> bool {
        self.conditions.iter().all(|condition| condition.holds(row))
    }

    /// A row's cells in the label columns.
    pub fn label<'a>(&self, row: &'a ByteRecord) -> impl Iterator<Item = &'a u8> {
        self.labels.iter().filter_map(|&place| row.get(place)).flat_map(|cell| cell.iter().chain(b"\0"))
    }
}

/// Whether a column's name, or its first `cells`, show that it says which series a row belongs to.
fn is_label(header: &Header, place: usize, cells: &[&[u8]]) -> bool {
    let name = &header.names[place];
    let distinct = cells.iter().collect::<HashSet<_>>().len();
    let numbers_rows = cells.len() > 1 && distinct == cells.len();
    if numbers_rows || name.is_identifier() {
        return !numbers_rows;
    }
    if !header.is_wordy(place) {
        // A home's number stays the same from row to row, as its power does not.
        return name.is_owner() && distinct > 0 && cells.chunk_by(|a, b| a == b).count() == distinct;
    }
    // Quantities that are logged in turn, each at its own time. Times of day and weekdays also come in turn.
    let is_calendar = distinct == 7 || cells.iter().any(|cell| cell.contains(&b':'));
    let in_turn = cells.iter().zip(&cells[distinct..]).filter(|(a, b)| a == b).count();
    let takes_turns = distinct > 1 && cells.len() >= 3 * distinct && 10 * in_turn >= 9 * (cells.len() - distinct);
    let changes = cells.windows(2).filter(|pair| pair[0] != pair[1]).count();
    name.is_subject() || takes_turns && 2 * changes > cells.len() && !is_calendar
}
