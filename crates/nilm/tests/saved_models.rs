//! Model files from each format version must keep opening, and keep giving the same answers.
//!
//! The files were trained briefly on the bundled AMPds2 days. Never write them again.
#![cfg(all(feature = "hybrid", feature = "lecrnn"))]

use approx::{assert_abs_diff_eq, assert_relative_eq};
use nilm::ndarray::arr2;
use nilm::prelude::*;
use std::time::Duration;

const LATER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/ampds2-later.csv.gz");

fn saved(name: &str) -> String {
    format!("{}/tests/saved/{name}.safetensors", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn disaggregators_of_version_1() {
    let later = nilm::read(LATER).unwrap();
    // The live model took the rows as 8 s apart, which brings in the layers and features for fine data.
    for (name, seconds, watts, on) in
        [("v1-default", 60, 89.983, 0.13652), ("v1-live", 8, 80.975, 0.12904), ("v1-paper", 60, 245.687, 0.10437)]
    {
        let mains = Recording::regular(later.time()[0], Duration::from_secs(seconds), later.mains().to_vec()).unwrap();
        let house = mains.with_channel("mains_q", later.reactive().unwrap().to_vec()).unwrap();
        let estimate = HybridModel::load(saved(name)).unwrap().disaggregate(&house).unwrap();
        assert_relative_eq!(estimate.watts().mean().unwrap(), watts, max_relative = 0.005);
        assert_relative_eq!(estimate.on_probability().mean().unwrap(), on, max_relative = 0.0005);
    }
}

#[test]
fn classifiers_of_version_1() {
    let house = nilm::read(LATER).unwrap();
    for (name, expected) in [("v1-lecrnn", [0.1207, 0.3659, 0.5133]), ("v1-lecrnn-paper", [0.1957, 0.2790, 0.5253])] {
        let model = LeCrnnModel::load(saved(name)).unwrap();
        assert_eq!(model.classes(), ["dishwasher", "fridge", "heat_pump"]);
        assert_abs_diff_eq!(model.probabilities(&[&house.mains()[..240]]).unwrap(), arr2(&[expected]), epsilon = 0.001);
    }
}
