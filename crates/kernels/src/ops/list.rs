//! A list with an entry for each axis, which a program can store as it is.

use bytemuck::{Pod, Zeroable};

/// The most dimensions of a tensor, and one more for the bytes of an element.
const CAPACITY: usize = 9;

/// Entries must have an alignment of 1. Only [`Self::used_bytes`] matter; the rest may be anything.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct List<T> {
    count: u8,
    entries: [T; CAPACITY],
}

impl<T: Pod> Default for List<T> {
    fn default() -> Self {
        Self::zeroed()
    }
}

impl<T: Pod> List<T> {
    /// Adds an entry, if there is room.
    pub fn append(&mut self, entry: T) {
        if usize::from(self.count) < CAPACITY {
            self.entries[usize::from(self.count)] = entry;
            self.count += 1;
        }
    }

    /// Removes the last entry.
    pub(super) fn pop(&mut self) {
        self.count = self.count.saturating_sub(1);
    }

    #[inline]
    pub fn as_slice(&self) -> &[T] {
        const { assert!(align_of::<T>() == 1) };
        let entries = self.used_bytes().get(1..).unwrap_or_default();
        bytemuck::try_cast_slice(entries).unwrap_or_default()
    }

    /// The count and the entries.
    #[inline]
    pub fn used_bytes(&self) -> &[u8] {
        let len = 1 + usize::from(self.count) * size_of::<T>();
        bytemuck::bytes_of(self).get(..len).unwrap_or_default()
    }
}

impl<T: Pod> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        let mut list = Self::default();
        entries.into_iter().for_each(|entry| list.append(entry));
        list
    }
}
