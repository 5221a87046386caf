use core::fmt;

use crate::{Placement, Request, Tier};

/// Why an arena refused a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Cause {
    /// The memory has too little room.
    Full,
    /// The request names a memory that the arena does not have.
    NoSuchMemory,
    /// The request names a memory that does not accept its span.
    WrongSpan,
    /// The size does not fit in an `isize`.
    TooLarge,
    /// The arena handed out a block that is too short or misaligned.
    BadBlock,
    /// The arena cannot keep track of another block.
    TooManyBlocks,
    /// The memory [must stay initialized](crate::Block::must_stay_initialized), and the values are
    /// no primitive numbers.
    NumbersOnly,
}

/// A refused request.
///
/// ```
/// use arenite_arena::{ArenaExt, Buffer, Category, Single};
///
/// let mut buffer = Buffer::<64>::new();
/// let error = Single::new(&mut buffer).slice(Category::Other, 100, |_| 0u8).unwrap_err();
/// assert_eq!(error.missing(), 36);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct OutOfMemory {
    request: Request,
    missing: usize,
    tier: Tier,
    cause: Cause,
}

impl OutOfMemory {
    /// Memory `tier` is `missing` bytes short, padding included.
    pub const fn new(request: Request, tier: Tier, missing: usize) -> Self {
        Self { request, missing, tier, cause: Cause::Full }
    }

    /// A refusal that more room would not cure.
    pub const fn because(cause: Cause, request: Request, tier: Tier) -> Self {
        Self { request, missing: 0, tier, cause }
    }

    /// The arena lacks the memory that the request names, or has none at all.
    pub(crate) fn no_such_memory(request: Request) -> Self {
        let tier = match request.placement() {
            Placement::Tier(tier) => tier,
            _ => Tier::FASTEST,
        };
        Self::because(Cause::NoSuchMemory, request, tier)
    }

    /// The request that was refused.
    pub const fn request(&self) -> Request {
        self.request
    }

    /// The memory that it named, or else the one that came closest to serving it.
    pub const fn tier(&self) -> Tier {
        self.tier
    }

    /// How many more free bytes this one request needed; 0 unless the cause is [`Cause::Full`].
    pub const fn missing(&self) -> usize {
        self.missing
    }

    /// Why it was refused.
    pub const fn cause(&self) -> Cause {
        self.cause
    }

    /// The same refusal, as an enclosing arena numbers its memories.
    pub(crate) const fn restated(self, request: Request, tier: Tier) -> Self {
        Self { request, tier, ..self }
    }
}

impl fmt::Display for OutOfMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (size, align) = (self.request.size(), self.request.align());
        let (span, category) = (self.request.span().name(), self.request.category().name());
        let (memory, missing) = (self.tier.index(), self.missing);
        match self.cause {
            Cause::Full => write!(
                f,
                "memory {memory} has no room for {size} {span} bytes ({category}); \
                 make it at least {missing} bytes larger"
            ),
            Cause::NoSuchMemory => {
                write!(f, "the arena has no memory {memory}; name one that it has")
            }
            Cause::WrongSpan => {
                write!(f, "memory {memory} takes no {span} data; name one that does")
            }
            Cause::TooLarge => {
                write!(f, "the request ({category}) exceeds the address space; ask for less")
            }
            Cause::BadBlock => write!(
                f,
                "memory {memory} gave a short or misaligned block for {size} bytes aligned to \
                 {align}; correct that arena's `allocate`"
            ),
            Cause::NumbersOnly => write!(
                f,
                "memory {memory} is borrowed bytes, which hold only numbers; make it of a `Buffer` \
                 or a `&'static mut [u8]`, or with `lend`"
            ),
            Cause::TooManyBlocks => {
                write!(f, "memory {memory} cannot track another block; raise its limit of blocks")
            }
        }
    }
}
