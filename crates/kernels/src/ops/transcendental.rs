//! Exponentials, reciprocals, roots and logarithms in 32-bit fixed point.
//!
//! `Qn` is a number with `n` integer bits and `31 - n` fractional ones. The approximations and the
//! order of their roundings are those that TFLM's results depend on, so neither may change.

use crate::fixed::{
    doubling_high_mul as mul, rounding_shift_right as shr, saturating_shift_left as shl,
};
use crate::multiplier::Multiplier;

const fn q0(real: f64) -> i32 {
    (real * 2_147_483_648.0 + 0.5) as i32
}

const ONE: i32 = i32::MAX;
const ONE_Q2: i32 = 1 << 29;
const ROOT_HALF: i32 = q0(core::f64::consts::FRAC_1_SQRT_2);

/// `e^x` in Q0, for `x <= 0` with `integer_bits` of 4 or 5.
pub(super) fn exp(x: i32, integer_bits: i32) -> i32 {
    /// `e^-1/4`, `e^-1/2`, and so on to `e^-16`.
    const FACTORS: [i32; 7] =
        [1_672_461_947, 1_302_514_674, 790_015_084, 290_630_308, 39_332_535, 720_401, 242];
    /// `e^-1/8`
    const AT_CENTRE: i32 = 1_895_147_668;
    if x == 0 {
        return ONE;
    }
    // x is a fraction in [-1/4, 0), less some whole quarters.
    let quarter_bit = 29 - integer_bits;
    let fraction = x | -1 << quarter_bit;
    let mut quarters = fraction.wrapping_sub(x) as u32 >> quarter_bit;

    // Four terms of the Taylor series around -1/8.
    let t = (fraction << integer_bits) + (1 << 28);
    let square = mul(t, t);
    let high_terms = mul(shr(mul(square, square), 2) + mul(square, t), q0(1.0 / 3.0));
    let mut result = AT_CENTRE.wrapping_add(mul(AT_CENTRE, t + shr(high_terms + square, 1)));
    for factor in FACTORS {
        if quarters & 1 == 1 {
            result = mul(result, factor);
        }
        quarters >>= 1;
    }
    result
}

/// The mean of two numbers, halves rounded away from zero.
fn mean(a: i32, b: i32) -> i32 {
    let sum = i64::from(a) + i64::from(b);
    ((sum + i64::from(sum >= 0)) >> 1) as i32
}

/// `2 / (1 + x)` in Q2, for `x` in Q0 and `[0, 1]`: three steps of Newton's method.
fn two_over_one_plus(x: i32) -> i32 {
    let divisor = mean(x, ONE);
    let mut estimate = q0(12.0 / 17.0).wrapping_add(mul(divisor, -q0(8.0 / 17.0)));
    for _ in 0..3 {
        let error = ONE_Q2.wrapping_sub(mul(divisor, estimate));
        estimate = estimate.wrapping_add(shl(mul(estimate, error), 2));
    }
    estimate
}

fn one_over_one_plus(x: i32) -> i32 {
    shl(two_over_one_plus(x), 1)
}

/// `1 / x` as a Q0 number and a shift to the right, for `x > 0` with `integer_bits`.
pub(super) fn reciprocal(x: i32, integer_bits: i32) -> (i32, i32) {
    let zeros = x.leading_zeros();
    (one_over_one_plus(x.wrapping_shl(zeros) & i32::MAX), integer_bits - zeros as i32)
}

/// The logistic function, from Q4 to Q0.
pub(super) fn logistic(x: i32) -> i32 {
    let upper = one_over_one_plus(exp(x.wrapping_abs().wrapping_neg(), 4));
    match x {
        0 => 1 << 30,
        1.. => upper,
        _ => ONE.wrapping_sub(upper),
    }
}

/// The hyperbolic tangent, from Q4 to Q0.
pub(super) fn tanh(x: i32) -> i32 {
    // Read as Q5, the same bits are twice the value.
    let decay = exp(x.wrapping_abs().wrapping_neg(), 5);
    shl(two_over_one_plus(decay).wrapping_sub(ONE_Q2), 2).wrapping_mul(x.signum())
}

/// `1 / sqrt(x)` for an integer `x`; one for `x <= 1`.
pub(super) fn inverse_root(x: i32) -> Multiplier {
    const ONE_Q3: i32 = 1 << 28;
    if x <= 1 {
        return Multiplier { mantissa: ONE, shift: 0 };
    }
    // Whole powers of four bring x into [2^27, 2^29).
    let fours = (x.leading_zeros() as i32 - 3) >> 1;
    let normal = if fours < 0 { x >> 2 } else { x << (2 * fours) };
    let half = shr(normal >> 1, 1);
    let mut estimate = ONE_Q3;
    for _ in 0..5 {
        let cube = shl(mul(mul(estimate, estimate), estimate), 6);
        estimate = shl(mul(ONE_Q3 / 2 * 3, estimate).wrapping_sub(mul(half, cube)), 3);
    }
    let shift = fours - 11;
    Multiplier { mantissa: mul(estimate, ROOT_HALF) << shift.max(0), shift: shift.min(0) }
}

/// The natural logarithm, from Q12 to Q5, for `x >= 1`.
pub(super) fn log(x: i32) -> i32 {
    const FOURTH_ROOT_2: f64 = 1.189_207_115_002_721;
    const CENTRE: i32 = q0(1.0 / FOURTH_ROOT_2);
    const CUBIC: i32 = q0(FOURTH_ROOT_2 * 11.0 / 240.0);
    const CONSTANT: i32 = q0(2.0 / FOURTH_ROOT_2 - FOURTH_ROOT_2);
    const LINEAR: i32 = q0(FOURTH_ROOT_2 / 4.0);
    const QUADRATIC: i32 = q0(FOURTH_ROOT_2 / 20.0);
    let headroom = |value: i32| value.leading_zeros() as i32 - 1;

    // x is r * 2^(halves / 2), with r in [2^-1/2, 1). The centre of that range adds a quarter.
    let (own, reduced) = (headroom(x), headroom(mul(x, ROOT_HALF)));
    let r = shl(mul(shl(x, own), ROOT_HALF), 1).min(shl(x, reduced));
    let quarters = (45 - 4 * own).max(47 - 4 * reduced);

    // A rational approximation of log(r / CENTRE).
    let distance = r.wrapping_sub(CENTRE).wrapping_mul(2);
    let square = mul(distance, distance);
    let numerator = mul(distance, r).wrapping_add(mul(mul(distance, square), CUBIC));
    let series = CONSTANT.wrapping_add(distance).wrapping_add(mul(QUADRATIC, square));
    let denominator = mul(mean(r, CENTRE), series).wrapping_add(mul(LINEAR, distance));
    let remainder = mul(shr(numerator, 6), one_over_one_plus(denominator));
    shl(mul(quarters << 23, q0(core::f64::consts::LN_2)).wrapping_add(remainder), 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn real(fixed: i32, integer_bits: i32) -> f64 {
        f64::from(fixed) / f64::from(1u32 << (31 - integer_bits))
    }

    #[test]
    fn each_function_is_near_its_definition() {
        let near = |got: f64, want: f64| assert!((got - want).abs() < 1e-6, "{got} {want}");
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let x = rng.i32(1..) >> rng.u32(0..12);
            near(real(exp(-x, 5), 0), libm::exp(-real(x, 5)));
            near(real(logistic(-x), 0), 1.0 / (1.0 + libm::exp(real(x, 4))));
            near(real(tanh(x), 0), libm::tanh(real(x, 4)));
            let x = x.max(1 << 19);
            near(real(log(x), 5), libm::log(real(x, 12)));
            let (mantissa, shift) = reciprocal(x, 12);
            near(libm::ldexp(real(mantissa, 0), -shift), 1.0 / real(x, 12));
            let n = (x >> rng.u32(0..19)).max(2);
            let root = inverse_root(n);
            near(libm::ldexp(real(root.mantissa, 0), root.shift), 1.0 / libm::sqrt(n.into()));
        }
    }
}
