//! The backend that needs nothing but Rust.

mod backend;
mod conv;
mod image;
mod lstm;
mod matrix;
mod steps;
mod tensor;
mod winograd;

pub use backend::{Carried, Cpu};
