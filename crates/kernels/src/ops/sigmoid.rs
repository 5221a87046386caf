//! The logistic function and the hyperbolic tangent of quantized numbers.

use bytemuck::{Pod, Zeroable};

use super::number::{Affine, Integer};
use super::transcendental;
use crate::fixed::rounding_shift_right;
use crate::multiplier::Multiplier;

/// Both functions for int8. The logistic has steps of 1/256 from -128, the tangent of 1/128.
#[derive(Clone, Copy, Debug)]
pub struct Sigmoid8 {
    to_q4: Multiplier,
    zero: i32,
    /// From this many steps on, the output is at its end.
    radius: i32,
}

impl Sigmoid8 {
    pub fn new(input: Affine) -> Self {
        let to_q4 = Multiplier::new(input.wide_scale() * f64::from(1 << 27));
        Self { to_q4, zero: input.zero, radius: (15 << 27) >> to_q4.shift.clamp(0, 31) }
    }

    pub fn logistic(&self, x: i8) -> i8 {
        self.apply(x, |x| rounding_shift_right(transcendental::logistic(x), 23) - 128)
    }

    pub fn tanh(&self, x: i8) -> i8 {
        self.apply(x, |x| rounding_shift_right(transcendental::tanh(x), 24))
    }

    fn apply(&self, x: i8, function: fn(i32) -> i32) -> i8 {
        match x.above(self.zero) {
            steps if steps <= -self.radius => i8::MIN,
            steps if steps >= self.radius => i8::MAX,
            steps => i8::saturate(function(self.to_q4.apply(steps))),
        }
    }
}

/// Both functions for int16, with outputs in steps of `2^-15`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Sigmoid16 {
    /// With the shift, it brings an input to steps of `1 / (3 * 2^12)`.
    factor: i32,
    shift: u8,
}

impl Sigmoid16 {
    /// For inputs in steps of `2^-12`.
    pub const Q3: Self = Self { factor: 3, shift: 0 };

    /// The power of two that `scale` is, to within a thousandth of an octave.
    pub fn exponent_of(scale: f32) -> Option<i32> {
        const MARGIN: f32 = 1.000_693_4;
        let (fraction, exponent) = libm::frexpf(scale * MARGIN);
        (fraction < 0.5 * MARGIN * MARGIN).then_some(exponent - 1)
    }

    /// For inputs in steps of `2^exponent`.
    pub fn power_of_two(exponent: i32) -> Self {
        let above_q3 = exponent.clamp(-42, 2) + 12;
        Self { factor: 3 << above_q3.max(0), shift: (-above_q3).max(0) as u8 }
    }

    /// For inputs in steps of `scale`.
    pub fn new(scale: f32) -> Self {
        let (mut factor, mut shift) = (f64::from(scale) * 12288.0, 0);
        while factor <= 16383.5 && shift < 31 {
            (factor, shift) = (factor * 2.0, shift + 1);
        }
        Self { factor: factor as i32, shift }
    }

    #[inline(always)]
    pub fn logistic(self, x: i16) -> i16 {
        let x = self.rescale(x);
        let level = interpolate(x.unsigned_abs(), 9).unwrap_or(0x7fff << 10);
        ((if x < 0 { (1 << 25) - 1 - level } else { level } + (1 << 9)) >> 10) as i16
    }

    #[inline(always)]
    pub fn tanh(self, x: i16) -> i16 {
        // tanh(x) = 2 * logistic(2x) - 1
        let x = self.rescale(x);
        let level = interpolate(x.unsigned_abs(), 8).unwrap_or(0xffff << 8) - (1 << 23);
        ((if x < 0 { !level } else { level } + (1 << 7)) >> 8) as i16
    }

    #[inline(always)]
    fn rescale(self, x: i16) -> i32 {
        let shift = u32::from(self.shift & 31);
        let half = (1u32 << shift >> 1) as i32;
        i32::from(x).saturating_mul(self.factor).saturating_add(half) >> shift
    }
}

/// The table at `position`, which has `bits` fractional bits, as has the result.
#[inline(always)]
fn interpolate(position: u32, bits: u32) -> Option<i32> {
    let &[low, high] = LOGISTIC.get((position >> bits) as usize..)?.first_chunk()?;
    let (low, high) = (i32::from(low), i32::from(high));
    Some((low << bits) + (position & ((1 << bits) - 1)) as i32 * (high - low))
}

/// `2^16 * logistic(i / 24)`, raised by half of what a chord to the next entry falls short.
static LOGISTIC: [u16; 256] = {
    /// `e^(-1/24)`
    const DECAY: f64 = 0.959_189_457_109_138_2;
    const fn level(exponential: f64) -> f64 {
        65536.0 / (1.0 + exponential)
    }
    let (mut table, mut index, mut exponential) = ([u16::MAX; 256], 0, 1.0);
    while index < 255 {
        let neighbours = (level(exponential / DECAY) + level(exponential * DECAY)) / 2.0;
        table[index] = (level(exponential) + (level(exponential) - neighbours) / 8.0 + 0.5) as u16;
        (index, exponential) = (index + 1, exponential * DECAY);
    }
    table
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_int16_result_is_near_the_definition() {
        for x in i16::MIN..=i16::MAX {
            let real = f64::from(x) / 4096.0;
            let logistic = 32768.0 / (1.0 + libm::exp(-real));
            assert!((f64::from(Sigmoid16::Q3.logistic(x)) - logistic).abs() < 1.5, "{x}");
            assert!((f64::from(Sigmoid16::Q3.tanh(x)) - 32768.0 * libm::tanh(real)).abs() < 2.0);
        }
    }
}
