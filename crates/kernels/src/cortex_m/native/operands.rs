//! What the assembly reads. The order of the fields is part of it.

use core::{marker::PhantomData, mem::MaybeUninit, ops::Range};

use super::Core;
use crate::cortex_m::plan;
use crate::number::Int8;
use crate::portable::derived::Channels;
use crate::spec::require;
use crate::{Constants, Fault, Layer};

/// Whether `len` bytes hold `count` lines, at least one, of `line` bytes and `step` apart.
#[inline(always)]
pub(super) fn holds(len: usize, count: usize, line: usize, step: usize) -> bool {
    count > 0 && line > 0 && (count as u64 - 1) * step as u64 + line as u64 <= len as u64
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
        Ok(Self { from, to, len, count, from_step, to_step, borrows: PhantomData })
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
        Ok(Self { from, to, len, count, from_step, to_step: len, borrows: PhantomData })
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
    bias_step: usize,
    mantissas: *const u8,
    shifts: *const u8,
    /// 1 or 0.
    pub(super) step: usize,
    zero_point: i32,
    min: i32,
    max: i32,
    /// Nonzero if no output is below the zero point, and no shift is to the left.
    pub(super) plain: usize,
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

/// The quantization of an `i8` layer, for loops that take up to `N` channels at once.
pub(super) struct Quantization<'a, const N: usize> {
    pub(super) channels: Channels<'a>,
    mantissas: [i32; N],
    shifts: [u8; N],
}

impl<'a, const N: usize> Quantization<'a, N> {
    /// For constants that have passed their check.
    #[inline(always)]
    pub(super) fn new<C: Core>(
        layer: Layer<'a>,
        constants: &Constants<'a>,
        derived: &'a [u8],
    ) -> Result<Self, Fault> {
        let (multipliers, folded) =
            derived.split_at_checked(plan::multipliers(layer)).ok_or(Fault::Shape)?;
        let mut channels = Channels::new::<Int8>(layer, constants, multipliers)?;
        if C::TRAITS.folds && !folded.is_empty() {
            require(folded.len() == C::TRAITS.folded(layer))?;
            (channels.bias, channels.input_offset) = (folded, 0);
        }
        let (mantissa, shift) = (channels.uniform.mantissa, channels.uniform.shift.min(31) as u8);
        Ok(Self { channels, mantissas: [mantissa; N], shifts: [shift; N] })
    }

    /// It has all the layer's channels.
    #[inline(always)]
    pub(super) fn scaling<C: Core>(&self) -> Scaling<'_> {
        static ZEROS: [i32; 16] = [0; 16];
        let Channels { arithmetic, bias, mantissas, shifts, .. } = self.channels;
        let (mantissas, shifts, step) = match shifts {
            [] => (self.mantissas.as_ptr().cast(), &self.shifts[..], 0),
            _ => (mantissas.as_ptr().cast(), shifts, 1),
        };
        let (zero_point, min) = (arithmetic.output_zero_point.into(), arithmetic.clamp.min.into());
        Scaling {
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
        }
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
