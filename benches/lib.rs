//! The inputs that the benchmarks share.

use criterion::Criterion;
use nilm::Recording;
use nilm::ndarray::{Array2, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::time::Duration;

/// The kinds of [`points`].
pub const KINDS: [&str; 4] = ["windows", "uniform", "gaussian", "sphere"];

/// Settings that keep the whole suite to minutes.
pub fn quick() -> Criterion {
    Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
}

/// The recording that `NILM_RECORDING` names, or else a simulated month.
pub fn house() -> Recording {
    match std::env::var_os("NILM_RECORDING") {
        Some(path) => nilm::read(path).expect("a readable recording"),
        None => nilm::sim::Home::new(0).days(30).simulate().expect("the settings are in range"),
    }
}

/// Seeded points of one of the [`KINDS`]. Windows are of the mains, which is repeated with another
/// gain where it is too short.
pub fn points(kind: &str, rows: usize, columns: usize) -> Array2<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    if kind == "windows" {
        let mains = house().mains().to_vec();
        let gains: Vec<f64> = (0..=(rows + columns) / mains.len()).map(|_| rng.random_range(0.8..1.2)).collect();
        let sample = |at: usize| f64::from(mains[at % mains.len()]) * gains[at / mains.len()];
        return Array2::from_shape_fn((rows, columns), |(row, column)| sample(row + column));
    }
    let mut points = Array2::from_shape_simple_fn((rows, columns), || match kind {
        "uniform" => rng.random(),
        _ => (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt() * (std::f64::consts::TAU * rng.random::<f64>()).cos(),
    });
    for row in (0..rows).filter(|_| kind == "sphere") {
        let mut point = points.slice_mut(s![row, ..]);
        point /= point.iter().map(|value| value * value).sum::<f64>().sqrt();
    }
    points
}
