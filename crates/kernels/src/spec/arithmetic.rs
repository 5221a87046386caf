//! Types, quantization and activations.

use bytemuck::{Pod, Zeroable};

use super::accessors;

/// The types that a layer with weights computes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// `i8` values and weights, `i32` biases.
    Int8,
    /// As `Int8`, with two 4-bit weights in a byte, the first in its low half.
    Int8Weights4,
    /// `f32` throughout.
    Float32,
    /// `i16` values, `i8` weights, `i64` biases and sums.
    Int16,
    /// `i16` values, `i8` weights, `i32` biases and sums.
    Int16Bias32,
}

impl Precision {
    /// The size of one input or output value.
    #[inline]
    pub fn value_bytes(self) -> usize {
        match self {
            Self::Int8 | Self::Int8Weights4 => 1,
            Self::Int16 | Self::Int16Bias32 => 2,
            Self::Float32 => 4,
        }
    }

    #[inline]
    pub(crate) fn bias_bytes(self) -> usize {
        if self == Self::Int16 { 8 } else { 4 }
    }

    #[inline]
    pub(crate) fn weight_bytes(self, count: usize) -> usize {
        match self {
            Self::Int8Weights4 => count.div_ceil(2),
            Self::Float32 => count.saturating_mul(4),
            _ => count,
        }
    }
}

/// The range to which outputs are limited: a fused activation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Clamp {
    pub(crate) min: i16,
    pub(crate) max: i16,
}

impl Clamp {
    /// No limit, for `i16` and `f32` outputs.
    pub const NONE: Self = Self { min: i16::MIN, max: i16::MAX };
    /// The whole range of `i8`.
    pub const INT8: Self = Self { min: -128, max: 127 };

    /// From `min` to `max`: stored values in an integer layer, and real ones in a float layer, where
    /// the ends of `i16` stand for no limit.
    pub const fn new(min: i16, max: i16) -> Self {
        Self { min, max }
    }

    /// The least and the greatest stored output of an integer layer.
    #[inline(always)]
    pub fn integer_bounds(self) -> (i32, i32) {
        (self.min.into(), self.max.into())
    }

    /// Adds `zero_point` to `value` and limits the sum.
    #[inline(always)]
    pub fn integer(self, value: i32, zero_point: i32) -> i32 {
        let bound = |end: i16| i32::from(end).wrapping_sub(zero_point);
        value.max(bound(self.min)).min(bound(self.max)).wrapping_add(zero_point)
    }

    /// The least and the greatest output of a float layer.
    #[inline(always)]
    pub fn float_bounds(self) -> (f32, f32) {
        let min = if self.min == i16::MIN { f32::MIN } else { self.min.into() };
        (min, if self.max == i16::MAX { f32::MAX } else { self.max.into() })
    }

    /// Limits `value`. A NaN passes.
    #[inline(always)]
    pub fn float(self, value: f32) -> f32 {
        let (min, max) = self.float_bounds();
        let raised = if value < min { min } else { value };
        if raised > max { max } else { raised }
    }
}

/// How a layer with weights turns sums into outputs.
///
/// ```
/// use arenite_kernels::{Arithmetic, Clamp, Precision};
///
/// // A ReLU on outputs that store zero as -5.
/// let relu = Arithmetic::new(Precision::Int8, true)
///     .with_input(0.02, -128)
///     .with_output(0.1, -5)
///     .with_clamp(Clamp::new(-5, 127));
/// assert_eq!(relu.clamp().integer_bounds(), (relu.output_zero_point(), 127));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Arithmetic {
    pub(crate) input_scale: f32,
    pub(crate) output_scale: f32,
    pub(crate) input_zero_point: i8,
    pub(crate) weight_zero_point: i8,
    pub(crate) output_zero_point: i8,
    format: u8,
    pub(crate) clamp: Clamp,
}

impl Arithmetic {
    accessors! {
        /// The real value of one step of the input.
        input_scale: f32,
        /// The real value of one step of the output.
        output_scale: f32,
        /// The stored input that stands for zero. Only `i8` layers have one.
        input_zero_point: i32,
        /// The stored weight that stands for zero. Only dense `i8` layers have one.
        weight_zero_point: i32,
        /// The stored output that stands for zero. Only `i8` layers have one.
        output_zero_point: i32,
        /// The range of the outputs.
        clamp: Clamp,
    }

    const PER_CHANNEL: u8 = 0x80;
    const PACKED: u8 = 0x40;

    /// Scales of one, zero points of zero and no activation. A layer that is `per_channel` has a
    /// weight scale for each output channel, and any other has one in all.
    pub fn new(precision: Precision, per_channel: bool) -> Self {
        Self {
            input_scale: 1.0,
            output_scale: 1.0,
            format: precision as u8 | if per_channel { Self::PER_CHANNEL } else { 0 },
            clamp: if precision.value_bytes() == 1 { Clamp::INT8 } else { Clamp::NONE },
            ..Self::zeroed()
        }
    }

    /// Sets the quantization of the input.
    #[must_use]
    pub const fn with_input(self, scale: f32, zero_point: i8) -> Self {
        Self { input_scale: scale, input_zero_point: zero_point, ..self }
    }

    /// Sets the quantization of the output.
    #[must_use]
    pub const fn with_output(self, scale: f32, zero_point: i8) -> Self {
        Self { output_scale: scale, output_zero_point: zero_point, ..self }
    }

    /// Sets the zero point of the weights.
    #[must_use]
    pub const fn with_weight_zero_point(self, zero_point: i8) -> Self {
        Self { weight_zero_point: zero_point, ..self }
    }

    /// Sets the range of the outputs.
    #[must_use]
    pub const fn with_clamp(self, clamp: Clamp) -> Self {
        Self { clamp, ..self }
    }

    /// Marks the weights as being in the backend's [`Packing`](crate::Packing).
    #[must_use]
    pub const fn packed(self) -> Self {
        Self { format: self.format | Self::PACKED, ..self }
    }

    /// Whether the weights are [`packed`](Self::packed).
    #[inline]
    pub fn is_packed(&self) -> bool {
        self.format & Self::PACKED != 0
    }

    /// The layer's types.
    #[inline]
    pub fn precision(&self) -> Precision {
        match self.format & !(Self::PER_CHANNEL | Self::PACKED) {
            0 => Precision::Int8,
            1 => Precision::Int8Weights4,
            2 => Precision::Float32,
            3 => Precision::Int16,
            _ => Precision::Int16Bias32,
        }
    }

    /// Whether each output channel has a weight scale of its own.
    #[inline]
    pub fn per_channel(&self) -> bool {
        self.format & Self::PER_CHANNEL != 0
    }
}
