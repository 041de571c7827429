//! Lets this package's tests find libtorch, and tells its dependents where that is.

fn main() {
    nilm_build::link();
}
