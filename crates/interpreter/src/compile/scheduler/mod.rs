//! Cuts the nodes into segments and chooses each one's tick, by dynamic programming over the cuts.

mod cuts;
mod fit;
mod overlap;
mod policy;
mod segment;
mod timing;

pub(crate) use self::cuts::{Scheduler, Size, layer_by_layer};
pub(crate) use self::overlap::free_overwrite;
pub(crate) use self::policy::{PROMOTIONS, Policy};
