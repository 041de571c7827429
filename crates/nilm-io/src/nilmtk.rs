//! NILMTK's HDF5 files: a pandas table for each meter, and metadata as pickles.
//!
//! The pickles are parsed as plain data. Nothing in them is looked up or run.

use crate::series::Series;
use crate::table::Table;
use crate::{ReadReport, Reader, Silence};
use hdf5_reader::{Attribute, ByteOrder, Dataset, Datatype, FilterRegistry, Hdf5File, OpenOptions};
use nilm_core::{Error, Result, Time};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

const BLOSC_FILTER: u16 = 32001;

type Cause = Box<dyn std::error::Error>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Building {
    elec_meters: BTreeMap<u32, Meter>,
    appliances: Vec<Appliance>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Meter {
    site_meter: bool,
    disabled: bool,
}

#[derive(Deserialize)]
struct Appliance {
    r#type: String,
    meters: Vec<u32>,
}

pub(crate) fn read_hdf5(path: &Path, reader: &Reader, report: &mut ReadReport) -> Result<Vec<Series>> {
    path.metadata().map_err(|cause| Error::io(path, cause))?;
    report.layout = "NILMTK HDF5".into();
    read(path, reader, report).map_err(|cause| Error::parse(path.display(), cause))
}

fn read(path: &Path, reader: &Reader, report: &mut ReadReport) -> Result<Vec<Series>, Cause> {
    let mut filters = FilterRegistry::new();
    filters.register(BLOSC_FILTER, Box::new(|_, compressed, _| unblosc(compressed)));
    let file = Hdf5File::open_with_options(path, OpenOptions::default().with_filter_registry(filters))?;
    let buildings = numbered(file.root_group()?.member_names()?.0, "building");
    let name = match (reader.building, &buildings[..]) {
        (None, [only]) => format!("/building{only}"),
        (Some(number), _) if buildings.contains(&number) => format!("/building{number}"),
        (_, []) => return Err("it has no /buildingN group".into()),
        _ => return Err(format!("set `building` to one of {buildings:?}").into()),
    };
    let building: Building =
        file.group(&name)?.attribute("metadata").map_or(Ok(Building::default()), |pickle| unpickle(&pickle))?;

    let numbers = numbered(file.group(&format!("{name}/elec"))?.member_names()?.0, "meter");
    let label = |&number: &u32| {
        let meter = building.elec_meters.get(&number);
        let label = match building.appliances.iter().find(|appliance| appliance.meters.contains(&number)) {
            _ if numbers.len() == 1 || meter.is_some_and(|meter| meter.site_meter) => "mains".into(),
            Some(appliance) => appliance.r#type.to_lowercase().replace(' ', "_"),
            None => format!("meter{number}"),
        };
        (!meter.is_some_and(|meter| meter.disabled)).then_some((number, label))
    };
    let meters: Vec<(u32, String)> = numbers.iter().filter_map(label).collect();
    let mut all = vec![];
    for (number, channel) in reader.choose_meters(&meters, report)? {
        let table = file.dataset(&format!("{name}/elec/meter{number}/table"))?;
        all.extend(read_meter(&table, channel, report).map_err(|cause| format!("meter{number}: {cause}"))?);
    }
    let count = |channel: &str| all.iter().filter(|series| series.channel == channel).count();
    match (count("mains"), count("mains_q")) {
        (0, _) => return Err(format!("no meter is a site meter; name the `mains` among {meters:?}").into()),
        // Reactive power from only some of the legs would be wrong for the whole.
        (active, reactive) if reactive < active => all.retain(|series| series.channel != "mains_q"),
        _ => {}
    }
    Ok(all)
}

fn numbered(names: Vec<String>, prefix: &str) -> Vec<u32> {
    let mut numbers: Vec<u32> = names.iter().filter_map(|name| name.strip_prefix(prefix)?.parse().ok()).collect();
    numbers.sort_unstable();
    numbers
}

/// A meter's active power, or else its apparent power, and for the mains any reactive power.
fn read_meter(table: &Dataset, channel: String, report: &mut ReadReport) -> Result<Vec<Series>, Cause> {
    let Datatype::Compound { size: size @ 1.., fields } = table.dtype() else { return Err("is not a table".into()) };
    let bytes = table.read_raw_bytes()?;
    let rows = || bytes.chunks_exact(*size as usize);
    let mut columns = BTreeMap::new();
    for field in fields.iter().filter(|field| field.name.starts_with("values_block")) {
        let element = if let Datatype::Array { base, .. } = &field.datatype { base } else { &field.datatype };
        let &Datatype::FloatingPoint { size: width @ (4 | 8), byte_order: ByteOrder::LittleEndian } = element else {
            continue;
        };
        let names: Vec<(String, String)> = unpickle(&table.attribute(&format!("{}_kind", field.name))?)?;
        for (index, (_, kind)) in names.into_iter().enumerate().filter(|(_, (quantity, _))| quantity == "power") {
            columns.insert(kind, (field.byte_offset as usize + index * usize::from(width), width));
        }
    }
    let power = columns.get("active").or(columns.get("apparent")).ok_or("has no active or apparent power")?;
    let reactive = columns.get("reactive").filter(|_| channel == "mains");
    let column = |&(offset, width): &(usize, u8)| {
        let value = |row: &[u8]| match width {
            4 => Some(f32::from_le_bytes(*row.get(offset..)?.first_chunk()?)),
            _ => Some(f64::from_le_bytes(*row.get(offset..)?.first_chunk()?) as f32),
        };
        rows().map(value).collect::<Option<Vec<f32>>>()
    };
    let values = [power]
        .into_iter()
        .chain(reactive)
        .map(column)
        .collect::<Option<_>>()
        .ok_or("has more column names than columns")?;

    let kind = String::from_utf8_lossy(&table.attribute("index_kind")?.raw_data).into_owned();
    let (times, per) = [("[us", (1, 1)), ("[ms", (1000, 1)), ("[s", (1_000_000, 1))]
        .into_iter()
        .find(|(unit, _)| kind.contains(unit))
        .map_or((1, 1000), |(_, scale)| scale);
    let offset = fields
        .iter()
        .find(|field| field.name == "index" && kind.starts_with("datetime64"))
        .ok_or("has no time index")?
        .byte_offset as usize;
    let time = rows().map(|row| {
        Some(Time::from_micros(i64::from_le_bytes(*row.get(offset..)?.first_chunk()?).checked_mul(times)? / per))
    });
    let mut table = Table::new(time.collect::<Option<_>>().ok_or("has a damaged time index")?, values);
    table.tidy(report);
    let time = Arc::new(table.time);
    let series = |(channel, watts)| Series { channel, time: Arc::clone(&time), watts, silence: Silence::Missing };
    Ok([channel, "mains_q".into()].into_iter().zip(table.values).map(series).collect())
}

fn unpickle<T: DeserializeOwned>(attribute: &Attribute) -> Result<T, Cause> {
    let end = attribute.raw_data.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let options = serde_pickle::DeOptions::new().decode_strings().replace_unresolved_globals();
    serde_pickle::from_slice(&attribute.raw_data[..end], options)
        .map_err(|cause| format!("attribute `{}`: {cause}", attribute.name).into())
}

fn unblosc(compressed: &[u8]) -> hdf5_reader::error::Result<Vec<u8>> {
    let (source, mut len) = (compressed.as_ptr().cast(), 0);
    // SAFETY: Blosc first checks that the buffer is whole, and then writes at most `len` bytes.
    unsafe {
        if blosc_src::blosc_cbuffer_validate(source, compressed.len(), &mut len) == 0 {
            let mut plain = vec![0_u8; len];
            if blosc_src::blosc_decompress_ctx(source, plain.as_mut_ptr().cast(), len, 1) as usize == len {
                return Ok(plain);
            }
        }
    }
    Err(hdf5_reader::error::Error::DecompressionError(
        "a Blosc chunk is damaged, or is not BloscLZ, LZ4 or zlib".into(),
    ))
}
