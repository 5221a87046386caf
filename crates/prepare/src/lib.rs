#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod error;
#[doc(hidden)]
pub mod host;
mod preparation;
#[doc(hidden)]
pub mod settings;
mod source;
mod stored;

pub use error::Error;
pub use preparation::{Preparation, Prepared};
pub use source::{exact_set_source, operator_set_source};
