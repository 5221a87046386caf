//! Layers whose tensors are stored in other types than a [`Gemm`](crate::Gemm) multiplies.
//!
//! | [`Scheme`] | Values | Weights | Products |
//! |---|---|---|---|
//! | [`Hybrid`] | `f32`, quantized as they come | `i8` | `i8` |
//! | [`Unsigned`] | `u8` | `u8`, with a zero point | `i8` |
//! | [`Half`] | `f32` | 16-bit floats | `f32` |
//!
//! Weights stay where the model has them. A few filters at a time are converted in scratch, so every
//! backend's own products serve. Jobs have no derived data, and their `check` does not apply.

mod conv;
mod depthwise;
mod half;
mod hybrid;
mod projection;
mod recurrent;
mod unsigned;

pub use self::conv::{convolve, convolve_transposed};
pub use self::depthwise::{depthwise, depthwise_scratch};
pub use self::half::Half;
pub use self::hybrid::{Hybrid, fit, quantize};
pub use self::projection::{Projection, Scheme, Tiling};
pub use self::recurrent::{Recurrence, lstm, svdf};
pub use self::unsigned::Unsigned;
