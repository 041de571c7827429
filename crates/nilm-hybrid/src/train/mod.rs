//! Fitting, on libtorch.

mod dataset;
mod fit;
mod options;
mod paper;
mod prepare;
mod remix;
mod sequence;
mod sizing;
