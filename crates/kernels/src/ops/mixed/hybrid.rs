//! Hybrid layers: floats are quantized to the range that they turn out to have, multiplied by `i8`
//! weights, and scaled back.

use core::ops::Range;

use super::depthwise::ByteScheme;
use super::projection::{Projection, Scheme};
use crate::job::element;
use crate::ops::elementwise::{self, values};
use crate::ops::number::{Affine, Bounds, Integer, greater, lesser};
use crate::ops::walk;
use crate::{Clamp, Constants, Fault, Gemm, Product, Unaligned};

/// The nearest integer, with halves away from zero.
#[inline(always)]
fn round(x: f32) -> i32 {
    (x + const { 0.5f32.next_down() }.copysign(x)) as i32
}

/// The quantization that spreads some floats, and zero, over an `i8`. One that is not `asymmetric`
/// has a zero point of 0.
pub fn fit(floats: &[u8], asymmetric: bool) -> Affine {
    let (min, max) =
        values(floats).fold((0.0f32, 0.0f32), |(min, max), x| (lesser(min, x), greater(max, x)));
    let scale = if asymmetric { (max - min) / 255.0 } else { greater(max, -min) / 127.0 };
    if scale == 0.0 {
        return Affine { scale: 1.0, zero: 0 };
    }
    let zero = if asymmetric { i8::saturate(round(-128.0 - min / scale)) } else { 0 };
    Affine { scale, zero: zero.into() }
}

/// Quantizes floats to what [`fit`] gave.
pub fn quantize(floats: &[u8], affine: Affine, output: &mut [u8]) -> Result<(), Fault> {
    let (steps_in_one, zero) = (1.0 / affine.scale, affine.zero as f32);
    elementwise::map(floats, output, |x: f32| i8::saturate(round(zero + x * steps_in_one)))
}

/// A layer of `i8` weights and `f32` biases, for inputs that have been quantized.
#[derive(Clone, Copy, Debug)]
pub struct Hybrid<'a> {
    weights: &'a [u8],
    /// If the weights are stored with a column for each unit, the number of those. Otherwise 0.
    columns: usize,
    biases: &'a [Unaligned<f32>],
    /// One for each unit, or one for all.
    scales: &'a [Unaligned<f32>],
    first_scale: f32,
    input: Affine,
    bounds: Bounds<f32>,
}

impl<'a> Hybrid<'a> {
    pub fn new(constants: &Constants<'a>, clamp: Clamp) -> Self {
        let (min, max) = clamp.float_bounds();
        Self {
            weights: constants.weights,
            columns: 0,
            biases: Unaligned::slice(constants.bias),
            scales: Unaligned::slice(constants.scales),
            first_scale: element(constants.scales, 0),
            input: Affine { scale: 1.0, zero: 0 },
            bounds: Bounds { min, max },
        }
    }

    /// For inputs of this quantization.
    #[must_use]
    pub fn reading(self, input: Affine) -> Self {
        Self { input, ..self }
    }

    /// For weights that have a column for each of so many units. They take a staged byte each.
    #[must_use]
    pub fn in_columns(self, columns: usize) -> Self {
        Self { columns, ..self }
    }

    /// Computes `units` of a dense layer. Each row of floats is quantized on its own, in `patch`.
    pub fn dense(
        self,
        (gemm, asymmetric): (&impl Gemm, bool),
        (projection, patch): (&mut Projection<'_>, &mut [u8]),
        units: Range<usize>,
        (input, output): (&[u8], &mut [u8]),
    ) -> Result<(), Fault> {
        let lines =
            ((input, patch.len().saturating_mul(4)), (output, units.len().saturating_mul(4)));
        for (floats, output) in walk::lines(lines.0, lines.1)? {
            let affine = fit(floats, asymmetric);
            quantize(floats, affine, patch)?;
            let multiplier = (gemm, &self.reading(affine));
            projection.project(multiplier, patch, units.clone(), (output, units.len()))?;
        }
        Ok(())
    }
}

impl Scheme for Hybrid<'_> {
    type Factor = i8;
    type Sum = i32;
    type Output = f32;
    /// The real value of one step of its sums, and its bias.
    type Channel = [f32; 2];

    #[inline(always)]
    fn padding(&self) -> u8 {
        self.input.zero as u8
    }

    #[inline(always)]
    fn filters(&self) -> Option<&[u8]> {
        (self.columns == 0).then_some(self.weights)
    }

    fn stage(&self, unit: usize, _: usize, term: usize, to: &mut [u8]) -> Result<(), Fault> {
        let mut at = term.wrapping_mul(self.columns).wrapping_add(unit);
        for factor in to {
            *factor = *self.weights.get(at).ok_or(Fault::Shape)?;
            at = at.wrapping_add(self.columns);
        }
        Ok(())
    }

    #[inline(always)]
    fn multiply(&self, gemm: &impl Gemm, product: Product<'_, i8, i32>) -> Result<(), Fault> {
        gemm.multiply_int8(product, -i16::from(self.input.zero as i8))
    }

    #[inline(always)]
    fn channel(&self, unit: usize) -> [f32; 2] {
        let scale = self.scales.get(unit).map_or(self.first_scale, Unaligned::get);
        [self.input.scale * scale, self.biases.get(unit).map_or(0.0, Unaligned::get)]
    }

    #[inline(always)]
    fn output(&self, [step, bias]: [f32; 2], sum: i32, _: i32) -> f32 {
        self.bounds.clamp(sum as f32 * step + bias)
    }
}

impl ByteScheme for Hybrid<'_> {
    const SIGNS: u32 = 0x8080_8080;

    #[inline(always)]
    fn weight(&self, stored: u8) -> i16 {
        (stored as i8).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantized(floats: [f32; 3], asymmetric: bool) -> (Affine, [i8; 3]) {
        let (bytes, mut stored) = (bytemuck::bytes_of(&floats), [0; 3]);
        let affine = fit(bytes, asymmetric);
        quantize(bytes, affine, &mut stored).unwrap();
        (affine, stored.map(|byte| byte as i8))
    }

    #[test]
    fn the_range_always_holds_zero() {
        let affine = |scale, zero| Affine { scale, zero };
        assert_eq!(quantized([-254.0, 3.0, 1.0], false), (affine(2.0, 0), [-127, 2, 1]));
        assert_eq!(quantized([510.0, 4.0, 20.0], true), (affine(2.0, -128), [127, -126, -118]));
        assert_eq!(quantized([-55.0, 0.0, 200.0], true), (affine(1.0, -73), [-128, -73, 127]));
        assert_eq!(quantized([0.0; 3], true), (affine(1.0, 0), [0; 3]));
    }
}
