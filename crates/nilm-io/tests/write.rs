//! What is written, and that it reads back the same.

mod common;

use common::*;
use nilm_core::{Appliance, Estimate, GapEnergy, Recording, Time};
use nilm_io::{Reader, write_estimates, write_recording};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::time::Duration;

/// Checks that a recording reads back the same, and gives its text.
fn written(house: &Recording) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    write_recording(&file, house).unwrap();
    let (back, _) = Reader::default().read_from("file", std::fs::File::open(&file).unwrap()).unwrap();
    assert_eq!((dump(&back), back.period(), back.gap_energy()), (dump(house), house.period(), house.gap_energy()));
    std::fs::read_to_string(&file).unwrap()
}

fn regular(start: i64, step: u64, mains: Vec<f32>) -> Recording {
    Recording::regular(Time::from_seconds(start), Duration::from_secs(step), mains).unwrap()
}

#[test]
fn any_name_reads_back() {
    let house = regular(1_700_000_000, 60, vec![500., 400.]);
    let names = [
        "fridge",
        "heater_kw",
        "Mains",
        " a",
        "#b",
        "'c",
        "date",
        "x_id",
        "voltage",
        "d (kwh)",
        "period (s)",
        "-e",
        "unix",
    ];
    let house = names.iter().fold(house, |house, name| house.with_submeter(*name, vec![2., f32::NAN]).unwrap());
    assert!(written(&house).starts_with("time,mains,fridge,heater_kw (W),'Mains,"));
}

#[test]
fn values_and_times_that_would_raise_doubts_read_back() {
    assert!(written(&regular(1_700_000_000, 1, vec![0.5, 0.3])).starts_with("time,mains (W)\n"));
    written(&regular(1_700_000_000, 1, (100..200).map(|watts| watts as f32).collect()));
    written(&regular(1_700_000_000, 1, (0..20).map(|row| if row % 2 == 0 { 90. } else { f32::NAN }).collect()));
    for start in [20_240_128, 2_024_012_800, 45_000, 15_012_024] {
        written(&regular(start, 1, vec![500., 400.]));
    }
}

#[test]
fn the_period_and_the_energy_in_gaps_read_back_from_an_ordinary_table() {
    written(&regular(0, 60, vec![500.]));
    let [start, end] = [60, 7200].map(Time::from_seconds);
    let house = Recording::with_period(vec![Time::from_seconds(0), end], Duration::from_secs(60), vec![500., 400.]);
    let house = house.unwrap().with_gap_energy(vec![GapEnergy::new(start..end, 1.25)]).unwrap();
    let header = "time,mains,period (s),gap start (s),gap end (s),gap energy (kWh)";
    assert_eq!(written(&house), table_under(header, ["0,500,60,60,7200,1.25", "7200,400,,,,"]));
}

#[test]
fn what_is_written_reads_back_the_same_across_blocks() {
    let (mut rng, folder) = (ChaCha8Rng::seed_from_u64(0), tempfile::tempdir().unwrap());
    let time =
        (0..60_000).map(|row| Time::from_micros(1_700_000_000_000_000 + row * 1_000_000 + row % 3 * 123_457)).collect();
    let mut values = || {
        (0..60_000).map(|_| if rng.random_bool(0.01) { f32::NAN } else { rng.random_range(-99.0..9000.0) }).collect()
    };
    let house = Recording::new(time, values()).unwrap().with_submeter("=cmd|' /c calc', \"x\"", values()).unwrap();
    for name in ["house.csv", "house.csv.gz"] {
        write_recording(folder.path().join(name), &house).unwrap();
        assert!(dump(&nilm_io::read(folder.path().join(name)).unwrap()) == dump(&house));
    }
    assert!(std::fs::read_to_string(folder.path().join("house.csv")).unwrap().starts_with("time,mains,\"'=cmd"));
}

#[test]
fn estimates_are_written_in_tenths_with_gaps_empty() {
    let (house, file) =
        (read(table(["1738404000,500", "1738404060,500", "1738404120,500"])), tempfile::NamedTempFile::new().unwrap());
    let fridge = [Appliance { name: "fridge".into(), on_watts: 10. }];
    write_estimates(&file, [Estimate::new(&house, &fridge, ndarray::array![[80.29, f32::NAN, 0.]])]).unwrap();
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "time,fridge\n1738404000,80.2\n1738404060,\n1738404120,0\n");
}
