use core::fmt;

use bytemuck::{Pod, Zeroable};

/// A value at any address. A model may lie anywhere in flash, so its constants promise no
/// alignment; reading through this type makes that a non-issue for every kernel.
///
/// ```
/// use arenite_kernels::Unaligned;
///
/// let bytes = [0xff, 2, 0, 3, 0];
/// let values = Unaligned::<i16>::slice(&bytes[1..]);
/// assert_eq!(values[1].get(), 3);
/// ```
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Unaligned<T>(T);

impl<T: Pod> Unaligned<T> {
    /// Wraps a value.
    #[inline(always)]
    pub const fn new(value: T) -> Self {
        Self(value)
    }

    /// Reads the value.
    #[inline(always)]
    pub fn get(&self) -> T {
        self.0
    }

    /// Replaces the value.
    #[inline(always)]
    pub fn set(&mut self, value: T) {
        self.0 = value;
    }

    /// Views bytes as values; bytes left over at the end are ignored.
    #[inline(always)]
    pub fn slice(bytes: &[u8]) -> &[Self] {
        let whole = bytes.len() - bytes.len() % size_of::<T>().max(1);
        bytemuck::try_cast_slice(&bytes[..whole]).unwrap_or_default()
    }

    /// Views bytes as mutable values; bytes left over at the end are ignored.
    #[inline(always)]
    pub fn slice_mut(bytes: &mut [u8]) -> &mut [Self] {
        let whole = bytes.len() - bytes.len() % size_of::<T>().max(1);
        bytemuck::try_cast_slice_mut(&mut bytes[..whole]).unwrap_or_default()
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Unaligned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
