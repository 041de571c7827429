//! Prints the rows of a matrix that its certified hull selects, one a line.

use clap::Parser;
use nilm::hull::CertifiedHull;
use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;

#[derive(Parser)]
struct Args {
    /// A .npy matrix with one point in each row
    points: PathBuf,
    /// How far a point may stay outside, with each column scaled to [-1, 1]
    #[arg(long, default_value_t = 0.0)]
    tolerance: f64,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let hull = CertifiedHull::default().tolerance(args.tolerance).fit(&nilm_examples::read_matrix(&args.points)?)?;
    let mut out = BufWriter::new(stdout());
    hull.rows().iter().try_for_each(|row| writeln!(out, "{row}"))?;
    Ok(out.flush()?)
}
