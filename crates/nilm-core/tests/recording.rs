//! Recordings, estimates and atomic writes.

use approx::assert_abs_diff_eq;
use ndarray::array;
use nilm_core::{Appliance, Error, Estimate, Recording, Time, write_atomically};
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

#[test]
fn export_without_a_generation_channel_lifts_the_cap() {
    let house = at(&[0, 1], &[100., -246.]).unwrap();
    let estimate = Estimate::new(&house, &appliances(), array![[150., 400.], [0., 0.]]).unwrap();
    assert!(!estimate.is_capped());
    assert_eq!(estimate.watts_of("a").unwrap(), array![150., 400.]);
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    write_atomically(&path, |out| out.write_all(b"old")).unwrap();
    let failed = write_atomically(&path, |out| {
        out.write_all(b"half")?;
        Err(std::io::Error::other(Error::Cancelled))
    });
    assert!(matches!(failed, Err(Error::Cancelled)));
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
