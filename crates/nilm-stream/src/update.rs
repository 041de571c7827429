use nilm_core::{Estimate, Time};
use serde::{Deserialize, Serialize};

/// An appliance switched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// Its place among the model's appliances.
    pub appliance: usize,
    /// Whether it is now on.
    pub on: bool,
}

/// The final estimate for one sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Update {
    /// The sample's time.
    pub time: Time,
    /// Each appliance's power, in the model's order.
    pub watts: Vec<f32>,
    /// The probability that each is on.
    pub on_probability: Vec<f32>,
    /// The consumption that no appliance accounts for.
    pub other: f32,
    /// The appliances that crossed their threshold at this sample. All start as off.
    pub events: Vec<Event>,
}

/// One update for each row of `estimate`. `on` has each appliance's name and state, and is kept up to date.
pub(crate) fn updates(estimate: &Estimate, on: &mut [(String, bool)]) -> Vec<Update> {
    let mut updates = vec![];
    for (row, (&time, other)) in estimate.recording().time().iter().zip(estimate.other()).enumerate() {
        let watts = estimate.watts().column(row).to_vec();
        let mut events = vec![];
        for (appliance, (known, (_, was_on))) in estimate.appliances().iter().zip(&mut *on).enumerate() {
            let is_on = watts[appliance] > known.on_watts;
            if is_on != *was_on {
                events.push(Event { appliance, on: is_on });
                *was_on = is_on;
            }
        }
        let on_probability = estimate.on_probability().column(row).to_vec();
        updates.push(Update { time, watts, on_probability, other, events });
    }
    updates
}
