//! Products of floats on the floating-point unit, which both backends share.

use core::arch::asm;

use crate::FloatProduct;
use crate::gemm::floats::multiply_unaligned;

/// A product whose values are aligned. No count is zero, and steps are in bytes.
#[repr(C)]
pub(super) struct Floats {
    pub inputs: *const f32,
    pub input_step: usize,
    pub rows: usize,
    pub weights: *const f32,
    pub weight_step: usize,
    pub filters: usize,
    pub depth: usize,
    pub sums: *mut f32,
    pub sum_step: usize,
}

macro_rules! routine {
    ($operands:expr, $fuses:literal) => {
        asm!(
            "push {r4-r11}", concat!(".set .Lfuses, ", $fuses), include_str!("floats.s"), "pop {r4-r11}",
            inout("r0") $operands => _, out("r1") _, out("r2") _, out("r3") _, out("r12") _, out("lr") _,
            out("d0") _, out("d1") _, out("d2") _, out("d3") _,
            out("d4") _, out("d5") _, out("d6") _, out("d7") _,
            options(raw),
        )
    };
}

/// With `FUSES` it rounds once for each product, on cores where that is faster.
#[inline(never)]
pub(super) fn multiply<const FUSES: bool>(mut product: FloatProduct<'_>) {
    let matrices = product.inputs().aligned().zip(product.weights().aligned());
    let sums = product.sums_row(0).as_ptr().cast::<f32>();
    let Some((inputs, weights)) = matrices.filter(|_| sums.is_aligned()) else {
        return multiply_unaligned(product);
    };
    // The stride of a single row may be anything, and is never followed.
    let (bytes, (sums, stride)) = (|values: usize| values.wrapping_mul(4), product.into_sums());
    let mut operands = Floats {
        inputs: inputs.values().as_ptr(),
        input_step: bytes(inputs.stride()),
        rows: inputs.rows(),
        weights: weights.values().as_ptr(),
        weight_step: bytes(weights.stride()),
        filters: weights.rows(),
        depth: inputs.columns(),
        sums: sums.as_mut_ptr().cast(),
        sum_step: bytes(stride),
    };
    // SAFETY: a product has checked its bounds, and its values are aligned. The registers that a call
    // must keep are saved.
    unsafe {
        if FUSES {
            routine!(&raw mut operands, "1");
        } else {
            routine!(&raw mut operands, "0");
        }
    }
}
