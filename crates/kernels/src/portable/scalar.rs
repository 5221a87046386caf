//! Products of `i8` matrices for cores that have no vectors.
//!
//! A stretch of the inputs is widened once, with its offset, and then meets every filter. The loops
//! are unrolled by hand, since firmware is often built for size.

use super::NARROW;
use crate::array::unroll;
use crate::{Matrix, Product};

/// The values of a row that are widened at once.
const STRETCH: usize = 32;
/// The values that one turn of the inner loop takes.
const TURN: usize = 8;

/// The filters that share each load of an input: as many as leave the sums in registers.
const FILTERS: usize = match (NARROW, cfg!(target_arch = "arm")) {
    (true, _) => 1,
    (false, true) => 2,
    (false, false) => 4,
};

pub(super) fn int8(product: Product<'_, i8, i32>, offset: i16) {
    in_pairs::<FILTERS>(product, offset.into());
}

#[inline(always)]
fn in_pairs<const C: usize>(product: Product<'_, i8, i32>, offset: i32) {
    let (inputs, weights) = (product.inputs(), product.weights());
    let (mut sums, stride) = product.into_sums();
    let mut row = 0;
    while row < inputs.rows() {
        let first = sums.split_off_mut(..stride.min(sums.len())).unwrap_or_default();
        if row + 1 < inputs.rows() {
            let second = sums.split_off_mut(..stride.min(sums.len())).unwrap_or_default();
            rows::<2, C>([inputs.row(row), inputs.row(row + 1)], offset, &weights, [first, second]);
        } else {
            rows::<1, C>([inputs.row(row)], offset, &weights, [first]);
        }
        row += 2;
    }
}

/// Adds the products of `R` rows of inputs to their sums.
#[inline(never)]
fn rows<const R: usize, const C: usize>(
    inputs: [&[i8]; R],
    offset: i32,
    weights: &Matrix<'_, i8>,
    mut sums: [&mut [i32]; R],
) {
    let (depth, filters, stride) = (weights.columns(), weights.rows(), weights.stride());
    let (mut room, mut start) = ([[0; R]; STRETCH], 0);
    while start < depth {
        let wide = &mut room[..STRETCH.min(depth - start)];
        unroll!(for r in 0..R => {
            widen(inputs[r].get(start..).unwrap_or_default(), offset, wide, r);
        });
        let (values, mut filter) = (weights.values().get(start..).unwrap_or_default(), 0);
        while filter + C <= filters {
            tile::<R, C>(wide, values, stride, &mut sums, filter);
            filter += C;
        }
        while C > 1 && filter < filters {
            tile::<R, 1>(wide, values, stride, &mut sums, filter);
            filter += 1;
        }
        start += STRETCH;
    }
}

#[inline(always)]
fn widen<const R: usize>(values: &[i8], offset: i32, wide: &mut [[i32; R]], row: usize) {
    for (wide, &value) in wide.iter_mut().zip(values) {
        wide[row] = i32::from(value) + offset;
    }
}

/// Adds the products of `wide` with `C` filters from `first` on, which lie `stride` apart.
#[inline(always)]
fn tile<const R: usize, const C: usize>(
    wide: &[[i32; R]],
    weights: &[i8],
    stride: usize,
    sums: &mut [&mut [i32]; R],
    first: usize,
) -> Option<()> {
    let (mut filters, mut dots) = ([&[][..]; C], [[0i32; C]; R]);
    unroll!(for c in 0..C => {
        filters[c] = weights.get((first + c) * stride..)?.get(..wide.len())?;
    });
    let mut add = |inputs: &[i32; R], c: usize, weight: i8| {
        unroll!(for r in 0..R => {
            dots[r][c] = dots[r][c].wrapping_add(inputs[r].wrapping_mul(weight.into()));
        });
    };
    let (turns, rest) = wide.as_chunks::<TURN>();
    for (turn, inputs) in turns.iter().enumerate() {
        unroll!(for k in 0..TURN => {
            unroll!(for c in 0..C => { add(&inputs[k], c, filters[c].as_chunks::<TURN>().0[turn][k]) });
        });
    }
    for at in wide.len() - rest.len()..wide.len() {
        unroll!(for c in 0..C => { add(&wide[at], c, filters[c][at]) });
    }
    unroll!(for r in 0..R => {
        let sums = sums[r].get_mut(first..first + C)?;
        unroll!(for c in 0..C => { sums[c] = sums[c].wrapping_add(dots[r][c]) });
    });
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Gemm, Reference};

    #[test]
    fn the_tiles_of_every_core_agree_with_the_reference() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let (rows, filters, depth) = (rng.usize(1..6), rng.usize(1..11), rng.usize(1..100));
            let (stride, offset) = (depth + rng.usize(..3), rng.i16(-127..=128));
            let extreme = rng.u8(..4) == 0;
            let values: [i8; 1600] =
                core::array::from_fn(|_| if extreme { rng.i8(..) >> 7 ^ 127 } else { rng.i8(..) });
            let inputs =
                Matrix::new(&values[..(rows - 1) * stride + depth], rows, depth, stride).unwrap();
            let weights = Matrix::new(&values[510..], filters, depth, stride).unwrap();
            let start: [i32; 60] = core::array::from_fn(|_| rng.i32(..));
            let (len, mut want) = ((rows - 1) * 12 + filters, start);
            let product = Product::new(inputs, weights, &mut want[..len], 12).unwrap();
            Reference.multiply_int8(product, offset).unwrap();
            for kernel in [in_pairs::<1>, in_pairs::<2>, in_pairs::<4>] {
                let mut got = start;
                kernel(Product::new(inputs, weights, &mut got[..len], 12).unwrap(), offset.into());
                assert_eq!(got, want, "{rows} x {filters} x {depth}");
            }
        }
    }
}
