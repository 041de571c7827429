//! Solar panels.

use approx::assert_abs_diff_eq;
use nilm_core::Time;
use nilm_sim::{Region, Solar, Window};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use std::time::Duration;

fn kilowatt_arrays() -> impl Iterator<Item = Solar> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    Region::ALL.repeat(10).into_iter().map(move |region| Solar::draw(region, &mut rng).with_peak_watts(1000.0).unwrap())
}

/// What the array generates in each half hour, counted from the start of 1970.
fn generation(solar: &Solar, first: usize, count: usize) -> Vec<f32> {
    let mut watts = vec![0.0; count];
    let start = Time::from_seconds(1800 * first as i64);
    solar.fill(&mut Window::new(start, Duration::from_secs(1800), &mut watts).unwrap());
    watts.into_iter().map(|cell| -cell).collect()
}

#[test]
fn a_year_has_a_real_yield_with_seasons_nights_and_dull_days() {
    for solar in kilowatt_arrays() {
        let year = generation(&solar, 0, 365 * 48);
        assert!(year.iter().all(|watts| (0.0..=1050.0).contains(watts)));
        assert!(year.chunks(48).all(|day| day[0] == 0.0 && day[1] == 0.0 && day[47] == 0.0 && day[24] > 0.0));
        let days: Vec<f32> = year.chunks(48).map(|day| day.iter().sum::<f32>() / 2000.0).collect();
        let kilowatt_hours: f32 = days.iter().sum();
        assert!((550.0..1900.0).contains(&kilowatt_hours), "{kilowatt_hours} kWh from {solar:?}");
        let summer = &days[130..220];
        let winter = days[..45].iter().chain(&days[320..]);
        assert!(summer.iter().sum::<f32>() > winter.sum::<f32>());
        let best = summer.iter().copied().fold(0.0, f32::max);
        assert!(summer.iter().any(|&day| day < 0.4 * best));
    }
}

#[test]
fn a_short_window_shows_what_a_long_one_does() {
    for solar in kilowatt_arrays() {
        for (index, part) in generation(&solar, 0, 480).chunks(7).enumerate() {
            assert_abs_diff_eq!(generation(&solar, 7 * index, part.len())[..], part, epsilon = 0.01);
        }
    }
}
