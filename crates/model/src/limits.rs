//! The most that [`Model::new`](crate::Model::new) accepts. A later release may raise them.

/// Dimensions of one tensor.
pub const RANK: usize = 8;
/// Subgraphs in a model.
pub const SUBGRAPHS: usize = 1024;
/// Tensors in one subgraph.
pub const TENSORS: usize = 65_000;
/// Operators in one subgraph.
pub const OPERATORS: usize = 65_000;
/// Inputs, or outputs, of one operator or subgraph.
pub const OPERANDS: usize = 4096;
/// Bytes of one tensor, and its elements. An empty dimension counts as one, so that no product of
/// some of a tensor's dimensions overflows an `i32`.
pub const TENSOR_BYTES: usize = i32::MAX as usize;
