//! Seeded simulation of appliances, homes, solar panels and meters.
//!
//! A [`Home`] gives a whole recording:
//!
//! ```
//! use nilm_sim::{Home, Kind};
//!
//! let week = Home::new(7).appliances([Kind::Fridge, Kind::Kettle]).simulate()?;
//! assert_eq!(week.len(), 7 * 24 * 60);
//! assert!(week.submeter("kettle").is_some());
//! # Ok::<(), nilm_core::Error>(())
//! ```
//!
//! Its parts are quick enough to draw afresh for each example in a training loop. A [`Device`], a
//! [`Background`] and a [`Solar`] array each add their power into a [`Window`], and a [`Meter`] then
//! reads it. A score on simulated data is no evidence of accuracy in real homes.

mod background;
mod calendar;
mod cycling;
mod device;
mod dice;
mod home;
mod load;
mod machine;
mod machines;
mod meter;
mod ownership;
mod region;
mod segment;
mod solar;
mod trace;
mod usage;
mod window;

pub use background::Background;
pub use device::Device;
pub use home::Home;
pub use meter::Meter;
pub use nilm_core::Kind;
pub use ownership::owned_appliances;
pub use region::Region;
pub use solar::Solar;
pub use trace::Trace;
pub use window::{PERIODS, Window};
