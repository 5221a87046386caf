/// Why buffers could not be planned, or why a layout is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// The scratch is shorter than its size function says.
    #[error("planning needs {needed} bytes of scratch but has {given}; give it more")]
    #[non_exhaustive]
    Scratch {
        /// The bytes that would do.
        needed: usize,
        /// The bytes that were given.
        given: usize,
    },
    /// There is not exactly one offset for each buffer.
    #[error("there are {offsets} offsets for {buffers} buffers; give one for each")]
    #[non_exhaustive]
    OffsetCount {
        /// The number of buffers.
        buffers: usize,
        /// The number of offsets.
        offsets: usize,
    },
    /// There are more than 2^24 buffers, or they add up to or reach more than 2^62 bytes.
    #[error("the limits are 2^24 buffers and 2^62 bytes; split the problem or use larger units")]
    TooLarge,
    /// A buffer's offset is not a multiple of its alignment.
    #[error("buffer {buffer} is not aligned; correct the planner that placed it")]
    #[non_exhaustive]
    Misaligned {
        /// Its index.
        buffer: usize,
    },
    /// Two buffers share a byte while both are live.
    #[error(
        "buffers {first} and {second} overlap while both are live; \
         correct the planner that placed them"
    )]
    #[non_exhaustive]
    Overlap {
        /// The lower index.
        first: usize,
        /// The higher index.
        second: usize,
    },
    /// A planner from another crate gave up, for a reason of its own.
    #[error("the planner gave up; choose another")]
    GaveUp,
}

impl Error {
    /// [`Error::Scratch`], for a planner of your own.
    pub const fn scratch(needed: usize, given: usize) -> Self {
        Self::Scratch { needed, given }
    }

    /// [`Error::OffsetCount`], for a planner of your own.
    pub const fn offset_count(buffers: usize, offsets: usize) -> Self {
        Self::OffsetCount { buffers, offsets }
    }
}
