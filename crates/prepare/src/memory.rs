//! A device's memories, as a host stands in for them.

use std::mem::MaybeUninit;

use arenite::arena::{Block, MemoryInfo, OutOfMemory, Request};
use arenite::{Arena, Single, Tier, Tiered, limits};
pub use bumpalo::Bump as Heap;

use crate::settings::Memory;

/// One memory.
#[derive(Debug)]
pub enum HostMemory<'heap> {
    /// A buffer of exactly the device's size.
    Real(Single<'heap>),
    /// Describes itself as empty, and takes each block from the heap.
    OnDemand(&'heap Heap, MemoryInfo),
}

/// All memories of a device.
pub type HostArena<'heap> = Tiered<Option<HostMemory<'heap>>, { limits::MEMORIES }>;

/// It starts on the longest line, so that no padding depends on where the heap happens to lie.
fn take(heap: &Heap, bytes: usize) -> Option<&mut [MaybeUninit<u8>]> {
    let block = heap
        .try_alloc_slice_fill_copy(bytes.checked_add(limits::CACHE_LINE)?, MaybeUninit::uninit())
        .ok()?;
    let skipped = block.as_ptr().addr().wrapping_neg() % limits::CACHE_LINE;
    block.get_mut(skipped..skipped + bytes)
}

impl<'heap> HostMemory<'heap> {
    /// A memory as large as any model can use.
    pub fn unbounded(heap: &'heap Heap) -> Self {
        Self::described(heap, &Memory::unbounded())
    }

    /// A memory that states its size, and has no buffer.
    pub fn described(heap: &'heap Heap, memory: &Memory) -> Self {
        let size = memory.size.unwrap_or(u64::MAX).min(limits::MEMORY_BYTES as u64);
        Self::OnDemand(heap, MemoryInfo::new(Some(size as usize)).with_cost(memory.cost))
    }

    /// A memory with a buffer, if it has a size. `None` if the host has too little.
    pub fn real(heap: &'heap Heap, memory: &Memory) -> Option<Self> {
        let Some(size) = memory.size else { return Some(Self::described(heap, memory)) };
        let single = Single::new(take(heap, size.try_into().ok()?)?);
        Some(Self::Real(match memory.cost {
            Some(cost) => single.with_cost(cost),
            None => single,
        }))
    }

    /// Joins up to [`limits::MEMORIES`] memories.
    pub fn join(memories: impl IntoIterator<Item = Self>) -> HostArena<'heap> {
        let mut memories = memories.into_iter();
        Tiered::new(std::array::from_fn(|_| memories.next()))
    }
}

impl<'heap> Arena<'heap> for HostMemory<'heap> {
    fn allocate(&mut self, request: Request) -> Result<Block<'heap>, OutOfMemory> {
        let refusal = OutOfMemory::new(request, Tier::FASTEST, request.size());
        match self {
            Self::Real(single) => single.allocate(request),
            Self::OnDemand(heap, _) => take(heap, request.size()).map(Block::from).ok_or(refusal),
        }
    }

    fn release(&mut self, block: Block<'heap>) -> Result<(), Block<'heap>> {
        match self {
            Self::Real(single) => single.release(block),
            Self::OnDemand(..) => Ok(()),
        }
    }

    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        match self {
            Self::Real(single) => single.memory(index),
            Self::OnDemand(_, info) => (index == 0).then_some(*info),
        }
    }
}
