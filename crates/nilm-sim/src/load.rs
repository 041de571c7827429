use std::ops::{Add, Mul};

/// What one component draws while it is on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Load {
    pub(crate) watts: f64,
    pub(crate) var: f64,
}

impl Load {
    pub(crate) fn resistive(watts: f64) -> Self {
        Self { watts, var: 0.0 }
    }

    /// A motor or a transformer, whose current lags.
    pub(crate) fn motor(watts: f64, power_factor: f64) -> Self {
        Self { watts, var: watts * (power_factor.powi(-2) - 1.0).sqrt() }
    }

    /// A switching power supply, whose filter makes the current lead a little.
    pub(crate) fn electronic(watts: f64) -> Self {
        Self { watts, var: -(0.25 * watts).min(20.0 + 0.03 * watts) }
    }
}

impl Add for Load {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { watts: self.watts + other.watts, var: self.var + other.var }
    }
}

impl Mul<f64> for Load {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { watts: self.watts * factor, var: self.var * factor }
    }
}
