//! Common divisors and multiples of row counts and lengths.

/// The greatest common divisor.
pub(crate) fn common_divisor(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// The least common multiple, or `u32::MAX`, which is larger than any tensor.
pub(super) fn common_multiple(a: u32, b: u32) -> u32 {
    (a / common_divisor(a, b).max(1)).saturating_mul(b)
}
