//! The flags that say how to read a recording.

use clap::Args;
use nilm::io::{Column, Reader, Silence, TimeMarks, Unit};

#[derive(Args)]
#[command(next_help_heading = "Reading (known layouts need none of these)")]
pub struct Reading {
    /// The time column; give it twice for a date and a time of day
    #[arg(long, value_name = "COLUMN")]
    time: Vec<String>,
    /// Whether a time starts or ends its row's interval [default: start, unless the header says end]
    #[arg(long, value_name = "WHICH", value_parser = ["start", "end"])]
    time_marks: Option<String>,
    /// A mains column or entity; several are summed. A COLUMN is a header, in which * is any text, or a
    /// number, as in @4. It may be followed by its own unit, as in power@kW, and by the rows to take it
    /// from, as in 'Volume@Register=Offtake*'
    #[arg(long, value_name = "COLUMN", value_parser = column)]
    mains: Vec<Column>,
    /// A column of export, which is subtracted from the mains
    #[arg(long, value_name = "COLUMN", value_parser = column, requires = "mains")]
    export: Vec<Column>,
    /// A column of reactive power
    #[arg(long, value_name = "COLUMN", value_parser = column)]
    reactive: Vec<Column>,
    /// A column of solar or other generation
    #[arg(long, value_name = "COLUMN", value_parser = column)]
    generation: Vec<Column>,
    /// An appliance column, as in plug_3=fridge@kW; only those that are named are then read
    #[arg(long, value_name = "COLUMN[=NAME]", value_parser = appliance)]
    appliance: Vec<Column>,
    /// Read only the rows that have this value, as in home_id=7
    #[arg(long = "where", value_name = "COLUMN=VALUE", value_parser = condition)]
    rows_where: Vec<(String, String)>,
    /// W, kW, Wh-interval, kWh-interval, Wh-counter or kWh-counter, for columns that state none
    #[arg(long)]
    unit: Option<Unit>,
    /// The zone of times for which the file gives none, and of a report's days, such as Europe/Amsterdam
    #[arg(long, value_name = "ZONE")]
    pub time_zone: Option<String>,
    /// Whether 01/02/2025 is in February
    #[arg(long, value_name = "true|false")]
    day_first: Option<bool>,
    /// Whether 1,234 is a little over one
    #[arg(long, value_name = "true|false")]
    decimal_comma: Option<bool>,
    /// What a time without rows means
    #[arg(long, value_parser = ["missing", "unchanged"])]
    silence: Option<String>,
    /// The building to take from a NILMTK file
    #[arg(long, value_name = "N")]
    building: Option<u32>,
}

/// Applies `set` if the flag was given.
pub fn given<S, T>(settings: S, flag: Option<T>, set: impl FnOnce(S, T) -> S) -> S {
    match flag {
        Some(value) => set(settings, value),
        None => settings,
    }
}

impl Reading {
    /// For a smart plug's file beside a home's, whose columns the other flags describe.
    #[cfg(feature = "train")]
    pub fn plug_reader(&self) -> Reader {
        given(Reader::default(), self.time_zone.as_ref(), Reader::time_zone)
    }

    pub fn reader(&self) -> Reader {
        let mut reader = self.time.iter().fold(Reader::default(), Reader::time);
        let channels = [(&self.mains, "mains"), (&self.reactive, "mains_q"), (&self.generation, "generation")];
        for (columns, channel) in channels {
            for column in columns {
                reader = reader.column(column.clone().named(channel));
            }
        }
        for column in &self.export {
            reader = reader.column(column.clone().named("mains").subtract());
        }
        reader = self.appliance.iter().cloned().fold(reader, Reader::column);
        for (header, value) in &self.rows_where {
            reader = reader.rows_where(header, value);
        }
        let marks =
            self.time_marks.as_deref().map(|name| if name == "end" { TimeMarks::End } else { TimeMarks::Start });
        let silence =
            self.silence.as_deref().map(|name| if name == "unchanged" { Silence::Unchanged } else { Silence::Missing });
        reader = given(reader, marks, Reader::time_marks);
        reader = given(reader, self.unit, Reader::unit);
        reader = given(reader, self.time_zone.as_ref(), Reader::time_zone);
        reader = given(reader, self.day_first, Reader::day_first);
        reader = given(reader, self.decimal_comma, Reader::decimal_comma);
        reader = given(reader, self.building, Reader::building);
        given(reader, silence, Reader::silence)
    }
}

fn condition(text: &str) -> Result<(String, String), String> {
    let (header, value) = text.split_once('=').ok_or("expected COLUMN=VALUE")?;
    Ok((header.into(), value.into()))
}

fn column(text: &str) -> Result<Column, String> {
    with_suffixes(text, |header| Column::appliance(header))
}

fn appliance(text: &str) -> Result<Column, String> {
    with_suffixes(text, |header| match header.rsplit_once('=') {
        Some((header, name)) => Column::appliance(header).named(name),
        None => Column::appliance(header),
    })
}

/// Takes each `@UNIT` and `@COLUMN=VALUE` off the end of `text`. Any other `@` belongs to the header.
fn with_suffixes(text: &str, of_header: fn(&str) -> Column) -> Result<Column, String> {
    let Some((rest, suffix)) = text.rsplit_once('@').filter(|(rest, _)| !rest.is_empty()) else {
        return Ok(of_header(text));
    };
    if let Ok(unit) = suffix.parse() {
        return Ok(with_suffixes(rest, of_header)?.unit(unit));
    }
    // The rows may be chosen by a column's number too, as in `@3@@2=import`.
    let (rest, suffix) = rest.strip_suffix('@').map_or((rest, suffix), |before| (before, &text[rest.len()..]));
    match condition(suffix) {
        Ok((header, value)) => Ok(with_suffixes(rest, of_header)?.rows_where(header, value)),
        Err(_) if ["wh", "kwh"].contains(&suffix.to_lowercase().as_str()) => {
            Err(format!("expected @{suffix}-counter or @{suffix}-interval"))
        }
        Err(_) => Ok(of_header(text)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_takes_a_unit_and_rows_in_any_order() {
        let offtake = Column::appliance("Volume").unit(Unit::Kilowatts).rows_where("Register", "Offtake*");
        assert_eq!(column("Volume@kW@Register=Offtake*"), Ok(offtake.clone()));
        assert_eq!(column("Volume@Register=Offtake*@kw"), Ok(offtake));
        assert_eq!(column("@3@@2=in"), Ok(Column::appliance("@3").rows_where("@2", "in")));
        assert_eq!(column("Power @ meter"), Ok(Column::appliance("Power @ meter")));
        assert_eq!(appliance("@4=fridge@W"), Ok(Column::appliance("@4").named("fridge").unit(Unit::Watts)));
        assert!(column("meter@kWh").is_err());
    }
}
