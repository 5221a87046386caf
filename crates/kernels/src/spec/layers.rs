//! The shapes of convolutions, dense layers and pools.

use bytemuck::{Pod, Zeroable};

use super::{Arithmetic, Axis, Clamp, accessors};

/// A convolution over images stored as height, width, channels. The rows of a batch follow each
/// other.
///
/// Weights are stored as output channel, height, width, input channel of the group. Those of a
/// depthwise convolution, whose `groups` equal its `input_channels`, are stored as height, width,
/// output channel.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ConvSpec {
    pub(crate) y: Axis,
    pub(crate) x: Axis,
    pub(crate) input_channels: u16,
    pub(crate) output_channels: u16,
    pub(crate) groups: u16,
    reserved: u16,
    pub(crate) arithmetic: Arithmetic,
}

impl ConvSpec {
    accessors! {
        /// The window along the height.
        y: Axis,
        /// The window along the width.
        x: Axis,
        /// The channels of the input.
        input_channels: usize,
        /// The channels of the output.
        output_channels: usize,
        /// The number of equal parts into which both sets of channels are cut.
        groups: usize,
        /// Types and quantization.
        arithmetic: Arithmetic,
    }

    /// A convolution of one group, from `channels[0]` to `channels[1]` channels.
    pub fn new(y: Axis, x: Axis, channels: [u16; 2], arithmetic: Arithmetic) -> Self {
        let [input_channels, output_channels] = channels;
        Self { y, x, input_channels, output_channels, groups: 1, reserved: 0, arithmetic }
    }

    /// The same convolution with other windows.
    #[must_use]
    pub const fn with_axes(self, y: Axis, x: Axis) -> Self {
        Self { y, x, ..self }
    }

    /// The same convolution in `groups` groups.
    #[must_use]
    pub fn grouped(self, groups: u16) -> Self {
        Self { groups, ..self }
    }

    /// The same convolution with weights that are [packed](Arithmetic::packed).
    #[must_use]
    pub const fn packed(self) -> Self {
        Self { arithmetic: self.arithmetic.packed(), ..self }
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
    pub(crate) rows: u32,
    pub(crate) depth: u32,
    pub(crate) units: u32,
    pub(crate) arithmetic: Arithmetic,
}

impl DenseSpec {
    accessors! {
        /// The rows of the whole input. It guides the choice of a kernel; a job may have any number.
        rows: usize,
        /// The length of a row of the input.
        depth: usize,
        /// The length of a row of the output.
        units: usize,
        /// Types and quantization.
        arithmetic: Arithmetic,
    }

    /// A layer from `rows` rows of `depth` values to as many of `units` values.
    pub const fn new(rows: u32, depth: u32, units: u32, arithmetic: Arithmetic) -> Self {
        Self { rows, depth, units, arithmetic }
    }

    /// The same layer with weights that are [packed](Arithmetic::packed).
    #[must_use]
    pub const fn packed(self) -> Self {
        Self { arithmetic: self.arithmetic.packed(), ..self }
    }
}

/// A pooling layer. Its input and output share one quantization, and padding is not counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct PoolSpec {
    pub(crate) y: Axis,
    pub(crate) x: Axis,
    pub(crate) channels: u32,
    pub(crate) clamp: Clamp,
}

impl PoolSpec {
    accessors! {
        /// The window along the height.
        y: Axis,
        /// The window along the width.
        x: Axis,
        /// The channels of the input and of the output.
        channels: usize,
        /// The range of the outputs.
        clamp: Clamp,
    }

    /// A pool with these windows, which must be undilated.
    pub const fn new(y: Axis, x: Axis, channels: u32, clamp: Clamp) -> Self {
        Self { y, x, channels, clamp }
    }
}
