use arenite_arena::{Block, OutOfMemory};

use crate::Error;

/// Why a [`Pool`](crate::Pool), its plan or its memory refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum PoolError {
    /// The pool has no room for another request.
    #[error("the pool already has {capacity} buffers; raise its `N`")]
    #[non_exhaustive]
    Full {
        /// Its `N`.
        capacity: usize,
    },
    /// A lifetime has no steps.
    #[error("the buffer would never be live; give it a lifetime of at least one step")]
    EmptyLifetime,
    /// An alignment exceeds 2^31, or the planned size exceeds `isize::MAX`.
    #[error("the buffers exceed the address space; ask for less size or alignment")]
    TooLarge,
    /// A token comes from another pool.
    #[error("the token belongs to another pool; use it with that pool's memory")]
    ForeignToken,
    /// A buffer was requested after the plan was made.
    #[error("buffer {buffer} is not in this plan; plan its pool again")]
    #[non_exhaustive]
    NotPlanned {
        /// Its [index](crate::Token::index).
        buffer: usize,
    },
    /// Buffers that were asked for together share bytes.
    #[error("the buffers share bytes; use them in turn, or give them a step in common")]
    Shared,
    /// The arena did not take the memory back, and `?` has dropped it.
    #[error("the arena did not take the memory back; release what is newer first")]
    NotReleased,
    /// Planning failed, or the layout is wrong.
    #[error(transparent)]
    Plan(#[from] Error),
    /// The arena refused.
    #[error(transparent)]
    Arena(#[from] OutOfMemory),
}

/// For `release(..)?`. The block's bytes stay in use.
impl From<Block<'_>> for PoolError {
    fn from(_refused: Block<'_>) -> Self {
        Self::NotReleased
    }
}
