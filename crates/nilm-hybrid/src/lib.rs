//! Splits a home's mains between its appliances, with a CNN gate and a BiLSTM regressor.
//!
//! [`Hybrid`] holds the settings, and fitting it gives a [`HybridModel`]. The default is one
//! sequence-to-sequence network for all appliances; [`Hybrid::paper`] is the network of Laouali
//! et al. (2022). A [`Stream`] runs either one live.
//!
//! ```
//! use nilm_core::{Disaggregator, Recording, Time};
//! use nilm_hybrid::Hybrid;
//!
//! let kettle: Vec<f32> = (0..2000).map(|row| if row % 47 < 3 { 2000. } else { 0. }).collect();
//! let mains = kettle.iter().map(|watts| watts + 150.).collect();
//! let house = Recording::regular(Time::from_seconds(0), std::time::Duration::from_secs(60), mains)?
//!     .with_submeter("kettle", kettle)?;
//! let model = Hybrid::default().steps(60).seed(7).fit(&house)?;
//! assert!(model.disaggregate(&house)?.watts()[[0, 48]] > 1000.);
//! # Ok::<(), nilm_core::Error>(())
//! ```

mod dataset;
mod familiarity;
mod fit;
mod model;
mod paper;
mod predict;
mod sequence;
mod settings;
mod spec;
mod stream;

pub use fit::FitReport;
pub use model::HybridModel;
pub use nilm_torch::{Device, Stop, Training};
pub use settings::{Hybrid, Preset, Selection};
pub use stream::{Event, Stream, StreamState, Update};
