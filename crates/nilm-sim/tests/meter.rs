//! Meters' habits.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use nilm_core::Time;
use nilm_sim::{Meter, Window};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use std::time::Duration;

const MINUTE: Duration = Duration::from_secs(60);

fn read(meter: Meter, truth: &[f32]) -> Vec<f32> {
    let mut watts = truth.to_vec();
    let mut window = Window::new(Time::default(), MINUTE, &mut watts).unwrap();
    meter.apply(&mut window, &mut ChaCha8Rng::seed_from_u64(0)).unwrap();
    watts
}

fn mean(values: impl ExactSizeIterator<Item = f32>) -> f64 {
    let count = values.len() as f64;
    values.map(f64::from).sum::<f64>() / count
}

#[test]
fn the_plain_habits_give_exact_readings() {
    let truth = [-300.0, 0.0, 104.0, 2006.0];
    let ideal = Meter::default();
    assert_eq!(read(ideal, &truth), truth);
    assert_eq!(read(ideal.import_only(true), &truth), [0.0, 0.0, 104.0, 2006.0]);
    assert_eq!(read(ideal.resolution(10.0), &truth), [-300.0, 0.0, 100.0, 2010.0]);
    assert_eq!(read(ideal.gain_error(-0.5), &truth), [-150.0, 0.0, 52.0, 1003.0]);
}

#[test]
fn apparent_power_takes_in_the_reactive_and_loses_the_sign() {
    let clamp = Meter::default().apparent(true);
    let mut watts = [300.0, -1200.0];
    let mut var = [400.0, 500.0];
    let mut window = Window::new(Time::default(), MINUTE, &mut watts).unwrap().with_reactive(&mut var).unwrap();
    clamp.apply(&mut window, &mut ChaCha8Rng::seed_from_u64(0)).unwrap();
    assert_eq!(watts, [500.0, 1300.0]);
    let guessed = read(clamp, &[200.0, -3000.0]);
    assert!((210.0..250.0).contains(&guessed[0]) && (3001.0..3050.0).contains(&guessed[1]));
}

#[test]
fn noise_has_the_stated_size_and_only_drift_lasts() {
    let ideal = Meter::default();
    for (meter, memory) in
        [(ideal.noise(20.0), 0.0), (ideal.ripple(0.02), 0.0), (ideal.drift(0.02), (-1.0f64 / 30.0).exp())]
    {
        let errors: Vec<_> = read(meter, &vec![1000.0; 100_000]).into_iter().map(|watts| watts - 1000.0).collect();
        let variance = mean(errors.iter().map(|error| error * error));
        assert_relative_eq!(variance.sqrt(), 20.0, max_relative = 0.05);
        assert_abs_diff_eq!(mean(errors.windows(2).map(|pair| pair[0] * pair[1])) / variance, memory, epsilon = 0.02);
    }
}

#[test]
fn timing_habits_change_edges_and_keep_the_mean() {
    let truth = [0.0, 0.0, 0.0, 500.0, 2000.0, 2000.0, 2000.0, 1000.0].repeat(5000);
    let ideal = Meter::default();
    for meter in [ideal.jitter(0.4), ideal.snapshots(true), ideal.stalls(0.3)] {
        let watts = read(meter, &truth);
        assert_ne!(watts, truth);
        assert!(watts.iter().all(|cell| (0.0..=2000.0).contains(cell)));
        assert_relative_eq!(mean(watts.into_iter()), 937.5, max_relative = 0.01);
    }
    let snapshots = read(ideal.snapshots(true), &truth);
    assert!(snapshots[..truth.len() - 1].iter().all(|&cell| cell == 0.0 || cell == 2000.0));
}

#[test]
fn spikes_come_at_the_stated_rate() {
    let watts = read(Meter::default().spikes(0.05), &vec![100.0; 50_000]);
    assert_relative_eq!(mean(watts.iter().map(|&cell| f32::from(cell >= 400.0))), 0.05, max_relative = 0.1);
}

#[test]
fn every_drawn_meter_is_valid_and_keeps_missing_values_in_place() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let truth = [100.0, f32::NAN, 300.0, 2000.0].repeat(20);
    for seconds in [1, 8, 60, 900, 1800].repeat(100) {
        let watts = read(Meter::draw(Duration::from_secs(seconds), &mut rng), &truth);
        assert!(watts.iter().zip(&truth).all(|(read, true_watts)| read.is_nan() == true_watts.is_nan()));
    }
}
