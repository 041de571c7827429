//! Lets the examples that need them find libtorch and OpenBLAS.

fn main() {
    #[cfg(feature = "eigenmaps")]
    nilm_build::link();
}
