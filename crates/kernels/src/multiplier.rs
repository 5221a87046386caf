//! The factors that take sums to outputs, found and applied without floating point.

use bytemuck::{Pod, Zeroable};

use crate::fixed::{doubling_high_mul, rounding_shift_right};
use crate::spec::accessors;
use crate::target::{NARROW, VECTORS};

/// A real factor, held as `mantissa * 2^(shift - 31)`.
///
/// ```
/// use arenite_kernels::{Arithmetic, Constants, Precision};
///
/// let scale = 0.25f32.to_le_bytes();
/// let arithmetic = Arithmetic::new(Precision::Int8, false);
/// let quarter = Constants::new(&[], &[], &scale).multiplier(&arithmetic, 0);
/// assert_eq!((quarter.mantissa(), quarter.shift()), (1 << 30, -1));
/// assert_eq!(quarter.apply(-6), -2);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Multiplier {
    pub(crate) mantissa: i32,
    pub(crate) shift: i32,
}

impl Multiplier {
    accessors! {
        /// Zero, or of a magnitude from `2^30` to `2^31`.
        mantissa: i32,
        /// A shift to the left; to the right if negative.
        shift: i32,
    }

    /// The multiplier nearest to `real`. Zero for one below `2^-32`, and for one that is not finite.
    pub fn new(real: f64) -> Self {
        let bits = real.to_bits();
        let exponent = (bits >> 52) as i32 & 0x7ff;
        if exponent == 0x7ff {
            return Self::default();
        }
        let significand = bits & ((1 << 52) - 1) | 1 << 52;
        let magnitude = (significand + (1 << 21)) >> 22;
        Self::normalized(magnitude as u32, exponent - 1022, bits >> 63 == 1)
    }

    /// `Multiplier::new(f64(input) * f64(weight) / f64(output))`, with no floating-point operation.
    pub fn from_scales(input: f32, weight: f32, output: f32) -> Self {
        let (Some((a, a_exponent)), Some((b, b_exponent)), Some((divisor, divisor_exponent))) =
            (split(input), split(weight), split(output))
        else {
            return Self::default();
        };
        // Scale the exact product so that the quotient has 31 bits.
        let (product, wide_divisor) = (u64::from(a) * u64::from(b), u64::from(divisor));
        let (dividend, scaled_by) = if product < wide_divisor << 23 {
            (product << 8, 8)
        } else if product < wide_divisor << 24 {
            (product << 7, 7)
        } else {
            (product << 6, 6)
        };
        // Long division by bytes needs no 64-bit divider.
        let (mut quotient, mut remainder) = (0, (dividend >> 32) as u32);
        for byte in (dividend as u32).to_be_bytes() {
            let partial = remainder << 8 | u32::from(byte);
            quotient = quotient << 8 | (partial / divisor);
            remainder = partial % divisor;
        }
        // An `f64` quotient keeps 22 more bits, so a fraction within 2^-23 of a half becomes one.
        let rounds_up = u64::from(remainder) << 23 >= wide_divisor * ((1 << 22) - 1);
        let shift = a_exponent + b_exponent - divisor_exponent - scaled_by + 31;
        let negative = (input.to_bits() ^ weight.to_bits() ^ output.to_bits()) >> 31 == 1;
        Self::normalized(quotient + u32::from(rounds_up), shift, negative)
    }

    #[inline]
    fn normalized(magnitude: u32, shift: i32, negative: bool) -> Self {
        let (mantissa, shift) = match magnitude as i32 {
            mantissa if negative => (mantissa.wrapping_neg(), shift),
            i32::MIN => (1 << 30, shift + 1),
            mantissa => (mantissa, shift),
        };
        if shift < -31 { Self::default() } else { Self { mantissa, shift } }
    }

    /// Scales `x`, rounding twice: after the multiplication, and after the shift.
    #[inline(always)]
    pub fn apply(self, x: i32) -> i32 {
        if let -31..=-2 = self.shift {
            // The usual case needs only the product's upper word: one less for a negative product
            // makes the second rounding, which goes upward here, go away from zero.
            let upper = if NARROW { self.upper_by_halves(x) } else { self.upper(x) };
            return ((upper >> (-2 - self.shift)) + 1) >> 1;
        }
        if VECTORS { self.apply_in_steps(x) } else { self.apply_rarely(x) }
    }

    #[inline(always)]
    fn upper(self, x: i32) -> i32 {
        let product = i64::from(x) * i64::from(self.mantissa);
        ((product + (product >> 63 << 31) + (1 << 30)) >> 32) as i32
    }

    /// The same from products of 32 bits. For a product of zero it may be -1, which rounds alike.
    #[inline(always)]
    fn upper_by_halves(self, x: i32) -> i32 {
        let (high, low) = (self.mantissa >> 16, self.mantissa & 0xffff);
        let middle = (x >> 16) * low + (((x & 0xffff) as u32 * low as u32) >> 16) as i32;
        let rounding = ((x ^ self.mantissa) >> 31 << 15) + (1 << 14);
        let carry = ((x & 0xffff) * high + (middle & 0xffff) + rounding) >> 16;
        (x >> 16) * high + (middle >> 16) + carry
    }

    /// Keeps the long way out of the loops of small cores.
    #[cold]
    #[inline(never)]
    fn apply_rarely(self, x: i32) -> i32 {
        self.apply_in_steps(x)
    }

    /// [`apply`](Self::apply) with no branch, for a loop whose one multiplier may be a quarter or more.
    /// The mantissa is not negative.
    #[inline(always)]
    pub(crate) fn for_loop(self) -> impl Fn(i32) -> i32 + Copy {
        let (left, right) = (self.shift.clamp(0, 31), -self.shift.clamp(-31, 0));
        let rounds = right.min(1);
        move |x| {
            if NARROW {
                return self.apply(x);
            }
            let high = ((i64::from(x << left) * i64::from(self.mantissa) + (1 << 30)) >> 31) as i32;
            (high.wrapping_add(high >> 31 & -rounds) >> (right - rounds)).wrapping_add(rounds)
                >> rounds
        }
    }

    #[inline(always)]
    fn apply_in_steps(self, x: i32) -> i32 {
        let shifted = x << self.shift.clamp(0, 31);
        rounding_shift_right(doubling_high_mul(shifted, self.mantissa), self.shift.saturating_neg())
    }

    /// Scales a 48-bit sum by the top 16 bits of the mantissa, rounding once, as 16x8 layers do.
    #[inline(always)]
    pub fn apply_wide(self, x: i64) -> i32 {
        match self.apply_wide_in_words(x) {
            Some(scaled) if !VECTORS => scaled,
            _ => self.apply_wide_in_full(x),
        }
    }

    /// The usual case needs only the upper word of a product of two words.
    #[inline(always)]
    fn apply_wide_in_words(self, x: i64) -> Option<i32> {
        let (Ok(x), -31..=-2) = (i32::try_from(x), self.shift) else { return None };
        let upper = ((i64::from(x) * i64::from(self.top_half() << 16)) >> 32) as i32;
        Some(((upper >> (-2 - self.shift)) + 1) >> 1)
    }

    #[inline(always)]
    fn apply_wide_in_full(self, x: i64) -> i32 {
        let shift = 15 - self.shift.clamp(-31, 14);
        (x.wrapping_mul(self.top_half().into()).wrapping_add(1 << (shift - 1)) >> shift) as i32
    }

    #[inline(always)]
    fn top_half(self) -> i32 {
        self.mantissa.saturating_add(1 << 15) >> 16
    }
}

/// [`Multiplier::from_scales`] for many weight scales, with one division in all.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ratio {
    input: f32,
    output: f32,
    /// From `2^62` to `2^63`, rounded down; or zero if a scale is not positive.
    quotient: u64,
    exponent: i32,
}

impl Ratio {
    /// That of an input's scale to an output's.
    pub(crate) fn new(input: f32, output: f32) -> Self {
        let mut ratio = Self { input, output, quotient: 0, exponent: 0 };
        if let (Some((a, a_exponent)), Some((divisor, exponent))) = (split(input), split(output))
            && (input.to_bits() | output.to_bits()) >> 31 == 0
        {
            let doubled = u32::from(a < divisor);
            let mut remainder = (a << doubled) - divisor;
            ratio.quotient = 1;
            for bits in [8, 8, 8, 8, 8, 8, 8, 6] {
                ratio.quotient = ratio.quotient << bits | u64::from((remainder << bits) / divisor);
                remainder = (remainder << bits) % divisor;
            }
            ratio.exponent = a_exponent - exponent - doubled as i32;
        }
        ratio
    }

    /// The multiplier for weights of this scale.
    #[inline(always)]
    pub(crate) fn times(&self, weight: f32) -> Multiplier {
        let (exponent, bits) =
            ((weight.to_bits() >> 23) as i32, u64::from(weight.to_bits() << 8 | 1 << 31));
        let product = (self.quotient >> 32) * bits + (((self.quotient & 0xffff_ffff) * bits) >> 32);
        let (product, doubled) = if product < 1 << 62 { (product << 1, 1) } else { (product, 0) };
        // It is at most 4 too low, which matters only just below where an `f64` would round up.
        let rounded = product + (1 << 31) + (1 << 9);
        if self.quotient == 0 || !(1..0xff).contains(&exponent) || rounded as u32 >= u32::MAX - 4 {
            return Multiplier::from_scales(self.input, weight, self.output);
        }
        Multiplier::normalized(
            (rounded >> 32) as u32,
            self.exponent + exponent - 125 - doubled,
            false,
        )
    }
}

/// The magnitude of a finite number other than zero, as a 24-bit integer and a power of two.
#[inline]
fn split(value: f32) -> Option<(u32, i32)> {
    let (exponent, fraction) = ((value.to_bits() >> 23) as i32 & 0xff, value.to_bits() & 0x7f_ffff);
    match (exponent, fraction) {
        (0xff, _) | (0, 0) => None,
        (0, _) => {
            let missing = fraction.leading_zeros() - 8;
            Some((fraction << missing, -149 - missing as i32))
        }
        _ => Some((fraction | 1 << 23, exponent - 150)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multipliers_are_the_nearest() {
        let of = |real| (Multiplier::new(real).mantissa, Multiplier::new(real).shift);
        assert_eq!(of(1.0), (1 << 30, 1));
        assert_eq!(of(0.75), (3 << 29, 0));
        assert_eq!(of(-0.375), (-3 << 29, -1));
        assert_eq!(of(1.0 - 1e-12), (1 << 30, 1));
        assert_eq!(of(0.1), (1_717_986_918, -3));
        for vanishing in [0.0, 1e-11, f64::NAN, f64::INFINITY] {
            assert_eq!(of(vanishing), (0, 0));
        }
    }

    #[test]
    fn rounds_twice_and_wide_sums_once() {
        let quarter = Multiplier::new(0.25);
        assert_eq!([5, 6, -5, -6, -7].map(|x| quarter.apply(x)), [2, 2, -1, -2, -2]);
        assert_eq!([5, 6, -5, -6, -7].map(|x| quarter.apply_wide(x)), [1, 2, -1, -1, -2]);
        assert_eq!(doubling_high_mul(i32::MIN, i32::MIN), i32::MAX);
        assert_eq!(Multiplier { mantissa: i32::MIN, shift: i32::MIN }.apply(i32::MIN), 1);
    }

    #[test]
    fn the_short_ways_round_as_the_long_ones_do() {
        let mut rng = fastrand::Rng::with_seed(2);
        // Few significant bits make ties.
        let mut draw = || rng.i32(..) >> rng.u32(..32) << rng.u32(..32);
        for round in 0..2_000_000 {
            let (x, multiplier) = (draw(), Multiplier { mantissa: draw(), shift: -(round % 33) });
            assert_eq!(multiplier.apply(x), multiplier.apply_in_steps(x), "{x} {multiplier:?}");
            for shift in [multiplier.shift, multiplier.shift + 30] {
                let any = Multiplier { mantissa: multiplier.mantissa & i32::MAX, shift };
                assert_eq!(any.for_loop()(x), any.apply_in_steps(x), "{x} {any:?}");
            }
            if x != 0 && multiplier.mantissa != 0 {
                assert_eq!(
                    multiplier.upper_by_halves(x),
                    multiplier.upper(x),
                    "{x} {multiplier:?}"
                );
            }
            if let Some(short) = multiplier.apply_wide_in_words(x.into()) {
                assert_eq!(short, multiplier.apply_wide_in_full(x.into()), "{x} {multiplier:?}");
            }
        }
    }

    #[test]
    fn integer_division_agrees_with_f64() {
        let agree = |a: f32, b: f32, c: f32| {
            let real = f64::from(a) * f64::from(b) / f64::from(c);
            assert_eq!(Multiplier::from_scales(a, b, c), Multiplier::new(real), "{a} {b} {c}");
            assert_eq!(Ratio::new(a, c).times(b), Multiplier::new(real), "{a} {b} {c}");
        };
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200_000 {
            let [a, b, c] = [(); 3].map(|()| f32::from_bits(rng.u32(..)));
            agree(a, b, c);
            agree(rng.f32(), rng.f32() / 100.0, rng.f32());
        }
        // Every significand against one divisor meets the fractions that `f64` rounds to a half.
        for significand in 1 << 23..1 << 24 {
            agree(significand as f32, 1.3, 16_777_213.0);
        }
    }
}
