//! Lines from a meter that runs unattended.

use nilm_core::{Error, Sample};
use nilm_io::{Column, LineParser, Reader, Unit};

const START: usize = 1_700_000_000;

/// What some lines gave: the samples, the numbers of the skipped lines, and the setting that ended it.
#[derive(Debug, Default)]
struct Outcome {
    samples: Vec<Sample>,
    skipped: Vec<usize>,
    setting: Option<&'static str>,
}

impl Outcome {
    fn mains(&self) -> Vec<f32> {
        self.samples.iter().map(|sample| sample.mains).collect()
    }
}

fn run(reader: Reader, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Outcome {
    let mut parser = LineParser::new(reader).unwrap();
    let mut outcome = Outcome::default();
    for (index, line) in lines.into_iter().map(Some).chain([None]).enumerate() {
        let parsed = match line {
            Some(line) => parser.parse(line.as_ref().as_bytes()),
            None => parser.finish(),
        };
        match parsed {
            Ok(samples) => outcome.samples.extend(samples),
            Err(Error::Parse { .. }) => outcome.skipped.push(index + 1),
            Err(Error::Setting { name, .. }) => return Outcome { setting: Some(name), ..outcome },
            Err(other) => panic!("{other}"),
        }
    }
    outcome
}

fn lines(watts: impl IntoIterator<Item = f32>) -> Vec<String> {
    watts.into_iter().enumerate().map(|(row, watts)| format!("{},{watts}", START + 60 * row)).collect()
}

#[test]
fn lines_come_with_or_without_a_header() {
    for text in ["60,500,20\r\n\n120,250,30", "mains_q;time;mains (kW)\n20;60;0,5\n30;1970-01-01T00:02Z;0,250"] {
        let samples = run(Reader::default(), text.split('\n')).samples;
        let read: Vec<_> =
            samples.iter().map(|sample| (sample.time.seconds(), sample.mains, sample.reactive)).collect();
        assert_eq!(read, [(60., 500., Some(20.)), (120., 250., Some(30.))]);
    }
}

#[test]
fn no_bad_line_costs_a_good_one_wherever_it_comes() {
    let watts = [500., 400.5, 300., 450., 350., 250.];
    let junk = [
        "offline",
        "offline, retrying",
        "no time from mains",
        "1700000000",
        "1700000000,5001700000060,510",
        "1700000000,500.51700000060,510",
        "1700000000,500,20,7",
        "1700000000,5oo",
        "1700000000,500time,mains",
        "time,mains1700000000,500",
        "\"\u{0}\u{fffd}",
    ];
    for header in [None, Some("time,mains")] {
        for (junk, at) in junk.iter().flat_map(|junk| [0, 1, 2, 5].map(|at| (junk, at))) {
            let mut all: Vec<String> = header.map(String::from).into_iter().chain(lines(watts)).collect();
            all.insert(at, junk.to_string());
            let outcome = run(Reader::default(), &all);
            assert_eq!(
                (outcome.mains(), outcome.skipped, outcome.setting),
                (watts.into(), vec![at + 1], None),
                "{all:?}"
            );
        }
    }
}

#[test]
fn a_cut_line_is_skipped_and_an_odd_first_line_decides_nothing() {
    let text = "0,500,1\n60,400,1\n120,300,1\n180,2\n240,100,1";
    assert_eq!(run(Reader::default(), text.lines()).skipped, [4]);
    assert_eq!(run(Reader::default(), "0,500,1\n60,400\n120,300".lines()).mains(), [500., 400., 300.]);
}

#[test]
fn a_logger_may_restart_with_the_same_header_a_new_one_or_a_cut_one() {
    let text = "time,mains,a\n0,500,1\ntime,mains,a\n60,400,1\ntime,mains\n120,300,1\nmains (kW),time\n0.2,180";
    let outcome = run(Reader::default(), text.lines());
    assert_eq!((outcome.mains(), outcome.skipped), (vec![500., 400., 300., 200.], vec![]));
    let cut_line_fits_old_header = "time,mains\n0,500\ntime,mains,mains_q\n60,400\n120,300,1\n180,200,1";
    assert_eq!(run(Reader::default(), cut_line_fits_old_header.lines()).mains(), [500., 400., 300., 200.]);
}

#[test]
fn kilowatts_and_counters_without_a_unit_give_no_sample() {
    let kilowatts = |rows: usize| lines((0..rows).map(|row| 0.312 + (row % 7) as f32 / 4.));
    let coarse = lines((0..400).map(|row| if row % 9 == 0 { 2. } else { 0.3 }));
    let counter = lines((0..100).map(|row| 5000. + (row / 2) as f32 / 100.));
    for all in [kilowatts(5), kilowatts(100), coarse, counter, lines((0..100).map(|row| 12e6 + row as f32))] {
        let outcome = run(Reader::default(), &all);
        assert!(outcome.samples.is_empty() && outcome.setting.is_some(), "{}", all[0]);
    }
    assert_eq!(run(Reader::default().unit(Unit::Kilowatts), kilowatts(5)).mains()[0], 312.);
    assert_eq!(run(Reader::default(), ["0,0.3", "time,mains (kW)", "60,0.4"]).mains(), [400.]);
}

#[test]
fn a_home_near_zero_is_not_refused() {
    let starts: [fn(usize) -> f32; 4] = [|_| 0., |row| (row % 5) as f32, |row| [2.37, -1.42][row % 2], |_| 3.5];
    for near_zero in starts {
        let watts: Vec<f32> = (0..200).map(near_zero).chain([600., 400.]).chain((0..999).map(|_| 0.312)).collect();
        assert_eq!(run(Reader::default(), lines(watts.clone())).mains(), watts);
    }
}

#[test]
fn input_that_cannot_be_right_names_its_setting() {
    let homes = (0..12).map(|row| format!("{},{},500", START + row, row % 2));
    let homes = std::iter::once("time,home_id,mains".into()).chain(homes).collect::<Vec<_>>().join("\n");
    for (text, setting) in [
        ("2025-01-01 10:00,500", "time-zone"),
        ("01/02/2025 10:00 +0100,500", "day-first"),
        ("time;mains\n0;1,234", "decimal-comma"),
        ("time,volts,power\n0,230,500", "mains"),
        (&"1700000000,1,2,3\n".repeat(30), "mains"),
        (&homes, "where"),
    ] {
        assert_eq!(run(Reader::default(), text.lines()).setting, Some(setting), "{text}");
    }
    assert_eq!(run(Reader::default().rows_where("home_id", "1"), homes.lines()).samples.len(), 6);
    assert_eq!(run(Reader::default(), ["0,500", "2025-01-01 10:00,500", "60,400"]).skipped, [2]);
    for reader in [Reader::default().unit(Unit::WattHourCounter), Reader::default().column(Column::appliance("a"))] {
        assert!(matches!(LineParser::new(reader), Err(Error::Setting { .. })));
    }
}

#[test]
fn the_repeated_hour_goes_on_in_order() {
    let times = ["01:45", "02:00", "02:30", "02:45", "02:00", "02:30", "03:00"];
    let outcome =
        run(Reader::default().time_zone("Europe/Amsterdam"), times.map(|time| format!("2025-10-26 {time},500")));
    assert!(outcome.samples.len() == 7 && outcome.samples.is_sorted_by(|a, b| a.time < b.time));
}
