//! The loops of a [`Core`] in plain Rust: what assembly must do, and what a host runs in its place.
//!
//! They leave to the drivers all that a chip with the same profile would: the pixels that scratch
//! cannot widen, and the clamping.

use core::slice;

use super::operands::{Addition, Dots, Lines, Scaling, Strip, Term, Tile};
use super::profile::{Profile, wide_bytes};
use super::strips::FLOAT_LANES;
use super::{Core, LineLoops};
use crate::add::{HEADROOM_INT8, HEADROOM_INT16};
use crate::ops::number::Bounds;
use crate::{Multiplier, Packing};

/// A core whose loops are plain Rust.
pub(crate) trait Plain {
    /// The profile of the chip for which it stands in.
    const CHIP: Profile;
    /// The order of the weights in that chip's slim files.
    const PACKING: Option<Packing> = None;
}

impl<P: Plain> LineLoops for P {
    fn copy(lines: &Lines<'_>) {
        copy_lines(lines);
    }

    unsafe fn raise<T>(lines: &Lines<'_>) {
        // SAFETY: the caller's promise.
        unsafe { raise_lines::<T>(lines) }
    }

    unsafe fn sum<T>(lines: &Lines<'_>) {
        // SAFETY: the target of summed lines is a slice of sums, and each line has a value for each.
        unsafe {
            let sums = slice::from_raw_parts_mut(lines.to.cast::<i32>(), lines.len);
            for (from, _) in starts(lines) {
                for (at, sum) in sums.iter_mut().enumerate() {
                    *sum = sum.wrapping_add(read::<T>(from, at));
                }
            }
        }
    }
}

impl<P: Plain> Core for P {
    const PROFILE: Profile = P::CHIP;
    const HAS_FLOATS: bool = true;
    const PACKING: Option<Packing> = <P as Plain>::PACKING;

    fn dots<T>(dots: &Dots<'_, T>) {
        for row in 0..dots.rows {
            // SAFETY: the constructor has checked every bound.
            unsafe {
                let (sum, weights) = (dots.sums.add(row), dots.weights.add(row * dots.stride));
                *sum = (*sum).wrapping_add(dot::<T>(dots.inputs, dots.offset, weights, dots.depth));
            }
        }
    }

    unsafe fn rescale(scaling: &Scaling<'_>, first: usize, sums: &[i32], output: *mut u8) {
        for (at, &sum) in sums.iter().enumerate() {
            // SAFETY: the caller vouches for the channel and its byte.
            unsafe { write::<i8>(output, at, finish::<P, i8>(scaling, first + at, sum)) };
        }
    }

    unsafe fn project(tile: &mut Tile<'_>, wide: &mut [u32]) {
        let pixels = match P::CHIP.widens {
            true if size_of_val(wide) >= 2 * wide_bytes(tile.depth) => tile.pixels & !1,
            true => 0,
            false => tile.pixels,
        };
        // SAFETY: the caller vouches for the tile, and these are some of its pixels.
        unsafe { project::<P>(tile, pixels) }
    }

    unsafe fn project_packed(tile: &mut Tile<'_>, _: &mut [u32]) {
        if let Some(Packing::Paired) = <P as Plain>::PACKING {
            // SAFETY: the caller vouches for the tile.
            unsafe { project_paired::<P>(tile) }
        }
    }

    unsafe fn depthwise<T>(strip: &Strip<'_>) {
        let [first, end] = strip.channels;
        debug_assert!(first < end && (end - first) % P::CHIP.lanes == 0);
        // SAFETY: the caller vouches for the strip, whose pointers reach its pixels and channels.
        unsafe {
            let taps = slice::from_raw_parts(strip.taps, strip.tap_count);
            for pixel in 0..strip.pixels {
                let output = strip.output.add(pixel * strip.output_step);
                for channel in first..end {
                    let sum = taps.iter().fold(0i32, |sum, tap| {
                        let value = read::<T>(tap.input.add(pixel * strip.input_step), channel);
                        let offset = if size_of::<T>() == 1 { strip.offset } else { 0 };
                        sum.wrapping_add((value + offset) * read::<i8>(tap.weights, channel))
                    });
                    let scaling = strip.scaling.assume_init_ref();
                    write::<T>(output, channel, finish::<P, T>(scaling, channel - first, sum));
                }
            }
        }
    }

    unsafe fn depthwise_floats(strip: &Strip<'_>) {
        let [first, end] = strip.channels;
        debug_assert!(first < end && (end - first) % FLOAT_LANES == 0);
        // SAFETY: the caller vouches for the strip, whose pointers reach its pixels and channels.
        unsafe {
            let (taps, scaling) = (
                slice::from_raw_parts(strip.taps, strip.tap_count),
                strip.scaling.assume_init_ref(),
            );
            let [min, max] = [scaling.min, scaling.max].map(|bits| f32::from_bits(bits as u32));
            let float = |values: *const u8, at: usize| values.cast::<f32>().add(at).read();
            for pixel in 0..strip.pixels {
                let output = strip.output.add(pixel * strip.output_step).cast::<f32>();
                for channel in first..end {
                    let bias = float(scaling.bias.add((channel - first) * scaling.bias_step), 0);
                    let sum = taps.iter().fold(bias, |sum, tap| {
                        sum + float(tap.input.add(pixel * strip.input_step), channel)
                            * float(tap.weights, channel)
                    });
                    output.add(channel).write(Bounds { min, max }.clamp(sum));
                }
            }
        }
    }

    unsafe fn add<T>(addition: &Addition) {
        let Addition { left, right, output, len, ref terms, sign, min, max } = *addition;
        let headroom = if size_of::<T>() == 1 { HEADROOM_INT8 } else { HEADROOM_INT16 };
        let scale =
            |term: &Term, x| Multiplier { mantissa: term.mantissa, shift: -term.shift }.apply(x);
        let operand = |term: &Term, value: i32| scale(term, (value - term.zero_point) << headroom);
        for at in 0..len {
            // SAFETY: the caller vouches for the three runs.
            let (a, b) = unsafe { (read::<T>(left, at), read::<T>(right, at)) };
            let sum = operand(&terms[0], a) + sign * operand(&terms[1], b);
            let sum = scale(&terms[2], sum) + terms[2].zero_point;
            let sum = if P::CHIP.clamps { sum.max(min).min(max) } else { sum };
            // SAFETY: as above.
            unsafe { write::<T>(output, at, sum) };
        }
    }
}

pub(crate) fn copy_lines(lines: &Lines<'_>) {
    let [sheets, from_sheet, to_sheet] = lines.sheets;
    for sheet in 0..sheets {
        for (from, to) in starts(lines) {
            // SAFETY: the constructor has checked every line of every sheet.
            unsafe { to.add(sheet * to_sheet).copy_from(from.add(sheet * from_sheet), lines.len) };
        }
    }
}

/// # Safety
/// The lines are whole values.
pub(crate) unsafe fn raise_lines<T>(lines: &Lines<'_>) {
    for (from, to) in starts(lines) {
        for at in 0..lines.len / size_of::<T>() {
            // SAFETY: both lines have this value.
            unsafe { write::<T>(to, at, read::<T>(from, at).max(read::<T>(to, at))) };
        }
    }
}

/// Where each line of the first sheet starts, and its target.
fn starts(lines: &Lines<'_>) -> impl Iterator<Item = (*const u8, *mut u8)> {
    let Lines { from, to, count, from_step, to_step, .. } = *lines;
    (0..count).map(move |n| (from.wrapping_add(n * from_step), to.wrapping_add(n * to_step)))
}

/// # Safety
/// `values` has a `T` at index `at`.
#[inline(always)]
unsafe fn read<T>(values: *const u8, at: usize) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        match size_of::<T>() {
            1 => values.cast::<i8>().add(at).read().into(),
            _ => values.cast::<i16>().add(at).read_unaligned().into(),
        }
    }
}

/// Saturates a value and stores it.
///
/// # Safety
/// `values` has a `T` at index `at`.
#[inline(always)]
unsafe fn write<T>(values: *mut u8, at: usize, value: i32) {
    // SAFETY: the caller's promise.
    unsafe {
        match size_of::<T>() {
            1 => values.cast::<i8>().add(at).write(value.clamp(-0x80, 0x7f) as i8),
            _ => values.cast::<i16>().add(at).write_unaligned(value.clamp(-0x8000, 0x7fff) as i16),
        }
    }
}

/// # Safety
/// There are `depth` inputs of type `T`, and as many weights.
#[inline(always)]
unsafe fn dot<T>(inputs: *const u8, offset: i32, weights: *const u8, depth: usize) -> i32 {
    // SAFETY: the caller's promise.
    let product = |at| unsafe { (read::<T>(inputs, at) + offset) * read::<i8>(weights, at) };
    (0..depth).map(product).fold(0, i32::wrapping_add)
}

/// The output for a sum without its bias, before it is saturated.
///
/// # Safety
/// The scaling has this channel.
unsafe fn finish<P: Plain, T>(scaling: &Scaling<'_>, channel: usize, sum: i32) -> i32 {
    // SAFETY: the caller's promise. Of a 64-bit bias, the driver has seen that the low word will do.
    let (bias, mantissa, shift) = unsafe {
        (
            scaling.bias.add(channel * scaling.bias_step).cast::<i32>().read_unaligned(),
            scaling.mantissas.cast::<i32>().add(channel * scaling.step).read_unaligned(),
            read::<i8>(scaling.shifts, channel * scaling.step),
        )
    };
    let (multiplier, sum) = (Multiplier { mantissa, shift }, sum.wrapping_add(bias));
    let value = match size_of::<T>() {
        1 => multiplier.apply(sum).saturating_add(scaling.zero_point),
        _ => multiplier.apply_wide(sum.into()),
    };
    let clamps = P::CHIP.clamps || size_of::<T>() == 2;
    if clamps { value.max(scaling.min).min(scaling.max) } else { value }
}

/// Computes the first `pixels` of a tile, and leaves it with the others.
///
/// # Safety
/// The tile is as its type says, and has so many.
unsafe fn project<P: Plain>(tile: &mut Tile<'_>, pixels: usize) {
    for _ in 0..pixels {
        for channel in 0..tile.channels {
            // SAFETY: the tile has this pixel and this channel.
            unsafe {
                let weights = tile.weights.add(channel * tile.depth);
                let sum = dot::<i8>(tile.inputs, tile.offset, weights, tile.depth);
                let value = finish::<P, i8>(tile.scaling.assume_init_ref(), channel, sum);
                write::<i8>(tile.output, channel, value);
            }
        }
        tile.pass(1);
    }
}

/// Computes a tile of [`Packing::Paired`] weights, with sums that wrap where a chip's do.
///
/// # Safety
/// As for [`Core::project_packed`].
unsafe fn project_paired<P: Plain>(tile: &mut Tile<'_>) {
    let fours = tile.depth.div_ceil(4);
    while tile.pixels > 0 {
        for channel in (0..tile.channels).step_by(2) {
            // SAFETY: the tile has this pixel, and the four filters that these two are among.
            unsafe {
                let weights = tile.weights.add((channel & !3) * 4 * fours + 2 * (channel & 2));
                let scaling = tile.scaling.assume_init_ref();
                let bias = scaling.bias.add((channel + 1) * scaling.bias_step).cast::<i32>();
                let (bias, mut sum, mut mixed) = (bias.read_unaligned(), 0i32, 0i32);
                for four in 0..fours {
                    let first = (4 * four + tile.depth).saturating_sub(4 * fours);
                    for (value, halfword) in [0, 4, 1, 5].into_iter().enumerate() {
                        let input = read::<i8>(tile.inputs, first + value) + tile.offset;
                        let pair = read::<i16>(weights, 8 * four + halfword);
                        sum = sum.wrapping_add(input * i32::from(pair as i8));
                        mixed = mixed.wrapping_add(input * pair);
                    }
                }
                let second =
                    (mixed.wrapping_sub(sum).wrapping_add(bias << 8) >> 8).wrapping_sub(bias);
                for (channel, sum) in [(channel, sum), (channel + 1, second)] {
                    write::<i8>(tile.output, channel, finish::<P, i8>(scaling, channel, sum));
                }
            }
        }
        tile.pass(1);
    }
}
