//! Float layers whose weights are stored in 16 bits.

use super::projection::Scheme;
use crate::ops::convert::widen_half;
use crate::ops::{elementwise, walk};
use crate::{Arithmetic, Clamp, Constants, Fault, FloatProduct, Gemm, Unaligned};

/// A layer of `f32` values and biases, and half-precision weights.
#[derive(Clone, Copy, Debug)]
pub struct Half<'a> {
    weights: &'a [u8],
    biases: &'a [Unaligned<f32>],
    clamp: Clamp,
}

impl<'a> Half<'a> {
    pub fn new(arithmetic: &Arithmetic, constants: &Constants<'a>) -> Self {
        let (weights, biases) = (constants.weights, Unaligned::slice(constants.bias));
        Self { weights, biases, clamp: arithmetic.clamp }
    }
}

impl Scheme for Half<'_> {
    type Factor = Unaligned<f32>;
    type Sum = Unaligned<f32>;
    type Output = f32;
    /// Its bias.
    type Channel = f32;

    fn padding(&self) -> u8 {
        0
    }

    fn stage(&self, unit: usize, depth: usize, term: usize, to: &mut [u8]) -> Result<(), Fault> {
        let start = unit.saturating_mul(depth).saturating_add(term).saturating_mul(2);
        elementwise::map(walk::part(self.weights, start, to.len() / 2)?, to, widen_half)
    }

    #[inline(always)]
    fn multiply(&self, gemm: &impl Gemm, product: FloatProduct<'_>) -> Result<(), Fault> {
        gemm.multiply_float(product)
    }

    #[inline(always)]
    fn channel(&self, unit: usize) -> f32 {
        self.biases.get(unit).map_or(0.0, Unaligned::get)
    }

    #[inline(always)]
    fn output(&self, bias: f32, sum: Unaligned<f32>, _: i32) -> f32 {
        self.clamp.float(sum.get() + bias)
    }
}
