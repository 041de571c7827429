//! Plugs a selector of your own into training.

use nilm::Points;
use nilm::prelude::*;

/// Keeps the most recent rows.
struct Latest;

impl Selector for Latest {
    fn select(&self, points: Points, budget: usize) -> nilm::Result<Vec<usize>> {
        Ok((0..points.dim().0).rev().take(budget).collect())
    }
}

fn main() -> anyhow::Result<()> {
    let (past, future) = nilm_examples::recording()?.split_at_fraction(0.8)?;
    let model = Hybrid::default().selector(Latest).share(0.5).steps(500).fit(&past)?;
    println!("{}", nilm::evaluate(&model, &future)?);
    Ok(())
}
