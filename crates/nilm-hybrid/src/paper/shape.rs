use nilm_core::{Error, Result};
use nilm_window::{Scaler, Tiling};
use serde::{Deserialize, Serialize};

/// The three convolutions take this many samples off a window.
const CONV_REACH: usize = 6;
/// Max pooling is sized to leave about this many steps, so the dense layer does not grow with the window.
const POOLED_STEPS: usize = 8;

/// The networks' sizes, and the scaling of their input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Shape {
    /// For each input channel.
    pub scalers: Vec<Scaler>,
    /// For each appliance.
    pub windows: Vec<Window>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Window {
    pub len: usize,
    /// Where in the window the estimated point is.
    pub target: usize,
}

impl Window {
    /// The steps that are pooled into one.
    pub fn pool(&self) -> usize {
        ((self.len - CONV_REACH) / POOLED_STEPS).max(1)
    }

    /// The steps that pooling leaves.
    pub fn pooled_steps(&self) -> usize {
        (self.len - CONV_REACH) / self.pool()
    }

    /// The samples after the estimated point.
    pub fn after(&self) -> usize {
        self.len - 1 - self.target
    }
}

impl Shape {
    pub fn tiling(&self) -> Tiling {
        let most = |side: fn(&Window) -> usize| self.windows.iter().map(side).max().unwrap_or(0);
        Tiling::window(most(|window| window.target), most(Window::after))
    }

    pub fn check(&self, channels: usize, appliances: usize) -> Result<()> {
        Error::check_setting("scalers", self.scalers.len(), channels..=channels)?;
        Error::check_setting("windows", self.windows.len(), appliances..=appliances)?;
        for window in &self.windows {
            Error::check_setting("window", window.len, CONV_REACH + 1..=1024)?;
            Error::check_setting("target", window.target, 0..window.len)?;
        }
        Ok(())
    }

    pub fn scale(&self, channel: usize, watts: f32) -> f32 {
        self.scalers[channel].scale(compress(watts))
    }
}

/// Keeps a fridge's step visible beside a dryer's.
pub(crate) fn compress(watts: f32) -> f32 {
    nilm_nn::compress(watts / 500.0)
}
