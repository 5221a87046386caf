#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

#[cfg(test)]
extern crate std;

mod activations;
pub mod audit;
mod blocks;
mod builder;
mod compile;
mod cost;
mod custom;
mod dataflow;
mod error;
mod estimate;
mod execute;
mod inference;
#[doc(hidden)]
pub mod internals;
mod interpreter;
mod kernel;
pub mod limits;
mod load;
mod needs;
mod operators;
mod options;
mod ports;
mod problem;
mod program;
mod quantizer;
mod send;
mod slide;

pub use activations::Activations;
pub use arenite_model::{Builtin, TensorType};
pub use builder::Builder;
pub use custom::{CustomCall, CustomNeeds, CustomOperator, Signature};
pub use error::{Error, HintFault, Stale};
pub use execute::{Observer, Piece, Progress, Stager};
pub use inference::Inference;
pub use interpreter::Interpreter;
pub use kernel::{Element, Input, Output};
pub use needs::Needs;
pub use operators::{AllOperators, LayerByLayer, OperatorSet};
pub use options::{Feedback, Goal, Hint, Io};
pub use ports::TensorInfo;
pub use problem::{Problem, ProblemKind};
pub use quantizer::{Quantizer, TypedQuantizer};
pub use send::SendInference;

// What `operator_set!` expands to names it here.
#[doc(hidden)]
pub use operators::SetContents;
