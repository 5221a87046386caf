use arenite_model::{Scalar, TensorType, Vector};

use crate::Value;

/// A Rust type that is a tensor's element.
pub trait Element: Scalar {
    /// Its type in the schema.
    const TYPE: TensorType;

    /// Appends the value as a file stores it.
    fn append_to(self, bytes: &mut Vec<u8>);
}

macro_rules! elements {
    ($($type:ty as $stored:ty => $variant:ident,)*) => {$(
        impl Element for $type {
            const TYPE: TensorType = TensorType::$variant;

            fn append_to(self, bytes: &mut Vec<u8>) {
                bytes.extend(<$stored>::from(self).to_le_bytes());
            }
        }
    )*};
}
elements! {
    bool as u8 => Bool,
    i8 as i8 => Int8,
    u8 as u8 => Uint8,
    i16 as i16 => Int16,
    i32 as i32 => Int32,
    u32 as u32 => Uint32,
    i64 as i64 => Int64,
    f32 as f32 => Float32,
}

/// The bytes of a tensor that holds `values`.
pub fn bytes_of<T: Element>(values: &[T]) -> Vec<u8> {
    let mut bytes = Vec::new();
    values.iter().for_each(|value| value.append_to(&mut bytes));
    bytes
}

/// The values in a tensor's bytes.
pub fn values_of<T: Element>(bytes: &[u8]) -> Vec<T> {
    Vector::new(bytes).iter().collect()
}

/// A tensor to add to a [`Graph`](crate::Graph).
#[derive(Clone, Debug)]
#[must_use]
pub struct Tensor {
    pub(crate) fields: Vec<(u8, Value)>,
    pub(crate) data: Vec<u8>,
}

impl Tensor {
    /// A tensor with no data.
    pub fn new(element: TensorType, shape: &[i32]) -> Self {
        Self { fields: vec![(0, shape.into()), (1, element.code().into())], data: Vec::new() }
    }

    /// A constant of the values' type.
    pub fn constant<T: Element>(shape: &[i32], values: &[T]) -> Self {
        Self::new(T::TYPE, shape).data(&bytes_of(values))
    }

    /// A constant list, such as axes or a shape.
    pub fn list<T: Element>(values: &[T]) -> Self {
        Self::constant(&[values.len() as i32], values)
    }

    /// Sets the stored bytes, for types such as `int4` and `float16`.
    pub fn data(self, bytes: &[u8]) -> Self {
        Self { data: bytes.to_vec(), ..self }
    }

    /// Sets the name.
    pub fn named(self, name: &str) -> Self {
        self.field(3, name)
    }

    /// Sets one scale and zero point.
    pub fn quantized(self, scale: f32, zero_point: i64) -> Self {
        self.quantization(&[scale], &[zero_point], 0)
    }

    /// Sets a scale for each index of `axis`, with zero points of 0.
    pub fn per_channel(self, scales: &[f32], axis: i32) -> Self {
        self.quantization(scales, &vec![0; scales.len()], axis)
    }

    /// Sets any scales and zero points.
    pub fn quantization(self, scales: &[f32], zero_points: &[i64], axis: i32) -> Self {
        let (scales, zero_points) =
            (Value::Floats(scales.into()), Value::Longs(zero_points.into()));
        self.field(4, Value::Table(vec![(2, scales), (3, zero_points), (6, axis.into())]))
    }

    /// Makes it state that lasts from one inference to the next.
    pub fn variable(self) -> Self {
        self.field(5, true)
    }

    /// Sets any field of the schema's `Tensor`.
    pub fn field(mut self, slot: u8, value: impl Into<Value>) -> Self {
        self.fields.push((slot, value.into()));
        self
    }
}
