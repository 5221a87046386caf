//! Products of floats for cores without vectors. The tile is unrolled by hand, since firmware is often
//! built for size.

use crate::array::unroll;
use crate::{FloatProduct, Matrix, Unaligned};

/// The rows of weights in a tile.
const COLUMNS: usize = 4;

type Sums<'a> = (&'a mut [Unaligned<f32>], usize);

/// A float in memory.
trait Stored: Copy {
    fn load(&self) -> f32;
}

impl Stored for f32 {
    #[inline(always)]
    fn load(&self) -> f32 {
        *self
    }
}

impl Stored for Unaligned<f32> {
    #[inline(always)]
    fn load(&self) -> f32 {
        self.get()
    }
}

pub(crate) fn multiply(product: FloatProduct<'_>) {
    let (inputs, weights) = (product.inputs(), product.weights());
    match (inputs.aligned(), weights.aligned()) {
        (Some(inputs), Some(weights)) => cover(&inputs, &weights, product.into_sums()),
        _ => cover(&inputs, &weights, product.into_sums()),
    }
}

/// The same without the code for aligned values, for a backend that has its own.
#[cfg(all(
    target_os = "none",
    target_abi = "eabihf",
    any(feature = "cortex-m-dsp", feature = "cortex-m-mve")
))]
pub(crate) fn multiply_unaligned(product: FloatProduct<'_>) {
    cover(&product.inputs(), &product.weights(), product.into_sums());
}

#[inline(always)]
fn cover<T: Stored>(inputs: &Matrix<'_, T>, weights: &Matrix<'_, T>, (mut sums, stride): Sums<'_>) {
    let mut next_sums = || sums.split_off_mut(..stride.min(sums.len())).unwrap_or_default();
    for row in (0..inputs.rows()).step_by(2) {
        match inputs.row(row + 1) {
            [] => rows([inputs.row(row)], weights, [next_sums()]),
            second => rows([inputs.row(row), second], weights, [next_sums(), next_sums()]),
        };
    }
}

/// Adds the products of one or two rows of inputs to their sums.
#[inline(never)]
fn rows<T: Stored, const R: usize>(
    mut inputs: [&[T]; R],
    weights: &Matrix<'_, T>,
    sums: [&mut [Unaligned<f32>]; R],
) -> Option<()> {
    let (depth, last) = (weights.columns(), weights.rows() - 1);
    unroll!(for r in 0..R => { inputs[r] = inputs[r].get(..depth)? });
    let mut first = 0;
    while first <= last {
        // The last row stands in for those past it. Nested arrays would not stay in registers.
        let row = |c: usize| {
            weights.values().get((first + c).min(last) * weights.stride()..)?.get(..depth)
        };
        let (filters, mut dots) = ([row(0)?, row(1)?, row(2)?, row(3)?], [0.0; 2 * COLUMNS]);
        for k in 0..depth {
            unroll!(for r in 0..R => { unroll!(for c in 0..COLUMNS => {
                dots[r * COLUMNS + c] += inputs[r][k].load() * filters[c][k].load();
            }) });
        }
        unroll!(for c in 0..COLUMNS => {
            if first + c <= last {
                unroll!(for r in 0..R => {
                    let sum = sums[r].get_mut(first + c)?;
                    sum.set(sum.get() + dots[r * COLUMNS + c]);
                });
            }
        });
        first += COLUMNS;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Gemm, Product, Reference};

    #[test]
    fn products_at_every_alignment_agree_with_the_reference() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..1000 {
            let (rows, filters, depth) = (rng.usize(1..6), rng.usize(1..11), rng.usize(1..20));
            let (stride, skipped) = (depth + rng.usize(..3), rng.usize(..2) * rng.usize(..4));
            let mut words = [0u32; 401];
            let values = Unaligned::slice_mut(&mut bytemuck::cast_slice_mut(&mut words)[skipped..]);
            // Small whole numbers add up exactly in any order.
            values.fill_with(|| Unaligned::new(f32::from(rng.i8(..))));
            let inputs = Matrix::new(values, rows, depth, stride).unwrap();
            let weights = Matrix::new(&values[120..], filters, depth, stride).unwrap();
            let [mut got, mut want] = [[Unaligned::new(1.0); 60]; 2];
            multiply(Product::new(inputs, weights, &mut got, 12).unwrap());
            Reference
                .multiply_float(Product::new(inputs, weights, &mut want, 12).unwrap())
                .unwrap();
            assert_eq!(got.map(|sum| sum.get()), want.map(|sum| sum.get()));
        }
    }
}
