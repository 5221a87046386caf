use core::alloc::Layout;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use allocator_api2::alloc::Allocator;
use arenite_arena::{ALIGNMENT, Block};

/// One buffer from an [`Allocator`], aligned to 16 and freed on drop, as memory for an arena.
///
/// ```
/// use allocator_api2::alloc::Global;
/// use arenite_allocators::Chunk;
/// use arenite_arena::Single;
///
/// let mut chunk = Chunk::new_in(4096, Global)?;
/// let arena = Single::new(&mut chunk);
/// assert_eq!(arena.info().usable(), Some(4096));
/// # Ok::<(), arenite_allocators::ChunkError>(())
/// ```
#[derive(Debug)]
pub struct Chunk<A: Allocator> {
    start: NonNull<MaybeUninit<u8>>,
    layout: Layout,
    allocator: A,
}

/// An allocator could not give a [`Chunk`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[error("the allocator has no room for {size} bytes; ask for less")]
pub struct ChunkError {
    size: usize,
}

// SAFETY: a chunk owns its bytes, as a `Box` does.
unsafe impl<A: Allocator + Send> Send for Chunk<A> {}

impl<A: Allocator> Chunk<A> {
    /// Takes `size` bytes from an allocator, or a reference to one.
    ///
    /// # Errors
    /// The allocator refused, or the size exceeds `isize::MAX`.
    pub fn new_in(size: usize, allocator: A) -> Result<Self, ChunkError> {
        let layout = Layout::from_size_align(size, ALIGNMENT).map_err(|_| ChunkError { size })?;
        let start = allocator.allocate(layout).map_err(|_| ChunkError { size })?.cast();
        Ok(Self { start, layout, allocator })
    }

    /// Its bytes.
    pub const fn bytes(&mut self) -> &mut [MaybeUninit<u8>] {
        // SAFETY: the chunk owns the bytes, and stays borrowed while they are.
        unsafe { core::slice::from_raw_parts_mut(self.start.as_ptr(), self.layout.size()) }
    }
}

impl<'buf, A: Allocator> From<&'buf mut Chunk<A>> for Block<'buf> {
    fn from(chunk: &'buf mut Chunk<A>) -> Self {
        chunk.bytes().into()
    }
}

impl<A: Allocator> Drop for Chunk<A> {
    fn drop(&mut self) {
        // SAFETY: this allocator gave these bytes for this layout, and no borrow of them is left.
        unsafe { self.allocator.deallocate(self.start.cast(), self.layout) }
    }
}
