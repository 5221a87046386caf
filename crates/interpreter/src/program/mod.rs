//! A compiled model: a few flat tables of fixed-width integers, the same on every target.

mod clock;
mod features;
mod header;
mod records;
mod replay;
mod slide;
mod verify;
mod view;
mod window;

pub(crate) use self::clock::Clock;
pub(crate) use self::features::Features;
pub(crate) use self::header::{
    ALIGN, Allowance, CacheCode, Header, LOOKUP_BYTES, PerTable, Table, padded,
};
pub(crate) use self::records::{NO_TENSOR, Operand, Origin, Port, Region, Role, Step, control};
pub(crate) use self::replay::replay;
pub(crate) use self::slide::{Reuse, Slide, Stream};
pub(crate) use self::verify::{Flaw, verify};
pub(crate) use self::view::Program;
pub(crate) use self::window::Window;
