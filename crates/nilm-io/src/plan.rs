//! Decides which columns feed which channel, and in what unit.

use crate::column::{Column, Silence};
use crate::layout::{Layout, known_places};
use crate::message::{listed, shown};
use crate::name::{Name, Quantity, places};
use crate::report::ReadReport;
use crate::settings::Reader;
use crate::unit::Unit;

/// Who gave a column's unit, which says how far to trust it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum UnitFrom {
    /// The column's own setting or header, or the layout.
    Column,
    /// The reader's setting for all columns.
    Reader,
    /// Nobody, so it is taken to be watts.
    Nobody,
}

/// A column, or an entity, that is to be read.
#[derive(Clone)]
pub(crate) struct Source {
    pub place: usize,
    pub name: Name,
    pub column: Column,
    pub channel: String,
    pub unit: Unit,
    pub unit_from: UnitFrom,
    pub silence: Silence,
}

impl Source {
    /// A source in watts that has no place in a text.
    pub fn in_watts(column: Column) -> Self {
        Self {
            place: 0,
            name: Name::new(&column.header),
            channel: column.channel.clone().unwrap_or_default(),
            column,
            unit: Unit::Watts,
            unit_from: UnitFrom::Column,
            silence: Silence::Missing,
        }
    }

    pub fn is_mains(&self) -> bool {
        self.channel == "mains"
    }

    /// The flag that reads this source, with `suffix` added to its value.
    pub fn flag(&self, suffix: &str) -> String {
        let is_by_number = self.column.header.starts_with('@');
        self.column.flag(if is_by_number { &self.column.header } else { &self.name.text }, suffix)
    }
}

/// Gives each of `names` that feeds a channel its source.
///
/// The user's columns replace the layout's: all of them if the mains is among them, and otherwise
/// those of their own kind. `taken` are never read, and `is_wordy` ones only if they are named.
pub(crate) fn sources(
    layout: &Layout,
    names: &[Name],
    reader: &Reader,
    taken: &[usize],
    is_wordy: impl Fn(usize) -> bool,
) -> Result<Vec<Source>, String> {
    let mut chosen = named_columns(names, reader, taken)?;
    let mut is_free: Vec<bool> = (0..names.len()).map(|place| !taken.contains(&place)).collect();
    for (place, _) in &chosen {
        is_free[*place] = false;
    }
    for column in &layout.columns {
        for place in known_places(names, &column.header) {
            if std::mem::take(&mut is_free[place]) && !reader.replaces(column) {
                chosen.push((place, Column { unit: None, ..column.clone() }));
            }
        }
    }
    let other = Column::appliance("*");
    if layout.others_are_appliances && !reader.replaces(&other) {
        for (place, name) in names.iter().enumerate() {
            if is_free[place] && name.could_be_appliance() && !layout.subtotals.contains(&name.full) && !is_wordy(place)
            {
                chosen.push((place, other.clone()));
            }
        }
    }
    chosen.sort_by_key(|(place, _)| *place);

    let mut sources: Vec<Source> = vec![];
    for (place, column) in chosen {
        let source = source(layout, names, reader, place, column)?;
        let is_twin = |earlier: &&Source| {
            let is_by_number = source.column.header.starts_with('@') && source.column.channel.is_some();
            (&earlier.name.bare, &earlier.channel) == (&source.name.bare, &source.channel)
                && earlier.column.rows_where == source.column.rows_where
                && (earlier.place == source.place || !is_by_number)
        };
        match sources.iter().find(is_twin) {
            Some(twin) if twin.place == place => return Err(format!("{} is named twice", shown(&twin.name.text))),
            Some(twin) => return Err(same_name(&twin.name, &twin.column, [twin.place, place])),
            None => sources.push(source),
        }
    }
    Ok(sources)
}

fn same_name(name: &Name, column: &Column, places: [usize; 2]) -> String {
    let [first, second] = places.map(|place| column.flag(&format!("@{}", place + 1), ""));
    format!("two columns are named {}; choose one by its number, with `{first}` or `{second}`", shown(&name.bare))
}

/// The places of the user's columns. A pattern with `*` leaves out what another column names.
fn named_columns(names: &[Name], reader: &Reader, taken: &[usize]) -> Result<Vec<(usize, Column)>, String> {
    let (patterns, exact): (Vec<_>, Vec<_>) = reader.columns.iter().partition(|column| column.header.contains('*'));
    let mut chosen: Vec<(usize, Column)> = vec![];
    for column in exact.into_iter().chain(patterns) {
        let mut found = places(names, &column.header);
        if found.is_empty() {
            let all = listed(names.iter().map(|name| &name.text));
            return Err(format!("there is no {} among {all}", shown(&column.header)));
        }
        found.retain(|place| !taken.contains(place));
        if column.header.contains('*') {
            found.retain(|&place| !chosen.iter().any(|(at, own)| *at == place && own.rows_where == column.rows_where));
        } else if let [first, second, ..] = found[..] {
            return Err(same_name(&names[first], column, [first, second]));
        }
        if found.is_empty() {
            return Err(format!("{} is already read as something else", shown(&column.header)));
        }
        chosen.extend(found.into_iter().map(|place| (place, column.clone())));
    }
    Ok(chosen)
}

fn source(layout: &Layout, names: &[Name], reader: &Reader, place: usize, column: Column) -> Result<Source, String> {
    let name = names[place].clone();
    let by_value = column.rows_where.last().map(|(_, value)| value.replace('*', "").trim().to_lowercase());
    let channel = column.channel.clone().or(by_value).unwrap_or_else(|| name.bare.clone());
    let silence = column.silence.or(reader.silence).unwrap_or(layout.silence);
    let source = Source { place, name, channel, silence, ..Source::in_watts(column) };

    let is_own = |known: &&Column| known.unit.is_some() && known_places(names, &known.header).contains(&place);
    let from_layout = layout.columns.iter().find(is_own).and_then(|known| known.unit);
    let (unit, unit_from) = match (source.column.unit, source.name.quantity, reader.unit, from_layout) {
        (Some(unit), ..) => (unit, UnitFrom::Column),
        (_, Quantity::Power { kilo } | Quantity::ApparentPower { kilo }, ..) => {
            (Unit::Watts.with_kilo(kilo), UnitFrom::Column)
        }
        // The header has the prefix, and the user says whether it is a counter.
        (_, Quantity::Energy { kilo: Some(kilo) }, Some(unit), _) if !unit.is_power() => {
            (unit.with_kilo(kilo), UnitFrom::Reader)
        }
        (.., Some(unit)) => (unit, UnitFrom::Column),
        (_, Quantity::Unstated | Quantity::Energy { kilo: None }, Some(unit), _) => (unit, UnitFrom::Reader),
        (_, Quantity::Energy { kilo }, ..) => {
            let energy = if kilo == Some(false) { "Wh" } else { "kWh" };
            let name = shown(&source.name.text);
            return Err(format!("{name} holds energy; add `--unit {energy}-counter` or `--unit {energy}-interval`"));
        }
        (_, Quantity::Other, ..) => {
            let name = shown(&source.name.text);
            return Err(format!("{name} does not seem to be power; if it is, give its unit: `{}`", source.flag("@W")));
        }
        _ if layout.in_watts && !source.is_mains() && !reader.names_mains() => (Unit::Watts, UnitFrom::Column),
        _ => (Unit::Watts, UnitFrom::Nobody),
    };
    Ok(Source { unit, unit_from, ..source })
}

/// Reports the names that are not read, and what the others say that the user may not expect.
pub(crate) fn describe(sources: &[Source], names: &[Name], taken: &[usize], reader: &Reader, report: &mut ReadReport) {
    for (place, name) in names.iter().enumerate() {
        if !name.full.is_empty() && !taken.contains(&place) && sources.iter().all(|source| source.place != place) {
            report.ignored_columns.push(name.full.clone());
        }
    }
    for source in sources.iter().filter(|source| matches!(source.name.quantity, Quantity::ApparentPower { .. })) {
        report.note_apparent_power(&source.channel);
    }
    if let Some(unit) = reader.unit.filter(|&unit| sources.iter().all(|source| source.unit != unit)) {
        report.note(format!("each column has a unit of its own, which wins over `--unit {unit}`"));
    }
}
