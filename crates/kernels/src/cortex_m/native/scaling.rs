//! A layer's biases and multipliers, as the assembly reads them.

use core::{marker::PhantomData, mem::MaybeUninit};

use super::Core;
use crate::fault::{Fault, require};
use crate::number::{Int8, Number};
use crate::{Arithmetic, Constants, Multiplier};

/// How the sums of consecutive channels start and end. A step of zero repeats one value, of which
/// there are then enough copies for a loop. The assembly relies on the order of the fields.
#[repr(C)]
pub(in crate::cortex_m) struct Scaling<'a> {
    bias: *const u8,
    /// The size of a bias, or 0.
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

/// A word of the copies of a layer's only multiplier: a mantissa or, at the end, four shifts.
pub(super) type Copied = MaybeUninit<i32>;

/// The words of copies for a loop that takes `channels` at once.
pub(super) const fn copies_for(channels: usize) -> usize {
    channels + channels / 4
}

impl<'a> Scaling<'a> {
    /// Fills `room` for a layer of `channels` whose constants have passed their check, and returns
    /// what is still to be added to each input. Only a layer that is quantized per channel can do
    /// without `copies`, which must then stay where they are while the scaling is used.
    #[inline(never)]
    pub(super) fn write<C: Core>(
        room: &mut MaybeUninit<Self>,
        arithmetic: &Arithmetic,
        channels: usize,
        constants: &Constants<'a>,
        derived: &'a [u8],
        copies: &mut [Copied],
    ) -> Result<i32, Fault> {
        static ZEROS: [i32; 16] = [0; 16];
        let (mantissas, shifts, folded, plain) = if arithmetic.per_channel() {
            let (mantissas, rest) =
                derived.split_at_checked(channels.saturating_mul(4)).ok_or(Fault::Shape)?;
            let (shifts, folded) = rest.split_at_checked(channels).ok_or(Fault::Shape)?;
            (mantissas.as_ptr(), shifts.as_ptr(), folded, C::has_plain_loops_for(shifts))
        } else {
            let (mantissa, shift, folded) = match derived.split_first_chunk() {
                Some((&[a, b, c, d, shift], folded)) if C::TRAITS.folds => {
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
        if C::TRAITS.folds && !folded.is_empty() {
            require(folded.len() / 4 == channels)?;
            (bias, offset) = (folded, 0);
        }
        let (zero_point, (min, max)) =
            (arithmetic.output_zero_point(), arithmetic.clamp.integer_bounds());
        room.write(Self {
            bias: if bias.is_empty() { ZEROS.as_ptr().cast() } else { bias.as_ptr() },
            bias_step: if bias.is_empty() { 0 } else { arithmetic.precision().bias_bytes() },
            mantissas,
            shifts,
            step: arithmetic.per_channel().into(),
            zero_point,
            min,
            max,
            plain: (plain && min >= zero_point).into(),
            borrows: PhantomData,
        });
        Ok(offset)
    }

    /// Moves on by `channels`, or back by a number that has wrapped.
    #[inline(always)]
    pub(super) fn skip(&mut self, channels: usize) {
        let multipliers = channels.wrapping_mul(self.step);
        self.bias = self.bias.wrapping_add(channels.wrapping_mul(self.bias_step));
        self.mantissas = self.mantissas.wrapping_add(multipliers.wrapping_mul(4));
        self.shifts = self.shifts.wrapping_add(multipliers);
    }
}
