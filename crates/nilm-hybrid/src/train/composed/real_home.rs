use super::scene::Scene;
use super::strip::Overlay;
use crate::train::crops::{jitter, rows};
use ndarray::Array2;
use nilm_core::{DAY, Recording};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use std::time::Duration;

/// A real home as a background, without its gaps.
pub(super) struct RealHome {
    step: Duration,
    mains: Vec<f32>,
    /// For each sought appliance, unless the home does not meter it.
    targets: Vec<Option<Vec<f32>>>,
}

impl RealHome {
    /// From a home with evenly spaced rows. There is none if it has no mains.
    pub fn new(home: &Recording, sought: &[String]) -> Option<Self> {
        let consumption: Vec<f32> = home.consumption().collect();
        let known = |values: &[f32]| -> Vec<f32> {
            values.iter().zip(&consumption).filter(|(_, mains)| !mains.is_nan()).map(|(&watts, _)| watts).collect()
        };
        let targets = sought.iter().map(|name| home.submeter(name).map(known)).collect();
        Some(Self { step: home.period(), mains: known(&consumption), targets }).filter(|home| !home.mains.is_empty())
    }

    /// What it is worth for crops of this span. More days add less than another home does, and
    /// without labels it teaches nothing.
    pub fn weight(&self, span: Duration) -> f64 {
        let length = self.step * self.mains.len() as u32;
        let labels = self.targets.iter().flatten().count() as f64;
        labels * labels * length.div_duration_f64(DAY).powf(0.6) * length.div_duration_f64(span).min(1.0)
    }

    /// Adds a stretch of it. An appliance that it does not meter may be in there, so that label is unknown.
    pub fn fill(&self, rng: &mut ChaCha8Rng, scene: &Scene, mains: &mut [f32], targets: &mut Array2<f32>) {
        let pace = if rng.random() { jitter(rng, scene.spread) } else { 1.0 };
        let width = scene.period.div_duration_f64(self.step) * f64::from(pace);
        let overlay = Overlay { first: rng.random_range(0.0..self.mains.len() as f64), width };
        let gain = jitter(rng, scene.spread);
        overlay.add_looped(&self.mains, gain, mains);
        for (known, cells) in self.targets.iter().zip(rows(targets)) {
            match known {
                Some(watts) => overlay.add_looped(watts, gain, cells),
                None => cells.fill(f32::NAN),
            }
        }
    }
}
