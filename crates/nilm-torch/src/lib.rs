//! Trains `nilm`'s networks on libtorch: a backend, the optimisers and the training loop.
//!
//! Only fitting and CUDA need this crate. Every random number comes from a ChaCha generator of its
//! own fit, never from libtorch's process-wide one, and fitted weights are plain arrays.
//!
//! ```
//! use nilm_nn::{Backend, Conv, Device};
//! use nilm_torch::{Parameters, Torch};
//!
//! let torch = Torch::on(Device::Cpu)?;
//! let layer = Conv::dense(3, 2).build(&mut Parameters::random(7, torch), "dense")?;
//! let output = torch.conv(&layer, &torch.tensor(ndarray::array![[[1., 2., 3.]]].view())?)?;
//! assert_eq!(output.size(), [1, 1, 2]);
//! # Ok::<(), nilm_core::Error>(())
//! ```

mod backend;
mod convert;
mod device;
mod optimiser;
mod parameters;
mod threads;
mod train;

pub use backend::Torch;
pub use convert::{Failure, TorchResult, array};
pub use parameters::Parameters;
pub use threads::on_this_thread;
pub use train::{Objective, Schedule};
