use core::fmt;
use core::mem::MaybeUninit;

/// `N` uninitialised bytes, aligned to 16, for a `static` or the stack.
///
/// ```
/// let mut buffer = arenite_arena::Buffer::<4096>::new();
/// let arena = arenite_arena::Single::new(&mut buffer);
/// ```
#[repr(C, align(16))]
pub struct Buffer<const N: usize>([MaybeUninit<u8>; N]);

impl<const N: usize> Buffer<N> {
    /// A buffer that costs nothing to make.
    pub const fn new() -> Self {
        Self([MaybeUninit::uninit(); N])
    }

    /// Its bytes.
    pub const fn bytes(&mut self) -> &mut [MaybeUninit<u8>] {
        &mut self.0
    }
}

impl<const N: usize> Default for Buffer<N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const N: usize> fmt::Debug for Buffer<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{N}>")
    }
}

/// Lends initialised bytes, such as a frame buffer, as memory for an arena.
///
/// They are all zero afterwards, because an arena may leave uninitialised bytes behind.
///
/// ```
/// use arenite_arena::{ArenaExt, Category, Single, lend};
///
/// let mut frame = [0xFF; 256];
/// let sum = lend(&mut frame, |bytes| {
///     let numbers = Single::new(bytes).slice(Category::Planning, 10, |i| i);
///     numbers.map(|numbers| numbers.iter().sum::<usize>())
/// });
/// assert_eq!((sum, frame), (Ok(45), [0; 256]));
/// ```
pub fn lend<R>(bytes: &mut [u8], f: impl FnOnce(&mut [MaybeUninit<u8>]) -> R) -> R {
    struct ZeroOnDrop<'a>(&'a mut [MaybeUninit<u8>]);

    impl Drop for ZeroOnDrop<'_> {
        fn drop(&mut self) {
            self.0.fill(MaybeUninit::new(0));
        }
    }

    // SAFETY: the layouts are the same, and the guard initialises every byte again before the
    // borrow ends, also if `f` unwinds.
    let guard = ZeroOnDrop(unsafe { &mut *(core::ptr::from_mut(bytes) as *mut [MaybeUninit<u8>]) });
    f(guard.0)
}
