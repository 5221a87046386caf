//! What the loops read. Assembly relies on the order of the fields, and asserts it beside its text.

use core::{marker::PhantomData, mem::MaybeUninit};

use crate::fault::{Fault, require};

/// Whether `len` bytes hold `count` lines, at least one, of `line` bytes and `step` apart.
#[inline(always)]
pub(crate) fn holds(len: usize, count: usize, line: usize, step: usize) -> bool {
    #[cfg(target_pointer_width = "32")]
    type Double = u64;
    #[cfg(not(target_pointer_width = "32"))]
    type Double = u128;
    count > 0
        && line > 0
        && (count - 1) as Double * step as Double + line as Double <= len as Double
}

/// Equal lines of bytes, each with a target. There is at least one, and none is empty.
#[repr(C)]
pub(crate) struct Lines<'a> {
    pub from: *const u8,
    pub to: *mut u8,
    pub len: usize,
    pub count: usize,
    pub from_step: usize,
    pub to_step: usize,
    /// How often all lines are repeated, and how far each side moves on.
    pub sheets: [usize; 3],
    borrows: PhantomData<&'a mut [u8]>,
}

impl<'a> Lines<'a> {
    /// Each side is a slice and the distance between its lines.
    #[inline(always)]
    pub(crate) fn new(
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
    pub(crate) unsafe fn in_sheets(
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
pub(crate) struct Dots<'a, T> {
    pub sums: *mut i32,
    pub weights: *const u8,
    pub inputs: *const u8,
    pub rows: usize,
    pub depth: usize,
    pub stride: usize,
    /// To add to each input.
    pub offset: i32,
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

/// How the sums of consecutive channels start and end. A step of zero repeats one value, of which
/// there are then enough copies for a loop.
#[repr(C)]
pub(crate) struct Scaling<'a> {
    pub bias: *const u8,
    /// The size of a bias, or 0.
    pub bias_step: usize,
    pub mantissas: *const u8,
    pub shifts: *const u8,
    /// 1 or 0.
    pub step: usize,
    pub zero_point: i32,
    pub min: i32,
    pub max: i32,
    /// 1 if the short loop serves: no output is below the zero point, and no shift is to the left.
    pub short: usize,
    pub(super) borrows: PhantomData<&'a [u8]>,
}

impl Scaling<'_> {
    /// Moves on by `channels`, or back by a number that has wrapped.
    #[inline(always)]
    pub(crate) fn skip(&mut self, channels: usize) {
        let multipliers = channels.wrapping_mul(self.step);
        self.bias = self.bias.wrapping_add(channels.wrapping_mul(self.bias_step));
        self.mantissas = self.mantissas.wrapping_add(multipliers.wrapping_mul(4));
        self.shifts = self.shifts.wrapping_add(multipliers);
    }
}

/// Some pixels times some filters. The scaling has been written, no count is zero, the depth is at
/// least 4, and each pointer reaches all that the counts and steps imply.
#[repr(C)]
pub(crate) struct Tile<'a> {
    pub scaling: MaybeUninit<Scaling<'a>>,
    /// Filters of `depth` bytes, back to back.
    pub weights: *const u8,
    pub depth: usize,
    pub channels: usize,
    /// To add to each input.
    pub offset: i32,
    pub inputs: *const u8,
    pub input_step: usize,
    pub output: *mut u8,
    pub output_step: usize,
    pub pixels: usize,
}

impl Tile<'_> {
    /// Drops its first `pixels`.
    #[inline(always)]
    pub(crate) fn pass(&mut self, pixels: usize) {
        self.inputs = self.inputs.wrapping_add(pixels.wrapping_mul(self.input_step));
        self.output = self.output.wrapping_add(pixels.wrapping_mul(self.output_step));
        self.pixels -= pixels;
    }
}

/// A tap of a depthwise layer: its weights, and what it reads for the first pixel of a strip.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Tap {
    pub input: *const u8,
    pub weights: *const u8,
}

/// Pixels of a depthwise layer that have the same taps. The scaling has been written, there is at
/// least one pixel, the channels are a whole number of lanes, and each pointer reaches all that the
/// counts and steps imply.
#[repr(C)]
pub(crate) struct Strip<'a> {
    /// From the first of `channels`.
    pub scaling: MaybeUninit<Scaling<'a>>,
    pub taps: *const Tap,
    pub tap_count: usize,
    /// The first, and the one past the last.
    pub channels: [usize; 2],
    /// To add to each input.
    pub offset: i32,
    pub input_step: usize,
    /// Channel 0 of the first pixel.
    pub output: *mut u8,
    pub output_step: usize,
    pub pixels: usize,
}

/// Three runs of `len` values, at least one. The output may be either operand. Runs of `i16` have no
/// zero points, and are aligned if the core needs that.
#[repr(C)]
pub(crate) struct Addition {
    pub left: *const u8,
    pub right: *const u8,
    pub output: *mut u8,
    pub len: usize,
    /// Those of the left operand, the right operand and the output.
    pub terms: [Term; 3],
    /// 1 or -1, for the right operand.
    pub sign: i32,
    pub min: i32,
    pub max: i32,
}

#[repr(C)]
pub(crate) struct Term {
    pub zero_point: i32,
    /// Not negative.
    pub mantissa: i32,
    /// To the right, from 1 to 31.
    pub shift: i32,
}
