//! Faults and spellings that real files have, each with its right result.

mod common;

use approx::assert_abs_diff_eq;
use common::*;
use nilm_core::{Appliance, Estimate, Recording, Time};
use nilm_io::{Column, LineParser, MAX_LINE_BYTES, Reader, Silence, Unit, write_estimates, write_recording};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const CLEAN: &str = "time,mains,fridge\n1738404000,1234.5,80\n1738404060,90.25,\n1738404120,2000,0\n";

fn amsterdam() -> Reader {
    Reader::default().time_zone("Europe/Amsterdam")
}

fn table(rows: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    rows.into_iter().fold("time,mains\n".into(), |text, row| format!("{text}{row}\n"))
}

#[test]
fn the_repeated_hour_gives_eight_instants_in_either_order() {
    let mut rows: Vec<_> = (0..8).map(|row| format!("2025-10-26 02:{:02},{}", row % 4 * 15, 100 + row)).collect();
    let (house, _) = read_with(amsterdam(), table(&rows)).unwrap();
    assert_eq!(seconds(&house), (0..8).map(|row| 1_761_436_800. + 900. * f64::from(row)).collect::<Vec<_>>());
    assert!(refusal(Reader::default(), table(&rows)).contains("set `time-zone`"));
    rows.reverse();
    assert_eq!(dump(&read_with(amsterdam(), table(&rows)).unwrap().0), dump(&house));
    rows.swap(0, 2);
    assert!(refusal(amsterdam(), table(&rows)).contains("happened twice"));
}

#[test]
fn a_skipped_time_names_its_line() {
    let text = table(["2025-03-30 01:30,100", "", "2025-03-30 02:30,100"]);
    assert!(refusal(amsterdam(), text).contains("line 4: 2025-03-30T02:30:00 never happened"));
    let without_zone = table(["01:30", "01:45", "03:00", "03:15"].map(|time| format!("2025-03-30 {time},100")));
    assert!(refusal(Reader::default(), without_zone).contains("set `time-zone`"));
}

#[test]
fn repeats_are_averaged_and_order_does_not_matter() {
    let mut rows = ["0,100", "6,200", "6,300", "12,50"];
    for seed in 0..10 {
        rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let (house, report) = read_with(Reader::default(), table(rows)).unwrap();
        assert_eq!((seconds(&house), house.mains(), report.merged), (vec![0., 6., 12.], &[100., 250., 50.][..], 1));
    }
}

#[test]
fn a_short_hole_is_bridged_and_a_long_one_adds_no_energy() {
    let (house, report) =
        read_with(Reader::default(), table([0, 6, 12, 32, 38, 7238, 7244].map(|time| format!("{time},3600")))).unwrap();
    assert_eq!((report.bridged, report.gaps), (1, 1));
    assert_abs_diff_eq!(energy(&house), 0.056, epsilon = 1e-9);
}

#[test]
fn phases_sum_and_a_missing_one_is_a_gap() {
    let phases = || Reader::default().column(Column::mains("l*"));
    let (solar, _) =
        read_with(phases(), "time,L1,L2,L3\n0,-113,-164,31\n10,100,,31\n20,100,50,31\n30,100,50,31").unwrap();
    assert_eq!(dump(&solar), dump(&read("time,mains\n0,-246\n10,\n20,181\n30,181")));
    let (apart, _) =
        read_with(phases(), "time,L1,L2\n0,100,\n1,,20\n10,200,\n11,,30\n20,300,\n21,,40\n500,400,").unwrap();
    assert_eq!(dump(&apart), dump(&read("time,mains\n0,120\n10,230\n20,340\n500,")));
}

#[test]
fn units_come_from_the_header_or_are_asked_for() {
    for header in ["mains (kW)", "Mains [KW]", "mains_kw"] {
        assert_eq!(read(format!("time,{header}\n0,0.3\n6,2.5")).mains(), read("time,mains (W)\n0,300\n6,2500").mains());
    }
    assert!(
        refusal(Reader::default(), "time,mains\n0,0.3\n6,0.3\n12,2.5")
            .contains("median of 0.3 is too low for watts; set `unit`")
    );
    assert!(refusal(Reader::default(), "time,mains (kWh)\n0,1\n6,2").contains("kWh-counter or kWh-interval"));
    assert!(refusal(Reader::default(), table((0..50).map(|row| format!("{row},{}", 5000 + row)))).contains("counter"));
}

#[test]
fn a_log_written_on_change_holds_its_values() {
    let text =
        table(["00:00Z,0", "10:00Z,2000", "10:03Z,0"].map(|row| format!("2025-01-01T{row}"))) + "1970-01-01T00:00Z,50";
    let (house, _) = read_with(Reader::default().silence(Silence::Unchanged), text).unwrap();
    assert_abs_diff_eq!(energy(&house.slice(1..house.len()).unwrap()), 0.1, epsilon = 1e-9);
    assert_eq!(house.len(), 605, "the stray time from 1970 costs one row");
}

#[test]
fn counters_survive_glitches_and_resets() {
    let used = |readings: &[&str]| {
        let text = table(readings.iter().enumerate().map(|(row, reading)| format!("{},{reading}", row * 60)));
        let (house, report) = read_with(Reader::default().unit(Unit::KilowattHourCounter), text).unwrap();
        ((energy(&house) * 1e6).round() / 1e6, report.counter_glitches, report.counter_resets)
    };
    assert_eq!(used(&["3.737", "unavailable", "0", "3.746"]), (0.009, 1, 0));
    assert_eq!(used(&["3.737", "3.746", "0", "0.002", "0.005"]), (0.014, 0, 1));
    assert_eq!(used(&["0", "3737.1", "3737.2", "3737.199", "3737.3"]), (0.2, 1, 0));
}

#[test]
fn files_as_people_save_them_read_as_the_clean_one() {
    let dated = |spell: fn(usize) -> String| {
        (0..3).fold(CLEAN.to_owned(), |text, row| text.replace(&(1_738_404_000 + 60 * row).to_string(), &spell(row)))
    };
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace('\n', ",remark\n"),
        CLEAN.replace(',', ";").replace('.', ",").replace("1234", "1.234"),
        CLEAN.replace("1234.5", "\"1,234.5\""),
        CLEAN.replace(',', " , ").to_uppercase(),
        CLEAN.replace('\n', ",\n,,,\n\n"),
        format!("\u{feff}My house, February\n\n{CLEAN}{CLEAN}"),
        dated(|row| format!("01.02.2025 10:0{row}")),
        dated(|row| format!("2025/02/01 10:0{row}:00")),
        dated(|row| format!("\"Feb 1, 2025 10:0{row} AM\"")),
        dated(|row| format!("2025-02-01 10:0{row}:00 UTC")),
    ];
    for variant in variants {
        assert_eq!(dump(&read(&variant)), dump(&read(CLEAN)), "{variant}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(dump(&read(utf16)), dump(&read(CLEAN)));

    let slashed = dated(|row| format!("01/02/2025 10:0{row}"));
    assert!(refusal(Reader::default(), &slashed).contains("set `day-first`"));
    assert_eq!(dump(&read_with(Reader::default().day_first(true), slashed).unwrap().0), dump(&read(CLEAN)));
    assert_eq!(seconds(&read(table(["1/12/2025 23:59,100", "1/13/2025 0:00,100"])))[1], 1_736_726_400.);
}

#[test]
fn bad_files_are_refused_with_cause_and_place() {
    let long_line = format!("{CLEAN}{}", "9".repeat(2 * MAX_LINE_BYTES));
    for (text, cause) in [
        ("", "it is empty"),
        ("time,mains\n", "two readings"),
        ("time,mains\n0,100\n6,1oo\n", "line 3: column `mains`: `1oo` is not a number"),
        ("time,mains\n0,100\n6,inf\n", "line 3"),
        ("time,mains\n0,100\n6,100,5\n", "line 3: has 3 cells"),
        ("time,mains\n1.7384E+09,100\n", "line 2"),
        ("time,mains\n45000.5,100\n45000.51,100\n", "day numbers"),
        ("time;mains\n0;1.234\n6;100\n", "set `decimal-comma`"),
        ("time,mains,a,A\n0,100,1,2\n6,100,1,2\n", "two columns are named `a`"),
        (&long_line, "line 5: is longer than"),
        (&"a,".repeat(2000), "the limit is 1024"),
    ] {
        let message = refusal(Reader::default(), text);
        assert!(message.contains(cause), "{message}");
    }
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
fn plain_decimals_read_as_the_standard_library_reads_them() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let cells: Vec<String> = (0..5000).map(|row| format!("{:.*}", row % 11, rng.random_range(-9e3..9e3))).collect();
    let house = read(table(cells.iter().enumerate().map(|(row, cell)| format!("{row},{cell}"))));
    assert!(house.mains().iter().zip(&cells).all(|(&watts, cell)| watts == cell.parse::<f64>().unwrap() as f32));
}

#[test]
fn estimates_are_written_in_tenths_with_gaps_empty() {
    let (house, file) = (read(CLEAN), tempfile::NamedTempFile::new().unwrap());
    let fridge = [Appliance { name: "fridge".into(), on_watts: 10. }];
    write_estimates(&file, [Estimate::new(&house, &fridge, ndarray::array![[80.29, f32::NAN, 0.]])]).unwrap();
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "time,fridge\n1738404000,80.2\n1738404060,\n1738404120,0\n");
}

#[test]
fn live_lines_come_with_or_without_a_header() {
    let samples = |lines: &[&str]| {
        let mut parser = LineParser::new(Reader::default()).unwrap();
        lines
            .iter()
            .filter_map(|line| parser.parse(line.as_bytes()).ok().flatten())
            .map(|s| (s.time.seconds(), s.mains, s.reactive))
            .collect::<Vec<_>>()
    };
    let expected = [(60., 500., Some(20.)), (120., 250., Some(30.))];
    assert_eq!(samples(&["60,500,20\r\n", "junk", "", "120,250,30"]), expected);
    assert_eq!(samples(&["mains_q;time;mains (kW)", "20;60;0,5", "30;1970-01-01T00:02Z;0,25"]), expected);
}

/// A seeded mutation fuzzer. `NILM_FUZZ_CASES` sets how long it runs.
#[test]
fn damaged_files_never_panic() {
    let seeds = [
        CLEAN,
        "Title\nDate;Time;mains (kW)\n26/10/2025;02:30;1.234,5\n26/10/2025;02:00;0,5\n",
        "entity_id,state,last_changed\nsensor.a,15,2025-01-01T00:00:00Z\nsensor.a,unknown,2025-01-01T00:00:07.5Z\nsensor.a,90,2025-01-01T00:01:00Z\n",
        "time,Import T1 kWh,Export T1 kWh\n2025-10-26 02:45,0,1\n2025-10-26 02:00,5.5,0\n2025-10-26 02:15,5.6,1.5\n",
        "1700000000.5 410\n1700000010 -1e3\n",
    ];
    let pieces = ["\n", ",", ";", "\"", " ", "-", "/", ".", "é", "9999999999", "1e308", "UTC", "\u{feff}", "0", "nan"];
    let mut accepted = 0;
    let cases = std::env::var("NILM_FUZZ_CASES").map_or(1500, |cases| cases.parse().unwrap());
    for case in 0..cases {
        let mut rng = ChaCha8Rng::seed_from_u64(case);
        let mut bytes = seeds[case as usize % seeds.len()].as_bytes().to_vec();
        for _ in 0..rng.random_range(1..5) {
            let start = rng.random_range(0..=bytes.len());
            let end = (start + rng.random_range(0..4)).min(bytes.len());
            let piece = if rng.random_bool(0.8) {
                pieces[rng.random_range(0..pieces.len())].as_bytes().to_vec()
            } else {
                vec![rng.random()]
            };
            bytes.splice(start..end, piece);
        }
        let reader = if rng.random() { amsterdam() } else { Reader::default() };
        let mut parser = LineParser::new(reader.clone()).unwrap();
        bytes.split(|&byte| byte == b'\n').for_each(|line| drop(parser.parse(line)));
        accepted += u64::from(read_with(reader, bytes).is_ok());
    }
    assert!(accepted > cases / 50 && accepted < cases, "the cases must reach both outcomes");
}
