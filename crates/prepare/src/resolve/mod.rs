//! Settles what a converter left for run time, and so gives a model that a device can load.
//!
//! ```text
//! file ─ signature ─ composites ─ sparse weights ─ shapes, folding, lists, updates ─ types ─▶ file
//! ```
//!
//! The result has only standard operators and fixed shapes. Its tensors keep their indices, and it
//! ends with the old file, whose weights and labels it shares.

mod calls;
mod choices;
mod fold;
mod graph;
mod infer;
mod lists;
mod lookups;
mod resolver;
mod rules;
mod sizes;
mod sparse;
#[cfg(test)]
mod tests;
mod types;
mod updates;
mod write;

pub use self::choices::{Choices, InputName};
pub use self::resolver::resolve;
