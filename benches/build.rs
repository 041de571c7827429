//! Lets the benchmarks find libtorch and OpenBLAS.

fn main() {
    nilm_build::link();
}
