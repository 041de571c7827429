//! Trains a model that looks one minute ahead, and feeds it later samples one at a time.

use nilm::prelude::*;
use std::time::Duration;

fn main() -> anyhow::Result<()> {
    let (past, future) = nilm_examples::recording()?.split_at_fraction(0.95)?;
    let model = Hybrid::default().look_ahead(Duration::from_secs(60)).steps(1000).fit(&past.without_reactive())?;

    let mut stream = Stream::new(&model)?;
    for (&time, &watts) in future.time().iter().zip(future.mains()) {
        for update in stream.push(Sample::new(time, watts))? {
            for event in update.events {
                println!(
                    "{} {} {}",
                    update.time,
                    model.appliances()[event.appliance].name,
                    if event.on { "on" } else { "off" }
                );
            }
        }
    }
    Ok(())
}
