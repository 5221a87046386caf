use crate::{Block, MemoryInfo, OutOfMemory, Request};

/// A source of blocks that stay valid for `'buf`.
///
/// The trait is safe to implement, and nothing's soundness rests on an implementation:
/// [`ArenaExt`](crate::ArenaExt) checks every block before it writes to it.
///
/// ```
/// use arenite_arena::{Arena, Block, MemoryInfo, OutOfMemory, Request, Tier};
///
/// /// Refuses large requests on behalf of another arena.
/// struct Capped<A>(A, usize);
///
/// impl<'buf, A: Arena<'buf>> Arena<'buf> for Capped<A> {
///     fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
///         match request.size().saturating_sub(self.1) {
///             0 => self.0.allocate(request),
///             excess => Err(OutOfMemory::new(request, Tier::FASTEST, excess)),
///         }
///     }
///     fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
///         self.0.release(block)
///     }
///     fn memory(&self, index: usize) -> Option<MemoryInfo> {
///         self.0.memory(index)
///     }
/// }
/// ```
pub trait Arena<'buf> {
    /// Hands out a block of at least the requested size and alignment, labelled with the
    /// [`tier`](Block::tier) of the memory that it lies in.
    ///
    /// # Errors
    /// No memory that the request may use has room. The arena is then unchanged.
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory>;

    /// Takes a block back. Releasing in the reverse order of allocation always succeeds.
    ///
    /// # Errors
    /// Returns the block if it is another arena's, or if a newer one has to go first.
    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>>;

    /// Describes a memory, or gives `None` past the last one.
    ///
    /// Memories are numbered from 0 without gaps, depth-first when arenas nest. Their number
    /// never changes, and only the first 256 are used.
    fn memory(&self, index: usize) -> Option<MemoryInfo>;
}

impl<'buf, A: Arena<'buf> + ?Sized> Arena<'buf> for &mut A {
    #[inline]
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        (**self).allocate(request)
    }

    #[inline]
    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        (**self).release(block)
    }

    #[inline]
    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        (**self).memory(index)
    }
}

/// `None` is an arena of no memories, such as external RAM that this board turns out to lack.
///
/// ```
/// use arenite_arena::{ArenaExt, Buffer, Category, Single, Tiered};
///
/// let mut sram = Buffer::<64>::new();
/// let mut arena = Tiered::new([None, Some(Single::new(&mut sram)), None]);
/// assert_eq!(arena.memories().count(), 1);
/// assert_eq!(arena.slice(Category::Other, 8, |_| 0u8)?.block().tier().index(), 0);
/// # Ok::<(), arenite_arena::OutOfMemory>(())
/// ```
impl<'buf, A: Arena<'buf>> Arena<'buf> for Option<A> {
    #[inline]
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        match self {
            Some(arena) => arena.allocate(request),
            None => Err(OutOfMemory::no_such_memory(request)),
        }
    }

    #[inline]
    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        match self {
            Some(arena) => arena.release(block),
            None => Err(block),
        }
    }

    #[inline]
    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        self.as_ref()?.memory(index)
    }
}
