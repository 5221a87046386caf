//! The self-test's buffers, and the noise in them.

use super::outcome::SelfTestError;

const ALIGNMENT: usize = 16;

/// Cuts `memory` into buffers of noise, each on a boundary or else at an odd address.
pub(super) fn buffers<const N: usize>(
    mut memory: &mut [u8],
    lens: [usize; N],
    is_aligned: bool,
) -> Result<[&mut [u8]; N], SelfTestError> {
    let needed = lens.iter().fold(N * 2 * ALIGNMENT, |sum, &len| sum.saturating_add(len));
    if memory.len() < needed {
        return Err(SelfTestError::TooSmall { needed });
    }
    // Marsaglia's xorshift.
    let (mut state, mut skew) = (0x2545_f491u32, 1);
    Ok(lens.map(|len| {
        let gap =
            memory.as_ptr().addr().wrapping_neg() % ALIGNMENT + if is_aligned { 0 } else { skew };
        skew = (skew + 6) % ALIGNMENT;
        let buffer =
            memory.split_off_mut(..gap + len).map_or(Default::default(), |it| &mut it[gap..]);
        buffer.fill_with(|| {
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
            (state >> 24) as u8
        });
        buffer
    }))
}

/// Makes each float a small whole number, so that sums are exact in any order.
pub(super) fn make_floats(noise: &mut [u8]) {
    for value in noise.as_chunks_mut::<4>().0 {
        *value = f32::from(value[0] as i8 / 16).to_le_bytes();
    }
}

/// Makes each bias of `bytes` small beside the sums.
pub(super) fn make_biases(noise: &mut [u8], bytes: usize) {
    for bias in noise.chunks_exact_mut(bytes) {
        let value = i64::from(i16::from_le_bytes([bias[0], bias[1]]) / 4);
        bias.copy_from_slice(&value.to_le_bytes()[..bytes]);
    }
}

/// Makes scales with which most sums of `depth` products fit the output.
pub(super) fn make_scales(noise: &mut [u8], depth: usize) {
    for scale in noise.as_chunks_mut::<4>().0 {
        *scale = ((128.0 + f32::from(scale[0])) / (40_000 * depth.isqrt()) as f32).to_le_bytes();
    }
}
