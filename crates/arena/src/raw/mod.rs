//! The crate's only `unsafe` code.
//!
//! One invariant carries it: at any moment, a byte belongs to at most one [`Block`] or to the free
//! middle of one [`Region`], and whoever holds that value may use the byte for `'buf`. A byte
//! returns to a region only through the pointer that it left by; [`Source`] sees to that.

mod block;
mod buffer;
mod region;
mod slice;
mod source;

pub use block::Block;
pub use buffer::{Buffer, lend};
pub(crate) use region::Region;
pub use slice::Slice;
pub use source::Source;
