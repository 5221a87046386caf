//! Bit-exact neural-network kernels on plain slices, with no heap.

#![no_std]

mod fault;
mod rows;
mod unaligned;

pub use fault::Fault;
pub use rows::{Ring, Rows, RowsMut};
pub use unaligned::Unaligned;

#[doc(hidden)]
pub mod fixed;
#[doc(hidden)]
pub mod ops;
