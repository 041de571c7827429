//! What `nilm`'s networks share: layers, the training loop, devices and model files.
//!
//! Most programs need only [`Device`] from here. The rest is for building a network of your own.
//! Every random number comes from a ChaCha generator of its own fit, never from libtorch's
//! process-wide one, and fitted [`Weights`] are plain data, so models are `Send + Sync`.
//!
//! ```
//! use nilm_torch::{Device, Linear, Parameters, tensor};
//!
//! let mut parameters = Parameters::random(7, Device::Cpu)?;
//! let layer = Linear::new(&mut parameters, "dense", 3, 2)?;
//! let output = layer.forward(&tensor(&ndarray::array![[1., 2., 3.]], Device::Cpu)?)?;
//! assert_eq!(output.size(), [1, 2]);
//! # Ok::<(), nilm_core::Error>(())
//! ```

mod convert;
mod device;
mod encoding;
mod file;
mod layers;
mod memory;
mod optimiser;
mod parameters;
mod threads;
mod train;

pub use convert::{Failure, TorchResult, array, tensor};
pub use device::Device;
pub use encoding::{compress, spread};
pub use file::{FORMAT_VERSION, decode_model, encode_model, load_model};
pub use layers::{Conv, Linear, Lstm, Padding, max_pool};
pub use memory::keep_freed_memory;
pub use parameters::{Parameters, Weights};
pub use threads::{side_by_side, workers};
pub use train::{Objective, Schedule, Stop, Training};
