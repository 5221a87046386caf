//! Layers whose weights are packed for the vector unit.
//!
//! A chunk of input rows is *staged* in scratch once, padded and in the form that the dot product
//! takes. Each line of a patch is then a stretch of staged words, so patches need no copy of their
//! own: a table gives the place of each. Convolutions, depthwise and transposed ones and dense
//! layers differ only in how they stage, and share one [`tile`] loop.

mod pack;
mod plan;
mod run;
mod stage;
mod tile;

pub(super) use self::plan::Plan;
pub(super) use self::run::{convolve, dense};
