//! Functions of one quantized element.

use bytemuck::{Pod, Zeroable};

use super::number::{Affine, Integer, Narrow};
use super::transcendental::inverse_root;
use crate::Clamp;
use crate::fixed::{doubling_high_mul_i16, rounding_shift_right};
use crate::multiplier::Multiplier;

/// Two straight lines that meet at zero: RELU and its clamped forms, LEAKY_RELU and ABS.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Rectifier {
    above: Narrow,
    /// The magnitude of the slope below zero, and its sign.
    below: Multiplier,
    below_sign: i8,
    /// Whether the magnitude of a negative input is what is scaled, which rounds the other way.
    mirrored: u8,
    input_zero: i16,
}

impl Rectifier {
    /// `x` above zero and `slope * x` below, clamped to `range` as stored.
    pub fn new(input: Affine, output: Affine, slope: f32, range: Clamp) -> Self {
        Self {
            above: Narrow::within(input.wide_scale() / output.wide_scale(), output.zero, range),
            below: Multiplier::from_scales(input.scale, slope.abs(), output.scale),
            below_sign: if slope < 0.0 { -1 } else { 1 },
            mirrored: 0,
            input_zero: i16::saturate(input.zero),
        }
    }

    /// The absolute value.
    pub fn abs(input: Affine, output: Affine, range: Clamp) -> Self {
        Self { mirrored: 1, ..Self::new(input, output, 1.0, range) }
    }

    #[inline]
    pub fn apply<T: Integer>(self, x: T) -> T {
        let steps = x.above(self.input_zero);
        if steps >= 0 || self.mirrored != 0 {
            self.above.apply(steps.wrapping_abs())
        } else {
            self.above.store(self.below.apply(steps).wrapping_mul(self.below_sign.into()))
        }
    }
}

/// `x * relu6(x + 3) / 6` for int8, in 16-bit arithmetic.
#[derive(Clone, Copy, Debug)]
pub struct HardSwish {
    input_zero: i32,
    output_zero: i32,
    /// From the input, shifted left by 7, to the output's scale.
    to_output: (i16, i32),
    /// From the same to a Q0 number that is one at 3.
    to_gate: (i16, i32),
}

impl HardSwish {
    pub fn new(input: Affine, output: Affine) -> Self {
        let from_fine_input = |scale: f32| {
            let multiplier = Multiplier::from_scales(input.scale, 1.0 / 128.0, scale);
            ((multiplier.mantissa.saturating_add(1 << 15) >> 16) as i16, multiplier.shift)
        };
        Self {
            input_zero: input.zero,
            output_zero: output.zero,
            to_output: from_fine_input(output.scale),
            to_gate: from_fine_input(3.0 / 32768.0),
        }
    }

    pub fn apply(&self, x: i8) -> i8 {
        let grow = |value: i16, bits: i32| i16::saturate(i32::from(value) << bits.clamp(0, 16));
        let fine = (x.above(self.input_zero) << 7) as i16;

        // The last doubling comes after the product, where saturating does no harm.
        let (mantissa, shift) = self.to_gate;
        let gate = grow(doubling_high_mul_i16(grow(fine, shift - 1), mantissa), shift.min(1));
        let gate = (rounding_shift_right(gate.into(), -shift) + (1 << 15)) >> 1;

        let (mantissa, shift) = self.to_output;
        let gated = gate * i32::from(doubling_high_mul_i16(fine, mantissa)) / (1 << 15);
        let steps = rounding_shift_right(grow(gated as i16, shift).into(), -shift);
        i8::saturate(steps.saturating_add(self.output_zero))
    }
}

/// `1 / sqrt(x)` for int8.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct InverseRoot {
    output: Narrow,
    input_zero: i16,
}

impl InverseRoot {
    /// Fractional bits of the root of the stored number.
    const PRECISION: i32 = 20;

    pub fn new(input: Affine, output: Affine) -> Self {
        let factor = 1.0 / (libm::sqrt(input.wide_scale()) * output.wide_scale());
        Self {
            output: Narrow::new::<i8>(factor / f64::from(1 << Self::PRECISION), output.zero),
            input_zero: i16::saturate(input.zero),
        }
    }

    /// Whether `x` stands for zero or more.
    #[inline]
    pub fn accepts(self, x: i8) -> bool {
        x.above(self.input_zero) >= 0
    }

    pub fn apply(self, x: i8) -> i8 {
        match x.above(self.input_zero) {
            ..=0 => i8::MAX,
            steps => {
                let root = inverse_root(steps);
                self.output
                    .apply(Multiplier { shift: root.shift + Self::PRECISION, ..root }.apply(1))
            }
        }
    }
}

/// ELU for int8, through `f32`.
pub fn elu(x: i8, input: Affine, output: Affine) -> i8 {
    let real = input.scale * x.above(input.zero) as f32;
    let real = if real < 0.0 { libm::expf(real) - 1.0 } else { real };
    i8::saturate((libm::roundf(real * (1.0 / output.scale)) as i32).saturating_add(output.zero))
}
