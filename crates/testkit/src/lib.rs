//! Builds `.tflite` files for tests. It checks nothing, so it can also build broken ones.
//!
//! ```
//! use arenite_testkit::{Builtin, Graph, Operator, Tensor, TensorType::Int8};
//!
//! let mut graph = Graph::new();
//! let x = graph.input(Tensor::new(Int8, &[1, 3]).quantized(0.5, 0));
//! let offsets = graph.tensor(Tensor::constant(&[3], &[1i8, 2, 3]).quantized(0.25, 0));
//! let sum = graph.output(Tensor::new(Int8, &[1, 3]).quantized(1.0, -128).named("sum"));
//! // Slot 0 of the schema's AddOptions is the fused activation, and 1 is RELU.
//! graph.operator(Operator::new(Builtin::ADD, &[x, offsets], &[sum]).option(0, 1u8));
//! let file = graph.build();
//!
//! assert_eq!(arenite_model::Model::new(&file)?.main().tensor_count(), 3);
//! # Ok::<(), arenite_model::Error>(())
//! ```

#![forbid(unsafe_code)]

pub mod catalog;
mod file;
mod network;
mod operator;
mod tensor;
mod value;
pub mod whistle;

pub use arenite_model::{Builtin, TensorType};
pub use file::{File, Graph};
pub use network::Network;
pub use operator::Operator;
pub use tensor::{Element, Tensor, bytes_of, values_of};
pub use value::Value;

/// The index of a tensor in its subgraph.
pub type Id = i32;

/// Stands for an optional input that is left out.
pub const ABSENT: Id = -1;
