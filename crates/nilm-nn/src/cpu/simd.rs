use pulp::{Arch, Simd, WithSimd};

/// An instruction set. Tensors and packed weights are laid out for its vectors.
#[derive(Clone, Copy, Debug)]
pub struct Vectors {
    pub arch: Arch,
    /// The values in a vector.
    pub lanes: usize,
    /// How many vectors the processor holds.
    pub registers: usize,
}

impl Vectors {
    /// Each instruction set that this processor has, the widest first.
    pub fn available() -> Vec<Self> {
        let mut all = vec![Arch::new()];
        #[cfg(target_arch = "x86_64")]
        all.extend(pulp::x86::V3::try_new().map(Arch::V3));
        all.push(Arch::Scalar);
        let mut all: Vec<Self> = all.into_iter().map(Self::of).collect();
        all.dedup_by_key(|vectors| vectors.lanes);
        all
    }

    pub fn of(arch: Arch) -> Self {
        struct Sizes;
        impl WithSimd for Sizes {
            type Output = (usize, usize);

            fn with_simd<S: Simd>(self, _: S) -> (usize, usize) {
                (S::F32_LANES, S::REGISTER_COUNT)
            }
        }
        let (lanes, registers) = arch.dispatch(Sizes);
        Self { arch, lanes, registers }
    }

    /// The values in a row that holds so many channels in whole vectors.
    pub fn pitch(&self, channels: usize) -> usize {
        channels.next_multiple_of(self.lanes)
    }
}
