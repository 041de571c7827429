//! Fitting, on libtorch.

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
