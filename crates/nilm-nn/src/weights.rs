use ndarray::ArrayD;
use std::collections::BTreeMap;
use std::hash::Hasher;
use twox_hash::XxHash3_64;

/// A fitted network's numbers, by name.
pub type Weights = BTreeMap<String, ArrayD<f32>>;

/// A hash of the weights' names, shapes and values that is the same on every machine and in every release.
pub fn fingerprint(weights: &Weights) -> u64 {
    let mut hasher = XxHash3_64::new();
    for (name, values) in weights {
        hasher.write(name.as_bytes());
        values.shape().iter().for_each(|&len| hasher.write(&(len as u64).to_le_bytes()));
        hasher.write(&little_endian(values));
    }
    hasher.finish()
}

/// Rounds weights to bf16, so that a model file holds them in half the space.
pub fn round_to_half(weights: &mut Weights) {
    for values in weights.values_mut() {
        values.mapv_inplace(|value| half::bf16::from_f32(value).into());
    }
}

pub(crate) fn little_endian(values: &ArrayD<f32>) -> Vec<u8> {
    let ordered = values.as_standard_layout();
    let ordered = ordered.as_slice().expect("the standard layout is contiguous");
    ordered.iter().flat_map(|value| value.to_le_bytes()).collect()
}
