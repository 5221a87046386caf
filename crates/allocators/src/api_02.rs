//! Version 0.2 of allocator-api2, whose trait is another than that of 0.4, with the same contract.

use core::alloc::Layout;
use core::ptr::NonNull;

use allocator_api2::alloc::{AllocError, Allocator};
use allocator_api2_02::alloc as v02;
use arenite_arena::Arena;

use crate::AsAllocator;

/// An allocator of allocator-api2 0.2, such as a `&Bump`, as one of 0.4.
///
/// ```
/// use arenite_allocators::{Api02, Chunk};
/// use arenite_arena::Single;
///
/// let bump = bumpalo::Bump::new();
/// let mut chunk = Chunk::new_in(4096, Api02(&bump))?;
/// assert_eq!(Single::new(&mut chunk).info().usable(), Some(4096));
/// assert!(bump.allocated_bytes() >= 4096);
/// # Ok::<(), arenite_allocators::ChunkError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Api02<A>(pub A);

// SAFETY: every call goes to an allocator with the same contract.
unsafe impl<A: v02::Allocator> Allocator for Api02<A> {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        self.0.allocate(layout).map_err(|_| AllocError)
    }

    unsafe fn deallocate(&self, bytes: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { self.0.deallocate(bytes, layout) }
    }
}

/// ```
/// use arenite_allocators::AsAllocator;
/// use arenite_arena::{Buffer, Single};
///
/// let mut buffer = Buffer::<4096>::new();
/// let allocator = AsAllocator::new(Single::new(&mut buffer));
/// let mut counts = hashbrown::HashMap::new_in(&allocator);
/// for word in "yes no yes up down yes".split(' ') {
///     *counts.entry(word).or_insert(0) += 1;
/// }
/// assert_eq!(counts["yes"], 3);
/// drop(counts);
/// assert_eq!(allocator.into_inner().info().used(), 0);
/// ```
// SAFETY: every call goes to an allocator with the same contract.
unsafe impl<'buf, A: Arena<'buf>> v02::Allocator for AsAllocator<'buf, A> {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, v02::AllocError> {
        Allocator::allocate(self, layout).map_err(|_| v02::AllocError)
    }

    unsafe fn deallocate(&self, bytes: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { Allocator::deallocate(self, bytes, layout) }
    }
}
