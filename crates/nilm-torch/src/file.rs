//! The model file: safetensors, with one JSON document under the metadata key `nilm`.

use crate::Weights;
use ndarray::ArrayD;
use nilm_core::{Error, Result};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fmt::Display;
use std::path::Path;

/// The version of the model files that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;

const KEY: &str = "nilm";

#[derive(Serialize, Deserialize)]
struct Document<M> {
    format_version: u32,
    kind: String,
    model: M,
}

fn unusable(cause: impl Display) -> Error {
    Error::ModelFile(cause.to_string())
}

/// The bytes of a model file that holds `model`, a description of the given `kind`, and `weights`.
pub fn encode_model(kind: &str, model: &impl Serialize, weights: &Weights) -> Result<Vec<u8>> {
    let document = serde_json::to_string(&Document { format_version: FORMAT_VERSION, kind: kind.into(), model })
        .map_err(unusable)?;
    let bytes: Vec<Vec<u8>> =
        weights.values().map(|values| values.iter().flat_map(|value| value.to_le_bytes()).collect()).collect();
    let views = weights
        .iter()
        .zip(&bytes)
        .map(|((name, values), bytes)| Ok((name, TensorView::new(Dtype::F32, values.shape().to_vec(), bytes)?)));
    let views = views.collect::<Result<Vec<_>, safetensors::SafeTensorError>>().map_err(unusable)?;
    safetensors::serialize(views, Some([(KEY.into(), document)].into())).map_err(unusable)
}

/// The description and the weights in a model file, which must be of the given `kind`.
pub fn decode_model<M: DeserializeOwned>(kind: &str, bytes: &[u8]) -> Result<(M, Weights)> {
    #[derive(Deserialize)]
    struct Version {
        format_version: u32,
    }
    let damaged = |cause| unusable(format!("it is cut off, or not a safetensors file ({cause})"));
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    let json = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
    let json = json.ok_or_else(|| unusable("it is a safetensors file from another program"))?;
    let found = serde_json::from_str::<Version>(json).map_err(unusable)?.format_version;
    if found > FORMAT_VERSION {
        return Err(Error::NewerModel { found, supported: FORMAT_VERSION });
    }
    let document: Document<serde_json::Value> = serde_json::from_str(json).map_err(unusable)?;
    if document.kind != kind {
        return Err(unusable(format!("it holds a `{}` model, not a `{kind}` one", document.kind)));
    }
    let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
    let weights = tensors.iter().map(|(name, view)| {
        let values: Vec<f32> = view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        if view.dtype() != Dtype::F32 || !values.iter().all(|value| value.is_finite()) {
            return Err(unusable(format!("tensor `{name}` does not hold finite f32 values")));
        }
        Ok((name.to_owned(), ArrayD::from_shape_vec(view.shape(), values).map_err(unusable)?))
    });
    Ok((serde_json::from_value(document.model).map_err(unusable)?, weights.collect::<Result<_>>()?))
}

/// Reads a file and gives its bytes to `decode`, adding the path to any complaint about them.
pub fn load_model<M>(path: &Path, decode: impl FnOnce(&[u8]) -> Result<M>) -> Result<M> {
    decode(&std::fs::read(path).map_err(|cause| Error::io(path, cause))?).map_err(|error| match error {
        Error::ModelFile(cause) => unusable(format!("{}: {cause}", path.display())),
        other => other,
    })
}
