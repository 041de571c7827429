//! Fitting, on libtorch.

mod composed;
mod course;
mod crops;
mod dataset;
mod fit;
mod footprint;
mod options;
mod paper;
mod prepare;
mod remix;
mod sequence;
mod sizing;
mod strangers;
mod traces;

pub use traces::ApplianceTrace;
