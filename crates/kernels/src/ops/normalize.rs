//! L2_NORMALIZATION of one line.

use super::elementwise::{map, values};
use super::number::Integer;
use super::transcendental::inverse_root;
use crate::Fault;
use crate::multiplier::Multiplier;

/// The output has steps of 1/128.
pub fn l2_i8(zero: i8, input: &[u8], output: &mut [u8]) -> Result<(), Fault> {
    let squares = values(input).map(|x: i8| x.above(zero).pow(2));
    let root = inverse_root(squares.fold(0, i32::saturating_add));
    let factor = Multiplier { shift: root.shift + 7, ..root };
    map(input, output, |x: i8| i8::saturate(factor.apply(x.above(zero))))
}

pub fn l2_f32(input: &[u8], output: &mut [u8]) -> Result<(), Fault> {
    let norm = libm::sqrtf(values(input).map(|x: f32| x * x).sum()).max(1e-6);
    map(input, output, |x: f32| x / norm)
}
