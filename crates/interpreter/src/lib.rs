#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

#[cfg(test)]
extern crate std;

mod activations;
pub mod audit;
mod builder;
mod compile;
mod custom;
mod error;
mod execute;
mod interpreter;
pub mod limits;
mod load;
mod needs;
mod operators;
mod options;
mod ports;
mod problem;
mod program;

pub use activations::Activations;
pub use arenite_model::{Builtin, TensorType};
pub use builder::Builder;
pub use custom::{CustomCall, CustomNeeds, CustomOperator, Signature};
pub use error::{Error, HintFault, Stale};
pub use execute::{Element, Inference, Input, Observer, Output, Progress, Stager};
pub use interpreter::Interpreter;
pub use needs::Needs;
pub use operators::{AllOperators, OperatorSet};
pub use options::{Feedback, Goal, Hint, Io};
pub use ports::{Quantizer, TensorInfo};
pub use problem::{Problem, ProblemKind};
pub use program::stored::PROGRAM_METADATA;
