//! The JSON in the model file, and its earlier versions.

use crate::settings::Hybrid;
use crate::spec::Spec;
use nilm_hull::Hull;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::time::Duration;

#[derive(Serialize, Deserialize)]
pub(crate) struct Description {
    /// A record of how the model was trained. Prediction does not depend on it.
    pub settings: Hybrid,
    #[serde(flatten)]
    pub spec: Spec,
    pub familiar: Hull,
}

impl nilm_nn::Description for Description {
    const KIND: &str = "hybrid";

    fn migrate(version: u32, description: &mut Value) {
        if version == 1 {
            periods_to_seconds(description);
            describe_first_layer(description);
        }
    }
}

/// Version 1 gave each period as whole seconds and nanoseconds.
fn periods_to_seconds(description: &mut Value) {
    for key in ["period", "data_period"] {
        if let Some(period) = description.get_mut(key)
            && let Ok(duration) = Duration::deserialize(&*period)
        {
            *period = duration.as_secs_f64().into();
        }
    }
}

/// Version 1 had one set of features for the default network, and three taps on them.
fn describe_first_layer(description: &mut Value) {
    if let Some(Value::Object(shape)) = description.pointer_mut("/network/sequence") {
        let fields =
            [("pulses", json!([])), ("level", json!(false)), ("clock", json!(false)), ("stem_kernel", json!(3))];
        shape.extend(fields.map(|(name, value)| (name.to_owned(), value)));
    }
}
