//! UK-DALE and REDD: a folder with `labels.dat` and one `channel_N.dat` for each meter.

use crate::channels::read_text;
use crate::layout::{Layout, Name, position};
use crate::series::Series;
use crate::{ReadReport, Reader, Unit};
use nilm_core::{Error, Result};
use std::path::Path;

pub(crate) fn read_folder(folder: &Path, reader: &Reader, report: &mut ReadReport) -> Result<Vec<Series>> {
    let path = folder.join("labels.dat");
    let text = std::fs::read_to_string(&path).map_err(|cause| Error::io(&path, cause))?;
    let mut meters = vec![];
    for (index, line) in
        text.trim_start_matches('\u{feff}').lines().enumerate().filter(|(_, line)| !line.trim().is_empty())
    {
        let meter = line
            .trim()
            .split_once(char::is_whitespace)
            .and_then(|(number, label)| Some((number.parse::<u32>().ok()?, label.trim().to_lowercase())));
        meters.push(meter.ok_or_else(|| {
            Error::parse(format!("{}, line {}", path.display(), index + 1), "expected a channel number and a name")
        })?);
    }
    let channel_reader = reader.for_bare_numbers(Unit::Watts);
    let mut all = vec![];
    for (number, channel) in
        reader.choose_meters(&meters, report).map_err(|cause| Error::parse(path.display(), cause))?
    {
        let series = read_text(&folder.join(format!("channel_{number}.dat")), &channel_reader, report)?;
        all.extend(series.into_iter().take(1).map(|series| Series { channel: channel.clone(), ..series }));
    }
    report.layout = "UK-DALE or REDD".into();
    Ok(all)
}

impl Reader {
    /// The meters to read, each with its channel. Every meter labelled `mains` or `aggregate` is a
    /// leg of the mains, and other labels that repeat get their meter's number.
    pub(crate) fn choose_meters(
        &self,
        meters: &[(u32, String)],
        report: &mut ReadReport,
    ) -> Result<Vec<(u32, String)>, String> {
        let name = |(number, label): &(u32, String)| match label.as_str() {
            "mains" | "aggregate" => "mains".into(),
            _ if meters.iter().filter(|(_, other)| other == label).count() > 1 => format!("{label}_{number}"),
            _ => label.clone(),
        };
        let labels: Vec<String> = meters.iter().map(name).collect();
        let names: Vec<Name> =
            meters.iter().zip(&labels).map(|(meter, label)| Name::of_meter(meter.0, label)).collect();
        if let Some(column) = self.columns.iter().find(|column| position(&names, &column.header).is_none()) {
            return Err(format!("there is no meter `{}` among {labels:?}", column.header));
        }
        if self.columns.iter().any(|column| column.subtract || column.unit.is_some() || column.silence.is_some()) {
            return Err(
                "a data set's meters can be chosen and renamed, but take no unit, silence or sign of their own".into(),
            );
        }
        let mut chosen = vec![];
        for (((number, _), label), column) in meters.iter().zip(labels).zip(Layout::own().assign(&names, self)) {
            match column {
                Some(column) if self.mains_only && column.is_appliance() => {}
                Some(column) => chosen.push((*number, column.channel.unwrap_or(label))),
                None => report.ignored_columns.push(label),
            }
        }
        Ok(chosen)
    }
}
