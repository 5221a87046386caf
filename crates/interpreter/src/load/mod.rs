//! Fills an interpreter from its arena, and gives everything back if anything fails.
//!
//! Each stage works in place and has a frame of its own, so the stack holds the deepest stage and
//! not all of them.

mod image;
mod loader;
mod memories;
mod parts;
pub(crate) mod stored;

pub(crate) use self::image::Image;
pub(crate) use self::loader::{Loader, Product, Setting, Site};
pub(crate) use self::parts::Parts;
