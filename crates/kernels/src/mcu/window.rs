//! Walking the windows of a band, with no test for padding in any inner loop.

use core::ops::Range;

use crate::{Axis, Fault, Rows};

/// One copy of [`Axis::taps`] for all kernels.
#[inline(never)]
pub(crate) fn taps(axis: &Axis, at: usize) -> Range<usize> {
    axis.taps(at)
}

/// The taps of output `at` that read no padding, and how many outputs from there, below `end`, have
/// the same. The axis has passed its check.
#[inline(always)]
pub(crate) fn alike(axis: &Axis, at: usize, end: usize) -> (Range<usize>, usize) {
    match axis.unpadded_run(at) {
        Some(count) => (0..axis.filter(), count.min(end - at)),
        None => (taps(axis, at), 1),
    }
}

/// The input that a tap of an output reads, if that is not padding.
#[inline(always)]
pub(crate) fn source(axis: &Axis, output: usize, tap: usize) -> usize {
    axis.origin(output).wrapping_add(tap.wrapping_mul(axis.dilation.into()))
}

/// Finds input rows, and remembers the last stretch of them that lay back to back.
pub(crate) struct RowFinder<'a> {
    rows: &'a Rows<'a>,
    first: usize,
    count: usize,
    bytes: &'a [u8],
}

impl<'a> RowFinder<'a> {
    pub(crate) fn new(rows: &'a Rows<'a>) -> Self {
        Self { rows, first: 0, count: 0, bytes: &[] }
    }

    #[inline(always)]
    pub(crate) fn row_bytes(&self) -> usize {
        self.rows.row_bytes()
    }

    /// Bytes that start with the whole of `row`.
    #[inline(always)]
    pub(crate) fn find(&mut self, row: usize) -> Result<&'a [u8], Fault> {
        if row.wrapping_sub(self.first) >= self.count {
            self.seek(row)?;
        }
        self.bytes.get((row - self.first) * self.row_bytes()..).ok_or(Fault::Shape)
    }

    /// The number of rows from `row`, which has just been found, that lie back to back.
    #[inline(always)]
    pub(crate) fn following(&self, row: usize) -> usize {
        self.first + self.count - row
    }

    #[inline(never)]
    fn seek(&mut self, row: usize) -> Result<(), Fault> {
        (self.bytes, self.count) = self.rows.run(row..self.rows.range().end)?;
        self.first = row;
        Ok(())
    }
}
