use arenite_model::{Tensor, TensorType};

/// The map `real = scale * (stored - zero_point)` of an integer tensor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantizer {
    scale: f32,
    zero_point: i32,
    range: (i32, i32),
}

impl Quantizer {
    /// That of a tensor of 8 to 32 bits with one positive scale.
    pub fn of(tensor: &Tensor<'_>) -> Option<Self> {
        let range = match tensor.element_type() {
            TensorType::Int8 => (i8::MIN.into(), i8::MAX.into()),
            TensorType::Uint8 => (0, u8::MAX.into()),
            TensorType::Int16 => (i16::MIN.into(), i16::MAX.into()),
            TensorType::Int32 => (i32::MIN, i32::MAX),
            _ => return None,
        };
        let (scales, zero_points) =
            (tensor.quantization().scales(), tensor.quantization().zero_points());
        let scale = scales.get(0).filter(|&scale| scales.len() == 1 && scale > 0.0)?;
        Some(Self { scale, zero_point: zero_points.get(0).unwrap_or(0).try_into().ok()?, range })
    }

    /// The real size of one step.
    pub fn scale(&self) -> f32 {
        self.scale
    }

    /// The integer that stands for zero.
    pub fn zero_point(&self) -> i32 {
        self.zero_point
    }

    /// The nearest integer within the tensor's type, with halves rounded as QUANTIZE does.
    pub fn quantize(&self, real: f32) -> i32 {
        (libm::roundf(real / self.scale) as i32)
            .saturating_add(self.zero_point)
            .min(self.range.1)
            .max(self.range.0)
    }

    /// The real number that an integer stands for.
    pub fn dequantize(&self, stored: impl Into<i32>) -> f32 {
        self.scale * stored.into().saturating_sub(self.zero_point) as f32
    }
}
