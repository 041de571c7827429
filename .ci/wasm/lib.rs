//! Reads a file's bytes and predicts, in a module that imports nothing from its host.

use ndarray_npy::ReadNpyExt;
use nilm::ndarray::{Array3, Axis};
use nilm::prelude::*;

const MODEL: &[u8] = include_bytes!("../../crates/nilm/tests/saved/v1-default.safetensors");
const METER: &[u8] = include_bytes!("../../crates/nilm/tests/saved/simulated.csv");
const PINNED: &[u8] = include_bytes!("../../crates/nilm/tests/saved/v1-default-at-60s.npy");

/// The most watts by which an estimate differs from the pinned one. A failure traps.
#[unsafe(no_mangle)]
pub extern "C" fn largest_error() -> f32 {
    let (file, _) = Reader::default().read_bytes("meter.csv", METER).unwrap();
    let mains = Recording::regular(Time::from_seconds(0), file.period(), file.mains().to_vec()).unwrap();
    let house = mains.with_reactive(file.reactive().unwrap().to_vec()).unwrap();
    let estimate = HybridModel::from_bytes(MODEL).unwrap().disaggregate(&house).unwrap();
    let pinned = Array3::<f32>::read_npy(PINNED).unwrap();
    let errors = (&estimate.watts() - &pinned.index_axis(Axis(0), 0)).mapv(f32::abs);
    errors.into_iter().max_by(f32::total_cmp).unwrap()
}
