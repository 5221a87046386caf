//! The inner loops of `i8` layers for RV32 with a multiplier. They fill its 32 registers, which the
//! compiler does not when it builds for size.
//!
//! Each takes the first channels of a layer, as many as fill its tiles, and leaves the others to the
//! plain loops. It leaves all if a word is not aligned, since many cores trap on that.

#![allow(unsafe_code, reason = "the loops are assembly")]

use core::{marker::PhantomData, ops::Range};

use super::derived::Channels;
use crate::layout::assert_layouts;
use crate::number::Number;
use crate::{ConvSpec, Matrix, Precision, Unaligned};

/// The filters in a tile.
const FILTERS: usize = 4;
/// The channels that the depthwise loop takes at once.
const LANES: usize = 8;

/// How the sums of consecutive channels start and end. A mask of zero repeats the first `LANES`.
#[repr(C)]
struct Scaling<'a> {
    bias: *const i32,
    bias_mask: isize,
    mantissas: *const i32,
    shifts: *const u8,
    mask: isize,
    /// Twice the zero point, and one that rounds.
    base: i32,
    min: i32,
    max: i32,
    /// To add to each input.
    offset: i32,
    borrows: PhantomData<&'a [u8]>,
}

/// Some pixels times some filters, which lie back to back.
#[repr(C)]
struct Tile<'a> {
    scaling: Scaling<'a>,
    inputs: *const u8,
    input_step: usize,
    pixels: usize,
    weights: *const u8,
    depth: usize,
    filters: usize,
    output: *mut u8,
    output_step: usize,
}

/// Pixels in one row of a depthwise layer that have the same taps.
#[repr(C)]
struct Strip<'a> {
    scaling: Scaling<'a>,
    /// The input rows under the taps: the first, and the one past the last.
    rows: [*const *const u8; 2],
    /// In each of those: the first tap of the first pixel, and the distance to the next tap, past the
    /// last tap, and to the next pixel.
    first: usize,
    tap_step: usize,
    span: usize,
    pixel_step: usize,
    /// Those of the first tap, and the distance from the end of a row's taps to the next row's.
    weights: *const u8,
    weight_gap: usize,
    /// The channels of the layer, and those to compute.
    outputs: usize,
    channels: usize,
    /// Zero if all channels read the same input.
    input_mask: isize,
    output: *mut u8,
    pixels: usize,
}

assert_layouts! {
    Scaling<'_>, 36 bytes: bias 0, bias_mask 4, mantissas 8, shifts 12, mask 16, base 20, min 24,
        max 28, offset 32;
    Tile<'_>, 68 bytes: scaling 0, inputs 36, input_step 40, pixels 44, weights 48, depth 52,
        filters 56, output 60, output_step 64;
    Strip<'_>, 88 bytes: scaling 0, rows 36, first 44, tap_step 48, span 52, pixel_step 56,
        weights 60, weight_gap 64, outputs 68, channels 72, input_mask 76, output 80, pixels 84;
}

/// Runs the text of `$file` with a pointer to `$operands` in `a0`. It may use every register of a call.
macro_rules! call {
    ($file:literal, $operands:expr) => {
        core::arch::asm!(
            include_str!("enter.s"), include_str!($file), include_str!("leave.s"),
            in("a0") $operands, clobber_abi("C"), options(raw),
        )
    };
}

/// The copies of a layer's only multiplier.
type Copies = ([i32; LANES], [u8; LANES]);

impl<'a> Scaling<'a> {
    /// For `units` of a layer, unless they are out of range or their words are not aligned.
    #[inline(always)]
    fn new(
        channels: &Channels<'a>,
        units: Range<usize>,
        copies: &'a mut Option<Copies>,
    ) -> Option<Self> {
        static ZEROS: [i32; LANES] = [0; LANES];
        let (is_biased, is_uniform) = (!channels.bias.is_empty(), channels.shifts.is_empty());
        let bias = match is_biased {
            true => Unaligned::<i32>::slice(channels.bias).get(units.clone())?.as_ptr().cast(),
            false => ZEROS.as_ptr(),
        };
        let (mantissas, shifts) = if is_uniform {
            let (mantissa, shift) =
                (channels.uniform.mantissa, channels.uniform.shift.min(31) as u8);
            let (mantissas, shifts) = copies.insert(([mantissa; LANES], [shift; LANES]));
            (mantissas.as_ptr(), shifts.as_ptr())
        } else {
            (
                channels.mantissas.get(units.clone())?.as_ptr().cast(),
                channels.shifts.get(units)?.as_ptr(),
            )
        };
        let (min, max) = channels.arithmetic.clamp.integer_bounds();
        let is_bytes = channels.arithmetic.precision() == Precision::Int8;
        (is_bytes && bias.is_aligned() && mantissas.is_aligned()).then(|| Self {
            bias,
            bias_mask: -isize::from(is_biased),
            mantissas,
            shifts,
            mask: -isize::from(!is_uniform),
            base: 2 * channels.arithmetic.output_zero_point() + 1,
            min,
            max,
            offset: channels.input_offset.into(),
            borrows: PhantomData,
        })
    }
}

/// Computes the first of `units` for each row of `inputs`, and counts them. `weights` are those of the
/// whole layer, and have no zero point.
#[inline(never)]
pub(super) fn project(
    channels: &Channels<'_>,
    weights: &[u8],
    inputs: Matrix<'_, u8>,
    units: Range<usize>,
    (output, output_step): (&mut [u8], usize),
) -> Option<usize> {
    let (pixels, depth, input_step) = (inputs.rows(), inputs.columns(), inputs.stride());
    let filters = units.len() - units.len() % FILTERS;
    let weights = weights.get(units.start.checked_mul(depth)?..)?;
    Matrix::new(weights, filters, depth, depth).ok()?;
    Matrix::new(output, pixels, filters, output_step).ok()?;
    let copies = &mut None;
    let scaling = Scaling::new(channels, units, copies)?;
    let (inputs, weights, output) =
        (inputs.values().as_ptr(), weights.as_ptr(), output.as_mut_ptr());
    let tile = &mut Tile {
        scaling,
        inputs,
        input_step,
        pixels,
        weights,
        depth,
        filters,
        output,
        output_step,
    };
    // SAFETY: each operand holds its matrix, no count is zero, and the scaling has every filter.
    unsafe { call!("project.s", tile) };
    Some(filters)
}

/// Computes the first channels of one output row of a depthwise layer, and counts them.
///
/// `rows` are the input rows under its taps, at most `MAX_ROWS`, and `weights` start with those of
/// the first of them.
#[inline(never)]
pub(super) fn depthwise<N: Number, const MAX_ROWS: usize>(
    spec: &ConvSpec,
    channels: &Channels<'_>,
    rows: &[&[Unaligned<N::Value>]],
    weights: &[Unaligned<N::Weight>],
    output: &mut [Unaligned<N::Value>],
) -> usize {
    let mut starts = [core::ptr::null(); MAX_ROWS];
    let (width, inputs, outputs) = (spec.x.output(), spec.input_channels(), spec.output_channels());
    let (axis, line, whole) = (&spec.x, spec.x.filter() * outputs, outputs - outputs % LANES);
    let fits = rows.len() <= starts.len()
        && rows.iter().all(|row| axis.input().checked_mul(inputs) == Some(row.len()))
        && rows.len().checked_mul(line).is_some_and(|len| len <= weights.len())
        && width.checked_mul(outputs) == Some(output.len())
        && axis.check().is_ok();
    if N::BYTES != 1 || !fits || whole == 0 || inputs != outputs && inputs != 1 {
        return 0;
    }
    let copies = &mut None;
    let Some(scaling) = Scaling::new(channels, 0..whole, copies) else { return 0 };
    starts.iter_mut().zip(rows).for_each(|(start, row)| *start = row.as_ptr().cast::<u8>());
    let (weights, output) = (weights.as_ptr().cast::<u8>(), output.as_mut_ptr().cast::<u8>());
    let strip = &mut Strip {
        scaling,
        rows: [starts.as_ptr(); 2],
        first: 0,
        tap_step: inputs * axis.dilation(),
        span: 0,
        pixel_step: inputs * axis.stride(),
        weights,
        weight_gap: 0,
        outputs,
        channels: whole,
        input_mask: -isize::from(inputs != 1),
        output,
        pixels: 0,
    };
    let mut x = 0;
    while x < width {
        let (taps, pixels) = match axis.unpadded_run(x) {
            Some(count) => (0..axis.filter(), count.min(width - x)),
            None => (axis.taps(x), 1),
        };
        let first = axis.source(x, taps.start).filter(|_| !taps.is_empty());
        strip.rows[1] = starts.as_ptr().wrapping_add(first.map_or(0, |_| rows.len()));
        (strip.first, strip.span) =
            (first.unwrap_or(0) * inputs, taps.len().wrapping_mul(strip.tap_step));
        (strip.weights, strip.weight_gap) =
            (weights.wrapping_add(taps.start * outputs), line - taps.len() * outputs);
        (strip.output, strip.pixels) = (output.wrapping_add(x * outputs), pixels);
        // SAFETY: the rows, the weights and the output fit the layer, these taps read no padding for any
        // of the pixels, and the scaling has every channel.
        unsafe { strips(strip) };
        x += pixels;
    }
    whole
}

/// # Safety
/// The strip has a pixel, and each pointer reaches all that the counts and steps imply.
#[inline(never)]
unsafe fn strips(strip: &Strip<'_>) {
    // SAFETY: the caller's promise.
    unsafe { call!("depthwise.s", strip) }
}
