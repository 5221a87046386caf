//! Translates between an arena's memory numbers and those of an arena inside it.

use crate::memory::MAX_MEMORIES;
use crate::{Arena, ArenaExt, Block, OutOfMemory, Placement, Request, Tier};

/// An arena inside another, and the outer numbers of its memories.
#[derive(Debug)]
pub(crate) struct Member<A> {
    pub(crate) arena: A,
    first: u8,
    count: u16,
}

impl<'buf, A: Arena<'buf>> Member<A> {
    /// Numbers the arena's memories from `next`, and advances that past them.
    pub(crate) fn new(arena: A, next: &mut usize) -> Self {
        let count = arena.memories().count().min(MAX_MEMORIES - *next);
        let first = *next as u8;
        *next += count;
        Self { arena, first, count: count as u16 }
    }

    /// The inner number of an outer memory, if it is this member's.
    #[inline]
    pub(crate) fn inner(&self, outer: usize) -> Option<u8> {
        let inner = outer.wrapping_sub(self.first.into());
        (inner < self.count.into()).then_some(inner as u8)
    }

    #[inline]
    pub(crate) fn owns(&self, tier: Tier) -> bool {
        self.inner(tier.index()).is_some()
    }

    /// Whether any of its memories has a number.
    #[inline]
    pub(crate) fn is_numbered(&self) -> bool {
        self.count != 0
    }

    #[inline]
    fn outward(&self, tier: Tier) -> Tier {
        Tier::new((tier.index() as u8).wrapping_add(self.first))
    }

    #[inline]
    fn inward(&self, tier: Tier) -> Tier {
        Tier::new((tier.index() as u8).wrapping_sub(self.first))
    }

    #[inline]
    pub(crate) fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        let placement = match request.placement() {
            Placement::Tier(tier) => Placement::Tier(self.inward(tier)),
            other => other,
        };
        match self.arena.allocate(request.with_placement(placement)) {
            Ok(block) => {
                let tier = self.outward(block.tier());
                Ok(block.in_tier(tier))
            }
            Err(error) => Err(error.restated(request, self.outward(error.tier()))),
        }
    }

    #[inline]
    pub(crate) fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        let tier = block.tier();
        let inner = self.inward(tier);
        self.arena.release(block.in_tier(inner)).map_err(|block| block.in_tier(tier))
    }
}
