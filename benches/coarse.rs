//! Averages a home to 10, 15 and 30 minutes, and trains and scores the default model at each.

use clap::Parser;
use nilm::prelude::*;
use nilm::window::resample;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(Parser)]
struct Args {
    train: PathBuf,
    test: PathBuf,
}

fn main() -> anyhow::Result<()> {
    nilm::keep_freed_memory();
    let args = Args::parse();
    let (train, test) = (nilm::read(args.train)?, nilm::read(args.test)?);
    for minutes in [10, 15, 30] {
        let period = Duration::from_secs(60 * minutes);
        let started = Instant::now();
        let model = Hybrid::default().fit(&resample(&train, period)?)?;
        println!("{minutes} minutes, trained in {:.0?}", started.elapsed());
        println!("{}\n", nilm::evaluate(&model, &resample(&test, period)?)?);
    }
    Ok(())
}
