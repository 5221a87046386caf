use core::alloc::Layout;
use core::cell::{Cell, RefCell};
use core::ptr::{self, NonNull};

use allocator_api2::alloc::{AllocError, Allocator};
use arenite_arena::{Arena, ArenaExt, Block, Category, Request};

/// Lies right before the caller's bytes, inside the block that it holds.
struct Header<'buf> {
    block: Block<'buf>,
    /// The header below it on the stack, or null, with [`FREED`] in its address.
    older: *mut Self,
}

/// Marks an allocation that has been freed. Headers are aligned, so this bit is spare.
const FREED: usize = 1;

/// Any arena as an [`Allocator`].
///
/// Each allocation is one persistent block, with a header of six words. Values may be dropped in any
/// order, and their bytes go back to the arena once every newer allocation has been freed too. A
/// `Vec` that grows therefore keeps its earlier buffers until it is dropped: reserve its capacity.
///
/// An allocator's users write any type, so it gets nothing from memory that
/// [must stay initialized](Block::must_stay_initialized), such as a borrowed `[u8; N]`.
///
/// ```
/// use allocator_api2::vec::Vec;
/// use arenite_allocators::AsAllocator;
/// use arenite_arena::{Buffer, Single};
///
/// let mut buffer = Buffer::<256>::new();
/// let allocator = AsAllocator::new(Single::new(&mut buffer));
/// let mut samples = Vec::<i16, _>::new_in(&allocator);
/// assert!(samples.try_reserve(1000).is_err());
/// assert!(samples.try_reserve(100).is_ok());
/// ```
#[derive(Debug)]
pub struct AsAllocator<'buf, A> {
    arena: RefCell<A>,
    category: Category,
    /// The top of a stack of the blocks that have not gone back to the arena.
    newest: Cell<*mut Header<'buf>>,
}

impl<'buf, A: Arena<'buf>> AsAllocator<'buf, A> {
    /// Wraps an arena, or a `&mut` to one.
    pub const fn new(arena: A) -> Self {
        let arena = RefCell::new(arena);
        Self { arena, category: Category::Other, newest: Cell::new(ptr::null_mut()) }
    }

    /// Sets the category of its requests.
    #[must_use]
    pub fn with_category(self, category: Category) -> Self {
        Self { category, ..self }
    }

    /// The arena. Allocations that were leaked stay in use.
    pub fn into_inner(self) -> A {
        self.arena.into_inner()
    }

    fn release_freed(&self) {
        let Ok(mut arena) = self.arena.try_borrow_mut() else { return };
        // SAFETY: a header on the stack is initialised, and lies in a block that the stack owns.
        while unsafe { self.newest.get().as_ref() }.is_some_and(|top| top.older.addr() & FREED != 0)
        {
            // SAFETY: as above; and it leaves the stack at once, so its block is moved only here.
            let Header { block, older } = unsafe { self.newest.get().read() };
            self.newest.set(older.map_addr(|address| address & !FREED));
            // An arena that refuses its newest block can only be left short of it.
            let _refused = arena.release(block);
        }
    }
}

// SAFETY: each allocation lies in a checked block of its own, which is valid for `'buf` wherever the
// allocator moves, and is held until the allocation is freed.
unsafe impl<'buf, A: Arena<'buf>> Allocator for AsAllocator<'buf, A> {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        if layout.size() == 0 {
            return Ok(NonNull::slice_from_raw_parts(Block::empty(layout).as_ptr(), 0));
        }
        let (whole, offset) = Layout::new::<Header<'_>>().extend(layout).map_err(|_| AllocError)?;
        let request = Request::persistent(whole).with_category(self.category);
        let mut arena = self.arena.try_borrow_mut().map_err(|_| AllocError)?;
        let block = arena.checked(request).map_err(|_| AllocError)?;
        if block.must_stay_initialized() {
            let _refused = arena.release(block);
            return Err(AllocError);
        }
        // SAFETY: the block fits `whole`. `offset` is at least a header's size, and a multiple of
        // its alignment, so a header that ends there is aligned and inside the block.
        unsafe {
            let bytes = block.as_ptr().add(offset);
            let header = bytes.cast::<Header<'buf>>().sub(1);
            // The pointer that comes back to `deallocate` may reach only the caller's bytes.
            header.expose_provenance();
            header.write(Header { block, older: self.newest.get() });
            self.newest.set(header.as_ptr());
            Ok(NonNull::slice_from_raw_parts(bytes, layout.size()))
        }
    }

    unsafe fn deallocate(&self, bytes: NonNull<u8>, layout: Layout) {
        if layout.size() > 0 {
            let address = bytes.addr().get() - size_of::<Header<'_>>();
            // SAFETY: the caller got `bytes` from `allocate`, which put a header before them.
            let header = unsafe { &mut *ptr::with_exposed_provenance_mut::<Header<'buf>>(address) };
            header.older = header.older.map_addr(|address| address | FREED);
            self.release_freed();
        }
    }
}
