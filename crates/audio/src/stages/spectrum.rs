//! The steps before and after the Fourier transform.

/// A sample times a window's weight, which has `shift` fractional bits. It saturates.
#[inline(always)]
pub fn taper(sample: i16, weight: i16, shift: u32) -> i16 {
    let product = (i32::from(sample) * i32::from(weight)).wrapping_shr(shift);
    product.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// The bits by which samples of magnitude up to `peak` can be shifted left. Silence needs none.
#[inline]
pub fn headroom(peak: i16) -> u32 {
    if peak > 0 { peak.leading_zeros() - 1 } else { 0 }
}

/// The squared magnitude of a bin.
#[inline(always)]
pub fn energy([re, im]: [i16; 2]) -> u32 {
    let square = |part: i16| (i32::from(part) * i32::from(part)).cast_unsigned();
    square(re) + square(im)
}

/// The nearest integer to the square root, within half the bits that `energy` needs: 16 or 32.
pub fn amplitude(energy: u64) -> u32 {
    let (root, most) = match u32::try_from(energy) {
        Ok(narrow) => (narrow.isqrt(), u16::MAX.into()),
        Err(_) => (energy.isqrt() as u32, u32::MAX),
    };
    // (root + ½)² is root² + root + ¼.
    let is_nearer_above = energy - u64::from(root) * u64::from(root) > root.into();
    root + u32::from(is_nearer_above && root < most)
}
