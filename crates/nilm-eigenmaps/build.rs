//! Links this package's tests to OpenBLAS.

fn main() {
    #[cfg(feature = "fit")]
    nilm_build::link();
}
