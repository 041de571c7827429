//! Each known layout, on a small made-up file.

mod common;

use approx::assert_abs_diff_eq;
use common::*;
use nilm_io::{Column, Reader, Unit};

#[test]
fn refit() {
    let (house, report) = read_with(Reader::default(), "Time,Unix,Aggregate,Appliance1,Appliance2,Issues\n2013-09-17 22:08:11,1379455691,695,88,0,0\n2013-09-17 22:08:18,1379455698,694,87,3,0\n").unwrap();
    assert_eq!(dump(&house), dump(&read("time,mains,appliance1,appliance2\n1379455691,695,88,0\n1379455698,694,87,3")));
    assert_eq!((&*report.layout, report.ignored_columns), ("REFIT", vec!["time".into(), "issues".into()]));
}

#[test]
fn a_table_whose_only_column_is_power_is_the_mains() {
    let expected = dump(&read("time,mains\n1700000000,500\n1700000060,1250"));
    for text in [
        "time,watts\n1700000000,500\n1700000060,1250",
        "time,watts,\n1700000000,500,\n1700000060,1250,",
        "Timestamp;Power (kW)\n1700000000;0,5\n1700000060;1,25",
    ] {
        assert_eq!(dump(&read(text)), expected);
    }
    assert_says(refusal(Reader::default(), "time,power,solar\n1700000000,500,1\n1700000060,1250,2"), "--mains");
}

#[test]
fn ampds2() {
    let meter = "unix_ts,V,I,f,DPF,APF,P,Pt,Q,Qt,S,St\n+1333263600,242.1,4,60,0.9,0.8,918,5,110,1,930,6\n1333263660,242,4,60,0.9,0.8,913,6,105,1,925,7\n";
    assert_eq!(dump(&read(meter)), dump(&read("time,mains,mains_q\n1333263600,918,110\n1333263660,913,105")));
    assert_eq!(
        read("UNIX_TS,WHE,RSE,HPE\n1333263600,918,112,37\n1333263660,913,113,38\n").submeter("hpe").unwrap(),
        [37., 38.]
    );
}

#[test]
fn uci_with_missing_values_and_a_cut_off_line() {
    let text = "Date;Time;Global_active_power;Global_reactive_power;Voltage;Sub_metering_1\n1/2/2007;00:00:00;4.216;0.418;234.8;17.000\n1/2/2007;00:01:00;?;?;?;\n1/2/2007;00:02:00;0.5;0.1;233.1;1.000\n1/2/20\n";
    let (house, report) = read_with(Reader::default(), text).unwrap();
    assert_eq!(
        dump(&house),
        dump(&read(
            "time,mains,mains_q,sub_metering_1\n2007-02-01T00:00Z,4216,418,1020\n2007-02-01T00:01Z,,,\n2007-02-01T00:02Z,500,100,60"
        ))
    );
    assert_eq!((report.skipped_lines, report.missing, report.bridged), (1, 3, 1));
}

#[test]
fn shelly_unordered_with_repeats() {
    let text = "Date/time UTC,Active energy Wh (A),Returned energy Wh (A)\n2025-01-11 00:10,0.00,5.00\n2025-01-11 00:00,30.00,0.00\n2025-01-11 00:10,0.00,5.00\n";
    let (house, report) = read_with(Reader::default(), text).unwrap();
    assert_eq!((house.mains(), report.sorted, report.merged, report.assumed_utc), (&[180., -30.][..], 1, 1, false));
}

#[test]
fn shelly_with_a_hole_and_then_shorter_intervals() {
    let rows = [("00:00", 10), ("00:10", 10), ("00:40", 10), ("00:50", 10), ("01:00", 1), ("01:01", 1), ("01:02", 1)];
    let text = rows.map(|(time, energy)| format!("2025-01-11 {time},{energy}\n")).concat();
    assert_eq!(read(format!("Date/time UTC,Active energy Wh (A)\n{text}")).mains(), [60.; 7]);
}

#[test]
fn emoncms_without_a_header() {
    for [first, second] in [
        ["1706745600", "1706745610"],
        ["1706745600000", "1706745610000"],
        ["2024-02-01T01:00:00+01:00", "2024-02-01T00:00:10Z"],
        ["01/02/2024 00:00:00", "01/02/2024 00:00:10"],
    ] {
        assert_eq!(
            dump(&read(format!("{first},410.5,null\n{second},412,7\n"))),
            dump(&read("time,mains,feed_2\n1706745600,410.5,\n1706745610,412,7"))
        );
    }
}

#[test]
fn homewizard_counters_in_local_time() {
    let text = "time,Import T1 kWh,Import T2 kWh,Export T1 kWh,Export T2 kWh\n2025-07-01 12:00,12345.678,900.000,10.000,5.000\n2025-07-01 12:15,12345.679,900.100,10.000,5.000\n2025-07-01 12:30,12345.679,900.100,10.000,5.250\n";
    let (house, _) = read_with(Reader::default().time_zone("Europe/Amsterdam"), text).unwrap();
    assert_abs_diff_eq!(house.mains()[..2], [404., -1000.][..], epsilon = 1e-3);
    assert_eq!(seconds(&house)[0], 1_751_364_000.);
}

#[test]
fn home_assistant_entities_and_hourly_statistics() {
    let rows = [
        ("house", "310.5", "00:00:00"),
        ("house", "290.1", "01:00:00"),
        ("house", "300.9", "02:00:00"),
        ("house", "100", "03:00:10"),
        ("house", "2100", "03:00:20"),
        ("house", "unavailable", "03:00:40"),
        ("house", "100", "03:00:50"),
        ("kettle", "0", "02:59:00"),
        ("kettle", "2000", "03:00:25"),
        ("door", "open", "03:00:00"),
    ];
    let text = rows.iter().fold("entity_id,state,last_changed\n".to_owned(), |text, (id, state, time)| {
        text + &format!("sensor.{id},{state},1970-01-01T{time}.000Z\n")
    });
    assert!(refusal(Reader::default(), &text).contains("add `--mains ENTITY`"));
    let (house, report) =
        read_with(Reader::default().column(Column::mains("sensor.house")).column(Column::appliance("kettle")), &text)
            .unwrap();
    assert_eq!(
        dump(&house),
        dump(&read("time,mains,kettle\n10810,100,0\n10820,2100,1000\n10830,2100,2000\n10840,,2000\n10850,100,2000"))
    );
    assert_eq!((report.hourly_statistics, report.ignored_columns), (3, vec!["sensor.door".into()]));
}

#[test]
fn a_redd_folder_sums_its_legs_and_numbers_repeated_names() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("labels", "1 mains\n2 mains\n3 oven\n4 oven\n"),
        ("channel_1", "100 1.5\n101 2\n102 3\n103 4\n"),
        ("channel_2", "100 10\n101 20\n102 30\n103 40\n"),
        ("channel_3", "102 7\n99 5\n"),
        ("channel_4", "100 0\n103 9\n"),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(format!("{name}.dat")), text).unwrap());
    assert_eq!(
        dump(&nilm_io::read(&folder).unwrap()),
        dump(&read("time,mains,oven_3,oven_4\n100,11.5,5,0\n101,22,5,0\n102,33,7,0\n103,44,7,9"))
    );
    let (one_leg, _) = Reader::default().column(Column::mains("meter2")).read(&folder).unwrap();
    assert_eq!(one_leg.mains(), [10., 20., 30., 40.]);
}

#[test]
fn any_other_table_by_naming_its_columns() {
    let text = "Day,Clock,Volts,Use,Boiler\n2025-01-01,00:00,230,0.25,100\n2025-01-01,00:30,231,0.5,0\n";
    assert!(refusal(Reader::default(), text).contains("add `--time COLUMN --mains COLUMN`"));
    let reader =
        Reader::default().time("day").time("clock").column(Column::mains("Use").unit(Unit::KilowattHoursPerInterval));
    assert!(refusal(reader.clone().column(Column::appliance("Boilr")), text).contains("no column `Boilr`"));
    let (house, _) = read_with(reader.column(Column::appliance("Boiler").named("heater")), text).unwrap();
    assert_eq!(dump(&house), dump(&read("time,mains,heater\n1735689600,500,100\n1735691400,1000,0")));
}

#[cfg(feature = "hdf5")]
#[test]
fn nilmtk() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/nilmtk.h5");
    assert!(nilm_io::read(path).unwrap_err().to_string().contains("`--building N`, with one of [1, 2]"));
    let building = |number| Reader::default().building(number).read(path).unwrap().0.slice(0..2).unwrap();
    assert_eq!(
        dump(&building(1)),
        dump(&read("time,mains,mains_q,electric_kettle\n1704067200,100,5,0\n1704067206,2100,6,2000"))
    );
    assert_eq!(building(2).mains(), [50., 60.]);
    let (from_bytes, report) = read_with(Reader::default().building(2), std::fs::read(path).unwrap()).unwrap();
    assert_eq!((&from_bytes.mains()[..2], report.apparent_power), (&[50., 60.][..], vec!["mains".into()]));
    assert_says(
        Reader::default().building(1).unit(Unit::Kilowatts).read(path).unwrap_err().to_string(),
        "does not apply",
    );
}
