//! Matrix multiplication, the part of a convolution that is worth swapping.

pub(crate) mod floats;
mod matrix;
mod narrow;
pub(crate) mod tiles;

pub use matrix::{FloatProduct, Matrix, Product};

use crate::Fault;
use crate::target::VECTORS;

/// Multiplies matrices for convolutions, dense layers and batched products.
///
/// Both methods *add* to the sums, and default to portable loops. Put an implementation to work
/// with [`WithGemm`](crate::WithGemm).
pub trait Gemm {
    /// Adds `(input + input_offset) * weight` over each pair of rows. Sums wrap, and the offset lies
    /// in `-127..=128`.
    ///
    /// # Errors
    /// [`Fault::Backend`] if the hardware or library fails.
    #[inline]
    fn multiply_int8(&self, product: Product<'_, i8, i32>, input_offset: i16) -> Result<(), Fault> {
        tiles::int8(product, input_offset);
        Ok(())
    }

    /// Adds `input * weight` over each pair of rows, in any order.
    ///
    /// # Errors
    /// [`Fault::Backend`] if the hardware or library fails.
    #[inline]
    fn multiply_float(&self, product: FloatProduct<'_>) -> Result<(), Fault> {
        if VECTORS {
            tiles::float(product)
        } else {
            floats::multiply(product)
        }
        Ok(())
    }

    /// The scratch that suits this implementation: convolutions ask for up to this much, for more
    /// patches and more `i32` sums in each call. With none, a call has a few dozen sums.
    #[inline]
    fn preferred_scratch(&self) -> usize {
        0
    }
}
