//! Recordings, estimates, errors, and the traits that the `nilm` crates share.
//!
//! ```
//! use nilm_core::{Recording, Time};
//! use std::time::Duration;
//!
//! let minute = Duration::from_secs(60);
//! let house = Recording::regular(Time::from_seconds(0), minute, vec![90., 2100., 2090., 95.])?
//!     .with_submeter("kettle", vec![0., 2000., 2000., 0.])?;
//! let (past, future) = house.split_at_fraction(0.75)?;
//! assert_eq!((past.len(), future.len()), (3, 1));
//! # Ok::<(), nilm_core::Error>(())
//! ```

mod column;
mod context;
mod embedding;
mod error;
mod estimate;
mod export;
mod file;
mod plugged;
mod points;
mod progress;
mod recording;
mod sample;
mod time;
mod traits;

pub use context::{Backlog, Context, Follower};
pub use embedding::{Embedder, Embedding, Identity};
pub use error::{Error, Result};
pub use estimate::{Appliance, Estimate};
pub use export::Exports;
pub use file::{check_writable, write_atomically};
pub use plugged::Plugged;
pub use points::Points;
pub use progress::{CancelToken, Observer, Progress};
pub use recording::{GapEnergy, MAX_WATTS, Recording};
pub use sample::Sample;
pub use time::{PERIODS, Time, kilowatt_hours, longest_step};
pub use traits::{Classifier, Disaggregator, Selector};
