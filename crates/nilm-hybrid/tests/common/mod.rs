//! A made-up house whose appliances are easy to learn.

use nilm_core::{Recording, Time};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::time::Duration;

pub const MINUTE: Duration = Duration::from_secs(60);

/// Rectangular runs of `watts` that last about `len` rows.
pub fn load(rows: usize, watts: f32, len: usize, seed: u64) -> Vec<f32> {
    let (mut rng, mut trace) = (ChaCha8Rng::seed_from_u64(seed), vec![]);
    while trace.len() < rows {
        trace.extend(std::iter::repeat_n(0.0, rng.random_range(2 * len..12 * len)));
        trace.extend(std::iter::repeat_n(watts, rng.random_range(len..2 * len)));
    }
    trace.truncate(rows);
    trace
}

pub fn house_of(period: Duration, loads: &[(&str, Vec<f32>)]) -> Recording {
    let mains = (0..loads[0].1.len())
        .map(|row| 120.0 + (row % 5) as f32 + loads.iter().map(|(_, watts)| watts[row]).sum::<f32>());
    let house = Recording::regular(Time::from_seconds(1_700_000_000), period, mains.collect()).unwrap();
    loads.iter().fold(house, |house, (name, watts)| house.with_submeter(*name, watts.clone()).unwrap())
}

pub fn house(rows: usize, period: Duration, seed: u64) -> Recording {
    house_of(period, &[("kettle", load(rows, 2400.0, 4, seed)), ("pump", load(rows, 600.0, 12, seed + 1000))])
}

/// The rows for which `keep` holds.
pub fn only(house: &Recording, keep: impl Fn(usize) -> bool) -> Recording {
    let rows = || (0..house.len()).filter(|&row| keep(row));
    Recording::with_period(
        rows().map(|row| house.time()[row]).collect(),
        house.period(),
        rows().map(|row| house.mains()[row]).collect(),
    )
    .unwrap()
}
