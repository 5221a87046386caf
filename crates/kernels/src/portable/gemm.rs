//! Matrix multiplication in register tiles.

#![expect(clippy::needless_range_loop, reason = "tiles index several arrays alike")]

use super::VECTORS;
use crate::array::array;
use crate::number::{Int8, Number};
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
    let a = array![|r| &inputs.values()[(row + r) * inputs.stride()..][..depth]; R];
    let b = array![|c| &weights.values()[(column + c) * weights.stride()..][..depth]; C];
    let dots = kernel.dots::<R, C>(a, b);
    for r in 0..R {
        let sums = &mut product.sums_row(row + r)[column..][..C];
        for c in 0..C {
            K::add(&mut sums[c], dots[r][c]);
        }
    }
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

pub(crate) fn int8(product: Product<'_, i8, i32>, input_offset: i16) {
    match VECTORS {
        true => cover::<_, _, _, COLUMNS>(product, Integers(input_offset)),
        false => super::scalar::int8(product, input_offset),
    }
}

#[derive(Clone, Copy)]
struct Floats;

type F32 = Unaligned<f32>;

impl Tile<F32, F32> for Floats {
    #[inline(always)]
    fn dots<const R: usize, const C: usize>(self, a: [&[F32]; R], b: [&[F32]; C]) -> [[F32; C]; R] {
        // The compiler may not reorder float sums, so the lanes are spelled out.
        const LANES: usize = if VECTORS { 4 } else { 1 };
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
        let sums = if VECTORS { core::hint::black_box(sums) } else { sums };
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
