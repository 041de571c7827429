//! What `nilm`'s networks share: layers, the training loop, devices and model files.
//!
//! Most programs need only [`Device`] from here. The rest is for building a network of your own.
//! Every random number comes from a ChaCha generator that the caller owns, never from libtorch's
//! process-wide one, and fitted [`Weights`] are plain data, so models are `Send + Sync`.
//!
//! ```
//! use nilm_torch::{Device, Linear, Parameters, tensor};
//! use rand::SeedableRng;
//!
//! let mut parameters = Parameters::random(rand_chacha::ChaCha8Rng::seed_from_u64(7), Device::Cpu)?;
//! let layer = Linear::new(&mut parameters, "dense", 3, 2)?;
//! let output = layer.forward(&tensor(&ndarray::array![[1., 2., 3.]], Device::Cpu)?)?;
//! assert_eq!(output.size(), [1, 2]);
//! # Ok::<(), nilm_core::Error>(())
//! ```

mod convert;
mod device;
mod file;
mod layers;
mod memory;
mod optimiser;
mod parameters;
mod train;

pub use convert::{Failure, TorchResult, array, tensor};
pub use device::Device;
pub use file::{FORMAT_VERSION, decode_model, encode_model};
pub use layers::{Conv, Linear, Lstm, Padding};
pub use memory::keep_freed_memory;
pub use parameters::{Parameters, Weights};
pub use train::{Objective, Schedule, Stop, Training};
