use core::any::TypeId;
use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use super::Block;

/// A block that holds initialised values, and dereferences to `[T]`.
///
/// ```
/// use arenite_arena::{Arena, ArenaExt, Buffer, Category, Single};
///
/// let mut buffer = Buffer::<64>::new();
/// let mut arena = Single::new(&mut buffer);
/// let mut odd = arena.slice(Category::Other, 3, |i| 2 * i + 1)?;
/// odd.reverse();
/// assert_eq!(*odd, [5, 3, 1]);
/// assert!(arena.release(odd.into_block()).is_ok());
/// # Ok::<(), arenite_arena::OutOfMemory>(())
/// ```
#[must_use = "a slice that is dropped is never reused"]
pub struct Slice<'buf, T> {
    block: Block<'buf>,
    len: usize,
    values: PhantomData<T>,
}

impl<'buf, T> Slice<'buf, T> {
    /// Writes `fill(0)` to `fill(len - 1)` at the start of a block.
    ///
    /// No destructor ever runs, so a `T` that has one does not compile.
    ///
    /// # Errors
    /// Returns the block if it is too short or misaligned, or if it
    /// [must stay initialized](Block::must_stay_initialized) and `T` is no primitive number.
    #[inline]
    pub fn new(
        block: Block<'buf>,
        len: usize,
        mut fill: impl FnMut(usize) -> T,
    ) -> Result<Self, Block<'buf>> {
        const { assert!(!core::mem::needs_drop::<T>(), "an arena never runs destructors") };
        let start = block.start.cast::<T>();
        let fits = len.checked_mul(size_of::<T>()).is_some_and(|size| size <= block.len);
        if !fits || !start.is_aligned() || !block.may_hold::<T>() {
            return Err(block);
        }
        for index in 0..len {
            // SAFETY: the block is aligned for `T` and owns room for `len` of them.
            unsafe { start.add(index).write(fill(index)) };
        }
        Ok(Self { block, len, values: PhantomData })
    }

    /// The block underneath, for its tier and its size with padding.
    pub const fn block(&self) -> &Block<'buf> {
        &self.block
    }

    /// Forgets the values, so that the block can be released or reused.
    pub fn into_block(self) -> Block<'buf> {
        self.block
    }

    /// Keeps the values for all of `'buf`.
    pub fn leak(self) -> &'buf mut [T] {
        // SAFETY: `new` initialised `len` values in bytes that are owned for `'buf`.
        unsafe { core::slice::from_raw_parts_mut(self.block.start.cast().as_ptr(), self.len) }
    }
}

impl Block<'_> {
    /// Whether every value of `T` leaves its bytes as their owner needs them.
    #[inline]
    pub(crate) fn may_hold<T>(&self) -> bool {
        macro_rules! is_one_of {
            ($($number:ty)*) => { $(typeid::of::<T>() == TypeId::of::<$number>())||* };
        }
        !self.initialized || is_one_of!(u8 i8 u16 i16 u32 i32 u64 i64 u128 i128 usize isize f32 f64)
    }
}

impl<T> Deref for Slice<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: `new` initialised `len` values in bytes that the slice owns.
        unsafe { core::slice::from_raw_parts(self.block.start.cast().as_ptr(), self.len) }
    }
}

impl<T> DerefMut for Slice<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and the slice is borrowed exclusively.
        unsafe { core::slice::from_raw_parts_mut(self.block.start.cast().as_ptr(), self.len) }
    }
}

impl<T: fmt::Debug> fmt::Debug for Slice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
