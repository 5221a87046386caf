//! Products of `i8` values at any addresses, with no scratch.

use core::ops::Range;

use super::loops;
use super::operands::{Dots, LANES, Vector};
use crate::number::{Int8, Number};
use crate::{Matrix, Product};

pub(super) fn multiply(mut product: Product<'_, i8, i32>, offset: i16) {
    let (inputs, weights) = (product.inputs(), product.weights());
    for row in 0..inputs.rows() {
        dots(inputs.row(row), offset, weights, product.sums_row(row));
    }
}

/// Adds the product of `inputs + offset` and each of the `rows`, which are as long, to its sum.
pub(super) fn dots(inputs: &[i8], offset: i16, rows: Matrix<'_, i8>, sums: &mut [i32]) {
    let count = rows.rows().min(sums.len());
    let inputs = &inputs[..inputs.len().min(rows.columns())];
    let halves = [offset / 2, offset - offset / 2];
    let (before, vectors, _) = bytemuck::pod_align_to::<_, Vector>(inputs);
    let mut run = |some: Range<usize>, skipped: usize, dropped: usize| {
        // An offset that breaks the contract of `Gemm` is left to the plain loop.
        let fits = halves.iter().all(|&half| i8::try_from(half).is_ok());
        let vectors = vectors.get(skipped..vectors.len().saturating_sub(dropped));
        let vectors = vectors.filter(|_| fits).unwrap_or_default();
        let start = if vectors.is_empty() { 0 } else { before.len() + skipped * LANES };
        let end = start + vectors.len() * LANES;
        let sums = &mut sums[some.clone()];
        if !vectors.is_empty() && !sums.is_empty() {
            let dots = Dots {
                sums: sums.as_mut_ptr(),
                rows: rows.values().as_ptr().wrapping_add(some.start * rows.stride() + start),
                stride: rows.stride(),
                count: sums.len(),
                inputs: vectors.as_ptr(),
                vectors: vectors.len(),
                halves: halves.map(|half| half as i8),
            };
            // SAFETY: each row has these columns, and the loads around them stay in the matrix.
            unsafe { loops::dots(&dots) };
        }
        for columns in [0..start, end..inputs.len()].into_iter().filter(|it| !it.is_empty()) {
            for (row, sum) in some.clone().zip(&mut *sums) {
                let pairs = inputs[columns.clone()].iter().zip(&rows.row(row)[columns.start..]);
                *sum = pairs.fold(*sum, |sum, (&a, &b)| Int8::add_product(sum, a, offset, b));
            }
        }
    };
    // Loads reach up to a vector before and after a row. Only at the two ends of the matrix may that be
    // outside it, and there the row gives up a vector.
    let values = rows.values();
    let (first, len) = (before.len(), vectors.len() * LANES);
    let last = count.saturating_sub(1) * rows.stride() + first;
    let skew = |at: usize| values.as_ptr().wrapping_add(at).addr() % LANES;
    let skipped = usize::from(skew(first) > first);
    let dropped = usize::from(last + len + LANES > values.len() + skew(last));
    if count <= 1 {
        return run(0..count, skipped, dropped);
    }
    for (some, skipped, dropped) in
        [(0..skipped, 1, 0), (skipped..count - dropped, 0, 0), (count - dropped..count, 0, 1)]
    {
        if !some.is_empty() {
            run(some, skipped, dropped);
        }
    }
}
