//! The patches of a convolution: gathered a few at a time, unless the input already is their matrix.

use core::ops::Range;

use super::Core;
use super::operands::Lines;
use super::project::Strided;
use super::window::{self, Finder, alike, source};
use crate::fault::{Fault, require};
use crate::{ConvSpec, Rows, RowsMut};

/// Walks the windows of one group of a convolution that has passed its check.
pub(super) struct Patches<'a> {
    spec: &'a ConvSpec,
    finder: Finder<'a>,
    /// In bytes: a pixel of the input, the group's part of it, and where that starts.
    pixel: usize,
    tap: usize,
    skipped: usize,
    /// In bytes: a patch, or 0 if the input is read in place, and a pixel of the output.
    patch: usize,
    output_pixel: usize,
    /// The byte that stands for padding.
    zero: u8,
    /// The most pixels to take at once.
    limit: usize,
    /// The next output.
    row: usize,
    x: usize,
}

/// The patches of some pixels, and the output from the first of them on.
pub(super) struct Chunk<'a> {
    pub inputs: Strided<&'a [u8]>,
    pub output: &'a mut [u8],
    pub pixels: usize,
}

impl<'a> Patches<'a> {
    /// Starts at `row` of the output, and takes at most `limit` pixels at once. The values are `T`,
    /// and `patch` is the layer's `patch_bytes`.
    #[inline(always)]
    pub(super) fn new<T>(
        spec: &'a ConvSpec,
        input: &'a Rows<'a>,
        (row, group): (usize, usize),
        patch: usize,
        limit: usize,
    ) -> Self {
        let [pixel, tap, output_pixel] = [
            spec.input_channels() * size_of::<T>(),
            spec.group_channels().0 * size_of::<T>(),
            spec.output_channels() * size_of::<T>(),
        ];
        let zero = if size_of::<T>() == 1 { spec.arithmetic.input_zero_point as u8 } else { 0 };
        let (finder, skipped) = (Finder::new(input), group * tap);
        Self { spec, finder, pixel, tap, skipped, patch, output_pixel, zero, limit, row, x: 0 }
    }

    /// The row in which the next chunk starts.
    #[inline(always)]
    pub(super) fn row(&self) -> usize {
        self.row
    }

    /// Takes the next pixels whose outputs follow each other in memory.
    #[inline(never)]
    pub(super) fn next<'c, C: Core>(
        &'c mut self,
        output: &'c mut RowsMut<'_>,
        room: &'c mut [u8],
    ) -> Result<Chunk<'c>, Fault> {
        let (spec, width, end) = (self.spec, self.spec.x.output(), output.range().end);
        let (output, rows) = output.run(self.row..end)?;
        if self.patch == 0 {
            let (image, y) = spec.y.locate(self.row);
            let first = image.wrapping_add(spec.y.origin(y));
            let bytes = self.finder.find(first)?.get(self.skipped..).unwrap_or_default();
            let unstrided = spec.x.input == spec.x.output && spec.y.input == spec.y.output;
            let rows = if unstrided { rows.min(self.finder.following(first)) } else { 1 };
            self.row += rows;
            let step = self.pixel * if width == 1 { 1 } else { spec.x.stride() };
            return Ok(Chunk { inputs: Strided { bytes, step }, output, pixels: rows * width });
        }
        let pixels = (rows * width - self.x).min(self.limit);
        require(pixels > 0 && pixels * self.patch <= room.len())?;
        let output = output.get_mut(self.x * self.output_pixel..).unwrap_or_default();
        let (mut free, mut left) = (&mut *room, pixels);
        while left > 0 {
            let columns = self.x..width.min(self.x + left);
            (left, self.x) = (left - (columns.end - columns.start), columns.end);
            self.gather::<C>(columns, &mut free)?;
            if self.x == width {
                (self.row, self.x) = (self.row + 1, 0);
            }
        }
        Ok(Chunk { inputs: Strided { bytes: room, step: self.patch }, output, pixels })
    }

    /// Copies the windows of some outputs of the current row to the start of `free`, which shrinks.
    #[inline(always)]
    fn gather<C: Core>(
        &mut self,
        mut columns: Range<usize>,
        free: &mut &mut [u8],
    ) -> Result<(), Fault> {
        let Self { spec, pixel, tap, patch, .. } = *self;
        let ConvSpec { y: rows, x: across, .. } = spec;
        let (line, step) = (across.filter() * tap, pixel.wrapping_mul(across.stride()));
        let (image, y) = rows.locate(self.row);
        let taps_y = window::taps(rows, y);
        while !columns.is_empty() {
            let (taps_x, count) = alike(across, columns.start, columns.end);
            let these = free.split_off_mut(..count * patch).ok_or(Fault::Shape)?;
            let (height, width) = (taps_y.end - taps_y.start, taps_x.end - taps_x.start);
            if height * width * tap < patch {
                C::fill(these, self.zero);
            }
            let (mut tap_y, start) = (taps_y.start, source(across, columns.start, taps_x.start));
            while tap_y < taps_y.end && width > 0 {
                let first = image.wrapping_add(source(rows, y, tap_y));
                let from =
                    self.finder.find(first)?.as_ptr().wrapping_add(start * pixel + self.skipped);
                let to = these.as_mut_ptr().wrapping_add(tap_y * line + taps_x.start * tap);
                let adjacent = tap == pixel && across.dilation == 1;
                let sheets = if adjacent && rows.dilation == 1 {
                    self.finder.following(first).min(taps_y.end - tap_y)
                } else {
                    1
                };
                // A sheet is a row of taps if those are adjacent, and otherwise a single tap.
                let (from_sheet, to_sheet, len, repeats) = match adjacent {
                    true => (self.finder.row_bytes(), line, width * tap, sheets),
                    false => (pixel.wrapping_mul(across.dilation()), tap, tap, width),
                };
                // SAFETY: the job's check has matched the rows with the layer, these taps read no
                // padding for any of the pixels, and each pixel has a whole patch.
                let lines = unsafe {
                    Lines::in_sheets(
                        (from, step, from_sheet),
                        (to, patch, to_sheet),
                        [len, count, repeats],
                    )
                };
                C::copy(&lines);
                tap_y += sheets;
            }
            columns.start += count;
        }
        Ok(())
    }
}
