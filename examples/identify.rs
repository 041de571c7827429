//! Trains a classifier on labelled curves, and prints a label for each test curve.

use clap::Parser;
use nilm::prelude::*;
use std::path::{Path, PathBuf};

#[derive(Parser)]
struct Args {
    /// A .npy matrix with one curve of watts in each row
    train: PathBuf,
    /// One label a line
    labels: PathBuf,
    /// A .npy matrix of curves, of any length
    test: PathBuf,
}

fn curves(path: &Path) -> anyhow::Result<Vec<Vec<f32>>> {
    Ok(nilm_examples::read_matrix(path)?
        .outer_iter()
        .map(|row| row.iter().map(|&watts| watts as f32).collect())
        .collect())
}

fn main() -> anyhow::Result<()> {
    nilm::keep_freed_memory();
    let args = Args::parse();
    let (labels, test) = (std::fs::read_to_string(&args.labels)?, curves(&args.test)?);
    let labels: Vec<&str> = labels.lines().map(str::trim).filter(|label| !label.is_empty()).collect();
    let model = LeCrnn::default().fit(&curves(&args.train)?, &labels)?;
    println!("{}", model.classify(&test.iter().map(Vec::as_slice).collect::<Vec<_>>())?.join("\n"));
    Ok(())
}
