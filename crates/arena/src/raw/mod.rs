//! The crate's only `unsafe` code.
//!
//! One invariant carries it: at any moment, a byte belongs to at most one [`Block`] or to the free
//! middle of one [`Region`], and whoever holds that value may use the byte for `'buf`.

mod block;
mod buffer;
mod region;
mod slice;

pub use block::Block;
pub use buffer::{Buffer, lend};
pub(crate) use region::Region;
pub use slice::Slice;
