//! The default network: sequence to sequence, for all appliances at once.

mod features;
mod gate;
mod network;
mod shape;

pub(crate) use features::Input;
#[cfg(feature = "train")]
pub(crate) use gate::GATE_PRIOR;
pub(crate) use gate::predict;
pub(crate) use network::{Net, keep_appliances};
#[cfg(feature = "train")]
pub(crate) use shape::Level;
pub(crate) use shape::{COARSE_PERIODS, Shape};
