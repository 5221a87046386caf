use crate::{ALIGNMENT, Span};

/// As many as a [`Tier`](crate::Tier) can number.
pub(crate) const MAX_MEMORIES: usize = 256;

/// One memory of an arena, at one moment.
///
/// ```
/// use arenite_arena::MemoryInfo;
///
/// let memory = MemoryInfo::new(Some(1000)).with_usage(100, 50).with_cost(Some(8));
/// assert_eq!((memory.free(), memory.usable()), (Some(850), Some(848)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MemoryInfo {
    capacity: Option<usize>,
    persistent: usize,
    temporary: usize,
    misalignment: usize,
    cost: Option<u32>,
    takes_persistent: bool,
    takes_temporary: bool,
}

impl MemoryInfo {
    /// An empty memory that accepts every span. `None` is a capacity that is not known.
    pub const fn new(capacity: Option<usize>) -> Self {
        Self {
            capacity,
            persistent: 0,
            temporary: 0,
            misalignment: 0,
            cost: None,
            takes_persistent: true,
            takes_temporary: true,
        }
    }

    /// Sets the bytes in use, padding included.
    #[must_use]
    pub const fn with_usage(self, persistent: usize, temporary: usize) -> Self {
        Self { persistent, temporary, ..self }
    }

    /// Sets the address of the first free byte, which makes [`usable`](Self::usable) exact when
    /// it is not aligned.
    #[must_use]
    pub const fn with_free_address(self, address: usize) -> Self {
        Self { misalignment: address.wrapping_neg() % ALIGNMENT, ..self }
    }

    /// Sets the relative cost of moving a byte.
    #[must_use]
    pub const fn with_cost(self, cost: Option<u32>) -> Self {
        Self { cost, ..self }
    }

    /// Stops accepting any span but this one.
    #[must_use]
    pub const fn only(self, span: Span) -> Self {
        Self {
            takes_persistent: self.takes_persistent && matches!(span, Span::Persistent),
            takes_temporary: self.takes_temporary && matches!(span, Span::Temporary),
            ..self
        }
    }

    /// Its size in bytes, if that is known.
    pub const fn capacity(&self) -> Option<usize> {
        self.capacity
    }

    /// Bytes that persistent blocks hold, padding included.
    pub const fn persistent(&self) -> usize {
        self.persistent
    }

    /// Bytes that temporary blocks hold, padding included.
    pub const fn temporary(&self) -> usize {
        self.temporary
    }

    /// Bytes that all blocks hold, padding included.
    pub const fn used(&self) -> usize {
        self.persistent.saturating_add(self.temporary)
    }

    /// Bytes that no block holds, if the capacity is known.
    pub fn free(&self) -> Option<usize> {
        Some(self.capacity?.saturating_sub(self.used()))
    }

    /// The bytes that requests can still get in total, if each is aligned to [`ALIGNMENT`] and a
    /// multiple of it in size.
    pub fn usable(&self) -> Option<usize> {
        Some(self.free()?.saturating_sub(self.misalignment) / ALIGNMENT * ALIGNMENT)
    }

    /// The relative cost of moving a byte, if the user set one.
    pub const fn cost(&self) -> Option<u32> {
        self.cost
    }

    /// Whether it serves requests of this span.
    pub const fn accepts(&self, span: Span) -> bool {
        match span {
            Span::Persistent => self.takes_persistent,
            Span::Temporary => self.takes_temporary,
        }
    }
}
