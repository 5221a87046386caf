//! Rewrites a model as the smallest and fastest one that gives the same answers.
//!
//! ```text
//! file ─ unpack ─ strip ─ fold ─ pack ─▶ slim model, which is then prepared as any other
//! ```

mod fold;
mod graph;
mod intervals;
mod lowered;
mod pack;
mod rewrite;
mod strip;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use self::rewrite::rewrite;
pub use self::rewrite::{Savings, unpacked};
