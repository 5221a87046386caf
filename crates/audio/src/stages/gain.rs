//! Per-channel amplitude normalisation (PCAN): a gain that falls as a channel's noise rises.

/// The length of a table of gains.
///
/// ```text
/// gain(0), gain(1), then for each octave from 2¹ to 2³¹:  c₀, c₁, c₂, unused
/// ```
///
/// A fraction `t` of the way through an octave, the gain is `c₀ + c₁t + c₂t²`. The last unused
/// place is left off.
pub const GAIN_TABLE_LEN: usize = 2 + 4 * 31 - 1;

/// The fractional bits of a ratio of signal to noise, and of the result.
pub(crate) const RATIO_BITS: u32 = 12;
const OUTPUT_BITS: u32 = 6;

/// Applies the gain for `noise` to a level, and compresses the ratio `r` that results: to `r² / 4`
/// below 2, and to `r - 1` from there on. `table` reads a [table of gains](GAIN_TABLE_LEN).
#[inline(always)]
pub fn normalize(level: u32, noise: u32, shift: u32, table: impl Fn(usize) -> i16) -> u32 {
    let gain = i32::from(gain(noise, table)).cast_unsigned();
    let ratio = (u64::from(level) * u64::from(gain)).wrapping_shr(shift) as u32;
    if ratio < 2 << RATIO_BITS {
        (ratio * ratio) >> (2 * RATIO_BITS + 2 - OUTPUT_BITS)
    } else {
        (ratio >> (RATIO_BITS - OUTPUT_BITS)) - (1 << OUTPUT_BITS)
    }
}

#[inline(always)]
fn gain(noise: u32, table: impl Fn(usize) -> i16) -> i16 {
    if noise <= 2 {
        return table(noise as usize);
    }
    let start = 4 * noise.ilog2() as usize - 2;
    let coefficient = |power: usize| i32::from(table(start + power));
    // The ten bits after the leading one.
    let t = (noise << noise.leading_zeros() << 1 >> 22).cast_signed();
    let slope = (coefficient(1) << 5) + ((coefficient(2) * t) >> 5);
    (coefficient(0) + (slope.wrapping_mul(t).wrapping_add(1 << 14) >> 15)) as i16
}
