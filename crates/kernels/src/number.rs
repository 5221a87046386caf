//! The three kinds of arithmetic, so that each loop is written once.

use bytemuck::Pod;

use crate::job::element;
use crate::multiplier::Multiplier;
use crate::{Arithmetic, Constants, Precision};

pub(crate) trait Number {
    type Value: Pod;
    type Weight: Pod;
    type Sum: Pod;

    const BYTES: usize = size_of::<Self::Value>();
    const QUANTIZED: bool = true;

    /// What to add to a stored input to centre it on zero.
    #[inline(always)]
    fn input_offset(_: &Arithmetic) -> i16 {
        0
    }

    /// A weight, in whichever way it is stored.
    #[inline(always)]
    fn weight(_: &Arithmetic, constants: &Constants<'_>, index: usize) -> Self::Weight {
        element(constants.weights, index)
    }

    /// A channel's bias; zero if there is none.
    #[inline(always)]
    fn bias(_: &Arithmetic, bias: &[u8], channel: usize) -> Self::Sum {
        element(bias, channel)
    }

    /// `sum + (value + offset) * weight`.
    fn add_product(
        sum: Self::Sum,
        value: Self::Value,
        offset: i16,
        weight: Self::Weight,
    ) -> Self::Sum;

    fn add(a: Self::Sum, b: Self::Sum) -> Self::Sum;

    /// What the weights' zero point adds to every sum that reads `inputs`.
    #[inline(always)]
    fn weight_zero_point_term(_: &Arithmetic, _inputs: &[u8]) -> Self::Sum {
        bytemuck::Zeroable::zeroed()
    }

    /// The output for a finished sum.
    fn finish(arithmetic: &Arithmetic, multiplier: Multiplier, sum: Self::Sum) -> Self::Value;
}

pub(crate) struct Int8;
pub(crate) struct Int16;
pub(crate) struct Float;

impl Number for Int8 {
    type Value = i8;
    type Weight = i8;
    type Sum = i32;

    #[inline(always)]
    fn input_offset(arithmetic: &Arithmetic) -> i16 {
        -i16::from(arithmetic.input_zero_point)
    }

    #[inline(always)]
    fn weight(arithmetic: &Arithmetic, constants: &Constants<'_>, index: usize) -> i8 {
        constants.integer_weight(arithmetic.precision(), index)
    }

    #[inline(always)]
    fn add_product(sum: i32, value: i8, offset: i16, weight: i8) -> i32 {
        // Vector units multiply 16-bit factors best; scalar ones would pay to narrow them.
        let centred = if crate::target::VECTORS {
            i16::from(value).wrapping_add(offset).into()
        } else {
            i32::from(value) + i32::from(offset)
        };
        sum.wrapping_add(i32::wrapping_mul(centred, weight.into()))
    }

    #[inline(always)]
    fn add(a: i32, b: i32) -> i32 {
        a.wrapping_add(b)
    }

    #[inline(always)]
    fn weight_zero_point_term(arithmetic: &Arithmetic, inputs: &[u8]) -> i32 {
        let (offset, zero_point) = (Self::input_offset(arithmetic), arithmetic.weight_zero_point);
        if zero_point == 0 {
            return 0;
        }
        let add = |sum, &value: &u8| Self::add_product(sum, value as i8, offset, zero_point);
        inputs.iter().fold(0, add).wrapping_neg()
    }

    #[inline(always)]
    fn finish(arithmetic: &Arithmetic, multiplier: Multiplier, sum: i32) -> i8 {
        arithmetic.clamp.integer(multiplier.apply(sum), arithmetic.output_zero_point.into()) as i8
    }
}

impl Number for Int16 {
    type Value = i16;
    type Weight = i8;
    type Sum = i64;

    #[inline(always)]
    fn bias(arithmetic: &Arithmetic, bias: &[u8], channel: usize) -> i64 {
        match arithmetic.precision() {
            Precision::Int16 => element(bias, channel),
            _ => element::<i32>(bias, channel).into(),
        }
    }

    #[inline(always)]
    fn add_product(sum: i64, value: i16, _: i16, weight: i8) -> i64 {
        sum.wrapping_add(i32::from(value).wrapping_mul(weight.into()).into())
    }

    #[inline(always)]
    fn add(a: i64, b: i64) -> i64 {
        a.wrapping_add(b)
    }

    #[inline(always)]
    fn finish(arithmetic: &Arithmetic, multiplier: Multiplier, sum: i64) -> i16 {
        let scaled = match arithmetic.precision() {
            Precision::Int16 => multiplier.apply_wide(sum),
            _ => multiplier.apply(sum as i32),
        };
        arithmetic.clamp.integer(scaled, 0) as i16
    }
}

impl Number for Float {
    type Value = f32;
    type Weight = f32;
    type Sum = f32;

    const QUANTIZED: bool = false;

    #[inline(always)]
    fn add_product(sum: f32, value: f32, _: i16, weight: f32) -> f32 {
        sum + value * weight
    }

    #[inline(always)]
    fn add(a: f32, b: f32) -> f32 {
        a + b
    }

    #[inline(always)]
    fn finish(arithmetic: &Arithmetic, _: Multiplier, sum: f32) -> f32 {
        arithmetic.clamp.float(sum)
    }
}
