#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod choice;
mod input;
mod load;
mod open;

pub use choice::choice;
pub use input::{ConversionFlags, InputFlags, notify};
pub use load::LoadFlags;
pub use open::OpenFlags;
