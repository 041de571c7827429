//! Which meters of a data set to read, and as what.

use crate::column::Column;
use crate::message::{listed, shown};
use crate::name::fits;
use crate::report::ReadReport;
use crate::settings::Reader;

/// A data set's meter. It answers to its label, to `meterN` and to its aliases.
#[derive(Default)]
pub(crate) struct Meter {
    pub number: u32,
    /// The channel that it feeds by default. Meters with one label are summed.
    pub label: String,
    pub aliases: Vec<String>,
    /// Why it is read only if it is asked for.
    pub left_out: Option<&'static str>,
}

impl Meter {
    /// The channel's name if `pattern` means this meter by its label or its number.
    fn name_for(&self, pattern: &str) -> Option<&str> {
        let by_number = fits(pattern, &format!("meter{}", self.number));
        let by_label = fits(pattern, &self.label);
        // A pattern for many does not bring back a meter that is left out.
        let is_for_many = pattern.contains('*') || pattern == "mains";
        ((by_number || by_label) && !(is_for_many && self.left_out.is_some())).then_some(&self.label)
    }

    fn alias_for(&self, pattern: &str) -> Option<&str> {
        self.aliases.iter().find(|alias| *alias == pattern).map(String::as_str)
    }
}

/// The meters to read, each with a column that has its channel.
pub(crate) fn choose<'a>(
    meters: &'a [Meter],
    reader: &Reader,
    report: &mut ReadReport,
) -> Result<Vec<(&'a Meter, Column)>, String> {
    let labels = || listed(meters.iter().map(|meter| format!("meter{}: {}", meter.number, meter.label)));
    let mut named: Vec<Option<Column>> = vec![None; meters.len()];
    for column in &reader.columns {
        let pattern = column.header.trim().to_lowercase();
        let find = |name_for: for<'m> fn(&'m Meter, &str) -> Option<&'m str>| {
            let names =
                meters.iter().enumerate().filter_map(|(index, meter)| Some((index, name_for(meter, &pattern)?)));
            Some(names.collect::<Vec<_>>()).filter(|found| !found.is_empty())
        };
        let found = find(Meter::name_for).or_else(|| find(Meter::alias_for));
        let found = found.ok_or_else(|| format!("there is no meter {} among {}", shown(&column.header), labels()))?;
        if found.iter().any(|&(index, _)| meters[index].label != meters[found[0].0].label) && !pattern.contains('*') {
            return Err(format!("several meters have a {}; name one of {}", shown(&pattern), labels()));
        }
        if found.iter().all(|&(index, _)| named[index].is_some()) {
            return Err(format!("the meter of {} is already read as something else", shown(&pattern)));
        }
        for (index, name) in found {
            named[index].get_or_insert_with(|| column.clone().named(column.channel.as_deref().unwrap_or(name)));
        }
    }

    let mut chosen = vec![];
    for (meter, named) in meters.iter().zip(named) {
        let default = Column::appliance("*").named(&meter.label);
        match (named, meter.left_out) {
            (Some(column), _) => chosen.push((meter, column)),
            (None, _) if reader.replaces(&default) => {
                report.ignored_columns.push(format!("meter{} ({})", meter.number, meter.label))
            }
            (None, Some(why)) => report.note(format!("meter{} ({}) is left out: {why}", meter.number, meter.label)),
            (None, None) => chosen.push((meter, default)),
        }
    }
    chosen.retain(|(_, column)| !(reader.mains_only && column.is_appliance()));
    if !chosen.iter().any(|(_, column)| column.feeds("mains")) {
        return Err(format!("no meter is known to be the mains; add `--mains meterN`, with one of {}", labels()));
    }
    Ok(chosen)
}
