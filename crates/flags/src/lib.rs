#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod choice;
mod input;
mod load;

pub use choice::choice;
pub use input::{ConversionFlags, InputFlags, notify};
pub use load::LoadFlags;
