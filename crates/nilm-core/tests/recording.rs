//! Recordings, estimates and atomic writes.

use approx::assert_abs_diff_eq;
use ndarray::{Array2, array};
use nilm_core::{Appliance, Error, Estimate, GapEnergy, Recording, Time, check_writable, write_atomically};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

fn at(seconds: &[i64], mains: &[f32]) -> Result<Recording, Error> {
    Recording::new(seconds.iter().map(|&s| Time::from_seconds(s)).collect(), mains.to_vec())
}

fn appliances() -> Vec<Appliance> {
    ["a", "b"].map(|name| Appliance { name: name.into(), on_watts: 10.0 }).to_vec()
}

#[test]
fn bad_samples_are_refused_with_their_place() {
    let message = |result: Result<Recording, Error>| result.unwrap_err().to_string();
    assert!(message(at(&[0, 6, 6], &[1.; 3])).contains("row 2"));
    assert!(message(at(&[0, 6], &[1., f32::INFINITY])).contains("mains, row 1"));
    assert!(message(at(&[0, 6], &[1.])).contains("1 values for 2 times"));
    assert!(message(at(&[0, i64::MAX], &[1.; 2])).contains("2200"));
    assert!(message(at(&[], &[])).contains("two rows"));
    assert!(message(at(&[0, 6], &[1.; 2]).unwrap().with_submeter("mains", vec![0.; 2])).contains("taken"));
}

#[test]
fn short_holes_are_bridged_and_long_ones_are_gaps() {
    let house = at(&[0, 6, 12, 32, 38, 7238, 7244], &[1.; 7]).unwrap();
    assert_eq!(house.period(), Duration::from_secs(6));
    assert_eq!(house.gaps(), [Time::from_seconds(44)..Time::from_seconds(7238)]);
    assert_eq!(house.holes().map(|hole| (hole.end - hole.start).as_secs()).collect::<Vec<_>>(), [14, 7194]);
    let covered: Duration = house.spans().map(|span| span.end - span.start).sum();
    assert_eq!(covered, Duration::from_secs(44 + 12));
}

#[test]
fn slices_of_slices_keep_their_place() {
    let house = at(&[0, 1, 2, 3, 4], &[0., 1., 2., 3., 4.]).unwrap();
    assert_eq!(house.slice(1..5).unwrap().slice(1..3).unwrap().mains(), [2., 3.]);
    assert!(house.slice(3..6).is_err() && house.split_at_fraction(f64::NAN).is_err());
}

#[test]
fn estimates_stay_between_zero_and_consumption() {
    let house = at(&[0, 1, 2], &[100., -50., 500.]).unwrap().with_generation(vec![0., 250., 0.]).unwrap();
    let estimate = Estimate::new(&house, &appliances(), array![[150., 400., -3.], [50., 0., 20.]]).unwrap();
    assert_abs_diff_eq!(estimate.watts(), array![[75., 200., 0.], [25., 0., 20.]], epsilon = 1e-3);
    assert_abs_diff_eq!(estimate.other(), array![0., 0., 480.], epsilon = 1e-3);
    assert!(estimate.is_capped() && estimate.other().iter().all(|&watts| watts >= 0.0));
}

/// For each row of a home at 60 s, whether an estimate of 5 kW escapes the cap.
fn uncapped(mains: Vec<f32>) -> Vec<bool> {
    let house = Recording::regular(Time::from_seconds(0), Duration::from_secs(60), mains).unwrap();
    let estimate = Estimate::new(&house, &appliances(), Array2::from_elem((2, house.len()), 2500.)).unwrap();
    let escapes: Vec<bool> = estimate.watts().row(0).iter().map(|&watts| watts == 2500.).collect();
    assert_eq!(estimate.is_capped(), !escapes.contains(&true));
    escapes
}

#[test]
fn a_stray_negative_reading_or_an_offset_leaves_the_cap_on() {
    for odd in [vec![-11.], vec![-9000.], vec![-15.; 600]] {
        assert!(!uncapped([vec![100.; 50], odd, vec![100.; 50]].concat()).contains(&true));
    }
}

#[test]
fn sustained_export_lifts_the_cap_for_two_days() {
    let escapes = uncapped([vec![100.; 10], vec![-246.; 20], vec![100.; 4000]].concat());
    assert!((0..4030).all(|row| escapes[row] == (15..29 + 2880).contains(&row)));
}

#[test]
fn a_row_without_mains_has_no_estimate_and_an_unknown_appliance_lifts_no_cap() {
    let house = at(&[0, 1], &[f32::NAN, 100.]).unwrap();
    let estimate = Estimate::new(&house, &appliances(), array![[0., 400.], [30., f32::NAN]]).unwrap();
    let estimate = estimate.with_on_probability(Array2::ones((2, 2))).unwrap();
    assert!(estimate.watts().column(0).iter().chain(estimate.on_probability().column(0)).all(|value| value.is_nan()));
    assert_abs_diff_eq!(estimate.watts()[[0, 1]], 100., epsilon = 1e-3);
}

#[test]
fn the_energy_in_a_gap_goes_with_the_rows_before_it() {
    let gap = GapEnergy::new(Time::from_seconds(120)..Time::from_seconds(7200), 5.);
    let house = at(&[0, 60, 7200, 7260], &[1.; 4]).unwrap().with_gap_energy(vec![gap]).unwrap();
    let (before, after) = house.split_at_fraction(0.5).unwrap();
    assert_eq!((before.gap_energy().len(), after.gap_energy().len()), (1, 0));
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    write_atomically(&path, |out| out.write_all(b"old")).unwrap();
    let failed = write_atomically(&path, |out| {
        out.write_all(b"half")?;
        // Even a killed program would leave nothing.
        assert!(!cfg!(target_os = "linux") || folder.path().read_dir()?.count() == 1);
        Err(std::io::Error::other(Error::Cancelled))
    });
    assert!(matches!(failed, Err(Error::Cancelled)));
    assert!(check_writable(&path).is_ok() && check_writable(&folder.path().join("absent/file")).is_err());
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn times_convert_to_and_from_the_system_clock_on_both_sides_of_1970() {
    let span = Duration::from_millis(1500);
    for (clock, seconds) in [(UNIX_EPOCH + span, "1.5"), (UNIX_EPOCH - span, "-1.5")] {
        assert_eq!(Time::from(clock).to_string(), seconds);
        assert_eq!(SystemTime::from(Time::from(clock)), clock);
    }
}
