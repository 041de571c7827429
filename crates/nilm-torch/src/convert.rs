//! Between libtorch's values and errors, and ours.

use ndarray::{Array, ArrayD, ArrayRef, Dimension};
use nilm_core::Error;
use tch::{TchError, Tensor};

/// An [`Error`] that libtorch's errors also turn into, so that `?` works on both.
#[derive(Debug)]
pub struct Failure(Error);

/// The result of code that calls libtorch.
pub type TorchResult<T> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<TchError> for Failure {
    fn from(error: TchError) -> Self {
        Self(external(error))
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

pub(crate) fn external(error: TchError) -> Error {
    Error::External(error.into())
}

pub(crate) fn tensor<D: Dimension>(values: &ArrayRef<f32, D>, device: tch::Device) -> TorchResult<Tensor> {
    let shape: Vec<i64> = values.shape().iter().map(|&len| len as i64).collect();
    let ordered = values.as_standard_layout();
    let ordered = ordered.as_slice().expect("the standard layout is contiguous");
    Ok(Tensor::f_from_slice(ordered)?.f_view(&*shape)?.f_to_device(device)?)
}

/// Copies a tensor from its device.
///
/// # Errors
/// If the device fails, or the tensor has another number of axes.
pub fn array<D: Dimension>(tensor: &Tensor) -> TorchResult<Array<f32, D>> {
    let shape: Vec<usize> = tensor.size().iter().map(|&len| len as usize).collect();
    let mut values = vec![0.0; tensor.numel()];
    tensor.f_copy_data(&mut values, tensor.numel())?;
    let shaped = ArrayD::from_shape_vec(shape, values).and_then(Array::into_dimensionality);
    Ok(shaped.map_err(|cause| Error::data("tensor", cause))?)
}
