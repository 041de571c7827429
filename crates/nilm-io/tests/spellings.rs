//! Faults and spellings that real files have, each with its right result.

mod common;

use approx::assert_abs_diff_eq;
use common::*;
use nilm_io::{Column, LineParser, MAX_LINE_BYTES, Reader, Silence, TimeMarks, Unit};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const CLEAN: &str = "time,mains,fridge\n1738404000,1234.5,80\n1738404060,90.25,\n1738404120,2000,0\n";

fn amsterdam() -> Reader {
    Reader::default().time_zone("Europe/Amsterdam")
}

#[test]
fn the_repeated_hour_gives_eight_instants_in_either_order() {
    let mut rows: Vec<_> = (0..8).map(|row| format!("2025-10-26 02:{:02},{}", row % 4 * 15, 100 + row)).collect();
    let (house, _) = read_with(amsterdam(), table(&rows)).unwrap();
    assert_eq!(seconds(&house), (0..8).map(|row| 1_761_436_800. + 900. * f64::from(row)).collect::<Vec<_>>());
    assert!(refusal(Reader::default(), table(&rows)).contains("add `--time-zone"));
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
    assert!(refusal(Reader::default(), without_zone).contains("add `--time-zone"));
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
            .contains("median of 0.3 is too low for watts; add its unit, such as `--unit kW`")
    );
    assert!(
        refusal(Reader::default(), "time,mains (kWh)\n0,1\n6,2")
            .contains("`--unit kWh-counter` or `--unit kWh-interval`")
    );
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
fn files_as_people_save_them_read_as_the_clean_one() {
    let dated = |spell: fn(usize) -> String| {
        (0..3).fold(CLEAN.to_owned(), |text, row| text.replace(&(1_738_404_000 + 60 * row).to_string(), &spell(row)))
    };
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace('\n', ",remark\n"),
        CLEAN.replace('\n', ",\"two\nlines\"\n"),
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
    assert!(refusal(Reader::default(), &slashed).contains("add `--day-first"));
    assert_eq!(dump(&read_with(Reader::default().day_first(true), slashed).unwrap().0), dump(&read(CLEAN)));
    assert_eq!(seconds(&read(table(["1/12/2025 23:59,100", "1/13/2025 0:00,100"])))[1], 1_736_726_400.);
}

#[test]
fn bad_files_are_refused_with_cause_and_place() {
    let long_line = format!("{CLEAN}{}", "9".repeat(2 * MAX_LINE_BYTES));
    let stray_quote = format!("time,mains\n0,\"100\n{}", "6,100\n".repeat(MAX_LINE_BYTES / 2));
    for (text, cause) in [
        ("", "it is empty"),
        ("time,mains\n0,100\n", "two readings"),
        ("time,mains\n,kW\n0,1\n", "line 2: has no time"),
        ("time,mains\n0,\n6,\n", "`mains` has no values"),
        ("time,mains\n", "no rows below its header"),
        ("time,mains\n0,100\n6,1oo\n", "line 3: column `mains`: `1oo` is not a number"),
        ("time,mains\n0,100\n6,inf\n", "line 3"),
        ("time,mains\n0,100\n6,100,5\n", "line 3: has 3 cells"),
        ("time,mains\n1.7384E+09,100\n", "line 2"),
        ("time,mains\n45000.5,100\n45000.51,100\n", "day numbers"),
        ("time;mains\n0;1.234\n6;100\n", "add `--decimal-comma"),
        ("time,mains,a,A\n0,100,1,2\n6,100,1,2\n", "two columns are named `a`"),
        ("time,mains\n0,\"100\n6,100\n12,100\n", "line 2: a quote opens here"),
        ("time,mains,remark\n0,100,\"5 inch\n6,100,\n12,100,a \"\n", "line 2: a quote opens here"),
        ("time,mains\r0,100\r\r6,x\r", "line 4: column"),
        ("time,mains\n1/13/2025 10:00,100\n1/13/2025 10:01,x\n", "line 3: column `mains`"),
        ("time,mains\n15012024,100\n16012024,100\n", "seem to spell dates"),
        ("time,mains\n45000,100\n45001,100\n", "day numbers"),
        ("time (CET),mains\n2025-01-01 10:00,100\n", "`CET` in the header"),
        ("\u{1}\0\0\0binary", "not a text file"),
        (&stray_quote, "line 2: a quote opens here"),
        (&long_line, "line 5: is longer than"),
        (&"a,".repeat(2000), "the limit is 1024"),
    ] {
        assert_says(refusal(Reader::default(), text), cause);
    }
}

#[test]
fn plain_decimals_read_as_the_standard_library_reads_them() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let cells: Vec<String> = (0..5000).map(|row| format!("{:.*}", row % 11, rng.random_range(-9e3..9e3))).collect();
    let house = read(table(cells.iter().enumerate().map(|(row, cell)| format!("{row},{cell}"))));
    assert!(house.mains().iter().zip(&cells).all(|(&watts, cell)| watts == cell.parse::<f64>().unwrap() as f32));
}

#[test]
fn a_header_gives_its_zone_and_unit() {
    let berlin = Reader::default().time_zone("Europe/Berlin");
    for (zone, hours) in
        [("(UTC)", 0.), ("(UTC+01:00)", -1.), ("[GMT-5]", 5.), ("(Asia/Kolkata)", -5.5), ("(CET)", -1.)]
    {
        let text = table_under(&format!("time {zone},mains"), ["2025-02-01 10:00,100", "2025-02-01 10:01,100"]);
        assert_eq!(seconds(&read_with(berlin.clone(), text).unwrap().0)[0], 1_738_404_000. + 3600. * hours, "{zone}");
    }
    let first = |header: &str, unit| {
        let reader = Reader::default().column(Column::mains("use*")).unit(unit);
        read_with(reader, format!("time,{header}\n0,2\n3600,3\n")).map(|(house, _)| house.mains()[0])
    };
    for header in ["use (kWatts)", "use_kW_L1", "Use kW (A)", "use [kilowatt]"] {
        assert_eq!(first(header, Unit::Watts).unwrap(), 2000., "{header}");
    }
    assert_eq!(first("use (Wh)", Unit::KilowattHoursPerInterval).unwrap(), 2.);
    assert_says(first("use (kWh)", Unit::Kilowatts).unwrap_err().to_string(), "holds energy");
    assert_says(first("use (V)", Unit::Watts).unwrap_err().to_string(), "does not seem to be power");

    let (house, report) =
        read_with(Reader::default(), "time,mains (VA),voltage,meter_id\n0,90,230,7\n6,80,231,7").unwrap();
    assert_eq!((house.submeters().len(), report.apparent_power), (0, vec!["mains".into()]));
}

#[test]
fn digits_that_spell_dates_are_dates() {
    let midnight = 1_706_400_000.;
    for (first, second, step) in [
        ("20240128", "20240129", 86_400.),
        ("2024012800", "2024012801", 3600.),
        ("202401280000", "202401280030", 1800.),
        ("20240128000000", "20240128000010", 10.),
        ("20240128 00:00", "20240128 00:15", 900.),
        ("28.01.2024 00:00-01:00", "28.01.2024 01:00-02:00", 3600.),
        ("2024-01-28 00:00-00:15", "2024-01-28 00:15-00:30", 900.),
    ] {
        assert_eq!(
            seconds(&read(format!("time,mains\n{first},100\n{second},90"))),
            [midnight, midnight + step],
            "{first}"
        );
    }
    assert_eq!(seconds(&read(table(["1706011200,100", "1706011210,90"])))[0], 1_706_011_200.);
}

#[test]
fn times_may_end_their_intervals() {
    let ends = || amsterdam().time_marks(TimeMarks::End).unit(Unit::KilowattHoursPerInterval);
    for times in [
        ["2025-01-14 23:30", "2025-01-14 24:00", "2025-01-15 00:30"],
        ["202501142330", "202501142400", "202501150030"],
        ["14.01.2025 23:30:00", "14.01.2025 24:00:00", "15.01.2025 00:30:00"],
    ] {
        let text = table(times.map(|time| format!("{time},1")));
        let (house, _) = read_with(ends(), &text).unwrap();
        assert_eq!(
            (seconds(&house), house.mains()),
            (vec![1_736_892_000., 1_736_893_800., 1_736_895_600.], &[2000.; 3][..])
        );
        assert_says(refusal(amsterdam().unit(Unit::Kilowatts), text), "line 3: 24:00 suggests");
    }
    // The interval that ends as the clocks change may be stamped by either clock.
    for (day, start, times) in [
        ("2025-03-30", 1_743_292_800., "01:30 02:00 03:30 04:00"),
        ("2025-03-30", 1_743_292_800., "01:30 03:00 03:30 04:00"),
        ("2025-10-26", 1_761_433_200., "01:30 02:00 02:30 03:00 02:30 03:00 03:30"),
        ("2025-10-26", 1_761_433_200., "01:30 02:00 02:30 02:00 02:30 03:00 03:30"),
    ] {
        let (house, _) = read_with(ends(), table(times.split(' ').map(|time| format!("{day} {time},1")))).unwrap();
        let expected: Vec<f64> = (0..times.split(' ').count()).map(|row| start + 1800. * row as f64).collect();
        assert_eq!(seconds(&house), expected, "{times}");
    }
    let (after_hole, _) =
        read_with(ends(), table([900, 1800, 2700, 9000, 9900].map(|time| format!("{time},1")))).unwrap();
    assert_eq!((seconds(&after_hole), after_hole.mains()), (vec![0., 900., 1800., 8100., 9000.], &[4000.; 5][..]));
}

#[test]
fn longer_intervals_keep_their_energy() {
    let times = (0..4).map(|row| row * 600).chain((0..9).map(|row| 2400 + row * 60));
    let text = table(times.map(|time| format!("{time},100")));
    let (house, _) = read_with(Reader::default().unit(Unit::WattHoursPerInterval), text).unwrap();
    assert_abs_diff_eq!(energy(&house), 1.3, epsilon = 1e-6);
}

#[test]
fn a_setting_that_cannot_apply_is_refused() {
    let counter = Reader::default().unit(Unit::WattHourCounter);
    for (reader, setting) in [
        (Reader::default().building(1), "building"),
        (Reader::default().day_first(true), "day-first"),
        (counter.time_marks(TimeMarks::End), "time-marks"),
    ] {
        let outcome = read_with(reader, "time,mains\n0,100\n60,110\n");
        assert!(matches!(outcome, Err(nilm_core::Error::Setting { name, .. }) if name == setting), "{setting}");
    }
    let twice = Reader::default().column(Column::mains("mains")).column(Column::appliance("mains*"));
    assert_says(refusal(twice, CLEAN), "already read as something else");
}

/// A seeded mutation fuzzer. `NILM_FUZZ_CASES` sets how long it runs.
#[test]
fn damaged_files_never_panic() {
    let seeds = [
        CLEAN,
        "Title\nDate;Time;mains (kW)\n26/10/2025;02:30;1.234,5\n26/10/2025;02:00;0,5\n",
        "entity_id,state,last_changed\nsensor.a,15,2025-01-01T00:00:00Z\nsensor.a,unknown,2025-01-01T00:00:07.5Z\nsensor.a,90,2025-01-01T00:01:00Z\n",
        "time,Import T1 kWh,Export T1 kWh\n2025-10-26 02:45,0,1\n2025-10-26 02:00,5.5,0\n2025-10-26 02:15,5.6,1.5\n",
        "id,End (UTC+1),flow,mains\n1,20240128,in,5\n1,20240129,in,7\n1,20240130,out,6\n",
        "time,mains,period (s),gap start (s),gap end (s),gap energy (kWh)\n0,100,6,6,90,0.5\n90,100,,,,\n",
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
        let mut reader = if rng.random() { amsterdam() } else { Reader::default() };
        let mut parser = LineParser::new(reader.clone()).unwrap();
        bytes.split(|&byte| byte == b'\n').for_each(|line| drop(parser.parse(line)));
        reader = match rng.random_range(0..8) {
            0 => reader.unit(Unit::KilowattHourCounter),
            1 => reader.unit(Unit::WattHoursPerInterval).time_marks(TimeMarks::End),
            2 => reader.time("@2").rows_where("@3", "i*"),
            _ => reader,
        };
        accepted += u64::from(read_with(reader, bytes).is_ok());
    }
    assert!(accepted > cases / 50 && accepted < cases, "the cases must reach both outcomes");
}
