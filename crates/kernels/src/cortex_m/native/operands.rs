//! What the assembly reads. The order of the fields is part of it.

use core::{marker::PhantomData, mem::MaybeUninit, ops::Range};

use super::Core;
use crate::fault::require;
use crate::fixed::Multiplier;
use crate::number::{Int8, Number};
use crate::{Arithmetic, Constants, Fault, Layer};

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

    /// Lines that lie back to back in `room`, and cover it.
    #[inline(always)]
    pub(super) fn filling(
        (from, from_step): (&'a [u8], usize),
        room: &'a mut [MaybeUninit<i32>],
        len: usize,
        count: usize,
    ) -> Result<Self, Fault> {
        require(
            holds(from.len(), count, len, from_step)
                && len.checked_mul(count) == Some(size_of_val(room)),
        )?;
        let (from, to) = (from.as_ptr(), room.as_mut_ptr().cast());
        Ok(Self {
            from,
            to,
            len,
            count,
            from_step,
            to_step: len,
            sheets: [1, 0, 0],
            borrows: PhantomData,
        })
    }

    /// Lines of one byte for each of `sums`.
    #[inline(always)]
    pub(super) fn summed(
        from: (&'a [u8], usize),
        sums: &'a mut [i32],
        count: usize,
    ) -> Result<Self, Fault> {
        let len = sums.len();
        Self::new(from, (bytemuck::cast_slice_mut(sums), 0), len, count)
    }
}

/// One row of inputs times some rows of weights. Neither count is zero.
#[repr(C)]
pub(in crate::cortex_m) struct Dots<'a> {
    sums: *mut i32,
    weights: *const u8,
    inputs: *const u8,
    rows: usize,
    depth: usize,
    stride: usize,
    /// To add to each input.
    offset: i32,
    borrows: PhantomData<&'a mut [i32]>,
}

impl<'a> Dots<'a> {
    /// For inputs of `value_bytes` each, and a row of weights for each sum.
    #[inline(always)]
    pub(super) fn new(
        (inputs, value_bytes): (&'a [u8], usize),
        (weights, stride): (&'a [u8], usize),
        sums: &'a mut [i32],
        offset: i16,
    ) -> Result<Self, Fault> {
        let (rows, depth) = (sums.len(), inputs.len() / value_bytes);
        require(holds(weights.len(), rows, depth, stride))?;
        let (sums, weights, inputs) = (sums.as_mut_ptr(), weights.as_ptr(), inputs.as_ptr());
        Ok(Self {
            sums,
            weights,
            inputs,
            rows,
            depth,
            stride,
            offset: offset.into(),
            borrows: PhantomData,
        })
    }
}

/// How the sums of consecutive channels start and end. A step of zero repeats one value, of which
/// there are then enough copies for a vector.
#[derive(Clone, Copy)]
#[repr(C)]
pub(in crate::cortex_m) struct Scaling<'a> {
    bias: *const u8,
    /// 4 or 0.
    pub(super) bias_step: usize,
    mantissas: *const u8,
    shifts: *const u8,
    /// 1 or 0.
    step: usize,
    zero_point: i32,
    min: i32,
    max: i32,
    /// 1 if no output is below the zero point, and no shift is to the left.
    plain: usize,
    borrows: PhantomData<&'a [u8]>,
}

impl Scaling<'_> {
    /// The same, from a later channel.
    #[inline(always)]
    pub(super) fn skip(self, channels: usize) -> Self {
        Self {
            bias: self.bias.wrapping_add(channels * self.bias_step),
            mantissas: self.mantissas.wrapping_add(channels * self.step * 4),
            shifts: self.shifts.wrapping_add(channels * self.step),
            ..self
        }
    }
}

/// The quantization of an `i8` layer.
pub(super) struct Quantization<'a> {
    pub(super) arithmetic: &'a Arithmetic,
    /// The model's biases, or the folded ones.
    pub(super) bias: &'a [u8],
    /// What is still to be added to each input.
    pub(super) offset: i16,
    /// It has `channels` channels.
    pub(super) scaling: Scaling<'a>,
    pub(super) channels: usize,
}

/// Room for the copies of a layer's only multiplier: as many as a loop takes at once.
pub(super) struct Copies<const N: usize>([i32; N], [u8; N]);

impl<'a> Quantization<'a> {
    /// For constants that have passed their check.
    #[inline(always)]
    pub(super) fn new<C: Core, const N: usize>(
        layer: Layer<'a>,
        constants: &Constants<'a>,
        derived: &'a [u8],
        copies: &'a mut MaybeUninit<Copies<N>>,
    ) -> Result<Self, Fault> {
        static ZEROS: [i32; 16] = [0; 16];
        let (arithmetic, channels) = (layer.arithmetic(), layer.channels());
        let (mantissas, shifts, folded, step) = if arithmetic.per_channel() {
            let (mantissas, rest) =
                derived.split_at_checked(channels.saturating_mul(4)).ok_or(Fault::Shape)?;
            let (shifts, folded) = rest.split_at_checked(channels).ok_or(Fault::Shape)?;
            (mantissas.as_ptr(), shifts, folded, 1)
        } else {
            let (mantissa, shift, folded) = if C::TRAITS.keeps_only_multiplier(layer) {
                let (&[a, b, c, d, shift], folded) =
                    derived.split_first_chunk().ok_or(Fault::Shape)?;
                (i32::from_le_bytes([a, b, c, d]), shift, folded)
            } else {
                require(constants.scales.len() >= 4)?;
                let Multiplier { mantissa, shift } = constants.multiplier(arithmetic, 0);
                (mantissa, shift.min(31) as u8, derived)
            };
            let copies = copies.write(Copies([mantissa; N], [shift; N]));
            (copies.0.as_ptr().cast(), &copies.1[..], folded, 0)
        };
        let (mut bias, mut offset) = (constants.bias, Int8::input_offset(arithmetic));
        if C::TRAITS.folds && !folded.is_empty() {
            require(folded.len() / 4 == channels)?;
            (bias, offset) = (folded, 0);
        }
        let (zero_point, min) = (arithmetic.output_zero_point.into(), arithmetic.clamp.min.into());
        let scaling = Scaling {
            bias: if bias.is_empty() { ZEROS.as_ptr().cast() } else { bias.as_ptr() },
            bias_step: if bias.is_empty() { 0 } else { 4 },
            mantissas,
            shifts: shifts.as_ptr(),
            step,
            zero_point,
            min,
            max: arithmetic.clamp.max.into(),
            plain: (min >= zero_point && C::has_plain_loops_for(shifts)).into(),
            borrows: PhantomData,
        };
        Ok(Self { arithmetic, bias, offset, scaling, channels })
    }
}

/// Some pixels times some filters. No count is zero, the depth is at least 4, and each pointer
/// reaches all that the counts and steps imply.
#[repr(C)]
pub(in crate::cortex_m) struct Tile<'a> {
    pub(super) scaling: Scaling<'a>,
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

/// A tap of a depthwise layer: its weights, and what it reads for the first pixel of a strip.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Tap {
    pub(super) input: *const u8,
    pub(super) weights: *const u8,
}

/// Pixels of a depthwise layer that have the same taps. There is at least one, the channels are a
/// whole number of lanes, and each pointer reaches all that the counts and steps imply.
#[repr(C)]
pub(in crate::cortex_m) struct Strip<'a> {
    /// From the first of `channels`.
    pub(super) scaling: Scaling<'a>,
    /// At byte 36.
    pub(super) taps: *const Tap,
    pub(super) tap_count: usize,
    pub(super) channels: Span,
    /// At byte 52: to add to each input.
    pub(super) offset: i32,
    pub(super) input_step: usize,
    /// Channel 0 of the first pixel.
    pub(super) output: *mut u8,
    pub(super) output_step: usize,
    pub(super) pixels: usize,
}

/// A range with a fixed layout.
#[repr(C)]
pub(super) struct Span(usize, usize);

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self(range.start, range.end)
    }
}

const _: () =
    assert!(size_of::<Scaling>() == 36 && size_of::<Tile>() == 72 && size_of::<Strip>() == 72);
