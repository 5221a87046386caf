//! Tells a host which layer a node of the dataflow is.

use arenite_kernels::{ConvSpec, DenseSpec, Layer};
use bytemuck::Pod;

use super::{conv, dense};
use crate::dataflow::{Node, Operation};
use crate::kernel::Kernel;

/// A layer of `i8` values whose weights are in the model's order, as its kernel is given it.
#[derive(Clone, Copy, Debug)]
pub enum Int8Layer {
    /// A convolution.
    Conv(ConvSpec),
    /// A depthwise convolution.
    Depthwise(ConvSpec),
    /// A dense layer.
    Dense(DenseSpec),
    /// A dense layer that takes its input in parts.
    Parts(DenseSpec),
}

impl Int8Layer {
    /// The one that `node` runs, if any.
    pub fn of(node: &Node<'_>) -> Option<Self> {
        fn read<T: Pod>(params: &[u8]) -> Option<T> {
            bytemuck::try_pod_read_unaligned(params).ok()
        }
        match node.operation {
            Operation::Kernel(conv::ConvInt8::ID, params) => read(params).map(Self::Conv),
            Operation::Kernel(conv::DepthwiseInt8::ID, params) => read(params).map(Self::Depthwise),
            Operation::Kernel(dense::DenseInt8::ID, params) => read(params).map(Self::Dense),
            Operation::Kernel(dense::PartsInt8::ID, params) => read(params).map(Self::Parts),
            _ => None,
        }
    }

    /// As a backend sees it.
    pub fn layer(&self) -> Layer<'_> {
        match self {
            Self::Conv(spec) => Layer::Conv(spec),
            Self::Depthwise(spec) => Layer::Depthwise(spec),
            Self::Dense(spec) | Self::Parts(spec) => Layer::Dense(spec),
        }
    }
}
