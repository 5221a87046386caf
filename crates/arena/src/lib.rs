#![doc = include_str!("../README.md")]
#![no_std]

mod arena;
mod error;
mod ext;
mod memory;
#[cfg(doctest)]
mod promises;
#[allow(unsafe_code)]
mod raw;
mod recording;
mod request;
mod route;
mod single;
mod split;
mod tiered;

pub use arena::Arena;
pub use error::{Cause, OutOfMemory};
pub use ext::ArenaExt;
pub use memory::MemoryInfo;
#[doc(hidden)]
pub use raw::Source;
pub use raw::{Block, Buffer, Slice, lend};
pub use recording::{Recording, Tally};
pub use request::{Category, Placement, Request, Span, Tier};
pub use single::Single;
pub use split::Split;
pub use tiered::Tiered;

/// The alignment of a [`Buffer`], and the unit in which [`MemoryInfo::usable`] counts.
pub const ALIGNMENT: usize = 16;
