//! Links this package's tests to OpenBLAS.

fn main() {
    nilm_build::link();
}
