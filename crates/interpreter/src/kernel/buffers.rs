//! The caller's own buffers.

use arenite_model::TensorType;
use bytemuck::Pod;

mod sealed {
    pub trait Sealed {}
}

/// A number that tensors hold. Tensors of other types, such as `bool`, are reached as bytes.
pub trait Element: Pod + sealed::Sealed {
    /// Its type in a model.
    const TYPE: TensorType;
}

macro_rules! elements {
    ($($type:ty => $variant:ident),*) => {$(
        impl sealed::Sealed for $type {}
        impl Element for $type {
            const TYPE: TensorType = TensorType::$variant;
        }
    )*};
}
elements!(i8 => Int8, u8 => Uint8, i16 => Int16, u16 => Uint16, i32 => Int32, u32 => Uint32, i64 => Int64, f32 => Float32);

/// A buffer that an inference reads. Its type and length are checked against the tensor's.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    bytes: Option<&'a [u8]>,
    pub(crate) element: Option<TensorType>,
}

impl<'a> Input<'a> {
    /// A tensor's values.
    pub fn new<T: Element>(values: &'a [T]) -> Self {
        Self { bytes: Some(bytemuck::must_cast_slice(values)), element: Some(T::TYPE) }
    }

    /// A tensor of any type, little-endian and at any address.
    pub const fn bytes(bytes: &'a [u8]) -> Self {
        Self { bytes: Some(bytes), element: None }
    }

    /// No buffer: the input's rows will be pushed, or it is fed back, or it has been set in the arena.
    pub const fn none() -> Self {
        Self { bytes: None, element: None }
    }

    pub(crate) fn given(&self) -> Option<&'a [u8]> {
        self.bytes
    }

    pub(crate) fn data(&self) -> &'a [u8] {
        self.bytes.unwrap_or_default()
    }
}

/// A buffer that an inference writes. Its type and length are checked against the tensor's.
#[derive(Debug)]
pub struct Output<'a> {
    bytes: &'a mut [u8],
    pub(crate) element: Option<TensorType>,
}

impl<'a> Output<'a> {
    /// Room for a tensor's values.
    pub fn new<T: Element>(values: &'a mut [T]) -> Self {
        Self { bytes: bytemuck::must_cast_slice_mut(values), element: Some(T::TYPE) }
    }

    /// Room for a tensor of any type, little-endian and at any address.
    pub const fn bytes(bytes: &'a mut [u8]) -> Self {
        Self { bytes, element: None }
    }

    pub(crate) fn data(&self) -> &[u8] {
        self.bytes
    }

    pub(crate) fn data_mut(&mut self) -> &mut [u8] {
        self.bytes
    }
}
