//! From a text file's columns, or entities, to series of watts.

use crate::blocks::distinct;
use crate::header::Header;
use crate::layout::{Name, position};
use crate::series::{Series, counter_to_watts, to_watts};
use crate::table::Query;
use crate::{Column, ReadReport, Reader, Silence, Unit};
use jiff::tz::TimeZone;
use nilm_core::{Error, Result, Time};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// A column that is to be read.
struct Source {
    place: usize,
    name: String,
    column: Column,
    unit: Option<Unit>,
}

pub(crate) fn read_text(path: &Path, reader: &Reader, report: &mut ReadReport) -> Result<Vec<Series>> {
    let header = Header::read(path, reader)?;
    let layout = header.layout;
    report.layout.clone_from(&layout.name);
    report.skipped_lines += header.titles;
    let says_utc = layout.utc || header.time.iter().any(|&place| header.names[place].full.contains("utc"));
    let zone = reader.zone()?.or(says_utc.then_some(TimeZone::UTC));
    let day_first = reader.day_first.or(layout.day_first);
    let query = Query { path, header: &header, zone: zone.as_ref(), day_first, values: &[], counters: &[], only: None };
    let in_file = |cause| Error::parse(path.display(), cause);

    let long = layout
        .entities
        .as_ref()
        .and_then(|long| position(&header.names, &long.name).zip(position(&header.names, &long.value)));
    let Some((name_place, value_place)) = long else {
        let mut columns = layout.assign(&header.names, reader);
        header.time.iter().for_each(|&place| columns[place] = None);
        // A column of remarks is no appliance, unless it was asked for by name.
        header.wordy.iter().for_each(|&place| drop(columns[place].take_if(|column| column.header == "*")));
        let unused = header.names.iter().zip(&columns).enumerate().filter(|(place, (name, column))| {
            column.is_none() && !name.full.is_empty() && !header.time.contains(place)
        });
        report.ignored_columns.extend(unused.map(|(_, (name, _))| name.full.clone()));
        return read_sources(query, &sources(&header.names, columns, reader).map_err(in_file)?, reader, report);
    };

    let entities = distinct(path, &header, name_place)?;
    let names: Vec<Name> = entities.iter().map(|entity| Name::of_entity(entity)).collect();
    if let Some(column) = reader.columns.iter().find(|column| position(&names, &column.header).is_none()) {
        return Err(in_file(format!("there is no entity `{}` among {entities:?}", column.header)));
    }
    let mut columns = layout.assign(&names, reader);
    if let ([only], true) = (&mut columns[..], reader.columns.is_empty()) {
        *only = Some(Column::mains("*"));
    }
    if !columns.iter().flatten().any(|column| column.feeds("mains")) {
        return Err(in_file(format!("name the `mains` among the entities {entities:?}")));
    }
    report
        .ignored_columns
        .extend(entities.iter().zip(&columns).filter(|(_, column)| column.is_none()).map(|(entity, _)| entity.clone()));
    let mut all = vec![];
    for source in sources(&names, columns, reader).map_err(in_file)? {
        let query = Query { only: Some((name_place, &entities[source.place])), ..query };
        all.extend(read_sources(query, &[Source { place: value_place, ..source }], reader, report)?);
    }
    all.iter_mut().for_each(|series| report.hourly_statistics += drop_hourly_statistics(series));
    Ok(all)
}

fn sources(names: &[Name], columns: Vec<Option<Column>>, reader: &Reader) -> Result<Vec<Source>, String> {
    let mut sources: Vec<Source> = vec![];
    for (place, column) in columns.into_iter().enumerate() {
        let Some(column) = column.filter(|column| !(reader.mains_only && column.is_appliance())) else { continue };
        let name = &names[place];
        if sources.iter().any(|source| names[source.place].bare == name.bare && source.column.channel == column.channel)
        {
            return Err(format!("two columns are named `{}`", name.bare));
        }
        let unit = match (column.unit, name.unit()) {
            (Some(unit), _) | (_, Ok(Some(unit))) => Some(unit),
            (None, stated) => reader.unit.map_or(stated, |unit| Ok(Some(unit)))?,
        };
        sources.push(Source { place, name: name.full.clone(), column, unit });
    }
    Ok(sources)
}

fn read_sources(query: Query, sources: &[Source], reader: &Reader, report: &mut ReadReport) -> Result<Vec<Series>> {
    let is_counter = |source: &Source| source.unit.is_some_and(Unit::is_counter);
    let places = |counter| {
        sources.iter().filter(|source| is_counter(source) == counter).map(|source| source.place).collect::<Vec<_>>()
    };
    let table = Query { values: &places(false), counters: &places(true), ..query }.run(report)?;
    if is_spreadsheet_days(&table.time) {
        return Err(Error::parse(
            query.path.display(),
            "the times look like a spreadsheet's day numbers; save them as dates or Unix seconds",
        ));
    }
    let (time, mut values, mut counters) = (Arc::new(table.time), table.values.into_iter(), table.counters.into_iter());
    let mut all = vec![];
    for source in sources {
        let unit = source.unit.unwrap_or(Unit::Watts);
        let mut watts;
        if is_counter(source) {
            watts = counter_to_watts(&time, &counters.next().unwrap_or_default(), unit, report);
        } else {
            watts = values.next().unwrap_or_default();
            to_watts(&time, &mut watts, unit);
        }
        watts.iter_mut().filter(|_| source.column.subtract).for_each(|watts| *watts = -*watts);
        let silence = source.column.silence.or(reader.silence).unwrap_or(query.header.layout.silence);
        let series = Series {
            channel: source.column.channel.clone().unwrap_or_default(),
            time: Arc::clone(&time),
            watts,
            silence,
        };
        if let Some(doubt) = (source.unit.is_none() && series.channel == "mains").then(|| series.doubt()).flatten() {
            return Err(Error::parse(format!("{}, column `{}`", query.path.display(), source.name), doubt));
        }
        // In a wide table written on change, an empty cell is a source that did not change.
        all.push(if silence == Silence::Unchanged && query.only.is_none() { series.without_missing() } else { series });
    }
    Ok(all)
}

/// Day numbers of this century would read as fractions of a second on 1 January 1970.
fn is_spreadsheet_days(time: &[Time]) -> bool {
    let is_day_number = |time: Option<&Time>| time.is_some_and(|time| (30_000.0..80_000.0).contains(&time.seconds()));
    is_day_number(time.first())
        && is_day_number(time.last())
        && time[1..].first().is_some_and(|&second| second - time[0] < Duration::from_millis(100))
}

/// Home Assistant puts hourly means before the period for which it still has every change.
fn drop_hourly_statistics(series: &mut Series) -> usize {
    let hour = Duration::from_secs(3600);
    let hourly = series.time.iter().take_while(|time| time.micros() % hour.as_micros() as i64 == 0).count();
    let is_statistics = hourly >= 3
        && hourly + 1 < series.time.len()
        && series.time[..hourly].windows(2).any(|pair| pair[1] - pair[0] == hour);
    let dropped = if is_statistics { hourly } else { 0 };
    Arc::make_mut(&mut series.time).drain(..dropped);
    series.watts.drain(..dropped);
    dropped
}
