//! The memory that a backend asks for.

use crate::{Arithmetic, ConvSpec, DenseSpec};

/// A layer that has weights.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Layer<'a> {
    /// A convolution.
    Conv(&'a ConvSpec),
    /// A depthwise convolution.
    Depthwise(&'a ConvSpec),
    /// A transposed convolution. Its axes run the other way: tap `t` of *input* `i` adds to
    /// *output* `i * stride + t - padding`. It has one group and no dilation.
    TransposedConv(&'a ConvSpec),
    /// A dense layer.
    Dense(&'a DenseSpec),
}

impl<'a> Layer<'a> {
    /// Its types and quantization.
    #[inline]
    pub fn arithmetic(self) -> &'a Arithmetic {
        match self {
            Self::Conv(spec) | Self::Depthwise(spec) | Self::TransposedConv(spec) => {
                &spec.arithmetic
            }
            Self::Dense(spec) => &spec.arithmetic,
        }
    }

    /// The number of its output channels.
    #[inline]
    pub fn channels(self) -> usize {
        match self {
            Self::Conv(spec) | Self::Depthwise(spec) | Self::TransposedConv(spec) => {
                spec.output_channels.into()
            }
            Self::Dense(spec) => spec.units as usize,
        }
    }

    /// The number of weights of one output channel.
    #[inline]
    pub fn depth(self) -> usize {
        match self {
            Self::Conv(spec) | Self::Depthwise(spec) | Self::TransposedConv(spec) => {
                spec.patch_len()
            }
            Self::Dense(spec) => spec.depth as usize,
        }
    }

    /// The positions at which it applies its filters: an image's pixels, or a dense layer's rows.
    pub fn pixels(self) -> u64 {
        match self {
            Self::Conv(spec) | Self::Depthwise(spec) | Self::TransposedConv(spec) => {
                spec.y().output() as u64 * spec.x().output() as u64
            }
            Self::Dense(spec) => spec.rows() as u64,
        }
    }
}

/// How much memory a layer may spend on speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    frugal: bool,
    scratch_limit: usize,
}

impl Budget {
    /// Whatever makes the layer faster.
    pub const GENEROUS: Self = Self { frugal: false, scratch_limit: usize::MAX };
    /// At most five derived bytes for each channel, made without reading weights, and scratch for
    /// about two patches.
    pub const FRUGAL: Self = Self { frugal: true, scratch_limit: usize::MAX };

    /// The same budget, with at most `bytes` of scratch.
    #[must_use]
    pub const fn with_scratch_limit(self, bytes: usize) -> Self {
        Self { scratch_limit: bytes, ..self }
    }

    /// Whether memory matters more than speed.
    pub const fn is_frugal(self) -> bool {
        self.frugal
    }

    /// The most scratch to ask for.
    pub const fn scratch_limit(self) -> usize {
        self.scratch_limit
    }
}

/// The bytes that a layer needs beside its tensors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Needs {
    /// Working space for one call. It exceeds the budget's limit only if the layer cannot run in
    /// less, and is then the least that will do.
    pub scratch: usize,
    /// What [`Backend::derive`](crate::Backend::derive) makes from the constants.
    pub derived: usize,
    /// Whether the derived bytes hold a copy of the weights.
    pub packs_weights: bool,
}

impl Needs {
    /// Both sizes.
    pub const fn new(scratch: usize, derived: usize) -> Self {
        Self { scratch, derived, packs_weights: false }
    }

    /// The same sizes, for derived bytes that hold a copy of the weights.
    #[must_use]
    pub const fn packing_weights(self) -> Self {
        Self { packs_weights: true, ..self }
    }
}
