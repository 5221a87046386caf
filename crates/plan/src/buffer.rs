use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Error;

/// The most buffers in one problem.
pub(crate) const MAX_BUFFERS: usize = 1 << 24;
/// The most that sizes and alignments may add up to. Below it, no planner's arithmetic overflows.
pub(crate) const MAX_TOTAL: u64 = 1 << 62;

/// Some bytes that are needed for some time.
///
/// A buffer with no bytes or an empty lifetime conflicts with no other. It is [`Pod`], so that a
/// table of buffers can lie in scratch, but its size and layout may change: do not store its bytes.
///
/// ```
/// use arenite_plan::Buffer;
///
/// let input = Buffer::new(1024, 0..2).with_alignment(16);
/// assert!(input.conflicts_with(&Buffer::new(8, 1..3)));
/// assert!(!input.conflicts_with(&Buffer::new(8, 2..3)));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C, packed(4))]
pub struct Buffer {
    size: u64,
    start: u32,
    end: u32,
    /// One less than the alignment, so that all zeros is an empty buffer aligned to 1.
    slack: u32,
}

impl Buffer {
    /// `size` bytes at any offset, live from step `lifetime.start` up to but not in `lifetime.end`.
    pub const fn new(size: u64, lifetime: Range<u32>) -> Self {
        Self { size, start: lifetime.start, end: lifetime.end, slack: 0 }
    }

    /// Asks for an offset that is a multiple of `alignment`, which need not be a power of two.
    /// 0 means 1.
    #[must_use]
    pub const fn with_alignment(self, alignment: u32) -> Self {
        Self { slack: alignment.saturating_sub(1), ..self }
    }

    /// Its size in bytes.
    pub const fn size(&self) -> u64 {
        self.size
    }

    /// The first step in which it is live.
    pub const fn start(&self) -> u32 {
        self.start
    }

    /// The first step in which it is no longer live.
    pub const fn end(&self) -> u32 {
        self.end
    }

    /// The steps in which it is live.
    pub const fn lifetime(&self) -> Range<u32> {
        self.start..self.end
    }

    /// What its offset has to be a multiple of; at least 1.
    pub const fn alignment(&self) -> u32 {
        self.slack.saturating_add(1)
    }

    /// Whether the two may not share a byte.
    pub const fn conflicts_with(&self, other: &Self) -> bool {
        self.takes_room() && other.takes_room() && self.start < other.end && other.start < self.end
    }

    /// The lowest aligned offset that is not below `offset`, or `u64::MAX` if there is none.
    #[inline]
    pub const fn align_up(&self, offset: u64) -> u64 {
        let (alignment, slack) = (self.alignment(), self.slack as u64);
        let aligned = if alignment & self.slack == 0 {
            offset.checked_add(offset.wrapping_neg() & slack)
        } else {
            offset.checked_next_multiple_of(alignment as u64)
        };
        match aligned {
            Some(aligned) => aligned,
            None => u64::MAX,
        }
    }

    /// Whether it can conflict with any buffer at all.
    pub(crate) const fn takes_room(&self) -> bool {
        self.size > 0 && self.start < self.end
    }
}

/// Refuses a problem that is past the crate's limits, or that has the wrong number of offsets.
pub(crate) fn validate(buffers: &[Buffer], offsets: usize) -> Result<(), Error> {
    if offsets != buffers.len() {
        return Err(Error::offset_count(buffers.len(), offsets));
    }
    let total = buffers.iter().fold(0u64, |total, buffer| {
        total.saturating_add(buffer.size).saturating_add(buffer.slack.into())
    });
    if buffers.len() > MAX_BUFFERS || total > MAX_TOTAL {
        return Err(Error::TooLarge);
    }
    Ok(())
}

/// The size of the largest buffer.
pub(crate) fn largest(buffers: &[Buffer]) -> u64 {
    buffers.iter().map(Buffer::size).max().unwrap_or(0)
}

/// The item at `index`, or the default past the end. Unlike indexing, it links no panic.
#[inline(always)]
pub(crate) fn at<T: Copy + Default>(items: &[T], index: u32) -> T {
    items.get(index as usize).copied().unwrap_or_default()
}

/// Sets the item at `index`, if there is one.
#[inline(always)]
pub(crate) fn put<T>(items: &mut [T], index: u32, value: T) {
    if let Some(item) = items.get_mut(index as usize) {
        *item = value;
    }
}
