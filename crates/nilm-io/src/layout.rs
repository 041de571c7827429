//! The text layouts, which are data, and how a header is matched to them.

use crate::{Column, Reader, Silence, Unit};
use serde::Deserialize;
use std::sync::LazyLock;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Layout {
    pub name: String,
    time: Vec<Vec<String>>,
    /// For a table with one row per reading of any entity: the columns of its name and its value.
    pub entities: Option<Entities>,
    columns: Vec<Column>,
    others_are_appliances: bool,
    pub silence: Silence,
    pub day_first: Option<bool>,
    pub utc: bool,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Entities {
    pub name: String,
    pub value: String,
}

static LAYOUTS: LazyLock<Vec<Layout>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        layout: Vec<Layout>,
    }
    toml::from_str::<File>(include_str!("layouts.toml")).expect("the built-in layouts are valid").layout
});

/// A column's name, in lower case and apart from any unit that follows it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Name {
    pub full: String,
    pub bare: String,
    unit: Option<&'static str>,
}

impl Name {
    pub fn new(cell: &str) -> Self {
        // The writers put a quote before a name that a spreadsheet would run as a formula.
        let cell = cell.strip_prefix('\'').filter(|rest| crate::write::looks_like_formula(rest)).unwrap_or(cell);
        let full = cell.trim().trim_start_matches('#').trim_start().to_lowercase();
        let split = full.trim_end_matches([')', ']']).rsplit_once(['(', '[', ' ', '_', '/']);
        let unit = split.and_then(|(_, last)| {
            ["w", "watt", "watts", "kw", "var", "kvar", "wh", "kwh", "s", "utc"].into_iter().find(|&unit| unit == last)
        });
        // A lone letter after an underscore is as likely to be part of the name, as in `room_s`.
        let unit = unit.filter(|&unit| unit != "s" || full.ends_with([')', ']']));
        let bare = split
            .filter(|(name, _)| unit.is_some() && !name.is_empty())
            .map_or(&*full, |(name, _)| name.trim_end())
            .to_owned();
        Self { full, bare, unit }
    }

    /// An entity's name, which states no unit. `sensor.fridge` is the `fridge`.
    pub fn of_entity(id: &str) -> Self {
        let full = id.to_lowercase();
        Self { bare: full.strip_prefix("sensor.").unwrap_or(&full).into(), full, unit: None }
    }

    /// A data set's meter, which answers to its label and to `meterN`.
    pub fn of_meter(number: u32, label: &str) -> Self {
        Self { full: format!("meter{number}"), bare: label.into(), unit: None }
    }

    pub fn matches(&self, pattern: &str) -> bool {
        let pattern = pattern.trim().to_lowercase();
        let fits =
            |name: &String| pattern.strip_suffix('*').map_or(*name == pattern, |prefix| name.starts_with(prefix));
        fits(&self.full) || fits(&self.bare)
    }

    /// The unit that the name states. An energy unit alone does not say how to read the column.
    pub fn unit(&self) -> Result<Option<Unit>, String> {
        match self.unit {
            Some("w" | "watt" | "watts" | "var") => Ok(Some(Unit::Watts)),
            Some("kw" | "kvar") => Ok(Some(Unit::Kilowatts)),
            Some(energy @ ("wh" | "kwh")) => {
                let energy = energy.replace('w', "W");
                Err(format!("column `{}` holds energy; set `unit` to {energy}-counter or {energy}-interval", self.full))
            }
            _ => Ok(None),
        }
    }
}

pub(crate) fn position(names: &[Name], pattern: &str) -> Option<usize> {
    names.iter().position(|name| name.matches(pattern))
}

impl Layout {
    /// This project's layout, which also takes any table whose columns the user names.
    pub fn own() -> &'static Self {
        LAYOUTS.iter().find(|layout| layout.name == "nilm").expect("our own layout is built in")
    }

    /// The first layout that fits a header, and the places of its time columns.
    pub fn find(names: &[Name], reader: &Reader) -> Option<(&'static Self, Vec<usize>)> {
        let has = |pattern: &str| position(names, pattern).is_some();
        LAYOUTS.iter().find_map(|layout| {
            let is_generic = std::ptr::eq(layout, Self::own());
            let complete = |columns: &[Column]| columns.iter().all(|column| column.optional || has(&column.header));
            let fits = match &layout.entities {
                Some(entities) => has(&entities.name) && has(&entities.value),
                None => {
                    complete(&reader.columns) && (complete(&layout.columns) || (is_generic && reader.names_mains()))
                }
            };
            let own = [reader.time.clone()];
            let ways = if reader.time.is_empty() { &layout.time[..] } else { &own };
            let time = ways.iter().find_map(|way| way.iter().map(|header| position(names, header)).collect());
            Some((layout, time.filter(|_| fits)?))
        })
    }

    /// Gives each of `names` that feeds a channel its column, with the channel filled in.
    ///
    /// Columns that the user named replace the layout's: all of them if the mains is among them,
    /// and otherwise its appliances if an appliance is.
    pub fn assign(&self, names: &[Name], reader: &Reader) -> Vec<Option<Column>> {
        let replaces_appliances = reader.names_mains() || reader.columns.iter().any(Column::is_appliance);
        let kept = |column: &&Column| if column.is_appliance() { !replaces_appliances } else { !reader.names_mains() };
        let other = (self.others_are_appliances && !replaces_appliances).then(|| Column::appliance("*"));
        let columns: Vec<&Column> =
            reader.columns.iter().chain(self.columns.iter().filter(kept)).chain(&other).collect();
        let assign = |name: &Name| {
            let is_unnamed = name.full.is_empty() || name.full.starts_with("unnamed: ");
            let column = (*columns.iter().find(|column| !is_unnamed && name.matches(&column.header))?).clone();
            Some(Column { channel: column.channel.clone().or_else(|| Some(name.bare.clone())), ..column })
        };
        names.iter().map(assign).collect()
    }
}
