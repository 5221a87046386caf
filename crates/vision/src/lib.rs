#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

mod decode;
mod error;
mod framing;
mod geometry;
mod scale;

pub use decode::{
    Decoder, Detection, Detections, Element, Encoding, Fomo, Layout, YoloV5, YoloV8,
    YoloV8Transposed,
};
pub use error::Error;
pub use framing::Framing;
pub use geometry::{Rect, Size, Window};
pub use scale::{Channels, PixelFormat, Scaler};
