//! Descriptions of layers: plain data with the same bytes on every target.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Fault;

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
///
/// Integer layers hold stored values here. Float layers hold whole numbers, and the ends of `i16`
/// stand for no limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Clamp {
    /// The least output.
    pub min: i16,
    /// The greatest output.
    pub max: i16,
}

impl Clamp {
    /// No limit, for `i16` and `f32` outputs.
    pub const NONE: Self = Self { min: i16::MIN, max: i16::MAX };
    /// The whole range of `i8`.
    pub const INT8: Self = Self { min: -128, max: 127 };

    /// Adds `zero_point` to `value` and limits the sum.
    #[inline(always)]
    pub fn integer(self, value: i32, zero_point: i32) -> i32 {
        let bound = |end: i16| i32::from(end).wrapping_sub(zero_point);
        value.max(bound(self.min)).min(bound(self.max)).wrapping_add(zero_point)
    }

    /// The limits of a float layer.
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
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Arithmetic {
    /// The real value of one step of the input.
    pub input_scale: f32,
    /// The real value of one step of the output.
    pub output_scale: f32,
    /// The stored input that stands for zero. Only `i8` layers have one.
    pub input_zero_point: i8,
    /// The stored weight that stands for zero. Only dense `i8` layers have one.
    pub weight_zero_point: i8,
    /// The stored output that stands for zero. Only `i8` layers have one.
    pub output_zero_point: i8,
    format: u8,
    /// The range of the outputs.
    pub clamp: Clamp,
}

impl Arithmetic {
    const PER_CHANNEL: u8 = 0x80;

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

    /// The layer's types.
    #[inline]
    pub fn precision(&self) -> Precision {
        match self.format & !Self::PER_CHANNEL {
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

/// How a window slides along the height or the width of an image.
///
/// Tap `t` of output `o` reads input `o * stride + t * dilation - padding`. Whatever lies outside
/// the input, at either end, is padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Axis {
    /// The extent of the input.
    pub input: u32,
    /// The extent of the output.
    pub output: u32,
    /// The number of taps.
    pub filter: u16,
    /// The distance between windows.
    pub stride: u16,
    /// The distance between taps.
    pub dilation: u16,
    /// The padding before the first input.
    pub padding: u16,
}

impl Axis {
    /// An undilated window with the padding that TensorFlow calls `SAME`.
    pub fn same(input: u32, filter: u16, stride: u16) -> Self {
        let output = input.div_ceil(stride.max(1).into());
        let reach = u64::from(output.saturating_sub(1)) * u64::from(stride) + u64::from(filter);
        let padding = (reach.saturating_sub(input.into()) / 2) as u16;
        Self { input, output, filter, stride, dilation: 1, padding }
    }

    /// The input that a tap of an output reads, or `None` for padding.
    #[inline(always)]
    pub fn source(&self, output: usize, tap: usize) -> Option<usize> {
        let at = self.origin(output).wrapping_add(tap.wrapping_mul(self.dilation.into()));
        (at < self.input as usize).then_some(at)
    }

    /// The taps of an output that read no padding.
    #[inline(always)]
    pub fn taps(&self, output: usize) -> Range<usize> {
        let origin = self.origin(output) as isize;
        let steps = |distance: isize| match (distance.max(0) as usize, self.dilation) {
            (distance, 0 | 1) => distance,
            (distance, dilation) => distance.div_ceil(dilation.into()),
        };
        let end = steps((self.input as isize).wrapping_sub(origin)).min(self.filter.into());
        steps(origin.wrapping_neg()).min(end)..end
    }

    /// The input that tap 0 of an output reads. It wraps below zero.
    #[inline(always)]
    pub(crate) fn origin(&self, output: usize) -> usize {
        output.wrapping_mul(self.stride.into()).wrapping_sub(self.padding.into())
    }

    /// The distance from the first tap to just past the last.
    #[inline]
    pub(crate) fn span(&self) -> usize {
        usize::from(self.filter.saturating_sub(1)) * usize::from(self.dilation) + 1
    }

    /// Whether each output reads one input, and none reads padding.
    #[inline]
    pub(crate) fn is_pointwise(&self) -> bool {
        let last = (self.output as usize).saturating_sub(1);
        self.filter == 1 && self.padding == 0 && self.source(last, 0).is_some()
    }

    /// For a row of a batch of images: the first input row of its image, and its place in the image.
    #[inline(always)]
    pub(crate) fn locate(&self, row: usize) -> (usize, usize) {
        let height = (self.output as usize).max(1);
        if row < height {
            (0, row)
        } else {
            ((row / height).wrapping_mul(self.input as usize), row % height)
        }
    }

    /// Refuses zeros, and positions that would not fit an `isize` of 32 bits.
    #[inline]
    pub(crate) fn check(&self) -> Result<(), Fault> {
        const LIMIT: usize = 1 << 29;
        let travel = (self.output as usize).saturating_mul(self.stride.into());
        let fits = |extent: usize| (1..=LIMIT).contains(&extent);
        let sound = self.filter != 0 && self.dilation != 0;
        require(sound && fits(travel) && fits(self.input as usize) && fits(self.span()))
    }
}

/// A convolution over images stored as height, width, channels. The rows of a batch follow each
/// other.
///
/// Weights are stored as output channel, height, width, input channel of the group. Those of a
/// depthwise convolution, whose `groups` equal its `input_channels`, are stored as height, width,
/// output channel.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ConvSpec {
    /// The window along the height.
    pub y: Axis,
    /// The window along the width.
    pub x: Axis,
    /// The channels of the input.
    pub input_channels: u16,
    /// The channels of the output.
    pub output_channels: u16,
    /// The number of equal parts into which both sets of channels are cut.
    pub groups: u16,
    reserved: u16,
    /// Types and quantization.
    pub arithmetic: Arithmetic,
}

impl ConvSpec {
    /// A convolution of one group, from `channels[0]` to `channels[1]` channels.
    pub fn new(y: Axis, x: Axis, channels: [u16; 2], arithmetic: Arithmetic) -> Self {
        let [input_channels, output_channels] = channels;
        Self { y, x, input_channels, output_channels, groups: 1, reserved: 0, arithmetic }
    }

    /// The same convolution in `groups` groups.
    #[must_use]
    pub fn grouped(self, groups: u16) -> Self {
        Self { groups, ..self }
    }

    /// The input channels and the output channels of one group.
    #[inline]
    pub fn group_channels(&self) -> (usize, usize) {
        let (inputs, outputs) = (self.input_channels.into(), self.output_channels.into());
        match usize::from(self.groups) {
            0 | 1 => (inputs, outputs),
            groups => (inputs / groups, outputs / groups),
        }
    }

    /// The number of values that one output reads.
    #[inline]
    pub fn patch_len(&self) -> usize {
        let taps = usize::from(self.y.filter) * usize::from(self.x.filter);
        taps.saturating_mul(self.group_channels().0)
    }

    /// Whether the input already is the matrix of patches.
    #[inline]
    pub fn is_pointwise(&self) -> bool {
        self.y.is_pointwise() && self.x.is_pointwise()
    }
}

/// A dense layer. Weights are stored as unit, depth.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct DenseSpec {
    /// The rows of the whole input. It guides the choice of a kernel; a job may have any number.
    pub rows: u32,
    /// The length of a row of the input.
    pub depth: u32,
    /// The length of a row of the output.
    pub units: u32,
    /// Types and quantization.
    pub arithmetic: Arithmetic,
}

/// A pooling layer. Its input and output share one quantization, and padding is not counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct PoolSpec {
    /// The window along the height.
    pub y: Axis,
    /// The window along the width.
    pub x: Axis,
    /// The channels of the input and of the output.
    pub channels: u32,
    /// The range of the outputs.
    pub clamp: Clamp,
}

#[inline(always)]
pub(crate) fn require(holds: bool) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::Shape) }
}
