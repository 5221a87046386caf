//! Cuts typed tables out of a block of planning memory, or only adds up their sizes.
//!
//! Each stage describes its tables once, and the same description gives both the closed-form size
//! and the tables, so the two cannot disagree.

use core::mem;

use bytemuck::Pod;

/// Every table starts on such a boundary.
const ALIGN: u64 = 8;

pub(crate) struct Carver<'a> {
    rest: &'a mut [u8],
    total: u64,
}

impl<'a> Carver<'a> {
    pub(crate) fn new(block: &'a mut [u8]) -> Self {
        Self { rest: block, total: 0 }
    }

    /// The bytes that `describe` carves.
    pub(crate) fn measure(describe: impl FnOnce(&mut Carver<'a>)) -> u64 {
        let mut carver = Carver::new(&mut []);
        describe(&mut carver);
        carver.total
    }

    /// A table of `len` items with unspecified contents; empty while measuring.
    pub(crate) fn table<T: Pod>(&mut self, len: usize) -> &'a mut [T] {
        bytemuck::try_cast_slice_mut(self.bytes(len as u64 * size_of::<T>() as u64))
            .unwrap_or_default()
    }

    pub(crate) fn bytes(&mut self, len: u64) -> &'a mut [u8] {
        let room = len.next_multiple_of(ALIGN);
        self.total += room;
        let split = mem::take(&mut self.rest).split_at_mut_checked(clamp(room));
        let (table, rest) = split.unwrap_or_default();
        self.rest = rest;
        table.get_mut(..clamp(len)).unwrap_or_default()
    }
}

pub(crate) fn clamp(bytes: u64) -> usize {
    usize::try_from(bytes).unwrap_or(usize::MAX)
}

/// A table that fills from the front. Without room it still counts, which is how a dry run of
/// lowering learns the sizes of the real tables.
pub(crate) struct Filling<'a, T> {
    items: &'a mut [T],
    len: usize,
}

impl<T> Default for Filling<'_, T> {
    fn default() -> Self {
        Self { items: &mut [], len: 0 }
    }
}

impl<'a, T: Copy> Filling<'a, T> {
    pub(crate) fn new(items: &'a mut [T]) -> Self {
        Self { items, len: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn push(&mut self, item: T) -> usize {
        self.extend(&[item])
    }

    /// Appends an item with unspecified contents, and returns where it is.
    pub(crate) fn reserve(&mut self) -> usize {
        self.len += 1;
        self.len - 1
    }

    /// Appends `items`, and returns where they start.
    pub(crate) fn extend(&mut self, items: &[T]) -> usize {
        let start = self.len;
        self.len = start.saturating_add(items.len());
        if let Some(room) = self.items.get_mut(start..self.len) {
            room.copy_from_slice(items);
        }
        start
    }

    pub(crate) fn filled(&self) -> &[T] {
        self.items.get(..self.len).unwrap_or_default()
    }

    pub(crate) fn filled_mut(&mut self) -> &mut [T] {
        self.items.get_mut(..self.len).unwrap_or_default()
    }

    /// What was written, unless something found no room.
    pub(crate) fn finish(self) -> Option<&'a mut [T]> {
        self.items.get_mut(..self.len)
    }
}
