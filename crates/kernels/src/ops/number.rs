//! The integer types that tensors hold, and how they stand for real numbers.

use bytemuck::{Pod, Zeroable};

use crate::Clamp;
use crate::multiplier::Multiplier;

/// An integer element that fits in an `i32`.
pub trait Integer: Pod + Into<i32> {
    const MIN: i32;
    const MAX: i32;
    /// The range of a signed type of at most 16 bits.
    const WHOLE: Clamp = Clamp { min: Self::MIN as i16, max: Self::MAX as i16 };

    /// The low bits of `value`.
    fn wrap(value: i32) -> Self;

    /// The nearest value that the type holds.
    #[inline(always)]
    fn saturate(value: i32) -> Self {
        Self::wrap(value.max(Self::MIN).min(Self::MAX))
    }

    /// The steps from `zero` to the value.
    #[inline(always)]
    fn above(self, zero: impl Into<i32>) -> i32 {
        self.into().wrapping_sub(zero.into())
    }
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Integer for $type {
            const MIN: i32 = <$type>::MIN as i32;
            const MAX: i32 = <$type>::MAX as i32;

            #[inline(always)]
            fn wrap(value: i32) -> Self {
                value as Self
            }
        }
    )*};
}
integers!(i8 u8 i16 i32);

/// The map `real = scale * (stored - zero)`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Affine {
    pub scale: f32,
    pub zero: i32,
}

impl Affine {
    /// The scale, for ratios that TFLM takes in double precision.
    #[inline]
    pub fn wide_scale(self) -> f64 {
        self.scale.into()
    }
}

/// The last stage of a quantized operator: scale, add the zero point, clamp.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Narrow {
    pub multiplier: Multiplier,
    pub zero: i16,
    pub(crate) clamp: Clamp,
}

impl Narrow {
    /// Scales by `factor`, and clamps to the whole of `T`.
    pub fn new<T: Integer>(factor: f64, zero: i32) -> Self {
        Self::within(factor, zero, T::WHOLE)
    }

    pub fn within(factor: f64, zero: i32, clamp: Clamp) -> Self {
        Self { multiplier: Multiplier::new(factor), zero: i16::saturate(zero), clamp }
    }

    #[inline(always)]
    pub fn apply<T: Integer>(self, value: i32) -> T {
        self.store(self.multiplier.apply(value))
    }

    /// Stores a value that is already in the output's scale.
    #[inline(always)]
    pub fn store<T: Integer>(self, value: i32) -> T {
        T::wrap(self.clamp.integer(value, self.zero.into()))
    }
}

/// The least and the greatest of a range.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Bounds<T> {
    pub min: T,
    pub max: T,
}

impl<T: Pod + PartialOrd> Bounds<T> {
    /// Clamps `value`. A NaN passes.
    #[inline(always)]
    pub fn clamp(self, value: T) -> T {
        lesser(greater(value, self.min), self.max)
    }
}

/// `b` if it is the greater, otherwise `a`.
#[inline(always)]
pub fn greater<T: PartialOrd>(a: T, b: T) -> T {
    if b > a { b } else { a }
}

/// `b` if it is the lesser, otherwise `a`.
#[inline(always)]
pub fn lesser<T: PartialOrd>(a: T, b: T) -> T {
    if b < a { b } else { a }
}
