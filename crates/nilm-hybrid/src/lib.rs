//! Splits a home's mains between its appliances, with a CNN gate and a BiLSTM regressor.
//!
//! A [`HybridModel`] predicts in pure Rust, in batch or in a [`Stream`]. The
//! [built-in one](HybridModel::built_in) needs no training. [`Hybrid`] holds the
//! settings that another is fitted with, which needs the feature `train` and libtorch. The default is one
//! sequence-to-sequence network for all appliances; [`Hybrid::paper`] is the network of Laouali
//! et al. (2022).
//!
//! ```
//! # #[cfg(feature = "train")] {
//! use nilm_core::{Disaggregator, Recording, Time};
//! use nilm_hybrid::Hybrid;
//!
//! let kettle: Vec<f32> = (0..2000).map(|row| if row % 47 < 3 { 2000. } else { 0. }).collect();
//! let mains = kettle.iter().map(|watts| watts + 150.).collect();
//! let house = Recording::regular(Time::from_seconds(0), std::time::Duration::from_secs(60), mains)?
//!     .with_submeter("kettle", kettle)?;
//! let model = Hybrid::default().steps(60).seed(7).fit(&house)?;
//! assert!(model.disaggregate(&house)?.watts()[[0, 48]] > 1000.);
//! # }
//! # Ok::<(), nilm_core::Error>(())
//! ```

mod built_in;
mod card;
mod engine;
mod familiarity;
mod file;
mod load;
mod model;
mod paper;
mod report;
mod sequence;
mod settings;
mod spec;
#[cfg(feature = "train")]
mod train;

pub use card::{Card, Errors, Measurement, Source};
pub use model::HybridModel;
pub use nilm_nn::{Device, Stop, Training};
pub use nilm_stream::{Event, Notice, Stream, StreamState, Update};
pub use report::FitReport;
pub use settings::{Hybrid, Preset, Selection};
#[cfg(feature = "train")]
pub use train::ApplianceTrace;
