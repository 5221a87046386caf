//! The caller's buffers, as an arena.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use arenite::arena::{ALIGNMENT, Block, Cause, MemoryInfo, OutOfMemory, Placement, Request};
use arenite::{Arena, Single, Tier, limits};

use crate::pointers::{Extent, extent, require_apart, slice, slice_mut};
use crate::status::{Checked, Misuse};

/// The most memories of one model.
pub const ARENITE_MAX_MEMORIES: usize = 4;

/// A buffer for the library. List the fastest first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_memory {
    /// On a 16-byte boundary.
    pub base: *mut c_void,
    /// In bytes.
    pub size: usize,
    /// Of moving a byte, relative to the other memories; or 0 for 1, 16, 32 and so on.
    pub cost: u32,
}

impl arenite_memory {
    /// # Safety
    /// As [`slice`].
    pub(crate) unsafe fn list<'a>(memories: *const Self, count: usize) -> Checked<&'a [Self]> {
        if count > ARENITE_MAX_MEMORIES {
            return Err(Misuse::TooManyMemories);
        }
        // SAFETY: the caller's promise.
        unsafe { slice(memories, count) }
    }

    /// An arena over the buffer and its addresses, if none of those is `taken`.
    ///
    /// # Safety
    /// The buffer is valid, and nothing but what is `taken` uses it for as long as its blocks are.
    #[inline]
    pub(crate) unsafe fn arena(&self, taken: &Footprint) -> Checked<(Single<'static>, Extent)> {
        let own = extent(self.base.cast::<u8>(), self.size)?;
        taken.require_writable(&own)?;
        if self.size != 0 && !self.base.addr().is_multiple_of(ALIGNMENT) {
            return Err(Misuse::MisalignedMemory);
        }
        // SAFETY: the caller's promise.
        let bytes = unsafe { slice_mut(self.base.cast::<MaybeUninit<u8>>(), self.size) }?;
        let single = Single::new(bytes);
        Ok((if self.cost == 0 { single } else { single.with_cost(self.cost) }, own))
    }
}

/// The addresses that a model or an arena has: a file, its own struct, and its memories.
#[derive(Default)]
pub(crate) struct Footprint([Extent; 2 + ARENITE_MAX_MEMORIES]);

impl Footprint {
    #[inline(always)]
    pub(crate) fn of(own: Extent) -> Self {
        let mut footprint = Self::default();
        footprint.0[1] = own;
        footprint
    }

    pub(crate) fn set_file(&mut self, file: Extent) {
        self.0[0] = file;
    }

    /// Refuses a buffer in bytes that the library writes.
    pub(crate) fn require_readable(&self, buffer: &Extent) -> Checked {
        require_apart(buffer, &self.0[1..])
    }

    /// The same for bytes that it reads or writes.
    pub(crate) fn require_writable(&self, buffer: &Extent) -> Checked {
        require_apart(buffer, &self.0)
    }

    /// Refuses an arena whose memories have any of these addresses.
    pub(crate) fn require_apart(&self, arena: &Self) -> Checked {
        arena.0[2..].iter().try_for_each(|memory| self.require_writable(memory))
    }

    /// Takes an arena's memories as its own.
    pub(crate) fn adopt(&mut self, arena: &Self) -> Checked {
        self.require_apart(arena).map(|()| self.0[2..].clone_from_slice(&arena.0[2..]))
    }
}

/// The memory that serves a request. The interpreter names one in each of its own.
pub(crate) fn tier_of(request: Request) -> Tier {
    if let Placement::Tier(tier) = request.placement() { tier } else { Tier::FASTEST }
}

/// It never spills from one memory into the next, which spares a kilobyte of `Tiered`'s code.
#[derive(Default)]
pub(crate) struct Memories(heapless::Vec<Single<'static>, ARENITE_MAX_MEMORIES>);

impl Memories {
    /// Takes buffers that lie apart from one another and from the `footprint`, and adds them to that.
    ///
    /// # Safety
    /// As [`arenite_memory::arena`] for each.
    pub(crate) unsafe fn fill(
        &mut self,
        memories: &[arenite_memory],
        footprint: &mut Footprint,
    ) -> Checked {
        for (memory, index) in memories.iter().zip(2..2 + ARENITE_MAX_MEMORIES) {
            // SAFETY: the caller's promise.
            let (arena, own) = unsafe { memory.arena(footprint) }?;
            self.0.push(arena).map_err(|_| Misuse::TooManyMemories)?;
            footprint.0[index] = own;
        }
        Ok(())
    }
}

impl Arena<'static> for Memories {
    fn allocate(&mut self, request: Request) -> Result<Block<'static>, OutOfMemory> {
        let tier = tier_of(request);
        let missing = OutOfMemory::because(Cause::NoSuchMemory, request, tier);
        let memory = self.0.get_mut(tier.index()).ok_or(missing)?;
        match memory.allocate(request.with_placement(Placement::Any)) {
            Ok(block) => Ok(block.in_tier(tier)),
            Err(refusal) => Err(OutOfMemory::new(request, tier, refusal.missing())),
        }
    }

    fn release(&mut self, block: Block<'static>) -> Result<(), Block<'static>> {
        match self.0.get_mut(block.tier().index()) {
            Some(memory) => memory.release(block),
            None => Err(block),
        }
    }

    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        self.0.get(index).map(Single::info)
    }
}

/// Memories of which only the sizes and costs are known.
pub(crate) struct Described<'a>(pub &'a [arenite_memory]);

impl Arena<'static> for Described<'_> {
    fn allocate(&mut self, request: Request) -> Result<Block<'static>, OutOfMemory> {
        Err(OutOfMemory::new(request, Tier::FASTEST, request.size()))
    }

    fn release(&mut self, block: Block<'static>) -> Result<(), Block<'static>> {
        Err(block)
    }

    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        let &arenite_memory { size, cost, .. } = self.0.get(index)?;
        let info = MemoryInfo::new(Some(size.min(limits::MEMORY_BYTES)));
        Some(info.with_cost(Some(cost).filter(|&cost| cost != 0)))
    }
}
