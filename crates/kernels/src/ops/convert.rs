//! QUANTIZE, DEQUANTIZE and CAST of one element.

use bytemuck::{Pod, Zeroable};

use super::number::{Affine, Bounds, Integer};
use crate::multiplier::Multiplier;

/// Divides by the scale and rounds halves away from zero, to a type of at most 16 bits. A NaN gives
/// the least value.
#[inline(always)]
pub fn quantize<T: Integer>(x: f32, output: Affine) -> T {
    /// Adding this leaves a small number's nearest integer, ties to even, in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let steps = x / output.scale;
    let steps = Bounds { min: -131_072.0, max: 131_072.0 }.clamp(if steps.is_nan() {
        f32::MIN
    } else {
        steps
    });
    let magnitude = steps.abs();
    let biased = magnitude + ROUNDER;
    let tie_went_down = magnitude - (biased - ROUNDER) == 0.5;
    let rounded =
        biased.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32 + i32::from(tie_went_down);
    T::saturate(if steps < 0.0 { -rounded } else { rounded }.wrapping_add(output.zero))
}

/// For types of at most 16 bits the product is exact in `f64`, so one rounding in `f32` equals
/// TFLM's.
#[inline(always)]
pub fn dequantize<T: Integer>(x: T, input: Affine) -> f32 {
    x.above(input.zero) as f32 * input.scale
}

/// From one quantization to another.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Requantize {
    multiplier: Multiplier,
    input_zero: i32,
    output_zero: i32,
}

impl Requantize {
    pub fn new(input: Affine, output: Affine) -> Self {
        let multiplier = Multiplier::new(input.wide_scale() / output.wide_scale());
        Self { multiplier, input_zero: input.zero, output_zero: output.zero }
    }

    #[inline(always)]
    pub fn apply<A: Integer, R: Integer>(self, x: A) -> R {
        R::saturate(
            self.multiplier.apply(x.above(self.input_zero)).saturating_add(self.output_zero),
        )
    }
}

/// The number that the bits of an IEEE half-precision float stand for.
#[inline]
pub fn widen_half(bits: u16) -> f32 {
    /// `2^112`, the ratio of the two formats' exponent biases.
    const REBIAS: f32 = f32::from_bits((127 + 112) << 23);
    let (sign, rest) = (u32::from(bits >> 15) << 31, u32::from(bits & 0x7fff) << 13);
    let magnitude = match bits & 0x7c00 {
        0 => f32::from(bits & 0x3ff) / 16_777_216.0,
        0x7c00 => f32::from_bits(rest | 0x7f80_0000),
        _ => f32::from_bits(rest) * REBIAS,
    };
    f32::from_bits(magnitude.to_bits() | sign)
}

/// How a type that CAST takes is stored.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Format {
    pub width: u8,
    class: u8,
}

impl Format {
    const SIGNED: u8 = 0;
    const UNSIGNED: u8 = 1;
    const FLAG: u8 = 2;
    const REAL: u8 = 3;

    pub const BOOL: Self = Self { width: 1, class: Self::FLAG };
    pub const FLOAT32: Self = Self { width: 4, class: Self::REAL };

    pub const fn signed(width: u8) -> Self {
        Self { width, class: Self::SIGNED }
    }

    pub const fn unsigned(width: u8) -> Self {
        Self { width, class: Self::UNSIGNED }
    }

    /// Converts one element to `target`. Fractions are dropped, and integers keep their low bits.
    pub fn cast(self, from: &[u8], target: Self, to: &mut [u8]) {
        let bits = from.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let real = f32::from_bits(bits as u32);
        let unused = 64u32.wrapping_sub(8 * u32::from(self.width));
        let integer = match self.class {
            Self::SIGNED => (bits.wrapping_shl(unused) as i64).wrapping_shr(unused),
            Self::UNSIGNED => bits as i64,
            Self::FLAG => (bits != 0).into(),
            _ => real as i64,
        };
        let result: u64 = match (self.class, target.class) {
            (Self::REAL, Self::REAL) => bits,
            (Self::REAL, Self::FLAG) => (real != 0.0).into(),
            (_, Self::REAL) => (integer as f32).to_bits().into(),
            (_, Self::FLAG) => (integer != 0).into(),
            _ => integer as u64,
        };
        to.iter_mut().zip(result.to_le_bytes()).for_each(|(to, byte)| *to = byte);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantize_rounds_as_roundf_does() {
        let unit = Affine { scale: 1.0, zero: 0 };
        for halves in -70_000..70_000 {
            let x = halves as f32 / 2.0;
            for x in [x.next_down(), x, x.next_up()] {
                assert_eq!(quantize::<i16>(x, unit), libm::roundf(x) as i16, "{x}");
            }
        }
        let odd = [f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
        assert_eq!(odd.map(|x| quantize::<i8>(x, unit)), [127, -128, -128]);
    }

    #[test]
    fn halves_widen_exactly() {
        let values = [0x3c00, 0xc500, 0x7bff, 0x0001, 0xfc00].map(widen_half);
        assert_eq!(values, [1.0, -5.0, 65504.0, 1.0 / 16_777_216.0, f32::NEG_INFINITY]);
        assert!(widen_half(0x7e00).is_nan());
    }
}
