//! The network of Laouali et al. (2022): for each appliance, a CNN gate and a BiLSTM regressor on
//! one window, which give one point.

mod network;
mod train;

pub(crate) use network::Nets;
pub(crate) use train::train;

use crate::Hybrid;
use crate::dataset::Dataset;
use crate::spec::{Load, Spec, Tiling};
use nilm_core::{Error, Result};
use nilm_window::Scaler;
use serde::{Deserialize, Serialize};

const DEFAULT_WINDOW: usize = 102;
/// The three convolutions take this many samples off a window.
const CONV_REACH: usize = 6;
/// Max pooling is sized to leave about this many steps, so the dense layer does not grow with the window.
const POOLED_STEPS: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Shape {
    /// For each input channel.
    scalers: Vec<Scaler>,
    /// For each appliance.
    windows: Vec<Window>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Window {
    len: usize,
    /// Where in the window the estimated point is.
    target: usize,
}

impl Window {
    fn pool(&self) -> usize {
        ((self.len - CONV_REACH) / POOLED_STEPS).max(1)
    }
}

impl Shape {
    pub fn new(settings: &Hybrid, data: &Dataset, loads: &[Load], ahead: Option<usize>) -> Result<Self> {
        let scalers = data
            .inputs
            .outer_iter()
            .map(|channel| Scaler::fit(channel.iter().copied().map(compress)))
            .collect::<Result<_>>()?;
        let window = |load: &Load| {
            let len = settings.window.get(&load.name).copied().unwrap_or(DEFAULT_WINDOW);
            Window { len, target: (len / 2).max(len.saturating_sub(ahead.unwrap_or(len).saturating_add(1))) }
        };
        Ok(Self { scalers, windows: loads.iter().map(window).collect() })
    }

    pub fn tiling(&self) -> Tiling {
        let most = |side: fn(&Window) -> usize| self.windows.iter().map(side).max().unwrap_or(0);
        Tiling {
            before: most(|window| window.target),
            keep: 512,
            after: most(|window| window.len - 1 - window.target),
            sees_whole_tile: false,
        }
    }

    pub fn check(&self, spec: &Spec) -> Result<()> {
        Error::check_setting("scalers", self.scalers.len(), spec.channels()..=spec.channels())?;
        Error::check_setting("windows", self.windows.len(), spec.loads.len()..=spec.loads.len())?;
        self.windows.iter().try_for_each(|window| {
            Error::check_setting("window", window.len, CONV_REACH + 1..=1024)?;
            Error::check_setting("target", window.target, 0..window.len)
        })
    }

    fn scale(&self, channel: usize, watts: f32) -> f32 {
        self.scalers[channel].scale(compress(watts))
    }
}

/// Keeps a fridge's step visible beside a dryer's.
fn compress(watts: f32) -> f32 {
    nilm_torch::compress(watts / 500.0)
}
