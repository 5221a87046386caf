//! Runs a program. Nothing here decides anything, allocates, or trusts the program's addresses.

mod cursor;
mod custom;
mod derive;
mod engine;
mod hooks;
mod kernels;
mod linked;
mod machine;
mod pieces;
mod slide;
#[cfg(test)]
mod tracing;

pub(crate) use self::cursor::Cursor;
pub use self::cursor::Progress;
pub(crate) use self::derive::derive_kept;
pub(crate) use self::engine::Engine;
pub use self::hooks::{Observer, Stager};
pub(crate) use self::kernels::{Extensions, Kernels};
pub(crate) use self::linked::{Code, Linked};
pub(crate) use self::machine::Machine;
pub use self::pieces::Piece;
pub(crate) use self::pieces::Route;
pub(crate) use self::slide::Slider;
