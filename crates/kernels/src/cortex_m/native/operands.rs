//! What the assembly reads. The order of the fields is part of it.

use core::{marker::PhantomData, mem::MaybeUninit};

use super::scaling::Scaling;
use crate::fault::{Fault, require};

/// Whether `len` bytes hold `count` lines, at least one, of `line` bytes and `step` apart.
#[inline(always)]
pub(super) fn holds(len: usize, count: usize, line: usize, step: usize) -> bool {
    count > 0 && line > 0 && (count - 1) as u64 * step as u64 + line as u64 <= len as u64
}

/// Equal lines of bytes, each with a target. There is at least one, and none is empty.
#[repr(C)]
pub(in crate::cortex_m) struct Lines<'a> {
    from: *const u8,
    to: *mut u8,
    len: usize,
    count: usize,
    from_step: usize,
    to_step: usize,
    /// How often all lines are repeated, and how far each side moves on.
    sheets: [usize; 3],
    borrows: PhantomData<&'a mut [u8]>,
}

impl<'a> Lines<'a> {
    /// Each side is a slice and the distance between its lines.
    #[inline(always)]
    pub(super) fn new(
        (from, from_step): (&'a [u8], usize),
        (to, to_step): (&'a mut [u8], usize),
        len: usize,
        count: usize,
    ) -> Result<Self, Fault> {
        require(holds(from.len(), count, len, from_step) && holds(to.len(), count, len, to_step))?;
        let (from, to) = (from.as_ptr(), to.as_mut_ptr());
        Ok(Self {
            from,
            to,
            len,
            count,
            from_step,
            to_step,
            sheets: [1, 0, 0],
            borrows: PhantomData,
        })
    }

    /// Sheets of lines. Each side is a start, and the distances between its lines and its sheets.
    ///
    /// # Safety
    /// No count is zero, and every line lies in memory that is borrowed for `'a`.
    #[inline(always)]
    pub(super) unsafe fn in_sheets(
        (from, from_step, from_sheet): (*const u8, usize, usize),
        (to, to_step, to_sheet): (*mut u8, usize, usize),
        [len, count, sheets]: [usize; 3],
    ) -> Self {
        let sheets = [sheets, from_sheet, to_sheet];
        Self { from, to, len, count, from_step, to_step, sheets, borrows: PhantomData }
    }

    /// Lines of one `T` for each of `sums`. Their length counts values.
    #[inline(always)]
    pub(super) fn summed<T>(
        from: (&'a [u8], usize),
        sums: &'a mut [i32],
        count: usize,
    ) -> Result<Self, Fault> {
        let len = sums.len();
        let lines =
            Self::new(from, (bytemuck::cast_slice_mut(sums), 0), len * size_of::<T>(), count)?;
        Ok(Self { len, ..lines })
    }
}

/// One row of inputs times some rows of weights. Neither count is zero.
#[repr(C)]
pub(in crate::cortex_m) struct Dots<'a, T> {
    sums: *mut i32,
    weights: *const u8,
    inputs: *const u8,
    rows: usize,
    depth: usize,
    stride: usize,
    /// To add to each input.
    offset: i32,
    borrows: PhantomData<(&'a mut [i32], T)>,
}

impl<'a, T> Dots<'a, T> {
    /// For inputs of type `T`, and a row of weights for each sum.
    #[inline(always)]
    pub(super) fn new(
        inputs: &'a [u8],
        (weights, stride): (&'a [u8], usize),
        sums: &'a mut [i32],
        offset: i32,
    ) -> Result<Self, Fault> {
        let (rows, depth) = (sums.len(), inputs.len() / size_of::<T>());
        require(holds(weights.len(), rows, depth, stride))?;
        let (sums, weights, inputs) = (sums.as_mut_ptr(), weights.as_ptr(), inputs.as_ptr());
        Ok(Self { sums, weights, inputs, rows, depth, stride, offset, borrows: PhantomData })
    }
}

/// Some pixels times some filters. The scaling has been written, no count is zero, the depth is at
/// least 4, and each pointer reaches all that the counts and steps imply.
#[repr(C)]
pub(in crate::cortex_m) struct Tile<'a> {
    pub(super) scaling: MaybeUninit<Scaling<'a>>,
    /// At byte 36: filters of `depth` bytes, back to back.
    pub(super) weights: *const u8,
    pub(super) depth: usize,
    pub(super) channels: usize,
    /// To add to each input.
    pub(super) offset: i32,
    /// At byte 52.
    pub(super) inputs: *const u8,
    pub(super) input_step: usize,
    pub(super) output: *mut u8,
    pub(super) output_step: usize,
    pub(super) pixels: usize,
}

impl Tile<'_> {
    /// Drops its first `pixels`.
    #[inline(always)]
    pub(super) fn pass(&mut self, pixels: usize) {
        self.inputs = self.inputs.wrapping_add(pixels.wrapping_mul(self.input_step));
        self.output = self.output.wrapping_add(pixels.wrapping_mul(self.output_step));
        self.pixels -= pixels;
    }
}

/// A tap of a depthwise layer: its weights, and what it reads for the first pixel of a strip.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Tap {
    pub(super) input: *const u8,
    pub(super) weights: *const u8,
}

/// Pixels of a depthwise layer that have the same taps. The scaling has been written, there is at
/// least one pixel, the channels are a whole number of lanes, and each pointer reaches all that the
/// counts and steps imply.
#[repr(C)]
pub(in crate::cortex_m) struct Strip<'a> {
    /// From the first of `channels`.
    pub(super) scaling: MaybeUninit<Scaling<'a>>,
    /// At byte 36.
    pub(super) taps: *const Tap,
    pub(super) tap_count: usize,
    /// The first, and the one past the last.
    pub(super) channels: [usize; 2],
    /// At byte 52: to add to each input.
    pub(super) offset: i32,
    pub(super) input_step: usize,
    /// Channel 0 of the first pixel.
    pub(super) output: *mut u8,
    pub(super) output_step: usize,
    pub(super) pixels: usize,
}

const _: () =
    assert!(size_of::<Scaling>() == 36 && size_of::<Tile>() == 72 && size_of::<Strip>() == 72);
