//! The backend that needs nothing but Rust.

mod backend;
mod conv;
mod image;
mod lstm;
mod matrix;
mod simd;
mod steps;
mod tensor;

pub use backend::{Carried, Cpu};
