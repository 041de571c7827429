use crate::load::Load;

/// A load over a stretch of continuous time, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Segment {
    pub(crate) start: f64,
    pub(crate) seconds: f64,
    pub(crate) load: Load,
    pub(crate) shape: Shape,
}

/// How a segment's load is scaled as time passes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    /// The factor starts at `from` and changes by `slope` each second.
    Ramp { from: f64, slope: f64 },
    /// The factor is 1 for the first `on` seconds of each `cycle`, and 0 for the rest.
    Pulses { on: f64, cycle: f64 },
}

impl Shape {
    /// The straight line between two factors that are `seconds` apart.
    pub(crate) fn line(from: f64, to: f64, seconds: f64) -> Self {
        Self::Ramp { from, slope: (to - from) / seconds }
    }

    /// The integral of the factor over the first `seconds`.
    pub(crate) fn integral(self, seconds: f64) -> f64 {
        match self {
            Self::Ramp { from, slope } => seconds * (from + 0.5 * slope * seconds),
            Self::Pulses { on, cycle } => {
                // A cast truncates without the library call that `floor` needs on older processors.
                let whole = f64::from((seconds / cycle) as i32);
                whole * on + (seconds - whole * cycle).min(on)
            }
        }
    }
}
