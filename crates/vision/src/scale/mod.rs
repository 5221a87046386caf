//! From a camera's rows to a model's.

mod axis;
mod pixel;
mod row;
mod scaler;

pub use pixel::{Channels, PixelFormat};
pub use scaler::Scaler;
