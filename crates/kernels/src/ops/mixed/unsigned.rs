//! The `uint8` scheme of the first converters, in which weights have a zero point.
//!
//! With the top bit of every byte flipped, values `x` and weights `w` are `i8`, and
//! `Σ (x - zx)(w - zw) = Σ (x - zx) w - zw Σ (x - zx)`. The first sum is an ordinary product, and the
//! second is the same for all filters.

use super::depthwise::ByteScheme;
use super::projection::{Scheme, finish_each};
use crate::job::element;
use crate::ops::number::Integer;
use crate::ops::walk;
use crate::target::NARROW;
use crate::{Arithmetic, Constants, Fault, Gemm, Multiplier, Product, Unaligned};

const SIGN: u8 = 0x80;
const SIGNS: u32 = u32::from_ne_bytes([SIGN; 4]);

/// A layer of `u8` values and weights.
#[derive(Clone, Copy, Debug)]
pub struct Unsigned<'a> {
    weights: &'a [u8],
    biases: &'a [Unaligned<i32>],
    multiplier: Multiplier,
    /// Those of the input and of the weights as `i8`, and that of the output as it is stored.
    zeros: [i32; 3],
    /// The least and the greatest output.
    bounds: [u8; 2],
}

impl<'a> Unsigned<'a> {
    /// `arithmetic` describes the layer as if its bytes were flipped.
    pub fn new(arithmetic: &Arithmetic, constants: &Constants<'a>) -> Self {
        let scale = element(constants.scales, 0);
        let (zero, (min, max)) =
            (arithmetic.output_zero_point(), arithmetic.clamp.integer_bounds());
        Self {
            weights: constants.weights,
            biases: Unaligned::slice(constants.bias),
            multiplier: Multiplier::from_scales(
                arithmetic.input_scale,
                scale,
                arithmetic.output_scale,
            ),
            zeros: [arithmetic.input_zero_point(), arithmetic.weight_zero_point(), zero + 128],
            bounds: [min, max].map(|bound| bound as u8 ^ SIGN),
        }
    }

    /// Whether the multiplier is below a quarter, on a core that has long products.
    #[inline(always)]
    fn is_usual(&self) -> bool {
        !NARROW && (-31..=-2).contains(&self.multiplier.shift)
    }

    /// The output of a usual layer. It rounds as [`Multiplier::apply`] does, in fewer instructions:
    /// scales are positive, so a product has the sign of its sum.
    #[inline(always)]
    fn usual_output(&self, sum: i32) -> u8 {
        let Multiplier { mantissa, shift } = self.multiplier;
        let half = i64::from(sum & i32::MIN | 1 << 30);
        let upper = ((i64::from(sum) * i64::from(mantissa) + half) >> 32) as i32;
        u8::saturate(((upper >> (-2 - shift)) + (2 * self.zeros[2] + 1)) >> 1)
    }
}

impl Scheme for Unsigned<'_> {
    type Factor = i8;
    type Sum = i32;
    type Output = u8;
    /// Its bias.
    type Channel = i32;

    #[inline(always)]
    fn padding(&self) -> u8 {
        self.zeros[0] as u8 ^ SIGN
    }

    #[inline(always)]
    fn load(&self, patch: &mut [u8]) -> i32 {
        let zeros = (patch.len() as i32).wrapping_mul(self.padding().into());
        let (words, rest) = patch.as_chunks_mut();
        let mut total = 0u32;
        for word in words {
            let values = u32::from_ne_bytes(*word);
            let pairs = (values & 0x00ff_00ff) + (values >> 8 & 0x00ff_00ff);
            total = total.wrapping_add(pairs.wrapping_mul(0x0001_0001) >> 16);
            *word = (values ^ SIGNS).to_ne_bytes();
        }
        for value in rest {
            total = total.wrapping_add((*value).into());
            *value ^= SIGN;
        }
        zeros.wrapping_sub(total as i32).wrapping_mul(self.zeros[1])
    }

    #[inline(always)]
    fn stage(&self, unit: usize, depth: usize, term: usize, to: &mut [u8]) -> Result<(), Fault> {
        let start = unit.saturating_mul(depth).saturating_add(term);
        let (blocks, rest) = walk::part(self.weights, start, to.len())?.as_chunks::<16>();
        let (to_blocks, to_rest) = to.as_chunks_mut::<16>();
        for (to, from) in to_blocks.iter_mut().zip(blocks) {
            *to = (u128::from_ne_bytes(*from) ^ u128::from_ne_bytes([SIGN; 16])).to_ne_bytes();
        }
        to_rest.iter_mut().zip(rest).for_each(|(to, from)| *to = from ^ SIGN);
        Ok(())
    }

    #[inline(always)]
    fn multiply(&self, gemm: &impl Gemm, product: Product<'_, i8, i32>) -> Result<(), Fault> {
        gemm.multiply_int8(product, -self.zeros[0] as i16)
    }

    #[inline(always)]
    fn channel(&self, unit: usize) -> i32 {
        self.biases.get(unit).map_or(0, Unaligned::get)
    }

    #[inline(always)]
    fn output(&self, bias: i32, sum: i32, extra: i32) -> u8 {
        let sum = sum.wrapping_add(bias).wrapping_add(extra);
        if self.is_usual() {
            return self.usual_output(sum);
        }
        u8::saturate(self.multiplier.apply(sum).saturating_add(self.zeros[2]))
    }

    /// For a usual layer, the loop has no branch and keeps all in registers.
    #[inline(never)]
    fn finish(&self, (first, extra): (usize, i32), sums: &[i32], output: &mut [Unaligned<u8>]) {
        let biases = self.biases.get(first..).filter(|biases| biases.len() >= sums.len());
        let Some(biases) = biases.filter(|_| self.is_usual()) else {
            return finish_each(self, (first, extra), sums, output);
        };
        for ((sum, bias), output) in sums.iter().zip(biases).zip(output) {
            output.set(self.usual_output(sum.wrapping_add(bias.get()).wrapping_add(extra)));
        }
    }

    /// Most layers are quantized to just the range of their activation.
    #[inline(always)]
    fn limit(&self, outputs: &mut [Unaligned<u8>]) {
        let [min, max] = self.bounds;
        if (min, max) != (0, u8::MAX) {
            outputs.iter_mut().for_each(|output| output.set(output.get().max(min).min(max)));
        }
    }
}

impl ByteScheme for Unsigned<'_> {
    const SIGNS: u32 = 0;

    #[inline(always)]
    fn weight(&self, stored: u8) -> i16 {
        i16::from((stored ^ SIGN) as i8) - self.zeros[1] as i16
    }
}
