//! UK-DALE and REDD: a folder with `labels.dat` and one `channel_N.dat` for each meter.

use crate::column::Column;
use crate::input::Input;
use crate::meters::{Meter, choose};
use crate::report::ReadReport;
use crate::series::Series;
use crate::settings::Reader;
use crate::text::read_text;
use crate::unit::Unit;
use nilm_core::Result;
use std::path::Path;

/// UK-DALE's `mains.dat` has active power. It has no channel, so it gets this number.
const MAINS_FILE: u32 = 0;

pub(crate) fn read_folder(folder: &Path, reader: &Reader, report: &mut ReadReport) -> Result<Vec<Series>> {
    reader.refuse(&["time", "where", "@COLUMN=VALUE", "building"], "a UK-DALE or REDD folder")?;
    let labels_path = folder.join("labels.dat");
    let labels = Input::file(&labels_path);
    let mains_path = folder.join("mains.dat");
    let meters = meters(&read_labels(labels)?, mains_path.is_file());
    let mut all = vec![];
    for (meter, column) in choose(&meters, reader, report).map_err(|cause| labels.error(cause))? {
        let is_mains_file = meter.number == MAINS_FILE;
        let path =
            if is_mains_file { mains_path.clone() } else { folder.join(format!("channel_{}.dat", meter.number)) };
        // Both data sets measured their mains channels with a current clamp alone.
        if meter.label == "mains" && !is_mains_file {
            report.note_apparent_power(column.channel.as_deref().unwrap_or_default());
        }
        let unit = column.unit.or(reader.unit).or(Some(Unit::Watts));
        let only_column = Column { header: "@2".into(), unit, ..column.clone() }.named("mains");
        let file_reader = Reader { columns: vec![only_column], unit: None, ..reader.clone() };
        for mut series in read_text(Input::file(&path), &file_reader, report)?.0 {
            series.source.channel = column.channel.clone().unwrap_or_default();
            all.push(series);
        }
    }
    report.layout = "UK-DALE or REDD".into();
    Ok(all)
}

fn read_labels(input: Input) -> Result<Vec<(u32, String)>> {
    let text = std::io::read_to_string(input.text()?).map_err(|cause| input.io_error(cause))?;
    let mut labels = vec![];
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        let parts = line.trim().split_once(char::is_whitespace);
        let label = parts.and_then(|(number, label)| Some((number.parse().ok()?, label.trim().to_lowercase())));
        let label = label.filter(|&(number, _)| number != MAINS_FILE);
        labels.push(label.ok_or_else(|| input.error_at(index + 1, "expected a channel number from 1, and a name"))?);
    }
    Ok(labels)
}

/// Every channel labelled `mains` or `aggregate` is a leg of the mains, and other labels that
/// repeat get their channel's number.
fn meters(labels: &[(u32, String)], has_mains_file: bool) -> Vec<Meter> {
    let mut meters = vec![];
    if has_mains_file {
        meters.push(Meter { number: MAINS_FILE, label: "mains".into(), ..Meter::default() });
    }
    for (number, label) in labels {
        let mut meter = Meter { number: *number, label: label.clone(), ..Meter::default() };
        if label == "mains" || label == "aggregate" {
            meter.aliases.push(std::mem::replace(&mut meter.label, "mains".into()));
            meter.left_out = has_mains_file.then_some("it is apparent power, and mains.dat has the active power");
        } else if labels.iter().filter(|(_, other)| other == label).count() > 1 {
            meter.label = format!("{label}_{number}");
        }
        meters.push(meter);
    }
    meters
}
