//! What a layer of the self-test gives.

use crate::Fault;

/// How far the clock moved while a layer of the [`SelfTest`](crate::SelfTest) ran, with its operands aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct SelfTestTiming {
    /// On the backend.
    pub backend: u32,
    /// On the reference.
    pub reference: u32,
}

/// Why a layer of the [`SelfTest`](crate::SelfTest) did not pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum SelfTestError {
    /// The backend's output is not the reference's, or it wrote just past it.
    #[error(
        "byte {offset} of the output is {got:#04x} and should be {expected:#04x}; use another \
         backend, and report this"
    )]
    #[non_exhaustive]
    Differs {
        /// Of the first wrong byte.
        offset: usize,
        /// What the backend wrote.
        got: u8,
        /// What the reference wrote.
        expected: u8,
        /// Whether the operands were on 16-byte boundaries. If not, it passed with those.
        is_aligned: bool,
    },
    /// The backend refused the layer.
    #[error("the layer failed: {0}")]
    Kernel(#[from] Fault),
    /// The memory cannot hold the layer's operands and what the backend needs for it.
    #[error("the self-test's memory is too small; give it {needed} bytes")]
    #[non_exhaustive]
    TooSmall {
        /// A size that does.
        needed: usize,
    },
}
