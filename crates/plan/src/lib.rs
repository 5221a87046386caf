#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

mod bound;
mod buffer;
mod check;
mod error;
mod greedy;
mod linear;
mod planner;
mod pool;
mod scratch;
mod search;
mod sections;
mod skyline;
mod sort;

/// The arenas that back a [`Plan`].
pub use arenite_arena as arena;
pub use bound::{lower_bound, lower_bound_scratch_bytes};
pub use buffer::Buffer;
pub use check::{check, check_scratch_bytes};
pub use error::Error;
pub use greedy::Greedy;
pub use linear::Linear;
pub use planner::Planner;
pub use pool::{Backed, Plan, Pool, PoolError, SliceToken, SliceTokens, Token};
pub use search::{Outcome, Search};
#[doc(hidden)]
pub use sort::order_by;
