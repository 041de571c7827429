//! The network of Laouali et al. (2022): for each appliance, a CNN gate and a BiLSTM regressor on
//! one window, which give one point.

mod network;
mod shape;
mod slide;

pub(crate) use shape::Shape;
pub(crate) use slide::Nets;
#[cfg(feature = "train")]
pub(crate) use {
    network::{Input, Net},
    shape::{Window, compress},
};
