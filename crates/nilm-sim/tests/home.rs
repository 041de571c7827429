//! Whole homes.

use approx::assert_abs_diff_eq;
use nilm_core::{Error, Recording, Time};
use nilm_sim::{Home, Kind, Meter};
use std::time::Duration;

fn channels(recording: &Recording) -> Vec<(&str, &[f32])> {
    recording.channels().collect()
}

#[test]
fn the_seed_fixes_the_home() {
    let simulate = |seed| Home::random(seed).days(2).reactive(true).simulate().unwrap();
    assert_eq!(channels(&simulate(1)), channels(&simulate(1)));
    assert_ne!(simulate(1).mains(), simulate(2).mains());
}

#[test]
fn a_longer_run_begins_with_the_shorter_one() {
    for seed in 0..40 {
        let home = Home::random(seed).reactive(true).generation(true);
        let short = home.clone().days(2).simulate().unwrap();
        let long = home.days(5).simulate().unwrap();
        assert_eq!(channels(&short), channels(&long.slice(0..short.len()).unwrap()), "seed {seed}");
    }
}

#[test]
fn a_coarser_period_gives_the_means_of_a_finer_one() {
    for seed in 0..6 {
        let home = Home::random(seed).meter(Meter::default()).solar(3000.0).reactive(true).days(2);
        let fine = home.clone().period(Duration::from_secs(2)).simulate().unwrap();
        for period in [60, 1800] {
            let coarse = home.clone().period(Duration::from_secs(period)).simulate().unwrap();
            for ((_, coarse), (_, fine)) in coarse.channels().zip(fine.channels()) {
                for (&cell, parts) in coarse.iter().zip(fine.chunks(period as usize / 2)) {
                    let mean = parts.iter().copied().map(f64::from).sum::<f64>() / parts.len() as f64;
                    assert_abs_diff_eq!(f64::from(cell), mean, epsilon = 0.05);
                }
            }
        }
    }
}

#[test]
fn an_ideal_meter_reads_more_than_the_submeters_together() {
    for seed in 0..40 {
        let home = Home::random(seed).meter(Meter::default()).generation(true).simulate().unwrap();
        for (row, consumption) in home.consumption().enumerate() {
            let metered: f32 = home.submeters().map(|(_, watts)| watts[row]).sum();
            assert!(consumption > metered + 10.0, "seed {seed}, row {row}");
        }
        assert!(home.submeters().all(|(_, watts)| watts.iter().all(|&cell| cell >= 0.0)));
    }
}

#[test]
fn the_default_appliances_run_on_several_days_of_every_week() {
    for seed in 0..100 {
        let week = Home::new(seed).simulate().unwrap();
        let names: Vec<_> = week.channels().map(|(name, _)| name).collect();
        assert_eq!(names, ["mains", "fridge", "kettle", "dishwasher", "washing_machine"]);
        for (name, watts) in week.submeters() {
            let days = watts.chunks(1440).filter(|day| day.iter().any(|&cell| cell > 20.0)).count();
            assert!(days >= 2, "seed {seed}: the {name} ran on {days} days");
        }
    }
}

#[test]
fn another_appliance_leaves_the_others_as_they_were() {
    let simulate = |kinds: &[Kind]| Home::new(5).appliances(kinds.iter().copied()).simulate().unwrap();
    let few = simulate(&[Kind::Kettle, Kind::Fridge]);
    let more = simulate(&[Kind::Fridge, Kind::EvCharger, Kind::Kettle, Kind::Fridge]);
    assert_eq!(few.submeter("kettle"), more.submeter("kettle"));
    let one = few.submeter("fridge").unwrap();
    let two = more.submeter("fridge").unwrap();
    assert!(one != two && one.iter().zip(two).all(|(one, two)| one <= two));
}

#[test]
fn a_submetered_kind_leaves_the_background() {
    let home = Home::new(2).appliances(Kind::ALL).simulate().unwrap();
    for (row, &mains) in home.mains().iter().enumerate() {
        assert_abs_diff_eq!(mains, home.submeters().map(|(_, watts)| watts[row]).sum::<f32>(), epsilon = 0.05);
    }
}

#[test]
fn the_dryer_mostly_runs_after_the_washing_machine() {
    let mut rows = 0;
    let mut after_washing = 0;
    for seed in 0..20 {
        let home = Home::new(seed).appliances([Kind::WashingMachine, Kind::TumbleDryer]).simulate().unwrap();
        let washer = home.submeter("washing_machine").unwrap();
        for (row, _) in home.submeter("tumble_dryer").unwrap().iter().enumerate().filter(|(_, watts)| **watts > 50.0) {
            rows += 1;
            after_washing += usize::from(washer[row.saturating_sub(240)..row].iter().any(|&watts| watts > 20.0));
        }
    }
    assert!(rows > 1000 && after_washing > rows * 9 / 10, "{after_washing} of {rows}");
}

#[test]
fn bad_settings_are_named() {
    let home = || Home::new(0);
    let cases = [
        ("days", home().days(0)),
        ("days", home().days(u32::MAX)),
        ("days", home().days(500).period(Duration::from_secs(1))),
        ("period", home().period(Duration::ZERO)),
        ("period", home().period(Duration::from_secs(1801))),
        ("start", home().start(Time::MAX - Duration::from_secs(86_400))),
        ("start", home().start(Time::from_micros(i64::MIN))),
        ("appliances", home().appliances([Kind::Fridge; 65])),
        ("peak_watts", home().solar(-1.0)),
        ("peak_watts", home().solar(f64::NAN)),
        ("jitter", home().meter(Meter::default().jitter(0.6))),
        ("resolution", home().meter(Meter::default().resolution(1e-40))),
        ("noise", home().meter(Meter::default().noise(f32::INFINITY))),
        ("ripple", home().meter(Meter::default().ripple(-0.1))),
        ("drift", home().meter(Meter::default().drift(f32::NAN))),
        ("spikes", home().meter(Meter::default().spikes(0.2))),
        ("stalls", home().meter(Meter::default().stalls(1.0))),
        ("gain_error", home().meter(Meter::default().gain_error(1.0))),
    ];
    for (setting, home) in cases {
        assert!(matches!(home.simulate(), Err(Error::Setting { name, .. }) if name == setting), "{home:?}");
    }
}

#[test]
fn the_first_and_the_last_week_can_be_simulated() {
    for start in [Time::MIN, Time::MAX - Duration::from_secs(7 * 86_400)] {
        let week = Home::new(0).start(start).solar(2000.0).simulate().unwrap();
        assert!(week.mains().iter().all(|watts| watts.is_finite()));
        assert!(week.submeter("kettle").unwrap().iter().any(|&watts| watts > 500.0));
    }
}
