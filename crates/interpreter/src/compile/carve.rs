//! Cuts typed tables out of a block of planning memory, or only adds up their sizes.
//!
//! Each stage describes its tables once, and the same description gives both their size and the
//! tables, so the two cannot disagree. Records hold no `usize`, so sizes are alike on all targets.

use core::mem::{self, MaybeUninit};

use arenite_arena::Slice;

use crate::program::padded;

/// Bytes of planning memory, from a 16-byte boundary.
pub(crate) type Bytes = [MaybeUninit<u8>];

/// Every table starts on such a boundary.
const ALIGN: u64 = 8;

#[derive(Default)]
pub(crate) struct Carver<'a> {
    rest: &'a mut Bytes,
    total: u64,
}

impl<'a> Carver<'a> {
    pub(crate) fn new(block: &'a mut Bytes) -> Self {
        Self { rest: block, total: 0 }
    }

    /// The size of the block that `describe` needs.
    #[inline]
    pub(crate) fn measure<T>(describe: impl FnOnce(&mut Carver<'a>) -> T) -> u64 {
        let mut carver = Carver::default();
        describe(&mut carver);
        padded(carver.total)
    }

    /// A table of `len` copies of `blank`; empty while measuring.
    #[inline(never)]
    pub(crate) fn table<T: Copy>(&mut self, len: usize, blank: T) -> &'a mut [T] {
        const { assert!(align_of::<T>() <= ALIGN as usize) };
        let bytes = self.take(len, size_of::<T>());
        Slice::new(bytes.into(), len, |_| blank).map(Slice::leak).unwrap_or_default()
    }

    #[inline(never)]
    fn take(&mut self, len: usize, size: usize) -> &'a mut Bytes {
        let bytes = (len as u64 * size as u64).next_multiple_of(ALIGN);
        self.total += bytes;
        let bytes = usize::try_from(bytes).unwrap_or(usize::MAX);
        let (table, rest) =
            mem::take(&mut self.rest).split_at_mut_checked(bytes).unwrap_or_default();
        self.rest = rest;
        table
    }
}

/// Drops the rows of a table from `len` on.
pub(crate) fn truncate<T>(table: &mut &mut [T], len: usize) {
    *table = mem::take(table).get_mut(..len).unwrap_or_default();
}

/// A table that fills from the front. Without room it still counts, which is how a dry run of
/// lowering learns the sizes of the real tables.
pub(crate) struct Filling<'a, T> {
    rows: &'a mut [T],
    len: usize,
}

impl<T> Default for Filling<'_, T> {
    fn default() -> Self {
        Self { rows: &mut [], len: 0 }
    }
}

impl<'a, T: Copy> Filling<'a, T> {
    pub(crate) fn new(rows: &'a mut [T]) -> Self {
        Self { rows, len: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Appends a row, and returns where it is.
    pub(crate) fn push(&mut self, row: T) -> usize {
        if let Some(place) = self.rows.get_mut(self.len) {
            *place = row;
        }
        self.reserve(1)
    }

    /// Appends `rows`, and returns where they start.
    pub(crate) fn extend(&mut self, rows: &[T]) -> usize {
        let start = self.reserve(rows.len());
        if let Some(room) = self.rows.get_mut(start..self.len) {
            room.copy_from_slice(rows);
        }
        start
    }

    /// Appends blank rows, and returns where they start.
    pub(crate) fn reserve(&mut self, count: usize) -> usize {
        let start = self.len;
        self.len = start.saturating_add(count);
        start
    }

    /// The position of the last of the `recent` newest rows that `matches`.
    pub(crate) fn find_recent(&self, recent: usize, matches: impl Fn(&T) -> bool) -> Option<usize> {
        let mut rows = self.filled().iter().enumerate().rev().take(recent);
        rows.find(|(_, row)| matches(row)).map(|(index, _)| index)
    }

    /// Drops the rows from `len` on.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Whether every row found room.
    pub(crate) fn is_whole(&self) -> bool {
        self.len <= self.rows.len()
    }

    pub(crate) fn filled(&self) -> &[T] {
        self.rows.get(..self.len).unwrap_or_default()
    }

    pub(crate) fn filled_mut(&mut self) -> &mut [T] {
        self.rows.get_mut(..self.len).unwrap_or_default()
    }

    pub(crate) fn into_filled(self) -> &'a mut [T] {
        self.rows.get_mut(..self.len).unwrap_or_default()
    }

    /// The same rows, as an empty table.
    pub(crate) fn reborrow(&mut self) -> Filling<'_, T> {
        Filling::new(self.rows)
    }
}

#[cfg(test)]
pub(crate) fn leaked<T>(describe: impl Fn(&mut Carver<'static>) -> T) -> T {
    describe(&mut Carver::new(leaked_block(Carver::measure(&describe))))
}

#[cfg(test)]
pub(crate) fn leaked_block(bytes: u64) -> &'static mut Bytes {
    let block = std::vec![MaybeUninit::uninit(); bytes as usize + 16].leak();
    let skipped = block.as_ptr().addr().wrapping_neg() % 16;
    &mut block[skipped..][..bytes as usize]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_description_gives_the_size_and_the_tables() {
        let describe = |carver: &mut Carver<'static>| (carver.table(3, 7u8), carver.table(2, 9u64));
        assert_eq!(Carver::measure(describe), 32);
        assert_eq!(leaked(describe), (&mut [7, 7, 7][..], &mut [9, 9][..]));
    }

    #[test]
    fn a_table_without_room_still_counts() {
        let mut rows = [0; 2];
        let mut table = Filling::new(&mut rows);
        assert_eq!((table.push(5), table.is_whole()), (0, true));
        assert_eq!((table.extend(&[6, 7]), table.len(), table.is_whole()), (1, 3, false));
    }
}
