use nilm_core::Appliance;
use nilm_window::Usage;
use serde::{Deserialize, Serialize};

/// An appliance that a model knows, with its power levels at the model's period.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Load {
    pub name: String,
    #[serde(flatten)]
    pub usage: Usage,
}

impl Load {
    pub fn appliance(&self) -> Appliance {
        Appliance { name: self.name.clone(), on_watts: self.usage.on_watts }
    }
}
