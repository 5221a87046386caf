//! Loops on the floating-point unit, which both backends share.

use core::arch::asm;

use crate::FloatProduct;
use crate::gemm::floats::multiply_unaligned;
use crate::mcu::operands::Strip;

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

/// Runs the text of `$file` with `$operands` in `r0`. The text saves the floats that a call must keep.
macro_rules! routine {
    ($file:literal, $operands:expr, $fuses:expr) => {
        if $fuses { routine!(@with "1", $file, $operands) } else { routine!(@with "0", $file, $operands) }
    };
    (@with $fuses:literal, $file:literal, $operands:expr) => {
        asm!(
            "push {r4-r11}", concat!(".set .Lfuses, ", $fuses), include_str!($file), "pop {r4-r11}",
            inout("r0") $operands => _, out("r1") _, out("r2") _, out("r3") _, out("r12") _, out("lr") _,
            out("d0") _, out("d1") _, out("d2") _, out("d3") _,
            out("d4") _, out("d5") _, out("d6") _, out("d7") _,
            options(raw),
        )
    };
}

/// # Safety
/// As for [`Core::depthwise_floats`](crate::mcu::Core::depthwise_floats).
#[inline(never)]
pub(super) unsafe fn depthwise<const FUSES: bool>(strip: &Strip<'_>) {
    // SAFETY: the caller's promise.
    unsafe { routine!("float_depthwise.s", core::ptr::from_ref(strip), FUSES) }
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
    // SAFETY: a product has checked its bounds, and its values are aligned.
    unsafe { routine!("floats.s", &raw mut operands, FUSES) }
}
