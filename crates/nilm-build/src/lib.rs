//! Makes a program find libtorch and OpenBLAS when it runs, with no `LD_LIBRARY_PATH`.
//!
//! Add this crate to `[build-dependencies]`, and call it from `main` in `build.rs`:
//!
//! ```
//! nilm_build::link();
//! ```
//!
//! The crate's program, `nilm-setup`, installs both libraries.

use std::env;
use std::path::Path;

/// Links this package's programs, tests, examples and benchmarks to the native libraries.
///
/// libtorch is the one that the `nilm` crates were built against, if any of them links it. OpenBLAS
/// is the one under `NILM_OPENBLAS`, if that is set.
pub fn link() {
    println!("cargo::rerun-if-env-changed=NILM_OPENBLAS");
    let is_libtorch = |name: &str| name.starts_with("DEP_") && name.ends_with("_LIBTORCH_LIB");
    if let Some((_, folder)) = env::vars_os().find(|(name, _)| name.to_str().is_some_and(is_libtorch)) {
        // Cargo shows this to direct dependents only, so each crate on the way passes it on.
        if env::var_os("CARGO_MANIFEST_LINKS").is_some() {
            println!("cargo::metadata=libtorch_lib={}", folder.display());
        }
        search_at_run_time(Path::new(&folder));
    }
    if let Some(folder) =
        env::var_os("NILM_OPENBLAS").map(|prefix| Path::new(&prefix).join("lib")).filter(|folder| folder.is_dir())
    {
        search_at_run_time(&folder);
        println!("cargo::rustc-link-arg=-L{}", folder.display());
        println!("cargo::rustc-link-arg=-lopenblas");
    }
}

fn search_at_run_time(folder: &Path) {
    if env::var_os("CARGO_CFG_UNIX").is_some() {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", folder.display());
    }
    // The older kind of entry comes before `LD_LIBRARY_PATH`, where the system's C++ library may be
    // too old for libtorch.
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg=-Wl,--disable-new-dtags");
    }
}
