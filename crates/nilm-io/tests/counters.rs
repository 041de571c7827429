//! Energy counters that misbehave.

mod common;

use approx::assert_abs_diff_eq;
use common::*;
use nilm_core::Recording;
use nilm_io::{Column, ReadReport, Reader, Unit};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn counter() -> Reader {
    Reader::default().unit(Unit::KilowattHourCounter)
}

/// Readings that are a quarter of an hour apart.
fn read_counter(readings: impl IntoIterator<Item = impl std::fmt::Display>) -> (Recording, ReadReport) {
    let rows = readings.into_iter().enumerate().map(|(row, reading)| format!("{},{reading}", row * 900));
    read_with(counter(), table(rows)).unwrap()
}

/// The energy, and the numbers of glitches, resets and jumps.
fn used(readings: &str) -> (f64, [usize; 3]) {
    let (house, report) = read_counter(readings.split(' '));
    ((energy(&house) * 1e5).round() / 1e5, [report.counter_glitches, report.counter_resets, report.counter_jumps])
}

#[test]
fn glitches_resets_rollovers_and_swaps() {
    assert_eq!(used("3.737 unavailable 0 3.746"), (0.009, [1, 0, 0]));
    assert_eq!(used("3.737 3.746 0 0.002 0.005"), (0.014, [0, 1, 0]));
    assert_eq!(used("0 3737.1 3737.2 3737.199 3737.3"), (0.2, [2, 0, 0]));
    assert_eq!(used("99999.7 99999.8 99999.9 0.1 0.2"), (0.5, [0, 1, 0]));
    assert_eq!(used("5000.1 5000.2 5000.3 37.5 37.6 37.7"), (0.4, [0, 0, 1]));
    assert_eq!(used("5000.1 5000.2 5000.3 4000.5 4000.6 4000.7"), (0.4, [0, 0, 1]));
    assert_eq!(used("5000.1 5000.2 5000.3 9000.5 9000.6 9000.7"), (0.4, [0, 0, 1]));
}

#[test]
fn a_blip_at_either_end_is_dropped() {
    for blip in ["0", "0 0 0", "4900", "5100", "5100 5100", "65535"] {
        let glitches = blip.split(' ').count();
        assert_eq!(used(&format!("{blip} 5000.1 5000.2 5000.3 5000.4")), (0.3, [glitches, 0, 0]), "{blip} first");
        assert_eq!(used(&format!("5000.1 5000.2 5000.3 5000.4 {blip}")), (0.3, [glitches, 0, 0]), "{blip} last");
    }
}

#[test]
fn blips_of_any_size_length_and_direction_cost_no_energy() {
    for seed in 0..300 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut total = 5000.0;
        let truth: Vec<f64> = (0..120)
            .map(|_| {
                total += rng.random_range(0.02..0.3);
                total
            })
            .collect();
        let mut readings = truth.clone();
        for earliest in [10, 50, 90] {
            let start = earliest + rng.random_range(0..10);
            let offset = [-4000., -100., -3., 3., 100., 1e6][rng.random_range(0..6)];
            let kind = rng.random_range(0..4);
            for reading in &mut readings[start..start + rng.random_range(1..6)] {
                *reading = [*reading + offset, truth[start] + offset, 0., *reading * 10.][kind];
            }
        }
        let (house, report) = read_counter(&readings);
        assert_abs_diff_eq!(energy(&house), truth[119] - truth[0], epsilon = 1e-4);
        assert!(house.mains()[..119].iter().all(|watts| (80.0..=1200.).contains(watts)), "seed {seed}");
        assert!(report.counter_glitches >= 3);
    }
}

#[test]
fn a_counter_that_restarts_each_day_keeps_an_appliance_s_runs() {
    assert_eq!(used("0 0 1.2 1.2 1.2 0 0 0.1 1.4 1.5 0 0.2 0.3").0, 3.0);
}

#[test]
fn a_stuck_reading_is_spread_and_a_net_counter_runs_backwards() {
    let stuck = ["100.0 100.5 101.0 ", &"101.5 ".repeat(39), "121.0 121.5"].concat();
    assert_abs_diff_eq!(read_counter(stuck.split(' ')).0.mains()[..43], [2000.; 43][..], epsilon = 1e-2);
    let (net, _) = read_counter([500.0, 500.5, 500.25, 500.0, 499.75, 499.5, 500.0]);
    assert_eq!(net.mains()[..6], [2000., -1000., -1000., -1000., -1000., 2000.]);
}

#[test]
fn an_outage_is_a_gap_with_its_net_energy() {
    let cells =
        |row: i32| if (4..10).contains(&row) { ",".into() } else { format!("{},{}", 1000 + 3 * row, 500 + row) };
    let text = table_under("time,in,out", (0..14).map(|row| format!("{},{}", row * 3600, cells(row))));
    let reader = counter().column(Column::mains("in")).column(Column::mains("out").subtract());
    let (house, report) = read_with(reader, text).unwrap();
    assert_eq!((energy(&house), report.gap_kilowatt_hours, report.gaps), (26., 12., 1));
}

#[test]
fn an_export_counter_that_is_logged_on_change_stands_still() {
    let import = (0..5).map(|row| format!("sensor.in,{},{}", 100. + f64::from(row) / 100., 60 + row * 60));
    let text = table_under("entity_id,state,last_changed", import.chain(["sensor.out,50,60".into()]));
    let (house, _) =
        read_with(counter().column(Column::mains("in")).column(Column::mains("out").subtract()), text).unwrap();
    assert_abs_diff_eq!(house.mains()[..4], [600.; 4][..], epsilon = 1e-2);
}

#[test]
fn the_wrong_kind_of_unit_is_refused() {
    let intervals =
        table([0.2, 0.5, 0.3, 0.6, 0.1, 0.4].iter().enumerate().map(|(row, used)| format!("{},{used}", row * 900)));
    assert_says(refusal(counter(), intervals), "`--mains 'mains@kWh-interval'`");
    let totals = table((0..5).map(|row| format!("{},500{row}", row * 900)));
    assert_says(refusal(Reader::default().unit(Unit::KilowattHoursPerInterval), totals), "would usually be");
}
