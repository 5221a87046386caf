use core::marker::PhantomData;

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

/// A [`Quantizer`] of a tensor that is known to hold `T`.
///
/// ```
/// # use arenite_arena::Single;
/// # use arenite_interpreter::{Error, Interpreter};
/// # let model = arenite_model::Model::new(arenite_model::include_model!("../shapes.tflite"))?;
/// let mut bytes = [0u8; 16_384];
/// let mut model = Interpreter::builder(model).build(&mut Single::new(&mut bytes))?;
/// let info = model.input_info(0)?;
/// assert!(info.shape().iter().eq([1, 48, 48, 1]));
/// assert!(info.quantizer_of::<u8>().is_err());
///
/// let pixel = info.quantizer_of::<i8>()?;
/// model.input_mut(0)?.fill(pixel.quantize(0.5));
/// assert_eq!(pixel.quantize(1e9), i8::MAX);
/// assert!((pixel.dequantize(pixel.quantize(0.5)) - 0.5).abs() < 0.01);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TypedQuantizer<T> {
    quantizer: Quantizer,
    element: PhantomData<T>,
}

impl<T> TypedQuantizer<T> {
    /// The quantizer's range is that of `T`.
    pub(crate) fn new(quantizer: Quantizer) -> Self {
        Self { quantizer, element: PhantomData }
    }

    /// As [`Quantizer::scale`].
    pub fn scale(&self) -> f32 {
        self.quantizer.scale
    }

    /// As [`Quantizer::zero_point`].
    pub fn zero_point(&self) -> i32 {
        self.quantizer.zero_point
    }
}

impl<T: TryFrom<i32> + Into<i32> + Default> TypedQuantizer<T> {
    /// As [`Quantizer::quantize`].
    pub fn quantize(&self, real: f32) -> T {
        self.quantizer.quantize(real).try_into().unwrap_or_default()
    }

    /// As [`Quantizer::dequantize`].
    pub fn dequantize(&self, stored: T) -> f32 {
        self.quantizer.dequantize(stored)
    }
}
