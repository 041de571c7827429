use nilm_core::Appliance;
use nilm_window::Usage;
use serde::{Deserialize, Serialize};

/// Remixing shows an appliance that is on for less of the time than this far more often than a home does.
const RARE_SHARE: f32 = 0.02;

/// An appliance that a model knows, with its power levels at the model's period.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Load {
    pub name: String,
    #[serde(flatten)]
    pub usage: Usage,
    /// How far prediction lowers the gate's logit, to undo training's bias towards "on".
    pub caution: f32,
}

impl Load {
    /// For a network that is trained on remixed crops.
    #[cfg(feature = "train")]
    pub fn remixed(name: String, usage: Usage) -> Self {
        Self { name, usage, caution: remixed_caution(usage.on_share) }
    }

    pub fn appliance(&self) -> Appliance {
        Appliance { name: self.name.clone(), on_watts: self.usage.on_watts }
    }
}

pub(crate) fn remixed_caution(on_share: f32) -> f32 {
    0.5 * (RARE_SHARE / on_share).ln().max(0.0)
}
