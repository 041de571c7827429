//! The text layouts, which are data, and how a header is matched to them.

use crate::column::{Column, Silence};
use crate::name::{Name, places};
use crate::settings::Reader;
use serde::Deserialize;
use std::sync::LazyLock;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Layout {
    pub name: String,
    time: Vec<Vec<String>>,
    /// For a table with one row per reading of any entity: the columns of its name and its value.
    entities: Option<EntityHeaders>,
    pub columns: Vec<Column>,
    /// Whether several columns that fit the mains are rivals, and not phases.
    one_mains: bool,
    /// Whether the header must be the time and one of the columns, with nothing else.
    one_column: bool,
    pub others_are_appliances: bool,
    /// Columns that are sums of others, and so no appliances.
    pub subtotals: Vec<String>,
    pub in_watts: bool,
    pub silence: Silence,
    pub day_first: Option<bool>,
    pub utc: bool,
}

#[derive(Debug, Deserialize)]
struct EntityHeaders {
    name: String,
    value: String,
}

/// The places of an entity's name and of its value.
#[derive(Clone, Copy)]
pub(crate) struct EntityPlaces {
    pub name: usize,
    pub value: usize,
}

static LAYOUTS: LazyLock<Vec<Layout>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        layout: Vec<Layout>,
    }
    toml::from_str::<File>(include_str!("layouts.toml")).expect("the built-in layouts are valid").layout
});

/// The columns that one of a layout's patterns means. A literal name is always an appliance's.
pub(crate) fn known_places(names: &[Name], pattern: &str) -> Vec<usize> {
    let mut found = places(names, pattern);
    found.retain(|&place| !names[place].is_literal);
    found
}

impl Layout {
    /// This project's layout, which also takes any table whose columns the user names.
    pub fn own() -> &'static Self {
        LAYOUTS.iter().find(|layout| layout.is_own()).expect("our own layout is built in")
    }

    pub fn is_own(&self) -> bool {
        self.name == "nilm"
    }

    /// The first layout that fits a header, and the places of its time columns.
    pub fn find(names: &[Name], reader: &Reader) -> Option<(&'static Self, Vec<usize>)> {
        let fitting = LAYOUTS.iter().filter(|layout| layout.fits(names, reader));
        fitting.filter_map(|layout| Some((layout, layout.time_places(names, reader)?))).next()
    }

    fn fits(&self, names: &[Name], reader: &Reader) -> bool {
        if self.entities.is_some() {
            return self.entity_places(names).is_some();
        }
        if self.one_column {
            let is_known = |column: &Column| !known_places(names, &column.header).is_empty();
            let named = names.iter().filter(|name| !name.text.is_empty()).count();
            let has_one = self.time_places(names, reader).is_some_and(|time| named == time.len() + 1);
            return has_one && reader.columns.is_empty() && self.columns.iter().any(is_known);
        }
        let is_present = |column: &Column| match known_places(names, &column.header).len() {
            0 => column.optional,
            count => count == 1 || !self.one_mains,
        };
        let has_own_columns = self.columns.iter().all(is_present) || self.is_own() && reader.names_mains();
        has_own_columns && reader.columns.iter().all(|column| !places(names, &column.header).is_empty())
    }

    pub fn time_places(&self, names: &[Name], reader: &Reader) -> Option<Vec<usize>> {
        if !reader.time.is_empty() {
            return reader.time.iter().map(|header| places(names, header).first().copied()).collect();
        }
        self.time.iter().find_map(|way| way.iter().map(|header| known_places(names, header).first().copied()).collect())
    }

    pub fn has_time_column(&self, name: &Name) -> bool {
        self.time.iter().flatten().any(|header| *header == name.bare)
    }

    pub fn entity_places(&self, names: &[Name]) -> Option<EntityPlaces> {
        let headers = self.entities.as_ref()?;
        let place = |header| known_places(names, header).first().copied();
        Some(EntityPlaces { name: place(&headers.name)?, value: place(&headers.value)? })
    }
}
