//! The JSON in the model file.

use crate::image::width;
use crate::network::Net;
use crate::settings::LeCrnn;
use nilm_core::Result;
use nilm_nn::{Backend, Source};
use nilm_window::Scaler;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct Description {
    pub settings: LeCrnn,
    pub classes: Vec<String>,
    /// For each of the embedding's coordinates.
    pub scalers: Vec<Scaler>,
    /// The networks whose probabilities are averaged, each as the detail of its histograms.
    pub members: Vec<usize>,
    /// The embedder's name, and its embedding as it saved itself.
    pub embedder: String,
    pub embedding: String,
}

impl Description {
    pub fn network<B: Backend>(&self, source: &mut impl Source<B>, member: usize) -> Result<Net<B>> {
        let width = width(self.scalers.len(), self.members[member]);
        Net::new(source, self.settings.preset, member, width, self.classes.len())
    }
}

impl nilm_nn::Description for Description {
    const KIND: &str = "lecrnn";

    /// It is the same in every version so far.
    fn migrate(_: u32, _: &mut serde_json::Value) {}
}
