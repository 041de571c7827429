//! Non-intrusive load monitoring: what each appliance used, from a home's one meter.
//!
//! ```no_run
//! # #[cfg(feature = "hybrid")] {
//! use nilm::prelude::*;
//!
//! let house = nilm::read("house.csv")?;
//! let (past, future) = house.split_at_fraction(0.8)?;
//! let model = Hybrid::default().seed(7).fit(&past)?;
//! println!("{}", nilm::evaluate(&model, &future)?);
//! model.save("house.safetensors")?;
//! # }
//! # Ok::<(), nilm::Error>(())
//! ```
//!
//! This crate gathers the others, each as a module. With default features off it builds with
//! `cargo` alone. The networks link libtorch, and a program that uses them calls
//! `nilm_build::link()` in its `build.rs`.

mod inspect;

pub use inspect::{ApplianceSummary, Summary};
pub use ndarray;
pub use nilm_core::*;
#[cfg(feature = "eigenmaps")]
pub use nilm_eigenmaps as eigenmaps;
pub use nilm_eval::{self as eval, evaluate};
pub use nilm_hull as hull;
#[cfg(feature = "hybrid")]
pub use nilm_hybrid as hybrid;
pub use nilm_io::{self as io, read};
#[cfg(feature = "lecrnn")]
pub use nilm_lecrnn as lecrnn;
#[cfg(any(feature = "hybrid", feature = "lecrnn"))]
pub use nilm_torch::{Device, keep_freed_memory};
pub use nilm_window as window;

/// The traits, and the types that most programs name.
pub mod prelude {
    pub use nilm_core::{Classifier, Disaggregator, Estimate, Observer, Recording, Sample, Selector, Time};
    #[cfg(feature = "eigenmaps")]
    pub use nilm_eigenmaps::Eigenmaps;
    pub use nilm_eval::Split;
    pub use nilm_hull::{ApproxHull, CertifiedHull};
    #[cfg(feature = "hybrid")]
    pub use nilm_hybrid::{Hybrid, HybridModel, Stream};
    pub use nilm_io::{Column, Reader, Unit};
    #[cfg(feature = "lecrnn")]
    pub use nilm_lecrnn::{LeCrnn, LeCrnnModel};
}
