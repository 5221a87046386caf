#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod input;
mod load;

pub use input::{ConversionFlags, InputFlags, notify};
pub use load::LoadFlags;
