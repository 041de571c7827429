//! Reading from text.
#![allow(dead_code, reason = "each test file uses some of these")]

use nilm_core::{Recording, Result, kilowatt_hours};
use nilm_io::{ReadReport, Reader};

pub fn read_with(reader: Reader, text: impl AsRef<[u8]>) -> Result<(Recording, ReadReport)> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    reader.read(&file)
}

pub fn read(text: impl AsRef<[u8]>) -> Recording {
    read_with(Reader::default(), text).unwrap().0
}

pub fn refusal(reader: Reader, text: impl AsRef<[u8]>) -> String {
    read_with(reader, text).unwrap_err().to_string()
}

pub fn seconds(house: &Recording) -> Vec<f64> {
    house.time().iter().map(|time| time.seconds()).collect()
}

/// Everything in a recording, in a form that compares NaN as equal.
pub fn dump(house: &Recording) -> String {
    format!("{:?} {:?}", seconds(house), house.channels().collect::<Vec<_>>())
}

pub fn energy(house: &Recording) -> f64 {
    house
        .spans()
        .zip(house.mains())
        .filter(|(_, watts)| !watts.is_nan())
        .map(|(span, &watts)| kilowatt_hours(watts, span.end - span.start))
        .sum()
}
