//! The model files of the built-in disaggregator. `HybridModel::built_in` of `nilm-hybrid` opens them.
//!
#![doc = include_str!("../README.md")]

/// For rows that are up to 90 s apart.
pub static FINE: &[u8] = include_bytes!("../weights/fine.safetensors");
/// For rows that are 90 s to 30 minutes apart.
pub static COARSE: &[u8] = include_bytes!("../weights/coarse.safetensors");
/// As [`FINE`], and looks at most five minutes ahead.
pub static FINE_LIVE: &[u8] = include_bytes!("../weights/fine-live.safetensors");
/// As [`COARSE`], and does not look ahead.
pub static COARSE_LIVE: &[u8] = include_bytes!("../weights/coarse-live.safetensors");
