//! Products of `i8` matrices for cores like the Cortex-M0, whose registers hold only two sums.
//!
//! A stretch of two rows of inputs is widened once, with its offset, and then meets every filter.

use crate::array::unroll;
use crate::{Matrix, Product};

/// The values of a row that are widened at once.
const STRETCH: usize = 32;
/// The values that one turn of the inner loop takes.
const TURN: usize = 8;

pub(super) fn int8(product: Product<'_, i8, i32>, offset: i16) {
    let (inputs, weights, offset) = (product.inputs(), product.weights(), offset.into());
    let (mut sums, stride) = product.into_sums();
    let mut next_sums = || sums.split_off_mut(..stride.min(sums.len())).unwrap_or_default();
    for row in (0..inputs.rows()).step_by(2) {
        match inputs.row(row + 1) {
            [] => rows([inputs.row(row)], offset, &weights, [next_sums()]),
            second => rows([inputs.row(row), second], offset, &weights, [next_sums(), next_sums()]),
        }
    }
}

/// Adds the products of `R` rows of inputs to their sums.
#[inline(never)]
fn rows<const R: usize>(
    inputs: [&[i8]; R],
    offset: i32,
    weights: &Matrix<'_, i8>,
    mut sums: [&mut [i32]; R],
) {
    let (mut room, mut start) = ([[0; R]; STRETCH], 0);
    while start < weights.columns() {
        let wide = &mut room[..STRETCH.min(weights.columns() - start)];
        unroll!(for r in 0..R => {
            let values = inputs[r].get(start..).unwrap_or_default();
            wide.iter_mut().zip(values).for_each(|(wide, &value)| wide[r] = i32::from(value) + offset);
        });
        stretch(wide, weights, start, &mut sums);
        start += STRETCH;
    }
}

/// Adds the products of `wide` with each filter, from its weight `start` on. It ends with the weights.
#[inline(never)]
#[expect(clippy::needless_range_loop, reason = "each row of sums takes the same index")]
fn stretch<const R: usize>(
    wide: &[[i32; R]],
    weights: &Matrix<'_, i8>,
    start: usize,
    sums: &mut [&mut [i32]; R],
) -> Option<()> {
    let (mut values, mut filters) = (weights.values().get(start..)?, weights.rows());
    unroll!(for r in 0..R => { filters = filters.min(sums[r].len()) });
    let (turns, last_inputs) = wide.as_chunks::<TURN>();
    for filter in 0..filters {
        let mut dots = [0; R];
        unroll!(for r in 0..R => { dots[r] = sums[r][filter] });
        let mut add = |inputs: &[i32; R], weight: i8| {
            unroll!(for r in 0..R => { dots[r] = settle(dots[r].wrapping_add(inputs[r].wrapping_mul(weight.into()))) });
        };
        let (filter_turns, last_weights) = values.get(..wide.len())?.as_chunks::<TURN>();
        for (inputs, weights) in turns.iter().zip(filter_turns) {
            unroll!(for k in 0..TURN => { add(&inputs[k], weights[k]) });
        }
        last_inputs.iter().zip(last_weights).for_each(|(inputs, &weight)| add(inputs, weight));
        unroll!(for r in 0..R => { sums[r][filter] = dots[r] });
        values = values.get(weights.stride()..)?;
    }
    Some(())
}

/// Returns `sum`, and keeps the compiler from regrouping the additions around it. It would finish one
/// sum before it starts the other, and has no registers to hold the weights meanwhile.
#[inline(always)]
fn settle(sum: i32) -> i32 {
    #[cfg(target_arch = "arm")]
    #[expect(unsafe_code, reason = "`black_box` goes through memory")]
    let sum = {
        let mut sum = sum;
        // SAFETY: there is no instruction.
        unsafe {
            core::arch::asm!("/* {} */", inout(reg) sum, options(nomem, nostack, preserves_flags))
        };
        sum
    };
    sum
}
