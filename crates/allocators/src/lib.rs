#![doc = include_str!("../README.md")]
#![no_std]
#![allow(unsafe_code, reason = "every allocator's interface is raw pointers")]

#[cfg(feature = "allocator-api2-02")]
mod api_02;
#[cfg(feature = "allocator-api2")]
mod as_allocator;
#[cfg(feature = "bumpalo")]
mod bump;
#[cfg(feature = "allocator-api2")]
mod chunk;
#[cfg(feature = "linked_list_allocator")]
mod heap;
#[cfg(any(feature = "bumpalo", feature = "linked_list_allocator"))]
mod ledger;

#[cfg(feature = "allocator-api2-02")]
pub use api_02::Api02;
#[cfg(feature = "allocator-api2")]
pub use as_allocator::AsAllocator;
#[cfg(feature = "bumpalo")]
pub use bump::BumpArena;
#[cfg(feature = "allocator-api2")]
pub use chunk::{Chunk, ChunkError};
#[cfg(feature = "linked_list_allocator")]
pub use heap::HeapArena;
