//! The natural logarithm in fixed point.

use core::f64::consts::LN_2;

use crate::const_math::{ln, round};

const FRACTION_BITS: u32 = 16;
const ONE: f64 = (1 << FRACTION_BITS) as f64;
const HALF: u32 = 1 << (FRACTION_BITS - 1);

const SEGMENTS: usize = 128;
const SEGMENT_BITS: u32 = FRACTION_BITS - SEGMENTS.ilog2();

/// `log₂(1 + t) - t`, at the ends of equal segments of an octave.
static CORRECTIONS: [u16; SEGMENTS + 1] = {
    let (mut table, mut index) = ([0; SEGMENTS + 1], 0);
    while index < table.len() {
        let t = index as f64 / SEGMENTS as f64;
        table[index] = round(ONE * (ln(1.0 + t) / LN_2 - t)) as u16;
        index += 1;
    }
    table
};

/// `scale × ln(value)`, or 0 for a value of 0. A result of 2¹⁶ or more wraps.
#[inline]
pub fn logarithm(value: u32, scale: u32) -> u32 {
    let Some(octave) = value.checked_ilog2() else { return 0 };
    let t = value << value.leading_zeros() << 1 >> (u32::BITS - FRACTION_BITS);
    let (segment, within) = ((t >> SEGMENT_BITS) as usize, t % (1 << SEGMENT_BITS));
    let (start, end) = (i32::from(CORRECTIONS[segment]), i32::from(CORRECTIONS[segment + 1]));
    // True interpolation would shift by `SEGMENT_BITS`. Models are trained on this.
    let correction = start + (((end - start) * within.cast_signed()) >> FRACTION_BITS);
    let binary = ((octave << FRACTION_BITS) + t).wrapping_add_signed(correction);

    let ln_2 = const { round(ONE * LN_2) as u64 };
    let natural = ((u64::from(binary) * ln_2 + u64::from(HALF)) >> FRACTION_BITS) as u32;
    natural.wrapping_mul(scale).wrapping_add(HALF) >> FRACTION_BITS
}
