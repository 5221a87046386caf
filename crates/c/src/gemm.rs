//! Matrix products that the firmware computes, such as with a vendor's library.

use core::ffi::c_void;

use crate::linked::Kernels;
use crate::status::Checked;

/// One multiplication. For each row `r` and channel `c`, it adds to `sums[r][c]` the sum over `k` of
/// `(inputs[r][k] + input_offset) * weights[c][k]`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_product {
    /// `int8_t`, or floats at any address.
    pub inputs: *const c_void,
    /// Of the same type as the inputs.
    pub weights: *const c_void,
    /// `int32_t`, which wrap; or floats at any address.
    pub sums: *mut c_void,
    /// Of the inputs and the sums.
    pub rows: usize,
    /// The rows of the weights, and the length of a row of sums.
    pub channels: usize,
    /// The length of a row of inputs or weights.
    pub depth: usize,
    /// The distance from a row of inputs to the next, in values.
    pub inputs_stride: usize,
    /// That of the weights.
    pub weights_stride: usize,
    /// That of the sums. Values in the gaps must stay as they are.
    pub sums_stride: usize,
    /// From -127 to 128; or 0 for floats.
    pub input_offset: i32,
}

/// Adds a product to its sums, and returns whether it could.
pub type arenite_multiply =
    Option<unsafe extern "C" fn(context: *mut c_void, product: *const arenite_product) -> bool>;

/// Multiplies for convolutions and dense layers, in a library that is built with `ARENITE_GEMM`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_gemm {
    /// For `int8_t` values; or null for portable loops.
    pub multiply_int8: arenite_multiply,
    /// For floats; or null for portable loops.
    pub multiply_float: arenite_multiply,
    /// Convolutions ask for up to this much scratch, for more sums in each call.
    pub preferred_scratch: usize,
    /// Passed to both.
    pub context: *mut c_void,
}

#[cfg(feature = "gemm")]
pub(crate) use callbacks::{BACKEND, Backend, backend_with};
#[cfg(not(feature = "gemm"))]
pub(crate) use plain::{BACKEND, Backend, backend_with};

#[cfg(not(feature = "gemm"))]
mod plain {
    use super::{Checked, Kernels, arenite_gemm};

    pub(crate) type Backend = Kernels;

    pub(crate) const BACKEND: Backend = Kernels;

    pub(crate) fn backend_with(_: &'static arenite_gemm) -> Checked<Backend> {
        Err(crate::status::Misuse::NoGemm)
    }
}

#[cfg(feature = "gemm")]
mod callbacks {
    use arenite::kernels::{Fault, FloatProduct, Gemm, Portable, Product, WithGemm};

    use super::{Checked, Kernels, arenite_gemm, arenite_multiply, arenite_product};

    pub(crate) type Backend = WithGemm<Kernels, Callbacks>;

    const NAME: &str = "c-gemm";

    pub(crate) const BACKEND: Backend = WithGemm::new(NAME, Kernels, Callbacks(None));

    pub(crate) fn backend_with(gemm: &'static arenite_gemm) -> Checked<Backend> {
        Ok(WithGemm::new(NAME, Kernels, Callbacks(Some(gemm))))
    }

    /// Callbacks that keep the header's contract.
    #[derive(Clone, Copy)]
    pub(crate) struct Callbacks(Option<&'static arenite_gemm>);

    impl Callbacks {
        fn multiply<T: Copy, S>(
            self,
            choose: fn(&arenite_gemm) -> arenite_multiply,
            product: Product<'_, T, S>,
            input_offset: i16,
            portable: impl FnOnce(Product<'_, T, S>) -> Result<(), Fault>,
        ) -> Result<(), Fault> {
            let Some((gemm, multiply)) = self.0.zip(self.0.and_then(choose)) else {
                return portable(product);
            };
            let (inputs, weights) = (product.inputs(), product.weights());
            let (sums, sums_stride) = product.into_sums();
            let product = arenite_product {
                inputs: inputs.values().as_ptr().cast(),
                weights: weights.values().as_ptr().cast(),
                sums: sums.as_mut_ptr().cast(),
                rows: inputs.rows(),
                channels: weights.rows(),
                depth: inputs.columns(),
                inputs_stride: inputs.stride(),
                weights_stride: weights.stride(),
                sums_stride,
                input_offset: input_offset.into(),
            };
            // SAFETY: the header's contract; and a `Product` holds the rows that it describes.
            unsafe { multiply(gemm.context, &product) }.then_some(()).ok_or(Fault::Backend)
        }
    }

    impl Gemm for Callbacks {
        fn multiply_int8(&self, product: Product<'_, i8, i32>, offset: i16) -> Result<(), Fault> {
            self.multiply(
                |gemm| gemm.multiply_int8,
                product,
                offset,
                |product| Portable.multiply_int8(product, offset),
            )
        }

        fn multiply_float(&self, product: FloatProduct<'_>) -> Result<(), Fault> {
            self.multiply(
                |gemm| gemm.multiply_float,
                product,
                0,
                |product| Portable.multiply_float(product),
            )
        }

        fn preferred_scratch(&self) -> usize {
            self.0.map_or(0, |gemm| gemm.preferred_scratch)
        }
    }
}
