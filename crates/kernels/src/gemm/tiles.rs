//! Matrix multiplication in register tiles.

#![expect(clippy::needless_range_loop, reason = "tiles index several arrays alike")]

use super::narrow;
use crate::array::{array, unroll};
use crate::number::{Int8, Number};
use crate::target::{NARROW, VECTORS};
use crate::{FloatProduct, Product, Unaligned};

/// The rows of weights in a tile. Arm's microcontrollers have too few registers for more than two.
const COLUMNS: usize = if cfg!(target_arch = "arm") { 2 } else { 4 };

/// The products of `R` rows with `C` rows, all of one length.
pub(crate) trait Tile<T, S>: Copy {
    /// Whether it pays to take two rows at once.
    const PAIRS: bool = true;

    fn dots<const R: usize, const C: usize>(self, a: [&[T]; R], b: [&[T]; C]) -> [[S; C]; R];
    fn add(sum: &mut S, dot: S);
}

/// Covers a product with tiles of two rows by `C` columns, and narrower ones at its edges.
#[inline(always)]
pub(crate) fn cover<T: Copy, S: Copy, K: Tile<T, S>, const C: usize>(
    mut product: Product<'_, T, S>,
    kernel: K,
) {
    // A block of inputs stays in the cache while the weights pass by.
    const BLOCK: usize = 32;
    let (rows, columns) = (product.inputs().rows(), product.weights().rows());
    let tiled_columns = columns - columns % C;
    for first in (0..rows).step_by(BLOCK) {
        let end = rows.min(first + BLOCK);
        let paired_end = if K::PAIRS { end & !1 } else { first };
        for column in (0..tiled_columns).step_by(C) {
            for row in (first..paired_end).step_by(2) {
                tile::<T, S, K, 2, C>(&mut product, kernel, row, column);
            }
            for row in paired_end..end {
                tile::<T, S, K, 1, C>(&mut product, kernel, row, column);
            }
        }
        for column in tiled_columns..columns {
            for row in first..end {
                tile::<T, S, K, 1, 1>(&mut product, kernel, row, column);
            }
        }
    }
}

#[inline(always)]
fn tile<T: Copy, S: Copy, K: Tile<T, S>, const R: usize, const C: usize>(
    product: &mut Product<'_, T, S>,
    kernel: K,
    row: usize,
    column: usize,
) {
    let (inputs, weights) = (product.inputs(), product.weights());
    let depth = inputs.columns();
    let (mut a, mut b) = ([&[][..]; R], [&[][..]; C]);
    unroll!(for r in 0..R => { a[r] = &inputs.values()[(row + r) * inputs.stride()..][..depth] });
    unroll!(for c in 0..C => { b[c] = &weights.values()[(column + c) * weights.stride()..][..depth] });
    let dots = kernel.dots::<R, C>(a, b);
    unroll!(for r in 0..R => {
        let sums = &mut product.sums_row(row + r)[column..][..C];
        unroll!(for c in 0..C => { K::add(&mut sums[c], dots[r][c]) });
    });
}

/// The offset of the inputs, for a core that has vectors.
#[derive(Clone, Copy)]
struct Integers(i16);

impl Tile<i8, i32> for Integers {
    // The compiler gives up vectorising a larger tile.
    const PAIRS: bool = false;

    #[inline(always)]
    fn dots<const R: usize, const C: usize>(self, a: [&[i8]; R], b: [&[i8]; C]) -> [[i32; C]; R] {
        // Left to itself, the compiler would take four values at a time, not eight.
        let (offset, eights) = (self.0, array![|r| a[r].as_chunks::<8>().0; R]);
        let weights = array![|c| &b[c].as_chunks::<8>().0[..eights[0].len()]; C];
        let mut lanes = [[[0; 8]; C]; R];
        for k in 0..eights[0].len() {
            for r in 0..R {
                for c in 0..C {
                    for (i, lane) in lanes[r][c].iter_mut().enumerate() {
                        *lane = Int8::add_product(*lane, eights[r][k][i], offset, weights[c][k][i]);
                    }
                }
            }
        }
        let mut sums =
            array![|r| array![|c| lanes[r][c].into_iter().fold(0, i32::wrapping_add); C]; R];
        for k in 8 * eights[0].len()..a[0].len() {
            for r in 0..R {
                for c in 0..C {
                    sums[r][c] = Int8::add_product(sums[r][c], a[r][k], offset, b[c][k]);
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn add(sum: &mut i32, dot: i32) {
        *sum = sum.wrapping_add(dot);
    }
}

/// The offset of the inputs, for a core that has none. The tile is unrolled by hand, since firmware
/// is often built for size.
#[derive(Clone, Copy)]
struct Scalars(i32);

impl Tile<i8, i32> for Scalars {
    #[inline(always)]
    fn dots<const R: usize, const C: usize>(
        self,
        mut a: [&[i8]; R],
        mut b: [&[i8]; C],
    ) -> [[i32; C]; R] {
        let (depth, mut sums) = (a[0].len(), [[0i32; C]; R]);
        let (mut inputs, mut weights) = ([&[][..]; R], [&[][..]; C]);
        unroll!(for r in 0..R => { (inputs[r], a[r]) = a[r][..depth].as_chunks::<2>() });
        unroll!(for c in 0..C => { (weights[c], b[c]) = b[c][..depth].as_chunks::<2>() });
        let mut add = |r: usize, c: usize, value: i8, weight: i8| {
            sums[r][c] = sums[r][c].wrapping_add((i32::from(value) + self.0) * i32::from(weight));
        };
        // With more than two steps in a turn, the compiler reorders them and runs out of registers.
        for k in 0..depth / 2 {
            unroll!(for r in 0..R => {
                unroll!(for c in 0..C => {
                    add(r, c, inputs[r][k][0], weights[c][k][0]);
                    add(r, c, inputs[r][k][1], weights[c][k][1]);
                });
            });
        }
        if depth % 2 == 1 {
            unroll!(for r in 0..R => { unroll!(for c in 0..C => { add(r, c, a[r][0], b[c][0]) }) });
        }
        sums
    }

    #[inline(always)]
    fn add(sum: &mut i32, dot: i32) {
        Integers::add(sum, dot);
    }
}

pub(crate) fn int8(product: Product<'_, i8, i32>, input_offset: i16) {
    if VECTORS {
        cover::<_, _, _, COLUMNS>(product, Integers(input_offset));
    } else if NARROW {
        narrow::int8(product, input_offset);
    } else {
        cover::<_, _, _, COLUMNS>(product, Scalars(input_offset.into()));
    }
}

/// For a core that has vectors.
#[derive(Clone, Copy)]
struct Floats;

type F32 = Unaligned<f32>;

impl Tile<F32, F32> for Floats {
    #[inline(always)]
    fn dots<const R: usize, const C: usize>(self, a: [&[F32]; R], b: [&[F32]; C]) -> [[F32; C]; R] {
        // The compiler may not reorder float sums, so the lanes are spelled out.
        const LANES: usize = 4;
        let a = array![|r| a[r].as_chunks::<LANES>(); R];
        let b = array![|c| b[c].as_chunks::<LANES>(); C];
        let mut sums = [[[0.0; LANES]; C]; R];
        for k in 0..a[0].0.len() {
            for r in 0..R {
                for c in 0..C {
                    for lane in 0..LANES {
                        sums[r][c][lane] += a[r].0[k][lane].get() * b[c].0[k][lane].get();
                    }
                }
            }
        }
        let mut dots = [[F32::new(0.0); C]; R];
        // Seeing the lanes added up, the compiler would vectorise across the rows instead.
        let sums = core::hint::black_box(sums);
        for r in 0..R {
            for c in 0..C {
                let rest = a[r].1.iter().zip(b[c].1).map(|(a, b)| a.get() * b.get());
                dots[r][c].set(sums[r][c].iter().sum::<f32>() + rest.sum::<f32>());
            }
        }
        dots
    }

    #[inline(always)]
    fn add(sum: &mut F32, dot: F32) {
        sum.set(sum.get() + dot.get());
    }
}

pub(crate) fn float(product: FloatProduct<'_>) {
    cover::<_, _, _, COLUMNS>(product, Floats);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Gemm, Matrix, Reference};

    fn scalars<const C: usize>(product: Product<'_, i8, i32>, offset: i16) {
        cover::<_, _, _, C>(product, Scalars(offset.into()));
    }

    #[test]
    fn the_loops_for_cores_without_vectors_agree_with_the_reference() {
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
            for kernel in [narrow::int8, scalars::<2>, scalars::<4>] {
                let mut got = start;
                kernel(Product::new(inputs, weights, &mut got[..len], 12).unwrap(), offset);
                assert_eq!(got, want, "{rows} x {filters} x {depth}");
            }
        }
    }
}
