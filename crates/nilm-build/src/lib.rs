//! Makes a program find libtorch when it runs, with no `LD_LIBRARY_PATH`.
//!
//! Add this crate to `[build-dependencies]`, and call it from `main` in `build.rs`:
//!
//! ```
//! nilm_build::link();
//! ```

use std::env;

/// Records where libtorch is in this package's programs, tests, examples and benchmarks.
///
/// It does nothing unless the package depends directly on a `nilm` crate that links libtorch.
pub fn link() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_libtorch = |name: &str| name.starts_with("DEP_") && name.ends_with("_LIBTORCH_LIB");
    let Some((_, folder)) = env::vars_os().find(|(name, _)| name.to_str().is_some_and(is_libtorch)) else { return };
    let folder = folder.display();
    // Cargo shows this to direct dependents only, so each crate on the way passes it on.
    if env::var_os("CARGO_MANIFEST_LINKS").is_some() {
        println!("cargo::metadata=libtorch_lib={folder}");
    }
    if env::var_os("CARGO_CFG_UNIX").is_some() {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
    // Nothing calls `libtorch` itself, but it is what loads CUDA, so the linker must not drop it.
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg=-Wl,--push-state,--no-as-needed,-ltorch,--pop-state");
    }
}
