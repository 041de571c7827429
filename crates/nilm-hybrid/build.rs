//! Passes libtorch's folder on, and lets this package's tests find it.

fn main() {
    #[cfg(feature = "train")]
    nilm_build::link();
}
