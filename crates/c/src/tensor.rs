//! The description of a tensor.

use arenite::model::Tensor;
use arenite::{Quantizer, TensorInfo};

/// The type of a tensor of `float`. Other types have their numbers in the `.tflite` schema too.
pub const ARENITE_FLOAT32: u32 = 0;
/// `int32_t`.
pub const ARENITE_INT32: u32 = 2;
/// `uint8_t`.
pub const ARENITE_UINT8: u32 = 3;
/// `bool`.
pub const ARENITE_BOOL: u32 = 6;
/// `int16_t`.
pub const ARENITE_INT16: u32 = 7;
/// `int8_t`.
pub const ARENITE_INT8: u32 = 9;

/// An input, an output or another tensor.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct arenite_tensor {
    /// Such as `ARENITE_INT8`.
    pub element: u32,
    /// The number of dimensions.
    pub rank: u32,
    /// The dimensions, outermost first.
    pub shape: [u32; 8],
    /// `real = scale * (stored - zero_point)`; or 0 if it is not quantized.
    pub scale: f32,
    /// The integer that stands for zero.
    pub zero_point: i32,
    /// Its length.
    pub bytes: usize,
    /// The length of a row, for an input that can be pushed by rows; otherwise 0.
    pub row_bytes: usize,
    /// Whether it is pushed by rows and never held whole.
    pub streams: bool,
}

impl From<Tensor<'_>> for arenite_tensor {
    fn from(tensor: Tensor<'_>) -> Self {
        let (shape, quantizer) = (tensor.shape(), Quantizer::of(&tensor));
        Self {
            element: tensor.element_type().code().into(),
            rank: shape.len() as u32,
            shape: core::array::from_fn(|axis| shape.get(axis).unwrap_or(0)),
            scale: quantizer.map_or(0.0, |quantizer| quantizer.scale()),
            zero_point: quantizer.map_or(0, |quantizer| quantizer.zero_point()),
            bytes: tensor.byte_count(),
            row_bytes: 0,
            streams: false,
        }
    }
}

impl From<TensorInfo<'_>> for arenite_tensor {
    fn from(info: TensorInfo<'_>) -> Self {
        let (row_bytes, streams) = (info.row_bytes().unwrap_or(0), info.streams());
        Self { row_bytes, streams, ..info.tensor().into() }
    }
}
