//! Model files from each format version must keep opening, and keep giving the same answers.
//!
//! The files were trained briefly on the bundled AMPds2 days. Never write them again.
#![cfg(all(feature = "hybrid", feature = "lecrnn"))]

use nilm::prelude::*;

const LATER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/ampds2-later.csv.gz");

fn saved(name: &str) -> String {
    format!("{}/tests/saved/{name}.safetensors", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn disaggregators_of_version_1() {
    let house = nilm::read(LATER).unwrap();
    for (name, mean_watts) in [("v1-default", 252.51), ("v1-live", 252.66), ("v1-paper", 245.69)] {
        let estimate = HybridModel::load(saved(name)).unwrap().disaggregate(&house).unwrap();
        approx::assert_relative_eq!(
            estimate.watts_of("heat_pump").unwrap().mean().unwrap(),
            mean_watts,
            max_relative = 0.005
        );
    }
}

#[test]
fn a_classifier_of_version_1() {
    let (model, house) = (LeCrnnModel::load(saved("v1-lecrnn")).unwrap(), nilm::read(LATER).unwrap());
    let probabilities = model.probabilities(&[house.submeter("fridge").unwrap()]).unwrap();
    assert_eq!(model.classes(), ["dishwasher", "fridge", "heat_pump"]);
    approx::assert_abs_diff_eq!(probabilities, nilm::ndarray::array![[0.1880, 0.5618, 0.2502]], epsilon = 0.002);
}
