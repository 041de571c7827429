//! Reproduces the protocol of Laouali et al. (2022), and scores the same model on later rows.

use clap::Parser;
use nilm::eval::{Scores, cross_validate};
use nilm::prelude::*;
use std::path::PathBuf;

#[derive(Parser)]
struct Args {
    recording: PathBuf,
    /// The protocol runs on this many rows; the rest are the later rows
    #[arg(long, default_value_t = 150_000)]
    rows: usize,
}

/// The paper's two appliances that REDD has, each with its window in samples.
const WINDOWS: [(&str, usize); 2] = [("fridge", 102), ("washer_dryer", 38)];

fn main() -> anyhow::Result<()> {
    nilm::keep_freed_memory();
    let args = Args::parse();
    let house = nilm::read(&args.recording)?.keep_submeters(WINDOWS.map(|(name, _)| name))?;
    let settings = WINDOWS.iter().fold(Hybrid::paper(), |settings, &(name, samples)| settings.window(name, samples));
    let (first, later) = (house.slice(0..args.rows)?, house.slice(args.rows..house.len())?);

    // The last of five random folds is the paper's 80/20 split.
    let mut last = None;
    let reports = cross_validate(&first, Split::RandomWindows { seed: 0 }, 5, |train| {
        Ok(last.insert(settings.fit(train)?).clone())
    })?;
    println!("Random 80/20 split of windows\n{}\n", reports[4]);
    for (index, (name, _)) in WINDOWS.iter().enumerate() {
        let mean = Scores::average(reports.iter().map(|report| report.appliances[index].model));
        println!("Five-fold F1 of {name}: {:.3}", mean.f1.unwrap_or(f64::NAN));
    }
    if let Some(model) = last {
        println!("\nThe 80/20 model on the later rows\n{}", nilm::evaluate(&model, &later)?);
    }
    Ok(())
}
