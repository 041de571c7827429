//! Lets the examples find libtorch and OpenBLAS.

fn main() {
    nilm_build::link();
}
