//! Devices and their traces.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use nilm_core::{Error, Time};
use nilm_sim::{Background, Device, Kind, Region, Trace, Window};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::ops::Range;
use std::time::Duration;

const DAY: i64 = 86_400;

fn cells(start: i64, period: u64, count: usize, fill: impl FnOnce(&mut Window)) -> Vec<f32> {
    let mut watts = vec![0.0; count];
    fill(&mut Window::new(Time::from_seconds(start), Duration::from_secs(period), &mut watts).unwrap());
    watts
}

fn whole_run(trace: &Trace, period: u64) -> Vec<f32> {
    let count = (trace.duration().as_secs() / period + 1) as usize;
    cells(0, period, count, |window| trace.add_to(window, 0.0, 1.0).unwrap())
}

fn sum(cells: &[f32]) -> f64 {
    cells.iter().copied().map(f64::from).sum()
}

/// This many devices of the kind from each region.
fn devices(kind: Kind, count: usize, rng: &mut ChaCha8Rng) -> Vec<Device> {
    Region::ALL.repeat(count).into_iter().map(|region| Device::draw(kind, region, rng)).collect()
}

#[test]
fn every_period_holds_the_energy_of_the_closed_form() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for kind in Kind::ALL {
        for device in devices(kind, 5, &mut rng) {
            let trace = device.run(&mut rng);
            let seconds = trace.duration().as_secs_f64();
            for period in [1.0, 6.0, 7.3, 60.0, 1800.0] {
                let offset = rng.random_range(0.0..period);
                let mut watts = vec![0.0; (seconds / period) as usize + 2];
                let mut var = watts.clone();
                let window =
                    Window::new(Time::from_seconds(1_700_000_000), Duration::from_secs_f64(period), &mut watts);
                trace.add_to(&mut window.unwrap().with_reactive(&mut var).unwrap(), offset, 2.0).unwrap();
                assert_relative_eq!(sum(&watts) * period / 3.6e6, 2.0 * trace.kilowatt_hours(), max_relative = 1e-5);
                assert_relative_eq!(sum(&watts) * period / seconds, 2.0 * trace.mean_watts(), max_relative = 1e-5);
                assert_abs_diff_eq!(sum(&var) * period / seconds, 2.0 * trace.mean_var(), epsilon = 0.01);
            }
        }
    }
}

#[test]
fn a_run_is_cut_off_at_both_ends_of_a_window() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for device in devices(Kind::WashingMachine, 10, &mut rng) {
        let trace = device.run(&mut rng);
        let middle = cells(0, 6, 100, |window| trace.add_to(window, -600.0, 1.0).unwrap());
        assert_abs_diff_eq!(middle[..], whole_run(&trace, 6)[100..200], epsilon = 1e-2);
        for offset in [600.0, -1e6, f64::MAX, f64::MIN] {
            assert_eq!(cells(0, 6, 100, |window| trace.add_to(window, offset, 1.0).unwrap()), [0.0; 100]);
        }
        assert!(cells(0, 6, 0, |window| device.fill(window)).is_empty());
    }
}

#[test]
fn a_short_window_shows_what_a_long_one_does() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for kind in Kind::ALL {
        for device in devices(kind, 5, &mut rng) {
            let start = rng.random_range(-400 * DAY..400 * DAY);
            let long = cells(start, 300, 10 * 288, |window| device.fill(window));
            for (index, part) in long.chunks(17).enumerate() {
                let short = cells(start + index as i64 * 17 * 300, 300, part.len(), |window| device.fill(window));
                assert_abs_diff_eq!(short[..], part, epsilon = 0.02);
            }
        }
    }
}

/// The minutes, the kilowatt-hours and the highest 10 s mean that one run can physically have.
fn limits(kind: Kind) -> [Range<f64>; 3] {
    match kind {
        Kind::Fridge => [2.0..360.0, 0.002..1.2, 15.0..900.0],
        Kind::Kettle => [0.2..45.0, 0.005..0.3, 850.0..3300.0],
        Kind::Microwave => [0.15..70.0, 0.001..1.0, 250.0..2200.0],
        Kind::Dishwasher => [25.0..280.0, 0.15..3.5, 500.0..3300.0],
        Kind::WashingMachine => [15.0..260.0, 0.02..3.0, 150.0..3300.0],
        Kind::TumbleDryer => [18.0..340.0, 0.06..8.0, 280.0..6800.0],
        Kind::ElectricShower => [1.5..30.0, 0.08..4.5, 2500.0..11_800.0],
        Kind::EvCharger => [12.0..1200.0, 0.25..120.0, 1000.0..23_500.0],
        Kind::Oven => [5.0..220.0, 0.04..8.0, 700.0..7000.0],
        Kind::Hob => [2.0..110.0, 0.01..4.0, 600.0..10_000.0],
        Kind::Heater => [4.0..600.0, 0.02..90.0, 200.0..14_500.0],
        Kind::WaterHeater => [0.05..480.0, 0.003..25.0, 500.0..22_000.0],
        Kind::Iron => [0.5..95.0, 0.01..2.0, 900.0..3000.0],
        Kind::AirConditioner | Kind::HeatPump => [15.0..960.0, 0.05..80.0, 350.0..27_000.0],
        Kind::Toaster => [1.0..15.0, 0.01..0.3, 600.0..2200.0],
        Kind::CoffeeMachine => [0.4..150.0, 0.005..0.7, 650.0..2100.0],
        Kind::HairDryer => [0.3..25.0, 0.001..0.7, 300.0..2300.0],
        Kind::VacuumCleaner => [0.6..75.0, 0.005..2.0, 450.0..2400.0],
        Kind::Pump => [0.1..610.0, 0.0005..25.0, 30.0..2800.0],
        Kind::FurnaceFan => [120.0..840.0, 0.08..9.0, 150.0..1100.0],
        Kind::Dehumidifier => [50.0..960.0, 0.08..12.0, 150.0..1300.0],
        Kind::Lighting | Kind::Electronics | Kind::AlwaysOn => [0.5..430.0, 0.0..6.0, 2.0..2500.0],
        _ => [0.05..960.0, 0.0..36.0, 1.0..6000.0],
    }
}

#[test]
fn runs_stay_within_physical_limits() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    for kind in Kind::ALL {
        for device in devices(kind, 300, &mut rng) {
            let trace = device.run(&mut rng);
            let watts = whole_run(&trace, 10);
            assert!(watts.iter().all(|&cell| cell >= 0.0), "{kind}");
            let peak = watts.into_iter().fold(0.0, f32::max);
            let found = [trace.duration().as_secs_f64() / 60.0, trace.kilowatt_hours(), peak.into()];
            assert!(limits(kind).iter().zip(found).all(|(limit, value)| limit.contains(&value)), "{kind}: {found:?}");
        }
    }
}

#[test]
fn a_machine_never_runs_twice_at_once() {
    let mut rng = ChaCha8Rng::seed_from_u64(4);
    for kind in Kind::ALL {
        for device in devices(kind, 5, &mut rng) {
            let months = cells(60 * DAY, 60, 90 * 1440, |window| device.fill(window));
            assert!(months.iter().all(|&cell| f64::from(cell) < limits(kind)[2].end), "{device:?}");
        }
    }
}

#[test]
fn the_regions_have_their_own_machines() {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    let mut median_peak = |kind, region| {
        let mut peak =
            || whole_run(&Device::draw(kind, region, &mut rng).run(&mut rng), 10).into_iter().fold(0.0, f32::max);
        let mut peaks: Vec<_> = (0..101).map(|_| peak()).collect();
        peaks.sort_by(f32::total_cmp);
        peaks[50]
    };
    for (kind, europe, north_america) in [
        (Kind::Kettle, 2000.0..2900.0, 1100.0..1500.0),
        (Kind::Dishwasher, 1800.0..2300.0, 800.0..1300.0),
        (Kind::WashingMachine, 1900.0..2400.0, 300.0..800.0),
        (Kind::TumbleDryer, 700.0..2600.0, 4500.0..6000.0),
    ] {
        assert!(europe.contains(&median_peak(kind, Region::Europe)), "{kind}");
        assert!(north_america.contains(&median_peak(kind, Region::NorthAmerica)), "{kind}");
    }
}

#[test]
fn use_follows_the_clock_and_the_seasons() {
    let mut rng = ChaCha8Rng::seed_from_u64(6);
    let mut year_of = |kind| {
        let devices = devices(kind, 10, &mut rng);
        cells(0, 1800, 365 * 48, |window| devices.iter().for_each(|device| device.fill(window)))
    };
    let kettles = year_of(Kind::Kettle);
    let during =
        |hours: Range<usize>| kettles.chunks(48).map(|day| sum(&day[2 * hours.start..2 * hours.end])).sum::<f64>();
    assert!(during(6..9) > 20.0 * during(1..4));
    let month = |year: &[f32], month: usize| sum(&year[month * 30 * 48..][..30 * 48]);
    let heating = year_of(Kind::HeatPump);
    assert!(month(&heating, 0) > 10.0 * month(&heating, 6));
    let cooling = year_of(Kind::AirConditioner);
    assert!(month(&cooling, 6) > 10.0 * month(&cooling, 0));
}

#[test]
fn a_background_holds_no_target_and_is_never_off() {
    let mut rng = ChaCha8Rng::seed_from_u64(7);
    for region in Region::ALL.repeat(50) {
        let background = Background::draw(region, &mut rng);
        assert!(background.devices().iter().all(|device| !Kind::TARGETS.contains(&device.kind())));
        assert!(cells(0, 60, 1440, |window| background.fill(window)).iter().all(|&cell| cell > 8.0));
    }
}

#[test]
fn names_are_known_in_their_usual_spellings() {
    for kind in Kind::ALL {
        assert_eq!(Kind::from_name(kind.name()), Some(kind));
    }
    for (kind, names) in [
        (Some(Kind::Fridge), ["fridge_freezer", "Freezer 2", "Refrigerator"]),
        (Some(Kind::Dishwasher), ["dish washer", "Dish-Washer", "dishwasher1"]),
        (Some(Kind::WashingMachine), ["washer", "WashingMachine", "clothes_washer"]),
        (Some(Kind::TumbleDryer), ["dryer", "tumble drier", "electric dryer"]),
        (Some(Kind::EvCharger), ["EV", "car charger", "electric vehicle"]),
        (None, ["", "electric", "washer_dryer"]),
    ] {
        assert_eq!(names.map(Kind::from_name), [kind; 3], "{names:?}");
    }
}

#[test]
fn bad_windows_and_placements_are_refused() {
    let refused =
        |result: Result<(), Error>, setting| matches!(result, Err(Error::Setting { name, .. }) if name == setting);
    let minute = Duration::from_secs(60);
    let mut watts = [0.0; 4];
    assert!(refused(Window::new(Time::default(), Duration::from_millis(999), &mut watts).map(drop), "period"));
    assert!(refused(Window::new(Time::MAX + minute, minute, &mut watts).map(drop), "start"));
    let mut window = Window::new(Time::default(), minute, &mut watts).unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(8);
    let trace = Device::draw(Kind::Kettle, Region::Europe, &mut rng).run(&mut rng);
    assert!(refused(trace.add_to(&mut window, f64::NAN, 1.0), "offset"));
    assert!(refused(trace.add_to(&mut window, 0.0, f64::INFINITY), "gain"));
    assert!(matches!(window.with_reactive(&mut [0.0; 3]), Err(Error::Data { .. })));
}
