#![doc = include_str!("../README.md")]
#![expect(unsafe_code, reason = "both libraries take raw pointers")]

mod aligned;
#[cfg(feature = "blas")]
mod blas;

use arenite_kernels::{Fault, FloatProduct, Gemm};

#[cfg(feature = "blas")]
pub use self::blas::Blas;

/// A library packs the weights at every call, so a call should have many patches.
const SCRATCH: usize = 512 << 10;

/// Multiplies floats with the `matrixmultiply` crate.
#[derive(Clone, Copy, Debug, Default)]
pub struct MatrixMultiply;

impl Gemm for MatrixMultiply {
    fn multiply_float(&self, product: FloatProduct<'_>) -> Result<(), Fault> {
        aligned::with(product, |[rows, columns, depth], a, b, sums| {
            let [a_stride, b_stride, sums_stride] =
                [a.stride, b.stride, sums.stride].map(|n| n as isize);
            // SAFETY: each slice holds its matrix, and the rows of the sums do not overlap.
            unsafe {
                matrixmultiply::sgemm(
                    rows,
                    depth,
                    columns,
                    1.0,
                    a.values.as_ptr(),
                    a_stride,
                    1,
                    b.values.as_ptr(),
                    1,
                    b_stride,
                    1.0,
                    sums.values.as_mut_ptr(),
                    sums_stride,
                    1,
                );
            }
            Ok(())
        })
    }

    fn preferred_scratch(&self) -> usize {
        SCRATCH
    }
}
