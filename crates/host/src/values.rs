//! A tensor's bytes as numbers, and numbers as its bytes.

use arenite::TensorType;
use arenite::model::{Tensor, Vector};

use crate::error::{FileError, refuse, require};

/// A tensor's dimensions, as NumPy's files state them.
pub fn shape_of(tensor: Tensor<'_>) -> Vec<u64> {
    tensor.shape().iter().map(u64::from).collect()
}

/// The dimensions but those of length 1. Shapes that agree in these have their values in one order.
pub fn axes(shape: &[u64]) -> Vec<u64> {
    shape.iter().copied().filter(|&size| size != 1).collect()
}

/// Whether [`decode`] reads the type as numbers.
pub(crate) fn is_plain(element: TensorType) -> bool {
    use TensorType::*;
    matches!(
        element,
        Bool | Int8 | Uint8 | Int16 | Uint16 | Int32 | Uint32 | Int64 | Float32 | Float64
    )
}

/// The stored numbers. Types that have no plain reading come as their bytes.
pub fn decode(element: TensorType, bytes: &[u8]) -> Vec<f64> {
    match element {
        TensorType::Int8 => Vector::<i8>::new(bytes).iter().map(f64::from).collect(),
        TensorType::Int16 => Vector::<i16>::new(bytes).iter().map(f64::from).collect(),
        TensorType::Uint16 => Vector::<u16>::new(bytes).iter().map(f64::from).collect(),
        TensorType::Int32 => Vector::<i32>::new(bytes).iter().map(f64::from).collect(),
        TensorType::Uint32 => Vector::<u32>::new(bytes).iter().map(f64::from).collect(),
        TensorType::Int64 => Vector::<i64>::new(bytes).iter().map(|value| value as f64).collect(),
        TensorType::Float32 => Vector::<f32>::new(bytes).iter().map(f64::from).collect(),
        TensorType::Float64 => Vector::<u64>::new(bytes).iter().map(f64::from_bits).collect(),
        _ => bytes.iter().copied().map(f64::from).collect(),
    }
}

/// Appends a number that `element` holds exactly, or to the nearest if it is a float.
pub(crate) fn encode(
    element: TensorType,
    value: f64,
    bytes: &mut Vec<u8>,
) -> Result<(), FileError> {
    let bits = element.bits() as i32;
    let range = match element {
        TensorType::Float32 => {
            require!(!value.is_finite() || (value as f32).is_finite(), "{value:e} is no float32");
            bytes.extend((value as f32).to_le_bytes());
            return Ok(());
        }
        TensorType::Bool => 0.0..2.0,
        TensorType::Int8 | TensorType::Int16 | TensorType::Int32 | TensorType::Int64 => {
            // Above 2^53, reading the number may already have changed it.
            let limit = 2f64.powi((bits - 1).min(53));
            -limit..limit
        }
        TensorType::Uint8 | TensorType::Uint16 | TensorType::Uint32 => 0.0..2f64.powi(bits),
        _ => refuse!("only .npy and raw files can fill a tensor of {element}"),
    };
    require!(range.contains(&value) && value.fract() == 0.0, "{value} is no {element}");
    bytes.extend(&(value as i64).to_le_bytes()[..element.bits() / 8]);
    Ok(())
}

/// A stored number, with as many digits as its type has.
pub fn text(element: TensorType, value: f64) -> String {
    if element == TensorType::Float32 { (value as f32).to_string() } else { value.to_string() }
}
