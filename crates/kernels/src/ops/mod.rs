//! What the interpreter calls without a backend: the arithmetic of the other operators. Not a promised
//! interface.
//!
//! Tensors are bytes at any address. No function panics or loops past the end of its buffers,
//! whatever its parameters; buffers that do not fit them give [`Fault::Shape`](crate::Fault).

#![allow(missing_docs, reason = "fields are named for what they hold")]
#![allow(clippy::missing_errors_doc, reason = "the module states them once")]

pub mod binary;
pub mod convert;
pub mod copy;
pub mod detection;
pub mod elementwise;
pub mod float;
pub mod gather;
pub mod list;
pub mod lstm;
pub mod matvec;
pub mod mixed;
pub mod normalize;
pub mod number;
pub mod pool;
pub mod reduce;
pub mod resize;
pub mod sigmoid;
pub mod softmax;
pub mod svdf;
mod transcendental;
pub mod unary;
pub mod walk;
pub mod wide;

pub use gcd::euclid_u32 as gcd;
