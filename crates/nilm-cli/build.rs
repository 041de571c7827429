//! Lets a program that trains find libtorch.

fn main() {
    #[cfg(feature = "train")]
    nilm_build::link();
}
