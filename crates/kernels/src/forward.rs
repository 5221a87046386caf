//! Backends that hand their work to another.

use crate::{AddJob, Backend, Budget, Constants, ConvJob, DenseJob, Fault, FloatProduct, Gemm};
use crate::{DensePart, Layer, Needs, PoolJob, Product, Shortcut};

/// Writes methods that call their namesakes on `$target`, an expression of `$this`.
macro_rules! forward {
    (|$this:ident| $target:expr; $($method:ident($($name:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[inline]
        fn $method(&self, $($name: $type),*) -> $result {
            let $this = self;
            $target.$method($($name),*)
        }
    )*};
    (|$this:ident| $target:expr; $job:ident: $($kernel:ident),*) => {
        forward! { |$this| $target; $($kernel(job: $job<'_>) -> Result<(), Fault>;)* }
    };
    (|$this:ident| $target:expr; Gemm) => {
        forward! { |$this| $target;
            multiply_int8(product: Product<'_, i8, i32>, input_offset: i16) -> Result<(), Fault>;
            multiply_float(product: FloatProduct<'_>) -> Result<(), Fault>;
            preferred_scratch() -> usize;
        }
    };
    (|$this:ident| $target:expr; all that needs no Gemm) => {
        forward! { |$this| $target; ConvJob: depthwise_int8, depthwise_float, depthwise_int16 }
        forward! { |$this| $target; PoolJob: max_pool_int8, average_pool_int8 }
        forward! { |$this| $target; PoolJob: max_pool_int16, average_pool_int16 }
        forward! { |$this| $target; AddJob: add_int8, add_int16 }
        forward! { |$this| $target;
            combine_int8(
                function: crate::ops::binary::Pairing, inputs: [&[u8]; 2], output: &mut [u8]
            ) -> Result<(), Fault>;
            sum_pixels_int8(sums: &mut [i32], pixels: &[u8]) -> Result<(), Fault>;
            sum_pixels_int16(sums: &mut [i32], pixels: &[u8]) -> Result<(), Fault>;
            max_pixels_int8(maxima: &mut [i8], pixels: &[u8]) -> Result<(), Fault>;
            max_pixels_int16(maxima: &mut [i16], pixels: &[u8]) -> Result<(), Fault>;
            lookup(table: &[u8; 256], values: &mut [u8]) -> ();
        }
    };
    (|$this:ident| $target:expr; Backend) => {
        forward! { |$this| $target;
            name() -> &'static str;
            revision() -> u16;
            needs(layer: Layer<'_>, budget: Budget) -> Needs;
            cycles(layer: Layer<'_>, budget: Budget) -> crate::Cycles;
            derive(layer: Layer<'_>, constants: Constants<'_>, derived: &mut [u8]) -> Result<(), Fault>;
            allows(shortcut: Shortcut) -> bool;
            packing() -> Option<crate::Packing>;
        }
        forward! { |$this| $target; ConvJob: conv_int8, conv_packed, conv_float, conv_int16 }
        forward! { |$this| $target; ConvJob: transposed_conv_int8, transposed_conv_float, transposed_conv_int16 }
        forward! { |$this| $target; DenseJob: dense_int8, dense_packed, dense_float, dense_int16 }
        forward! { |$this| $target; DensePart: dense_part_int8, dense_part_float, dense_part_int16 }
        forward! { |$this| $target; all that needs no Gemm }
    };
}
pub(crate) use forward;

impl<G: Gemm + ?Sized> Gemm for &G {
    forward! { |this| **this; Gemm }
}

impl<B: Backend + ?Sized> Backend for &B {
    forward! { |this| **this; Backend }
}
