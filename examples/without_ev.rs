//! Wraps a saved model so that it never sees an EV's block of power, and runs the wrapper live.
//!
//! Give it a model from `nilm train --look-ahead 60`. The home is simulated.

use nilm::prelude::*;
use nilm::sim::{Home, Kind};
use nilm::{Appliance, Context};
use std::ops::Range;
use std::time::Duration;

const EV_WATTS: f32 = 7000.0;

#[derive(Clone)]
struct WithoutEv(HybridModel);

impl Disaggregator for WithoutEv {
    fn appliances(&self) -> &[Appliance] {
        self.0.appliances()
    }

    fn disaggregate_rows(&self, recording: &Recording, rows: Range<usize>) -> nilm::Result<Estimate> {
        let less_ev =
            |name: &str, watts: f32| if name == "mains" && watts > EV_WATTS { watts - EV_WATTS } else { watts };
        let rest = recording.map_channels(|name, values| values.iter().map(|&watts| less_ev(name, watts)).collect())?;
        self.0.disaggregate_rows(&rest, rows)
    }

    // A rule that looked at the rows around each one would call `widened` on this.
    fn context(&self) -> Option<Context> {
        self.0.context()
    }
}

fn main() -> anyhow::Result<()> {
    let path = std::env::args_os().nth(1).ok_or_else(|| anyhow::anyhow!("name a model file"))?;
    let model = WithoutEv(HybridModel::load(path)?);
    let home = Home::new(0).days(2).appliances([Kind::Kettle, Kind::Dishwasher, Kind::EvCharger]).reactive(true);
    let house = home.period(model.0.period().max(Duration::from_secs(1))).simulate()?;

    let mut stream = Stream::with_period(&model, house.period())?;
    for sample in house.samples() {
        for update in stream.push(sample)? {
            for event in update.events {
                let state = if event.on { "on" } else { "off" };
                println!("{} {} {state}", update.time, model.appliances()[event.appliance].name);
            }
        }
    }
    Ok(())
}
