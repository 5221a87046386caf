//! A layer's biases and multipliers, as the loops read them.

use core::{marker::PhantomData, mem::MaybeUninit, ptr};

use super::Core;
use super::operands::Scaling;
use crate::fault::{Fault, require};
use crate::number::{Int8, Number};
use crate::ops::number::Integer;
use crate::{Arithmetic, Clamp, Constants, Multiplier, Unaligned};

/// A word of the copies of a layer's only multiplier: a mantissa or, at the end, four shifts.
pub(super) type Copied = MaybeUninit<i32>;

/// The copies for a loop over tiles, which takes four channels at once.
pub(super) type Copies = [Copied; copies_for(4)];

/// The biases of a layer that has none, for the widest loop.
static ZEROS: [i32; 16] = [0; 16];

/// The words of copies for a loop that takes `channels` at once.
pub(super) const fn copies_for(channels: usize) -> usize {
    channels + channels / 4
}

/// Fills `room` for a layer of `channels` whose constants have passed their check, and returns
/// what is still to be added to each input. Only a layer that is quantized per channel can do
/// without `copies`, into which the scaling of any other points.
#[inline(never)]
pub(super) fn write<'a, C: Core>(
    room: &mut MaybeUninit<Scaling<'a>>,
    arithmetic: &Arithmetic,
    channels: usize,
    constants: &Constants<'a>,
    derived: &'a [u8],
    copies: &'a mut [Copied],
) -> Result<i32, Fault> {
    let (mantissas, shifts, folded, short) = if arithmetic.per_channel() {
        let (mantissas, rest) =
            derived.split_at_checked(channels.saturating_mul(4)).ok_or(Fault::Shape)?;
        let (shifts, folded) = rest.split_at_checked(channels).ok_or(Fault::Shape)?;
        (mantissas.as_ptr(), shifts.as_ptr(), folded, C::has_short_loops_for(shifts))
    } else {
        let (mantissa, shift, folded) = match derived.split_first_chunk() {
            Some((&[a, b, c, d, shift], folded)) if C::PROFILE.folds => {
                (i32::from_le_bytes([a, b, c, d]), shift, folded)
            }
            _ => {
                require(constants.scales.len() >= 4)?;
                let Multiplier { mantissa, shift } = constants.multiplier(arithmetic, 0);
                (mantissa, shift.min(31) as u8, derived)
            }
        };
        require(copies.len() >= copies_for(4))?;
        let (mantissas, shifts) = copies.split_at_mut(copies.len() - copies.len() / 5);
        mantissas.fill(Copied::new(mantissa));
        shifts.fill(Copied::new(i32::from(shift).wrapping_mul(0x0101_0101)));
        (mantissas.as_ptr().cast(), shifts.as_ptr().cast(), folded, shift as i8 <= 0)
    };
    let (mut bias, mut offset) = (constants.bias, Int8::input_offset(arithmetic).into());
    if C::PROFILE.folds && !folded.is_empty() {
        require(folded.len() / 4 == channels)?;
        (bias, offset) = (folded, 0);
    }
    let (zero_point, (min, max)) =
        (arithmetic.output_zero_point(), arithmetic.clamp.integer_bounds());
    room.write(Scaling {
        bias: if bias.is_empty() { ZEROS.as_ptr().cast() } else { bias.as_ptr() },
        bias_step: if bias.is_empty() { 0 } else { arithmetic.precision().bias_bytes() },
        mantissas,
        shifts,
        step: arithmetic.per_channel().into(),
        zero_point,
        min,
        max,
        short: (short && min >= zero_point).into(),
        borrows: PhantomData,
    });
    Ok(offset)
}

/// The scaling of a layer of floats: its biases, and the bits of its bounds.
#[inline(always)]
pub(super) fn for_floats<'a>(arithmetic: &Arithmetic, bias: &'a [u8]) -> Scaling<'a> {
    let (min, max) = arithmetic.clamp.float_bounds();
    Scaling {
        bias: if bias.is_empty() { ZEROS.as_ptr().cast() } else { bias.as_ptr() },
        bias_step: if bias.is_empty() { 0 } else { size_of::<f32>() },
        mantissas: ptr::dangling(),
        shifts: ptr::dangling(),
        step: 0,
        zero_point: 0,
        min: min.to_bits() as i32,
        max: max.to_bits() as i32,
        short: 0,
        borrows: PhantomData,
    }
}

/// Clamps values that a loop has only saturated.
#[inline]
pub(super) fn limit<T: Integer>(values: &mut [u8], clamp: Clamp) {
    if clamp.integer_bounds() != (T::MIN, T::MAX) {
        for value in Unaligned::<T>::slice_mut(values) {
            value.set(T::wrap(clamp.integer(value.get().into(), 0)));
        }
    }
}
