//! Chooses among orders, schedules and placements.
//!
//! Whether a model fits is decided by its smallest schedules alone, which do not depend on the
//! memories' sizes. So a model that loads also loads with more memory, and a refusal can name the
//! exact size that would do. Everything else here only looks for something cheaper that fits.

mod best;
mod fastest;
mod layers;
pub(crate) mod small;
mod smallest;
mod strategy;
mod trials;

pub(crate) use self::strategy::search;
pub(crate) use self::trials::{Trials, WorkSize};
