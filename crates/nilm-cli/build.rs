//! Lets the program find libtorch.

fn main() {
    nilm_build::link();
}
