use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::Buffer;
use crate::{Category, Span, Tier};

/// Exclusive ownership of some bytes for `'buf`.
///
/// Dropping a block loses its bytes until the buffer's borrow ends;
/// [`release`](crate::Arena::release) makes them available again.
///
/// ```
/// use arenite_arena::{Arena, Buffer, Request, Single};
/// use core::alloc::Layout;
///
/// let mut buffer = Buffer::<64>::new();
/// let mut arena = Single::new(&mut buffer);
/// let mut block = arena.allocate(Request::persistent(Layout::new::<u64>()))?;
/// block.bytes()[0].write(7);
/// assert!(arena.release(block).is_ok());
/// # Ok::<(), arenite_arena::OutOfMemory>(())
/// ```
#[derive(Debug)]
#[must_use = "a block that is dropped is never reused"]
pub struct Block<'buf> {
    pub(super) start: NonNull<u8>,
    pub(super) len: usize,
    /// Owned too: it lies before a persistent block and after a temporary one.
    pub(super) padding: usize,
    /// The length of the reference that `start` was made from. See [`Source`](super::Source).
    pub(super) origin: usize,
    /// See [`must_stay_initialized`](Self::must_stay_initialized).
    pub(super) initialized: bool,
    pub(super) span: Span,
    pub(crate) category: Category,
    tier: Tier,
    buffer: PhantomData<&'buf mut [MaybeUninit<u8>]>,
}

// SAFETY: a block is a `&mut [MaybeUninit<u8>]` in all but name, and that is `Send`.
unsafe impl Send for Block<'_> {}
// SAFETY: a shared block gives no way to change its bytes.
unsafe impl Sync for Block<'_> {}

impl<'buf> Block<'buf> {
    /// # Safety
    /// The caller gives up the bytes, which must be its alone for `'buf`. If there are any, `start`
    /// was made from a reference of length `origin`.
    #[inline]
    pub(super) const unsafe fn new(start: NonNull<u8>, len: usize, origin: usize) -> Self {
        let (span, category, tier) = (Span::Persistent, Category::Other, Tier::FASTEST);
        let (padding, initialized) = (0, false);
        Self { start, len, padding, origin, initialized, span, category, tier, buffer: PhantomData }
    }

    /// A block of bytes that their owner may read again once `'buf` has ended.
    #[inline]
    pub(crate) fn of_initialized(bytes: &'buf mut [u8]) -> Self {
        let len = bytes.len();
        // SAFETY: the reference is exclusive for `'buf`, and is consumed. The flag keeps the bytes
        // valid as `u8`.
        Self { initialized: true, ..unsafe { Self::new(NonNull::from(bytes).cast(), len, len) } }
    }

    /// The same bytes as a buffer of their own, for as long as this block is borrowed.
    #[inline]
    pub(crate) const fn reborrow(&mut self) -> Block<'_> {
        // SAFETY: the block owns the bytes, and stays borrowed while they are.
        let block = unsafe { Block::new(self.start, self.len, self.len) };
        Block { initialized: self.initialized, ..block }
    }

    /// A block of no bytes at a multiple of `layout`'s alignment.
    pub fn empty(layout: core::alloc::Layout) -> Self {
        let start = NonNull::new(core::ptr::without_provenance_mut(layout.align()));
        // SAFETY: the block owns no bytes.
        unsafe { Self::new(start.unwrap_or(NonNull::dangling()), 0, 0) }
    }

    /// The number of bytes that the holder may use.
    pub const fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no bytes.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The bytes that it takes from its memory, padding included.
    pub const fn used(&self) -> usize {
        self.len + self.padding
    }

    /// The address of its first byte.
    #[inline]
    pub fn address(&self) -> usize {
        self.start.addr().get()
    }

    /// Whether it is part of a borrowed `[u8]`, which its owner will read as bytes again.
    ///
    /// Padding or a `MaybeUninit` would leave bytes there that are undefined to read. So such a
    /// block holds only a [`Slice`](crate::Slice) of primitive numbers, and [`bytes`](Self::bytes)
    /// and [`leak`](Self::leak) give none of it.
    pub const fn must_stay_initialized(&self) -> bool {
        self.initialized
    }

    /// A pointer to its first byte, which stays valid when the block is moved. Whoever writes
    /// through it has to heed [`must_stay_initialized`](Self::must_stay_initialized).
    pub const fn as_ptr(&self) -> NonNull<u8> {
        self.start
    }

    /// The memory that it lies in.
    pub const fn tier(&self) -> Tier {
        self.tier
    }

    /// Labels it with a memory. An arena of several memories does so before handing it out.
    pub const fn in_tier(self, tier: Tier) -> Self {
        Self { tier, ..self }
    }

    /// Its bytes, or none if they [must stay initialized](Self::must_stay_initialized).
    pub const fn bytes(&mut self) -> &mut [MaybeUninit<u8>] {
        if self.initialized {
            return &mut [];
        }
        // SAFETY: the block owns the bytes, and stays borrowed while they are.
        unsafe { core::slice::from_raw_parts_mut(self.start.as_ptr().cast(), self.len) }
    }

    /// Lends all its bytes to `f`, for values of any type. If they
    /// [must stay initialized](Self::must_stay_initialized), they are zeroed afterwards.
    ///
    /// ```
    /// use core::mem::MaybeUninit;
    ///
    /// let mut bytes = [7u8; 4];
    /// arenite_arena::Block::from(&mut bytes).with_bytes(|it| it.fill(MaybeUninit::uninit()));
    /// assert_eq!(bytes, [0; 4]);
    /// ```
    #[inline(always)]
    pub fn with_bytes<R>(&mut self, f: impl FnOnce(&mut [MaybeUninit<u8>]) -> R) -> R {
        /// It also runs if `f` unwinds.
        struct Zeroing<'b, 'buf>(&'b mut Block<'buf>);

        impl Drop for Zeroing<'_, '_> {
            fn drop(&mut self) {
                if self.0.initialized {
                    // SAFETY: the block owns the bytes, and they are no longer lent.
                    unsafe { self.0.start.write_bytes(0, self.0.len) };
                }
            }
        }

        let guard = Zeroing(self);
        // SAFETY: the block owns the bytes. The loan cannot outlive `f`, and the guard then makes
        // them valid as `u8` again.
        f(unsafe { core::slice::from_raw_parts_mut(guard.0.start.as_ptr().cast(), guard.0.len) })
    }

    /// Keeps its [`bytes`](Self::bytes) for all of `'buf`. A block made from them again is not the
    /// arena's own, so the arena may refuse it.
    pub const fn leak(self) -> &'buf mut [MaybeUninit<u8>] {
        if self.initialized {
            return &mut [];
        }
        // SAFETY: the block owns the bytes for `'buf`, and is consumed.
        unsafe { core::slice::from_raw_parts_mut(self.start.as_ptr().cast(), self.len) }
    }
}

impl<'buf> From<&'buf mut [MaybeUninit<u8>]> for Block<'buf> {
    #[inline]
    fn from(bytes: &'buf mut [MaybeUninit<u8>]) -> Self {
        let len = bytes.len();
        // SAFETY: the reference is exclusive for `'buf`, and is consumed.
        unsafe { Self::new(NonNull::from(bytes).cast(), len, len) }
    }
}

impl<'buf, const N: usize> From<&'buf mut [MaybeUninit<u8>; N]> for Block<'buf> {
    fn from(bytes: &'buf mut [MaybeUninit<u8>; N]) -> Self {
        bytes.as_mut_slice().into()
    }
}

impl<'buf, const N: usize> From<&'buf mut Buffer<N>> for Block<'buf> {
    fn from(buffer: &'buf mut Buffer<N>) -> Self {
        buffer.bytes().into()
    }
}

/// The block [must stay initialized](Block::must_stay_initialized). For one that holds any type,
/// pass a `'static` array as a slice.
impl<'buf, const N: usize> From<&'buf mut [u8; N]> for Block<'buf> {
    fn from(bytes: &'buf mut [u8; N]) -> Self {
        Self::of_initialized(bytes)
    }
}

/// For a shorter borrow, see [`Single::from_bytes`](crate::Single::from_bytes) and
/// [`lend`](crate::lend).
impl From<&'static mut [u8]> for Block<'_> {
    fn from(bytes: &'static mut [u8]) -> Self {
        let len = bytes.len();
        // SAFETY: the reference is exclusive for good, so nobody reads the bytes as `u8` again.
        unsafe { Self::new(NonNull::from(bytes).cast(), len, len) }
    }
}
