//! Functions for computing tables at compile time, where `core` and `libm` have none. They are
//! plain series, good to about 14 digits, and no firmware contains them.

use core::f64::consts::{LN_2, TAU};

const TERMS: u32 = 80;

/// The sine and the cosine of an angle of at most one turn.
pub(crate) const fn sin_cos(angle: f64) -> (f64, f64) {
    let angle = angle - TAU * round(angle / TAU) as f64;
    // The series of e^(i × angle): each term is the last one, turned by a right angle.
    let (mut sum, mut term, mut power) = ((0.0, 1.0), (0.0, 1.0), 1);
    while power < TERMS {
        let factor = angle / power as f64;
        term = (term.1 * factor, -term.0 * factor);
        sum = (sum.0 + term.0, sum.1 + term.1);
        power += 1;
    }
    sum
}

/// The natural logarithm of a number of 1 or more.
pub(crate) const fn ln(mut x: f64) -> f64 {
    let mut octaves = 0.0;
    while x >= 2.0 {
        (x, octaves) = (x / 2.0, octaves + 1.0);
    }
    // ln x = 2 atanh(ratio)
    let ratio = (x - 1.0) / (x + 1.0);
    let (mut sum, mut term, mut power) = (0.0, ratio, 1);
    while power < TERMS {
        sum += term / power as f64;
        (term, power) = (term * ratio * ratio, power + 2);
    }
    2.0 * sum + octaves * LN_2
}

/// e to a power from 0 to 20.
pub(crate) const fn exp(x: f64) -> f64 {
    let (mut sum, mut term, mut power) = (1.0, 1.0, 1);
    while power < TERMS {
        term *= x / power as f64;
        (sum, power) = (sum + term, power + 1);
    }
    sum
}

/// The nearest integer. Halves go up.
pub(crate) const fn round(x: f64) -> i64 {
    let raised = x + 0.5;
    let truncated = raised as i64;
    if truncated as f64 > raised { truncated - 1 } else { truncated }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;

    #[test]
    fn the_series_agree_with_the_standard_library() {
        for fraction in (0..=1000).map(|step| f64::from(step) / 1000.0) {
            let angle = TAU * (2.0 * fraction - 1.0);
            let (sin, cos) = sin_cos(angle);
            assert!((sin - angle.sin()).abs().max((cos - angle.cos()).abs()) < 1e-14, "{angle}");
            let power = 20.0 * fraction;
            assert!((exp(power) / power.exp() - 1.0).abs() < 1e-13, "{power}");
            assert!((ln(power.exp()) - power).abs() < 1e-13, "{power}");
        }
        assert_eq!([-1.6, -1.5, -0.2, 0.5, 2.4].map(round), [-2, -1, 0, 1, 2]);
    }
}
