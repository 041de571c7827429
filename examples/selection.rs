//! Measures ApproxHull against random selection, by the error on the last fifth of a recording.

use nilm::hybrid::{Preset, Selection};
use nilm::prelude::*;

/// The same for every share, so that only the data differs.
const STEPS: usize = 300;
/// Samples, for the paper preset.
const WINDOW: usize = 38;
const SEEDS: u64 = 3;

fn main() -> anyhow::Result<()> {
    nilm::keep_freed_memory();
    let mut house = nilm_examples::recording()?;
    let named: Vec<String> = std::env::args().skip(2).collect();
    if !named.is_empty() {
        house = house.keep_submeters(&named)?;
    }
    let (past, future) = house.split_at_fraction(0.8)?;
    println!("| preset | windows | selection | mean MAE (W) | for each seed |\n|---|---|---|---|---|");
    for preset in [Preset::Default, Preset::Paper] {
        let partial = [0.05, 0.1, 0.25]
            .into_iter()
            .flat_map(|share| [(share, Selection::ApproxHull), (share, Selection::Random)]);
        for (share, selection) in partial.chain([(1.0, Selection::Random)]) {
            let settings = Hybrid::default().preset(preset).steps(STEPS).share(share).selection(selection);
            let windows = house.submeters().filter(|_| preset == Preset::Paper);
            let settings = windows.fold(settings, |settings, (name, _)| settings.window(name, WINDOW));
            let error = |seed| {
                Ok(nilm::evaluate(&settings.clone().seed(seed).fit(&past)?, &future)?.average().mae.unwrap_or(f64::NAN))
            };
            let errors = (0..SEEDS).map(error).collect::<nilm::Result<Vec<f64>>>()?;
            let mean = errors.iter().sum::<f64>() / SEEDS as f64;
            println!("| {preset:?} | {}% | {selection:?} | {mean:.1} | {errors:.1?} |", share * 100.0);
        }
    }
    Ok(())
}
