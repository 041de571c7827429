//! Names the appliance behind a power curve: Laplacian eigenmaps, convolutions, then a BiLSTM.
//!
//! A curve is cut into short sub-windows, and each is embedded, which gives an image of time ×
//! coordinates. So curves can have any length, and a model trained on days can classify hours.
//! A fitted model predicts in pure Rust. Fitting needs the feature `train`, with libtorch and LAPACK.
//!
//! ```
//! # #[cfg(feature = "train")] {
//! use nilm_core::Classifier;
//! use nilm_lecrnn::LeCrnn;
//!
//! let pulses = |watts: f32, every: usize| -> Vec<f32> {
//!     (0..640).map(|row| if row % every < 40 { watts + (row % 7) as f32 } else { 0. }).collect()
//! };
//! let curves = [pulses(2000., 101), pulses(2100., 90), pulses(80., 97), pulses(90., 113)];
//! let model = LeCrnn::default().steps(30).fit(&curves, &["kettle", "kettle", "fridge", "fridge"])?;
//! assert_eq!(model.classify(&[&pulses(85., 120)[..300]])?, ["fridge"]);
//! # }
//! # Ok::<(), nilm_core::Error>(())
//! ```

mod cut;
mod ensemble;
mod file;
mod image;
mod model;
mod network;
mod settings;
#[cfg(feature = "train")]
mod train;

pub use model::LeCrnnModel;
pub use nilm_nn::Device;
pub use settings::{LeCrnn, Preset};
