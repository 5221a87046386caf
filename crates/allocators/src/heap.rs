use core::fmt;

use arenite_arena::{Arena, Block, MemoryInfo, OutOfMemory, Request, Source};
use linked_list_allocator::Heap;

use crate::ledger::Ledger;

/// Fewer bytes may not hold the heap's first list node at an aligned address.
const SMALLEST_HEAP: usize = 3 * size_of::<usize>();

/// One buffer, managed by a [`Heap`], whose blocks can be released in any order. It holds up to `N`
/// at a time.
///
/// A heap fragments, so a request can fail although enough bytes are free. The missing bytes that
/// a refusal reports are a lower bound, and usage leaves out the heap's padding.
///
/// ```
/// use arenite_allocators::HeapArena;
/// use arenite_arena::{Arena, ArenaExt, Buffer, Category};
///
/// let mut buffer = Buffer::<256>::new();
/// let mut arena = HeapArena::new(&mut buffer);
/// let older = arena.slice(Category::Other, 128, |_| 1u8)?;
/// let newer = arena.slice(Category::Other, 128, |_| 2u8)?;
/// assert!(arena.release(older.into_block()).is_ok());
/// assert_eq!(arena.slice(Category::Other, 128, |i| newer[i])?[0], 2);
/// # Ok::<(), arenite_arena::OutOfMemory>(())
/// ```
pub struct HeapArena<'buf, const N: usize = 64> {
    heap: Heap,
    ledger: Ledger<N>,
    source: Source<'buf>,
}

impl<'buf> HeapArena<'buf> {
    /// An arena for up to 64 blocks at a time.
    pub fn new(memory: impl Into<Block<'buf>>) -> Self {
        Self::with_blocks(memory)
    }
}

impl<'buf, const N: usize> HeapArena<'buf, N> {
    /// An arena for up to `N` blocks at a time: `HeapArena::<500>::with_blocks(&mut buffer)`.
    pub fn with_blocks(memory: impl Into<Block<'buf>>) -> Self {
        let source = Source::new(memory.into());
        // SAFETY: nothing has been cut from the source.
        Self { heap: unsafe { heap_over(&source) }, ledger: Ledger::new(), source }
    }
}

/// An empty heap that uses the pointer of `source`.
///
/// # Safety
/// Every byte of the source is free, and the heap does not outlive it.
unsafe fn heap_over(source: &Source<'_>) -> Heap {
    match source.whole().len() {
        ..SMALLEST_HEAP => Heap::empty(),
        // SAFETY: the bytes are the heap's alone for as long as it and its blocks are used.
        len => unsafe { Heap::new(source.whole().as_ptr().as_ptr(), len) },
    }
}

impl<'buf, const N: usize> Arena<'buf> for HeapArena<'buf, N> {
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        self.ledger.issue(request, || {
            let missing = request.size().saturating_sub(self.heap.free());
            let start = (missing == 0).then(|| self.heap.allocate_first_fit(request.layout()).ok());
            let start = start.flatten().ok_or(missing.max(1))?;
            // SAFETY: the heap leaves these bytes alone until `release` gets their block back.
            Ok(unsafe { self.source.cut(start.addr().get(), request.size()) })
        })
    }

    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        self.ledger.retire(block, |block, request| {
            if self.source.is_parent_of(&block) {
                // SAFETY: the ledger matched the block with a live allocation of this layout. It is
                // consumed, and has the heap's own pointer.
                unsafe { self.heap.deallocate(block.as_ptr(), request.layout()) };
            } else {
                self.source.take_back_whole(block)?;
                // SAFETY: every byte has just come back.
                self.heap = unsafe { heap_over(&self.source) };
            }
            Ok(())
        })
    }

    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        (index == 0).then(|| self.ledger.describe(Some(self.heap.size())))
    }
}

impl<const N: usize> fmt::Debug for HeapArena<'_, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HeapArena").field("ledger", &self.ledger).finish_non_exhaustive()
    }
}
