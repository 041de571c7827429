//! Embeds the rows of a matrix in 8 coordinates, on a graph of 15 neighbours.

use clap::Parser;
use nilm::eigenmaps::Eigenmaps;
use std::path::PathBuf;

#[derive(Parser)]
struct Args {
    /// A .npy matrix with one point in each row
    points: PathBuf,
    /// The .npy file to write
    out: PathBuf,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    anyhow::ensure!(
        args.out.canonicalize().ok() != Some(args.points.canonicalize()?),
        "the output would overwrite the input"
    );
    let (map, coordinates) = Eigenmaps::default().fit_transform(&nilm_examples::read_matrix(&args.points)?)?;
    eprintln!("eigenvalues: {:.2e}", map.eigenvalues());
    Ok(ndarray_npy::write_npy(args.out, &coordinates)?)
}
