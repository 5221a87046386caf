//! Gives every buffer of a schedule, and every persistent table, a memory and an offset.

mod demands;
mod pack;
mod place;

pub(crate) use self::demands::BufferCount;
pub(crate) use self::pack::Assignment;
pub(crate) use self::place::{Choices, Placement, Placer, resident_bytes};
