//! What `nilm`'s networks are made of: a [`Backend`] trait, layers, weights and model files.
//!
//! A network is written once, over the trait. [`Cpu`] runs it in pure Rust, and `nilm-torch` trains it.
//!
//! ```
//! use ndarray::array;
//! use nilm_nn::{Backend, Conv, Cpu, Saved, Weights};
//!
//! let weights = Weights::from([
//!     ("sum.weight".into(), array![[1., 1.]].into_dyn()),
//!     ("sum.bias".into(), array![0.5].into_dyn()),
//! ]);
//! let cpu = Cpu::new();
//! let layer = Conv::dense(2, 1).build(&mut Saved::new(&cpu, &weights), "sum")?;
//! let output = cpu.conv(&layer, &cpu.tensor(array![[[1., 2.]]].view())?)?;
//! assert_eq!(cpu.array(&output)?, array![[[3.5]]]);
//! # Ok::<(), nilm_core::Error>(())
//! ```

mod backend;
mod cpu;
mod device;
mod encoding;
mod file;
mod layers;
mod math;
mod plugged;
mod simd;
mod source;
mod sparse;
mod training;
mod weights;

pub use backend::Backend;
pub use cpu::{Carried, Cpu};
pub use device::Device;
pub use encoding::{compress, compress_all, spread};
pub use file::{Description, FORMAT_VERSION, decode_model, encode_model, load_model, looks_like_model, model_kind};
pub use layers::{Activation, Conv, ImageConv, Lstm, LstmWeights, Padding, Role};
pub use math::{sigmoid, softplus};
pub use plugged::Plugged;
pub use simd::vectorised;
pub use source::{Parameter, Saved, Source};
pub use sparse::Sparse;
pub use training::{Stop, Training};
pub use weights::{Weights, fingerprint, round_to_half};
