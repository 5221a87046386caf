//! Fourier transforms of two to five points, from which longer ones are built.
//!
//! Which products are rounded apart decides the last bit, so the formulas cannot be rearranged.

use super::complex::{Complex, Sample};

#[inline(always)]
pub(super) fn two<T: Sample>([a, b]: [Complex<T>; 2]) -> [Complex<T>; 2] {
    [a + b, a - b]
}

/// `third` is the twiddle factor of a third of a turn.
#[inline(always)]
pub(super) fn three<T: Sample>([a, b, c]: [Complex<T>; 3], third: Complex<T>) -> [Complex<T>; 3] {
    let even = a - (b + c).map(|part| part.half_sum(T::default()));
    let odd = (b - c).map(|part| part.times(third.im)).quarter_turn();
    [a + (b + c), even + odd, even - odd]
}

/// The forward transform. The inverse has outputs 1 and 3 exchanged.
#[inline(always)]
pub(super) fn four<T: Sample>([a, b, c, d]: [Complex<T>; 4]) -> [Complex<T>; 4] {
    let ([even_sum, even_gap], [odd_sum, odd_gap]) = (two([a, c]), two([b, d]));
    let turned = odd_gap.quarter_turn();
    [even_sum + odd_sum, even_gap - turned, even_sum - odd_sum, even_gap + turned]
}

/// `one` and `other` are the twiddle factors of one and two fifths of a turn.
#[inline(always)]
pub(super) fn five<T: Sample>(
    [a, b, c, d, e]: [Complex<T>; 5],
    [one, other]: [Complex<T>; 2],
) -> [Complex<T>; 5] {
    let times = |point: Complex<T>, unit: T| point.map(|part| part.times(unit));
    let ([outer_sum, outer_gap], [inner_sum, inner_gap]) = (two([b, e]), two([c, d]));
    let [first, fourth] = two([
        a + times(outer_sum, one.re) + times(inner_sum, other.re),
        (times(outer_gap, one.im) + times(inner_gap, other.im)).quarter_turn(),
    ]);
    let [second, third] = two([
        a + times(outer_sum, other.re) + times(inner_sum, one.re),
        (times(outer_gap, other.im) - times(inner_gap, one.im)).quarter_turn(),
    ]);
    [a + (outer_sum + inner_sum), first, second, third, fourth]
}
