//! The model file against damage.

use ndarray::array;
use nilm_core::Error;
use nilm_nn::*;
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Toy<const IS_OTHER: bool = false>(u32);

impl<const IS_OTHER: bool> Description for Toy<IS_OTHER> {
    const KIND: &str = if IS_OTHER { "other" } else { "toy" };

    fn migrate(_: u32, _: &mut serde_json::Value) {}
}

fn weights() -> Weights {
    Weights::from([("w".into(), array![[1., 2.], [3., 4.]].reversed_axes().into_dyn())])
}

#[test]
fn no_changed_bit_gives_another_model() {
    let bytes = encode_model::<Toy>(&Toy(7), &weights()).unwrap();
    assert_eq!(decode_model::<Toy>(&bytes).unwrap(), (Toy(7), weights()));
    for bit in 0..8 * bytes.len() {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(decode_model::<Toy>(&damaged).is_err(), "bit {bit}");
    }
}

#[test]
fn rounded_weights_take_half_the_space_and_others_lose_nothing() {
    let mut weights = Weights::from([("w".into(), ndarray::Array1::linspace(0.1, 0.9, 1000).into_dyn())]);
    for bytes_each in [4, 2] {
        let bytes = encode_model::<Toy>(&Toy(7), &weights).unwrap();
        assert_eq!((bytes.len() / 1000, &decode_model::<Toy>(&bytes).unwrap().1), (bytes_each, &weights));
        round_to_half(&mut weights);
    }
}

#[test]
fn cut_off_foreign_and_newer_files_are_told_apart() {
    let bytes = encode_model::<Toy>(&Toy(7), &weights()).unwrap();
    let error = |bytes: &[u8]| decode_model::<Toy>(bytes).unwrap_err();
    assert!((0..bytes.len()).all(|len| error(&bytes[..len]).to_string().contains("cut off")));
    assert!(decode_model::<Toy<true>>(&bytes).unwrap_err().to_string().contains("`toy` model"));
    let edited = |from: &[u8], to: &[u8]| {
        let at = bytes.windows(from.len()).position(|part| part == from).unwrap();
        [&bytes[..at], to, &bytes[at + from.len()..]].concat()
    };
    assert!(error(&edited(b"nilm", b"else")).to_string().contains("another program"));
    assert!(matches!(error(&edited(b":2,", b":9,")), Error::NewerModel { found: 9, supported: 2 }));
    assert!(error(&edited(&4_f32.to_le_bytes()[2..], &f32::NAN.to_le_bytes()[2..])).to_string().contains("finite"));
}

/// Saved stream states hold it.
#[test]
fn the_fingerprint_is_the_hash_of_each_name_shape_and_value() {
    let values = [1_f32, 3., 2., 4.].map(f32::to_le_bytes).concat();
    let bytes = [&b"w"[..], &2_u64.to_le_bytes(), &2_u64.to_le_bytes(), &values].concat();
    assert_eq!(fingerprint(&weights()), twox_hash::XxHash3_64::oneshot(&bytes));
}
