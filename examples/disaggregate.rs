//! Trains on the start of a recording, and prints what each appliance used on each later day.

use nilm::prelude::*;
use nilm::window::{TimeZone, daily_energy};

fn main() -> anyhow::Result<()> {
    nilm::keep_freed_memory();
    let (past, future) = nilm_examples::recording()?.split_at_fraction(0.8)?;
    let model = Hybrid::default().fit(&past)?;
    println!("{}\n", nilm::evaluate(&model, &future)?);

    for day in daily_energy(&model.disaggregate(&future)?, &TimeZone::UTC)? {
        print!("{}:", day.date);
        for (appliance, energy) in model.appliances().iter().zip(day.appliances) {
            print!(" {} {energy:.2},", appliance.name);
        }
        println!(" other {:.2} kWh", day.other);
    }
    Ok(())
}
