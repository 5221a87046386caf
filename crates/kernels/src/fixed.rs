//! Fixed-point arithmetic that rounds as TensorFlow Lite Micro does.
//!
//! Every function is total: it wraps or saturates, whatever its arguments.

/// `a * b / 2^31`, halves rounded upward, saturating.
#[inline(always)]
pub(crate) fn doubling_high_mul(a: i32, b: i32) -> i32 {
    let product = (i64::from(a) * i64::from(b) + (1 << 30)) >> 31;
    product.min(i64::from(i32::MAX)) as i32
}

/// `a * b / 2^15`, halves rounded upward, saturating.
#[inline(always)]
pub(crate) fn doubling_high_mul_i16(a: i16, b: i16) -> i16 {
    let product = (i32::from(a) * i32::from(b) + (1 << 14)) >> 15;
    product.min(i32::from(i16::MAX)) as i16
}

/// `x / 2^exponent`, halves rounded away from zero. The exponent is clamped to `0..=31`.
#[inline(always)]
pub(crate) fn rounding_shift_right(x: i32, exponent: i32) -> i32 {
    let exponent = exponent.clamp(0, 31);
    let mask = i32::MAX >> (31 - exponent);
    let threshold = (mask >> 1) + i32::from(x < 0);
    (x >> exponent).wrapping_add(i32::from(x & mask > threshold))
}

/// `x * 2^exponent`, saturating. The exponent is clamped to `0..=31`.
#[inline(always)]
pub(crate) fn saturating_shift_left(x: i32, exponent: i32) -> i32 {
    (i64::from(x) << exponent.clamp(0, 31)).clamp(i32::MIN.into(), i32::MAX.into()) as i32
}
