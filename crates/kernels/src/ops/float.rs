//! Functions of `f32` elements that Rust's `core` lacks.

use core::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

pub use libm::{ceilf, cosf, expf, floorf, logf, powf, roundevenf, sinf, sqrtf, tanhf};

use super::number::Bounds;

/// Below -9 TFLM drops the division. That is a ten-thousandth of the result, which a later layer
/// can magnify.
#[inline]
pub fn logistic(x: f32) -> f32 {
    if x < -9.0 { expf(x) } else { 1.0 / (1.0 + expf(-x)) }
}

#[inline]
pub fn elu(x: f32) -> f32 {
    if x < 0.0 { libm::expm1f(x) } else { x }
}

/// `x` times the normal distribution at `x`, or the approximation of that by `tanh`.
#[inline]
pub fn gelu(x: f32, is_approximate: bool) -> f32 {
    const ROOT_OF_2_OVER_PI: f32 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
    if is_approximate {
        0.5 * x * (1.0 + tanhf(ROOT_OF_2_OVER_PI * (x + 0.044_715 * x * x * x)))
    } else {
        0.5 * x * libm::erfcf(-x * FRAC_1_SQRT_2)
    }
}

#[inline]
pub fn hard_swish(x: f32) -> f32 {
    x * Bounds { min: 0.0, max: 6.0 }.clamp(x + 3.0) / 6.0
}

#[inline]
pub fn leaky_relu(x: f32, slope: f32) -> f32 {
    if x >= 0.0 { x } else { x * slope }
}

/// The quotient is taken in `f64`, so that rounding cannot lift it to the next integer.
#[inline]
pub fn floor_div(a: f32, b: f32) -> f32 {
    libm::floor(f64::from(a) / f64::from(b)) as f32
}

/// The remainder that has the sign of `b`.
#[inline]
pub fn floor_mod(a: f32, b: f32) -> f32 {
    let remainder = libm::fmodf(a, b);
    if remainder != 0.0 && (remainder < 0.0) != (b < 0.0) { remainder + b } else { remainder }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lower_tail_of_the_logistic_is_the_exponential() {
        // e^-9.5 is 7.485183e-5, and the true logistic is 7.484623e-5.
        assert!((logistic(-9.5) - 7.485_183e-5).abs() < 1e-10);
        assert!((logistic(-8.5) - 2.034_27e-4).abs() < 1e-9);
    }
}
