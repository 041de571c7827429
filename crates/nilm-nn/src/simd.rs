use pulp::{Arch, Simd, WithSimd};
use std::sync::LazyLock;

/// Set this to the most lanes that vectors may have, such as 8 for AVX2, to time a narrower processor.
const MAX_LANES_VARIABLE: &str = "NILM_MAX_LANES";

/// Runs `work` with the widest vector instructions that this processor has.
///
/// That holds for the code that is inlined into it, so mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorised(work: impl FnOnce()) {
    Vectors::widest().run(work);
}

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

    pub fn widest() -> Self {
        static WIDEST: LazyLock<Vectors> = LazyLock::new(|| {
            let most = std::env::var(MAX_LANES_VARIABLE).ok().and_then(|lanes| lanes.parse().ok());
            let allowed =
                Vectors::available().into_iter().find(|vectors| most.is_none_or(|most| vectors.lanes <= most));
            allowed.unwrap_or(Vectors::of(Arch::Scalar))
        });
        *WIDEST
    }

    fn of(arch: Arch) -> Self {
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

    /// Runs `work`, which must be marked `#[inline(always)]`, with these instructions.
    #[inline(always)]
    pub fn run(&self, work: impl FnOnce()) {
        self.arch.dispatch(work);
    }

    /// The values in a row that holds so many channels in whole vectors.
    pub fn pitch(&self, channels: usize) -> usize {
        channels.next_multiple_of(self.lanes)
    }
}
