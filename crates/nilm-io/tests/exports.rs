//! Files with the layouts of real exports and invented values, each with its right result.

mod common;

use approx::assert_abs_diff_eq;
use common::*;
use nilm_core::Recording;
use nilm_io::{Column, ReadReport, Reader, TimeMarks, Unit, write_recording};

const JANUARY_15: f64 = 1_705_276_800.;

fn path(name: &str) -> String {
    format!("{}/tests/fixtures/exports/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
fn open(name: &str, reader: Reader) -> (Recording, ReadReport) {
    let (house, report) = reader.read(path(name)).unwrap();
    assert_eq!(dump(&reader.mains_only().read(path(name)).unwrap().0), dump(&house.without_submeters()));
    (house, report)
}

#[track_caller]
fn assert_refused(name: &str, reader: Reader, cause: &str) {
    assert_says(reader.read(path(name)).unwrap_err().to_string().replace(&path(name), ""), cause);
}

/// Each channel's mean, to the nearest watt.
fn means(house: &Recording) -> Vec<(&str, f32)> {
    let mean = |watts: &[f32]| {
        let known = || watts.iter().filter(|watts| !watts.is_nan());
        (known().sum::<f32>() / known().count() as f32).round()
    };
    house.channels().map(|(name, watts)| (name, mean(watts))).collect()
}

fn any() -> Reader {
    Reader::default()
}

fn mains(header: &str) -> Reader {
    any().column(Column::mains(header))
}

#[test]
fn import_and_export_in_a_long_table() {
    let reader =
        any().time("From (date)").time("From (time)").time_zone("Europe/Brussels").unit(Unit::KilowattHoursPerInterval);
    let register = |value| Column::mains("Volume").rows_where("Register", value);
    let net = reader.clone().column(register("Offtake*")).column(register("Injection*").subtract());
    for name in ["long-import-export.csv", "long-clock-back.csv"] {
        assert_refused(name, reader.clone().column(Column::mains("Volume")), "--mains 'Volume@Register=Offtake Night'");
    }
    assert_eq!(open("long-import-export.csv", net.clone()).0.mains(), [800.; 8]);
    let (house, _) = open("long-clock-back.csv", net);
    assert_eq!(house.mains(), [1000.; 16]);
    assert_eq!(seconds(&house), (0..16).map(|row| 1_698_534_000. + 900. * f64::from(row)).collect::<Vec<_>>());
}

#[test]
fn fields_and_homes_in_a_long_table() {
    let influx = mains("_value").time("_time");
    assert_refused("long-influx.csv", influx.clone(), "--where '_field=power'");
    assert_refused("long-influx.csv", influx.clone().rows_where("_field", "powr"), "which has `power`, `voltage`");
    assert_eq!(open("long-influx.csv", influx.rows_where("_field", "power")).0.mains(), [900.; 6]);

    assert_refused("many-homes.csv", any(), "--where 'home_id=101'");
    let (house, report) = open("many-homes.csv", any().rows_where("home_id", "102"));
    assert_eq!((means(&house), report.unchosen), (vec![("mains", 603.)], 12));
}

#[test]
fn a_subtotal_is_no_appliance() {
    let (house, _) = open("ampds-p.csv", any());
    assert_eq!(house.submeters().map(|(_, watts)| watts[0]).sum::<f32>(), house.mains()[0]);
}

#[test]
fn uk_dale_has_active_power_in_its_own_file() {
    assert_eq!(means(&open("ukdale-house", any()).0), [("mains", 480.), ("kettle", 100.)]);
    assert_eq!(means(&open("ukdale-house/mains.dat", any()).0), [("mains", 480.)]);
    let (house, report) = open("ukdale-house", mains("aggregate"));
    assert_eq!((means(&house), report.apparent_power), (vec![("mains", 600.)], vec!["mains".into()]));
}

#[cfg(feature = "hdf5")]
#[test]
fn nilmtk_meters_keep_their_meaning() {
    let (house, report) = open("nilmtk-shared-and-split.h5", any());
    assert_eq!(means(&house), [("mains", 6000.), ("electric_oven", 2400.), ("microwave+washing_machine", 600.)]);
    assert_says(report.to_string(), "meter4 is shared");
    let legs = ["electric_oven_2", "electric_oven_3"].map(|leg| Column::appliance(leg).named("oven"));
    let named = legs.into_iter().fold(any().column(Column::appliance("microwave")), Reader::column);
    assert_eq!(means(&open("nilmtk-shared-and-split.h5", named).0)[1..], [("oven", 2400.), ("microwave", 600.)]);

    assert_eq!(means(&open("nilmtk-int64.h5", any()).0), [("mains", 600.), ("fridge", 60.)]);
    assert_eq!(means(&open("nilmtk-disabled-mains.h5", any()).0), [("mains", 600.), ("kettle", 60.)]);
    let (house, report) = open("nilmtk-disabled-mains.h5", mains("meter1"));
    assert_eq!((means(&house), report.apparent_power), (vec![("mains", 720.)], vec!["mains".into()]));
}

#[test]
fn counters_lose_no_energy() {
    let (house, report) = open("counter-blip.csv", any().unit(Unit::KilowattHourCounter));
    assert_abs_diff_eq!(house.mains()[..199], [400.; 199][..], epsilon = 1e-3);
    assert_eq!(report.counter_glitches, 1);

    let (house, report) = open("counter-with-gaps.csv", mains("meter").unit(Unit::KilowattHourCounter));
    assert_eq!((energy(&house), report.gap_kilowatt_hours), (12., 5.));
    assert_eq!(house.gap_energy()[0].span, house.gaps()[0]);
}

#[test]
fn a_header_s_zone_and_unit_win() {
    let (shelly, _) = open("shelly-with-zone.csv", any().time_zone("Europe/Amsterdam"));
    assert_eq!(seconds(&shelly)[0], 1_719_792_000.);
    let (emporia, _) =
        open("emporia.csv", mains("Vue-Mains_A*").column(Column::mains("Vue-Mains_B*")).time("Time Bucket*"));
    assert_eq!((seconds(&emporia)[0], emporia.mains()), (JANUARY_15 + 5. * 3600., &[1000.; 6][..]));
}

#[test]
fn dates_in_digits_end_stamps_and_hourly_statistics() {
    let (daily, _) = open("compact-dates.csv", any().unit(Unit::WattHoursPerInterval));
    assert_eq!((seconds(&daily)[0], daily.period().as_secs()), (1_706_400_000., 86_400));
    assert_abs_diff_eq!(energy(&daily), 72.72, epsilon = 1e-6);

    let reader = mains("Read Value").time("Read Date*").unit(Unit::Kilowatts).time_zone("Europe/Dublin");
    let first = |reader| seconds(&open("end-stamped.csv", reader).0)[0] - JANUARY_15;
    let [end, start] = [TimeMarks::End, TimeMarks::Start].map(|marks| first(reader.clone().time_marks(marks)));
    assert_eq!((first(reader), end, start), (0., 0., 1800.));

    let (hourly, _) = open("ha-only-statistics.csv", any());
    assert_eq!((hourly.len(), hourly.period().as_secs()), (24, 3600));
}

#[test]
fn a_column_that_is_not_read_decides_nothing() {
    assert_eq!(open("firmware-column.csv", mains("power").unit(Unit::Kilowatts)).0.mains()[0], 1234.);
}

#[test]
fn each_column_may_have_its_own_unit() {
    let fridge = Column::appliance("fridge_power");
    let kilowatts = mains("power_consumption").unit(Unit::Kilowatts);
    assert_refused("ha-kw-mains-w-plug.csv", kilowatts.clone().column(fridge.clone()), "'sensor.fridge_power@W'");
    let (house, _) = open("ha-kw-mains-w-plug.csv", kilowatts.column(fridge.unit(Unit::Watts)));
    assert_eq!(means(&house), [("mains", 500.), ("fridge_power", 80.)]);

    let charger = Column::appliance("charger_power");
    assert_refused(
        "ha-w-mains-kw-charger.csv",
        mains("house_power").column(charger.clone()),
        "'sensor.charger_power@kW'",
    );
    let (house, _) = open("ha-w-mains-kw-charger.csv", mains("house_power").column(charger.unit(Unit::Kilowatts)));
    assert_eq!(means(&house), [("mains", 7500.), ("charger_power", 7050.)]);
}

#[test]
fn a_name_that_ends_in_a_unit_survives_conversion() {
    let (house, _) = open("name-ends-in-kw.csv", any().unit(Unit::Kilowatts));
    let file = tempfile::NamedTempFile::new().unwrap();
    write_recording(&file, &house).unwrap();
    assert_eq!(house.submeter("heater_kw").unwrap()[0], 2000.);
    assert_eq!(dump(&nilm_io::read(&file).unwrap()), dump(&house));
}

#[test]
fn what_supported_sources_write_is_read() {
    for reader in [any(), mains("*_total_act_energy")] {
        assert_eq!(means(&open("shelly-pro3em.csv", reader).0), [("mains", 2460.)]);
    }
    assert_eq!(means(&open("ha-climate.csv", mains("house_power")).0), [("mains", 500.)]);
    assert_eq!(means(&open("homewizard-kwh-meter.csv", any().time_zone("Europe/Amsterdam")).0), [("mains", 1000.)]);
    assert_eq!(means(&open("emoncms-graph.csv", any()).0), [("mains", 500.), ("emontx:fridge", 80.)]);
}

#[test]
fn a_column_by_its_number() {
    let usage = |header| mains(header).time("Start").unit(Unit::KilowattHoursPerInterval);
    assert_refused("same-name-columns.csv", usage("Usage"), "`--mains '@2'` or `--mains '@4'`");
    for (header, rows) in [("@4", 8), ("@2", 2)] {
        let (house, _) = open("same-name-columns.csv", usage(header));
        assert_eq!((house.len(), energy(&house)), (rows, 2.));
    }
}

#[test]
fn errors_name_the_true_cause() {
    assert_refused("wrong-header-shown.csv", any(), "the columns `Datum`, `Cas od`, `Verbruik`;");
    assert_refused(
        "header-below-title.csv",
        mains("Usagee").time("Start"),
        "no column `Usagee` among `Start`, `Meter`",
    );
    assert_refused("workbook.xlsx", any(), "this is a spreadsheet; save it as CSV");
    assert_refused("day-per-row.csv", any().time_zone("Europe/Rome"), "no column of times");
    let bills = mains("Electric Usage").time("Bill Date").unit(Unit::KilowattHoursPerInterval);
    assert_refused("monthly-bills.csv", bills, "rows 30 days apart are too coarse");
}

#[test]
fn sources_that_take_turns_share_the_rows_of_the_mains() {
    let (house, _) = open("interleaved.csv", any());
    assert_eq!(house.submeter("fridge").unwrap(), [80.; 100]);
}
