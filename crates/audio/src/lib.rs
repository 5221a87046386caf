#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

mod const_math;
mod detector;
mod error;
mod front_end;
mod quantizer;
#[doc(hidden)]
pub mod stages;

pub use detector::Detector;
pub use error::Error;
pub use front_end::FrontEnd;
pub use quantizer::Quantizer;
