//! The patches of a convolution: gathered a few at a time, unless the input already is their matrix.

use core::{hint::black_box, ops::Range};

use super::LineLoops;
use super::operands::Lines;
use super::project::Strided;
use super::window::{RowFinder, alike, source};
use crate::block::blocks;
use crate::fault::{Fault, require};
use crate::portable::conv::patch_bytes;
use crate::{ConvJob, ConvSpec, Layer, Rows, RowsMut};

/// Makes a pass for each block of a job that has passed its check, and whose values are `T`.
///
/// It calls `project` with the block's units, some patches, their number, and the output from the
/// first unit of the first of those pixels.
#[inline(always)]
pub(crate) fn for_each<C: LineLoops, T>(
    job: &mut ConvJob<'_>,
    mut project: impl FnMut(Range<usize>, Strided<'_>, usize, &mut [u8]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let (spec, rows) = (job.spec, job.output.range());
    let (outputs, patch) = (spec.group_channels().1, patch_bytes(spec));
    let limit = job.scratch.len().checked_div(patch).unwrap_or(usize::MAX);
    for units in blocks(0..spec.output_channels(), outputs, job.block.filters(Layer::Conv(spec))) {
        let group = units.start / outputs.max(1);
        let mut patches = Patches::new::<T>(spec, &job.input, (rows.start, group), patch, limit);
        while patches.row() < rows.end {
            let (output, pixels) = patches.peek::<T>(&mut job.output)?;
            let output = output.get_mut(units.start * size_of::<T>()..).unwrap_or_default();
            project(units.clone(), patches.take::<C>(pixels, job.scratch)?, pixels, output)?;
        }
    }
    Ok(())
}

/// Walks the windows of one group of a convolution that has passed its check.
pub(crate) struct Patches<'a> {
    pub spec: &'a ConvSpec,
    finder: RowFinder<'a>,
    /// In bytes: a pixel of the input, the group's part of it, and where that starts.
    pixel: usize,
    tap: usize,
    skipped: usize,
    /// In bytes: a patch, or 0 if the input is read in place.
    patch: usize,
    /// The byte that stands for padding.
    zero: u8,
    /// The most pixels to take at once.
    limit: usize,
    /// The next output.
    row: usize,
    x: usize,
}

impl<'a> Patches<'a> {
    /// Starts at `row` of the output, and takes at most `limit` pixels at once. The values are `T`,
    /// and `patch` is the layer's `patch_bytes`.
    #[inline(always)]
    pub(crate) fn new<T>(
        spec: &'a ConvSpec,
        input: &'a Rows<'a>,
        (row, group): (usize, usize),
        patch: usize,
        limit: usize,
    ) -> Self {
        let (pixel, tap) =
            (spec.input_channels() * size_of::<T>(), spec.group_channels().0 * size_of::<T>());
        let zero = if size_of::<T>() == 1 { spec.arithmetic.input_zero_point as u8 } else { 0 };
        let (finder, skipped) = (RowFinder::new(input), group * tap);
        Self { spec, finder, pixel, tap, skipped, patch, zero, limit, row, x: 0 }
    }

    /// The row in which the next chunk starts.
    #[inline(always)]
    pub(crate) fn row(&self) -> usize {
        self.row
    }

    /// The output from the next pixel on, and how many pixels to [`take`](Self::take) for it.
    #[inline(always)]
    pub(crate) fn peek<'o, T>(
        &mut self,
        output: &'o mut RowsMut<'_>,
    ) -> Result<(&'o mut [u8], usize), Fault> {
        let (spec, width, end) = (self.spec, self.spec.x.output(), output.range().end);
        let (output, rows) = output.run(self.row..end)?;
        if self.patch > 0 {
            let output = output.get_mut(self.x * spec.output_channels() * size_of::<T>()..);
            return Ok((output.unwrap_or_default(), (rows * width - self.x).min(self.limit)));
        }
        // Rows that follow each other on both sides make one matrix.
        let first = self.top();
        self.finder.find(first)?;
        let unstrided = spec.x.input == spec.x.output && spec.y.input == spec.y.output;
        Ok((output, width * if unstrided { rows.min(self.finder.following(first)) } else { 1 }))
    }

    /// The patches of the next `pixels`: in the input, or gathered in `room`.
    #[inline(always)]
    pub(crate) fn take<'c, C: LineLoops>(
        &'c mut self,
        pixels: usize,
        room: &'c mut [u8],
    ) -> Result<Strided<'c>, Fault> {
        let width = self.spec.x.output();
        if self.patch == 0 {
            let bytes = self.finder.find(self.top())?.get(self.skipped..).unwrap_or_default();
            self.row += pixels / width.max(1);
            return Ok(Strided {
                bytes,
                step: self.pixel * if width == 1 { 1 } else { self.spec.x.stride() },
            });
        }
        require(pixels > 0 && pixels * self.patch <= room.len())?;
        let mut done = 0;
        while done < pixels {
            let free = room.get_mut(done * self.patch..).unwrap_or_default();
            done += self.gather::<C>(pixels - done, free)?;
        }
        Ok(Strided { bytes: room, step: self.patch })
    }

    /// The input row that tap 0 of the next output reads. It wraps below zero.
    #[inline(always)]
    fn top(&self) -> usize {
        let (image, y) = self.spec.y.locate(self.row);
        image.wrapping_add(self.spec.y.origin(y))
    }

    /// Copies the windows of the next outputs that have the same taps, at `most`, and counts them.
    #[inline(always)]
    fn gather<C: LineLoops>(&mut self, most: usize, free: &mut [u8]) -> Result<usize, Fault> {
        // Or the compiler copies each field to the stack ahead of the caller's loop.
        let this = black_box(self);
        let Self { spec: ConvSpec { y: rows, x: across, .. }, pixel, tap, patch, row, x, .. } =
            *this;
        let (top, y) = (this.top(), rows.locate(row).1);
        let (taps_y, (taps_x, count)) =
            (alike(rows, y, y).0, alike(across, x, across.output().min(x + most)));
        (this.row, this.x) =
            if x + count < across.output() { (row, x + count) } else { (row + 1, 0) };
        let patches = free.get_mut(..count * patch).ok_or(Fault::Shape)?;
        let (height, width) = (taps_y.end - taps_y.start, taps_x.end - taps_x.start);
        if height * width * tap < patch {
            C::fill(patches, this.zero);
        }
        let (line, adjacent) = (across.filter() * tap, tap == pixel && across.dilation == 1);
        let skipped =
            source(across, x, taps_x.start).wrapping_mul(pixel).wrapping_add(this.skipped);
        let (mut tap_y, patches) =
            (taps_y.start, patches.as_mut_ptr().wrapping_add(taps_x.start * tap));
        while tap_y < taps_y.end && width > 0 {
            let first = top.wrapping_add(tap_y.wrapping_mul(rows.dilation()));
            let from = this.finder.find(first)?.as_ptr().wrapping_add(skipped);
            let sheets = if adjacent && rows.dilation == 1 {
                this.finder.following(first).min(taps_y.end - tap_y)
            } else {
                1
            };
            // A sheet is a row of taps if those are adjacent, and otherwise a single tap.
            let (from_sheet, to_sheet, len, repeats) = match adjacent {
                true => (this.finder.row_bytes(), line, width * tap, sheets),
                false => (pixel.wrapping_mul(across.dilation()), tap, tap, width),
            };
            let from = (from, pixel.wrapping_mul(across.stride()), from_sheet);
            let to = (patches.wrapping_add(tap_y * line), patch, to_sheet);
            // SAFETY: the job's check has matched the rows with the layer, these taps read no padding
            // for any of the pixels, and each pixel has a whole patch.
            C::copy(&unsafe { Lines::in_sheets(from, to, [len, count, repeats]) });
            tap_y += sheets;
        }
        Ok(count)
    }
}
