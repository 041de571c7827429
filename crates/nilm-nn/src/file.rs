//! The model file: safetensors, with one JSON document under the metadata key `nilm`.

use crate::weights::{Weights, fingerprint, little_endian};
use half::bf16;
use ndarray::ArrayD;
use nilm_core::{Error, Result};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use std::fmt::Display;
use std::path::Path;
use twox_hash::XxHash3_64;

/// The version of the model files that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 2;

const KEY: &str = "nilm";
/// Training leaves no weight at exactly zero, let alone this many in a row.
const ZEROED_WEIGHTS: usize = 16;

/// All that a model file holds of one kind of model, but for its weights.
pub trait Description: Serialize + DeserializeOwned {
    /// Names the kind in the file.
    const KIND: &str;

    /// Rewrites a description of format `version` as one of the version after it.
    fn migrate(version: u32, description: &mut Value);
}

#[derive(Serialize, Deserialize)]
struct Document {
    format_version: u32,
    kind: String,
    /// Version 1 has none.
    checksum: Option<String>,
    model: Box<RawValue>,
}

fn unusable(cause: impl Display) -> Error {
    Error::ModelFile(cause.to_string())
}

/// The bytes of a model file.
///
/// # Errors
/// [`Error::ModelFile`] if the description cannot be written as JSON.
pub fn encode_model<D: Description>(description: &D, weights: &Weights) -> Result<Vec<u8>> {
    let model = serde_json::value::to_raw_value(description).map_err(unusable)?;
    let checksum = Some(checksum(&model, weights));
    let document = Document { format_version: FORMAT_VERSION, kind: D::KIND.into(), checksum, model };
    let metadata = [(KEY.into(), serde_json::to_string(&document).map_err(unusable)?)];
    let stored: Vec<_> = weights.values().map(stored).collect();
    let mut views = vec![];
    for ((name, values), (dtype, bytes)) in weights.iter().zip(&stored) {
        views.push((name, TensorView::new(*dtype, values.shape().to_vec(), bytes).map_err(unusable)?));
    }
    safetensors::serialize(views, Some(metadata.into())).map_err(unusable)
}

/// A tensor's bytes, in half the space where that loses nothing.
fn stored(values: &ArrayD<f32>) -> (Dtype, Vec<u8>) {
    if values.iter().all(|&value| f32::from(bf16::from_f32(value)) == value) {
        (Dtype::BF16, values.iter().flat_map(|&value| bf16::from_f32(value).to_le_bytes()).collect())
    } else {
        (Dtype::F32, little_endian(values))
    }
}

/// Whether bytes begin as those of a model file do. The first 9 are enough.
pub fn looks_like_model(bytes: &[u8]) -> bool {
    // A safetensors file begins with the length of its JSON header, in eight bytes.
    matches!(bytes, [_, _, _, _, 0, 0, 0, 0, b'{', ..])
}

/// The kind of model in a model file: `hybrid` or `lecrnn`.
///
/// # Errors
/// As for [`decode_model`].
pub fn model_kind(bytes: &[u8]) -> Result<String> {
    Ok(read_document(bytes)?.kind)
}

/// The description, brought up to the current version, and the weights in a model file.
///
/// # Errors
/// [`Error::ModelFile`] if the file is cut off, damaged, of another kind or from another program, and
/// [`Error::NewerModel`] if it is from a later release.
pub fn decode_model<D: Description>(bytes: &[u8]) -> Result<(D, Weights)> {
    let document = read_document(bytes)?;
    if document.kind != D::KIND {
        return Err(unusable(format!("it holds a `{}` model, not a `{}` one", document.kind, D::KIND)));
    }
    let weights = read_weights(bytes)?;
    let is_whole = match &document.checksum {
        Some(stated) => *stated == checksum(&document.model, &weights) && document.format_version > 1,
        None => document.format_version == 1 && !has_zeroed_block(&weights),
    };
    if !is_whole {
        return Err(unusable("it is damaged: its content fails the checksum, or a block of it is zeroed"));
    }
    let mut description = serde_json::from_str(document.model.get()).map_err(unusable)?;
    for version in document.format_version..FORMAT_VERSION {
        D::migrate(version, &mut description);
    }
    Ok((serde_json::from_value(description).map_err(unusable)?, weights))
}

/// Reads a file and gives its bytes to `decode`, adding the path to any complaint about them.
///
/// # Errors
/// [`Error::Io`], and those of `decode`.
pub fn load_model<M>(path: &Path, decode: impl FnOnce(&[u8]) -> Result<M>) -> Result<M> {
    let bytes = std::fs::read(path).map_err(|cause| Error::io(path, cause))?;
    decode(&bytes).map_err(|error| match error {
        Error::ModelFile(cause) => unusable(format!("{}: {cause}", path.display())),
        other => other,
    })
}

fn checksum(model: &RawValue, weights: &Weights) -> String {
    format!("{:016x}", XxHash3_64::oneshot_with_seed(fingerprint(weights), model.get().as_bytes()))
}

/// The damage that can be seen without a checksum.
fn has_zeroed_block(weights: &Weights) -> bool {
    let mut zeros = 0;
    weights.values().flatten().any(|value| {
        zeros = if value.to_bits() == 0 { zeros + 1 } else { 0 };
        zeros >= ZEROED_WEIGHTS
    })
}

fn not_safetensors(cause: impl Display) -> Error {
    unusable(format!("it is cut off, damaged, or not a safetensors file ({cause})"))
}

fn read_document(bytes: &[u8]) -> Result<Document> {
    #[derive(Deserialize)]
    struct Version {
        format_version: u32,
    }
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(not_safetensors)?;
    let json = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
    let json = json.ok_or_else(|| unusable("it is a safetensors file from another program"))?;
    let found = serde_json::from_str::<Version>(json).map_err(unusable)?.format_version;
    if found > FORMAT_VERSION {
        return Err(Error::NewerModel { found, supported: FORMAT_VERSION });
    }
    serde_json::from_str(json).map_err(unusable)
}

fn read_weights(bytes: &[u8]) -> Result<Weights> {
    let mut weights = Weights::new();
    for (name, view) in SafeTensors::deserialize(bytes).map_err(not_safetensors)?.iter() {
        let values: Option<Vec<f32>> = match view.dtype() {
            Dtype::F32 => Some(view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()),
            Dtype::BF16 => {
                Some(view.data().as_chunks().0.iter().map(|&bytes| bf16::from_le_bytes(bytes).into()).collect())
            }
            _ => None,
        };
        let Some(values) = values.filter(|values| values.iter().all(|value| value.is_finite())) else {
            return Err(unusable(format!("tensor `{name}` does not hold finite f32 or bf16 values")));
        };
        weights.insert(name.to_owned(), ArrayD::from_shape_vec(view.shape(), values).map_err(unusable)?);
    }
    Ok(weights)
}
