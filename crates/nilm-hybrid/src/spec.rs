//! What a model's network is, but for its weights.

use crate::load::Load;
use crate::{paper, sequence};
use nilm_core::{Error, PERIODS, Result};
use nilm_window::Tiling;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::time::Duration;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Spec {
    /// The period of the network's cells.
    #[serde(serialize_with = "to_seconds", deserialize_with = "from_seconds")]
    pub period: Duration,
    /// The period of the training data, which a stream expects unless told otherwise.
    #[serde(serialize_with = "to_seconds", deserialize_with = "from_seconds")]
    pub data_period: Duration,
    pub reactive: bool,
    pub loads: Vec<Load>,
    pub network: Architecture,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Architecture {
    Sequence(sequence::Shape),
    Paper(paper::Shape),
}

impl Spec {
    pub fn channels(&self) -> usize {
        1 + usize::from(self.reactive)
    }

    pub fn tiling(&self) -> Tiling {
        match &self.network {
            Architecture::Sequence(shape) => shape.tiling(),
            Architecture::Paper(shape) => shape.tiling(),
        }
    }

    /// Refuses sizes that the code cannot run on, whether settings or a file gave them.
    pub fn check(&self) -> Result<()> {
        Error::check_setting("period", self.period, PERIODS)?;
        Error::check_setting("period", self.data_period, PERIODS)?;
        Error::check_setting("appliances", self.loads.len(), 1..=1000)?;
        match &self.network {
            Architecture::Sequence(shape) => shape.check(),
            Architecture::Paper(shape) => shape.check(self.channels(), self.loads.len()),
        }
    }
}

fn to_seconds<S: Serializer>(period: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(period.as_secs_f64())
}

fn from_seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    Duration::try_from_secs_f64(f64::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
