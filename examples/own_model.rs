//! Scores a disaggregator of your own.

use nilm::Appliance;
use nilm::ndarray::Array2;
use nilm::prelude::*;
use std::ops::Range;

/// Calls anything between 2.6 and 3.2 kW a kettle.
struct KettleRule([Appliance; 1]);

impl Disaggregator for KettleRule {
    fn appliances(&self) -> &[Appliance] {
        &self.0
    }

    fn disaggregate_rows(&self, recording: &Recording, rows: Range<usize>) -> nilm::Result<Estimate> {
        let part = recording.slice(rows)?;
        let guess = |(_, row)| if (2600.0..3200.0).contains(&part.mains()[row]) { 2700.0 } else { 0.0 };
        Estimate::new(&part, &self.0, Array2::from_shape_fn((1, part.len()), guess))
    }
}

fn main() -> anyhow::Result<()> {
    let rule = KettleRule([Appliance { name: "kettle".into(), on_watts: 500.0 }]);
    println!("{}", nilm::evaluate(&rule, &nilm_examples::recording()?)?);
    Ok(())
}
