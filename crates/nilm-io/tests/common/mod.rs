//! Reading from text.
#![allow(dead_code, reason = "each test file uses some of these")]

use nilm_core::{Recording, Result, kilowatt_hours};
use nilm_io::{ReadReport, Reader};

pub fn read_with(reader: Reader, text: impl AsRef<[u8]>) -> Result<(Recording, ReadReport)> {
    let outcome = reader.read_bytes("text", text.as_ref());
    if let Ok((house, _)) = &outcome {
        let (mains, _) = reader.mains_only().read_bytes("text", text.as_ref()).unwrap();
        assert!(dump(&mains) == dump(&house.without_submeters()), "leaving out the appliances changed the mains");
    }
    outcome
}

pub fn table(rows: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    table_under("time,mains", rows)
}

pub fn table_under(header: &str, rows: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    rows.into_iter().fold(format!("{header}\n"), |text, row| text + &format!("{row}\n"))
}

#[track_caller]
pub fn assert_says(message: String, part: &str) {
    assert!(message.contains(part) && message.len() < 400, "{message}");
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

/// The energy in the rows and in the gaps.
pub fn energy(house: &Recording) -> f64 {
    house
        .spans()
        .zip(house.mains())
        .filter(|(_, watts)| !watts.is_nan())
        .map(|(span, &watts)| kilowatt_hours(watts, span.end - span.start))
        .chain(house.gap_energy().iter().map(|gap| gap.kilowatt_hours))
        .sum()
}
