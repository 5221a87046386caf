//! Functions of two quantized elements.

use core::cmp::Ordering;

use bytemuck::{Pod, Zeroable};

use super::elementwise::zip;
use super::number::{Affine, Integer, Narrow};
use super::transcendental::reciprocal;
use crate::fixed::{doubling_high_mul, rounding_shift_right, saturating_shift_left};
use crate::multiplier::Multiplier;
use crate::{Clamp, Fault};

/// Brings two operands to one finer scale.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Align {
    pub(crate) multipliers: [Multiplier; 2],
    pub(crate) zeros: [i16; 2],
    /// Bits of precision added before scaling.
    pub(crate) headroom: u8,
}

impl Align {
    fn new(inputs: [Affine; 2], factors: [f64; 2], headroom: u8) -> Self {
        Self { multipliers: factors.map(Multiplier::new), zeros: zeros(inputs), headroom }
    }

    /// Aligns to twice the coarser scale, which it also returns.
    fn to_coarser(inputs: [Affine; 2], headroom: u8) -> (Self, f64) {
        let common = 2.0 * inputs[0].wide_scale().max(inputs[1].wide_scale());
        (Self::new(inputs, inputs.map(|input| input.wide_scale() / common), headroom), common)
    }

    #[inline(always)]
    fn apply<T: Integer>(self, a: T, b: T) -> (i32, i32) {
        let (multipliers, zeros) = (self.multipliers, self.zeros);
        let scale =
            |x: T, k: usize| multipliers[k].apply(x.above(zeros[k]) << (self.headroom & 31));
        (scale(a, 0), scale(b, 1))
    }
}

fn zeros(inputs: [Affine; 2]) -> [i16; 2] {
    inputs.map(|input| i16::saturate(input.zero))
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct SquaredDifference {
    pub(crate) inputs: Align,
    pub(crate) output: Narrow,
}

impl SquaredDifference {
    pub fn new<T: Integer>(inputs: [Affine; 2], output: Affine) -> Self {
        let headroom = if size_of::<T>() == 1 { 7 } else { 0 };
        let (inputs, common) = Align::to_coarser(inputs, headroom);
        let factor = common * common / (f64::from(1 << (2 * headroom)) * output.wide_scale());
        Self { inputs, output: Narrow::new::<T>(factor, output.zero) }
    }

    #[inline(always)]
    pub fn apply<T: Integer>(self, a: T, b: T) -> T {
        let (a, b) = self.inputs.apply(a, b);
        self.output.apply(a.wrapping_sub(b).wrapping_pow(2))
    }
}

/// MUL and DIV, whose operands need no common scale.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Product {
    pub(crate) zeros: [i16; 2],
    pub(crate) output: Narrow,
}

impl Product {
    pub fn for_mul(inputs: [Affine; 2], output: Affine, range: Clamp) -> Self {
        let factor = inputs[0].wide_scale() * inputs[1].wide_scale() / output.wide_scale();
        Self { zeros: zeros(inputs), output: Narrow::within(factor, output.zero, range) }
    }

    pub fn for_div(inputs: [Affine; 2], output: Affine, range: Clamp) -> Self {
        let factor = inputs[0].wide_scale() / (inputs[1].wide_scale() * output.wide_scale());
        Self { zeros: zeros(inputs), output: Narrow::within(factor, output.zero, range) }
    }

    #[inline(always)]
    fn steps(self, a: impl Integer, b: impl Integer) -> (i32, i32) {
        let [a_zero, b_zero] = self.zeros;
        (a.above(a_zero), b.above(b_zero))
    }

    #[inline(always)]
    pub fn mul<T: Integer, U: Integer>(self, a: T, b: U) -> T {
        let (a, b) = self.steps(a, b);
        self.output.apply(a.wrapping_mul(b))
    }

    /// `None` for a divisor of zero.
    pub fn div(self, a: i8, b: i8) -> Option<i8> {
        let (a, b) = Some(self.steps(a, b)).filter(|&(_, divisor)| divisor != 0)?;
        let dividend = a * b.signum();
        let (inverse, inverse_shift) = reciprocal(b.abs(), 31);
        let headroom = (dividend ^ dividend >> 31).leading_zeros() as i32 - 1;
        let quotient = doubling_high_mul(dividend << headroom, inverse);
        let Multiplier { mantissa, shift } = self.output.multiplier;
        let scaled = doubling_high_mul(quotient, mantissa);
        Some(self.output.store(match (inverse_shift + headroom).saturating_sub(shift) {
            32.. => 0,
            right @ 0.. => rounding_shift_right(scaled, right),
            right => saturating_shift_left(scaled, right.saturating_neg()),
        }))
    }
}

/// A function of two `i8` values that a vector backend speeds up.
#[derive(Clone, Copy, Debug)]
pub enum Pairing {
    Mul(Product),
    Squared(SquaredDifference),
}

impl Pairing {
    #[inline(always)]
    pub(crate) fn apply(self, inputs: [&[u8]; 2], output: &mut [u8]) -> Result<(), Fault> {
        match self {
            Self::Mul(product) => zip(inputs, output, |a, b| product.mul::<i8, i8>(a, b)),
            Self::Squared(squared) => zip(inputs, output, |a, b| squared.apply::<i8>(a, b)),
        }
    }
}

/// PRELU: `x` above zero, `slope * x` below.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Prelu {
    below: Product,
    above: Multiplier,
}

impl Prelu {
    pub fn new<T: Integer>(inputs: [Affine; 2], output: Affine) -> Self {
        Self {
            below: Product::for_mul(inputs, output, T::WHOLE),
            above: Multiplier::new(inputs[0].wide_scale() / output.wide_scale()),
        }
    }

    #[inline(always)]
    pub fn apply<T: Integer>(self, x: T, slope: i8) -> T {
        match self.below.steps(x, slope) {
            (steps @ 0.., _) => self.below.output.store(self.above.apply(steps)),
            _ => self.below.mul(x, slope),
        }
    }
}

/// A comparison, as the set of orderings that make it true.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Relation(u8);

impl Relation {
    pub const LESS: Self = Self(0b0001);
    pub const EQUAL: Self = Self(0b0010);
    pub const GREATER: Self = Self(0b0100);
    pub const LESS_EQUAL: Self = Self(0b0011);
    pub const GREATER_EQUAL: Self = Self(0b0110);
    /// The only one that holds for a NaN.
    pub const NOT_EQUAL: Self = Self(0b1101);

    /// 1 if it holds, otherwise 0.
    #[inline(always)]
    pub fn test<T: PartialOrd>(self, a: T, b: T) -> u8 {
        let bit = match a.partial_cmp(&b) {
            Some(Ordering::Less) => 0,
            Some(Ordering::Equal) => 1,
            Some(Ordering::Greater) => 2,
            None => 3,
        };
        self.0 >> bit & 1
    }
}

/// A comparison of quantized numbers.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Compare {
    inputs: Align,
    relation: Relation,
}

impl Compare {
    /// For int8, real values are compared in steps of 1/256, as TFLM does. It refuses int16 and
    /// scales of one or more; those are compared in small fractions of the coarser scale.
    pub fn new<T>(inputs: [Affine; 2], relation: Relation) -> Self {
        let inputs = if size_of::<T>() == 1 && inputs.iter().all(|input| input.scale < 1.0) {
            Align::new(inputs, inputs.map(Affine::wide_scale), 8)
        } else {
            Align::to_coarser(inputs, 15).0
        };
        Self { inputs, relation }
    }

    #[inline(always)]
    pub fn test<T: Integer>(self, a: T, b: T) -> u8 {
        let (a, b) = self.inputs.apply(a, b);
        self.relation.test(a, b)
    }
}
