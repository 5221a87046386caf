//! The specification, as a backend.

use crate::naive::{Kind, convolve, dense, multiply};
use crate::number::{Float, Int8, Int16, Number};
use crate::ops::pool;
use crate::{AddJob, Backend, Budget, Constants, ConvJob, DenseJob, Fault, FloatProduct, Gemm};
use crate::{Layer, Needs, PoolJob, Product, Shortcut, add};

/// The slow and obvious kernels with which every other backend must agree.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reference;

impl Gemm for Reference {
    fn multiply_int8(&self, product: Product<'_, i8, i32>, offset: i16) -> Result<(), Fault> {
        multiply(product, |sum, a, b| *sum = Int8::add_product(*sum, a, offset, b));
        Ok(())
    }

    fn multiply_float(&self, product: FloatProduct<'_>) -> Result<(), Fault> {
        multiply(product, |sum, a, b| sum.set(sum.get() + a.get() * b.get()));
        Ok(())
    }
}

/// Writes the layers with weights for one kind of number.
macro_rules! naive_layers {
    ($number:ty: $conv:ident, $depthwise:ident, $transposed:ident, $dense:ident) => {
        fn $conv(&self, job: ConvJob<'_>) -> Result<(), Fault> {
            convolve::<$number>(job, Kind::Conv)
        }

        fn $depthwise(&self, job: ConvJob<'_>) -> Result<(), Fault> {
            convolve::<$number>(job, Kind::Depthwise)
        }

        fn $transposed(&self, job: ConvJob<'_>) -> Result<(), Fault> {
            convolve::<$number>(job, Kind::Transposed)
        }

        fn $dense(&self, job: DenseJob<'_>) -> Result<(), Fault> {
            dense::<$number>(job)
        }
    };
}

impl Backend for Reference {
    fn name(&self) -> &'static str {
        "reference"
    }

    fn allows(&self, _: Shortcut) -> bool {
        true
    }

    fn needs(&self, _: Layer<'_>, _: Budget) -> Needs {
        Needs::default()
    }

    fn derive(&self, _: Layer<'_>, _: Constants<'_>, _: &mut [u8]) -> Result<(), Fault> {
        Ok(())
    }

    naive_layers!(Int8: conv_int8, depthwise_int8, transposed_conv_int8, dense_int8);
    naive_layers!(Float: conv_float, depthwise_float, transposed_conv_float, dense_float);
    naive_layers!(Int16: conv_int16, depthwise_int16, transposed_conv_int16, dense_int16);

    fn add_int8(&self, job: AddJob<'_>) -> Result<(), Fault> {
        add::add::<i8>(job)
    }

    fn max_pool_int8(&self, job: PoolJob<'_>) -> Result<(), Fault> {
        pool::pool_in_blocks::<i8, pool::Max, 1>(job)
    }

    fn average_pool_int8(&self, job: PoolJob<'_>) -> Result<(), Fault> {
        pool::pool_in_blocks::<i8, pool::Average, 1>(job)
    }

    fn max_pool_int16(&self, job: PoolJob<'_>) -> Result<(), Fault> {
        pool::pool_in_blocks::<i16, pool::Max, 1>(job)
    }

    fn average_pool_int16(&self, job: PoolJob<'_>) -> Result<(), Fault> {
        pool::pool_in_blocks::<i16, pool::Average, 1>(job)
    }
}
