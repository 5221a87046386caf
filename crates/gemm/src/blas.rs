use std::ffi::c_int;

use arenite_kernels::{Fault, FloatProduct, Gemm};
use cblas_sys::{CblasNoTrans, CblasRowMajor, CblasTrans, cblas_sgemm};

use crate::aligned;

#[cfg(feature = "openblas")]
#[link(name = "openblas")]
unsafe extern "C" {}

/// Multiplies floats with `cblas_sgemm`, from a library with 32-bit indices.
#[derive(Clone, Copy, Debug, Default)]
pub struct Blas;

impl Gemm for Blas {
    fn multiply_float(&self, product: FloatProduct<'_>) -> Result<(), Fault> {
        aligned::with(product, |[rows, columns, depth], a, b, sums| {
            let sizes =
                [rows, columns, depth, a.stride, b.stride, sums.stride].map(c_int::try_from);
            let [Ok(rows), Ok(columns), Ok(depth), Ok(a_stride), Ok(b_stride), Ok(stride)] = sizes
            else {
                return Err(Fault::Backend);
            };
            // SAFETY: each slice holds its matrix, and no stride is shorter than a row.
            unsafe {
                cblas_sgemm(
                    CblasRowMajor,
                    CblasNoTrans,
                    CblasTrans,
                    rows,
                    columns,
                    depth,
                    1.0,
                    a.values.as_ptr(),
                    a_stride,
                    b.values.as_ptr(),
                    b_stride,
                    1.0,
                    sums.values.as_mut_ptr(),
                    stride,
                );
            }
            Ok(())
        })
    }

    fn preferred_scratch(&self) -> usize {
        crate::SCRATCH
    }
}
