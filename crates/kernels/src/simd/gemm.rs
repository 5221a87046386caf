//! Matrix multiplication on weights as the model stores them.

use super::vector::Vector;
use crate::gemm::tiles::{Tile, cover};
use crate::number::{Int8, Number};
use crate::{FloatProduct, Product, Unaligned};

type F32 = Unaligned<f32>;

/// A unit, and the offset of the inputs.
#[derive(Clone, Copy)]
struct Dots<V>(V, i16);

impl<V: Vector> Dots<V> {
    /// Sums whole registers of `step` values each, and returns how many values that covered.
    #[inline(always)]
    fn registers<T, const FLOAT: bool, const R: usize, const C: usize>(
        self,
        a: [&[T]; R],
        b: [&[T]; C],
    ) -> ([[V::Reg; 4]; R], usize) {
        let (v, step) = (self.0, if FLOAT { V::ISA.lanes } else { 2 * V::ISA.lanes });
        let mut shortest = a[0].len();
        for index in 0..R.max(C) {
            shortest = shortest.min(a[index % R].len()).min(b[index % C].len());
        }
        let offsets = v.splat(bytemuck::cast([self.1; 2]));
        let mut sums = [[v.splat(0); 4]; R];
        for k in 0..shortest / step {
            let (mut inputs, at) = ([offsets; R], k * step);
            for r in 0..R {
                // SAFETY: every row has `step` values from `at` on, which is what either load reads.
                inputs[r] = unsafe {
                    let from = a[r].as_ptr().add(at).cast();
                    if FLOAT { v.load(from) } else { v.add_i16(v.load_as_i16(from), offsets) }
                };
            }
            for c in 0..C {
                // SAFETY: as above.
                let weights = unsafe {
                    let from = b[c].as_ptr().add(at).cast();
                    if FLOAT { v.load(from) } else { v.load_as_i16(from) }
                };
                for r in 0..R {
                    sums[r][c] = match FLOAT {
                        true => v.mul_add_f32(sums[r][c], inputs[r], weights),
                        false => v.dot_i16(sums[r][c], inputs[r], weights),
                    };
                }
            }
        }
        (sums, shortest / step * step)
    }
}

impl<V: Vector> Tile<i8, i32> for Dots<V> {
    #[inline(always)]
    fn dots<const R: usize, const C: usize>(self, a: [&[i8]; R], b: [&[i8]; C]) -> [[i32; C]; R] {
        let ((sums, done), mut dots) = (self.registers::<i8, false, R, C>(a, b), [[0; C]; R]);
        for r in 0..R {
            dots[r].copy_from_slice(&self.0.totals(sums[r])[..C]);
        }
        for k in done..a[0].len() {
            for r in 0..R {
                for c in 0..C {
                    dots[r][c] = Int8::add_product(dots[r][c], a[r][k], self.1, b[c][k]);
                }
            }
        }
        dots
    }

    #[inline(always)]
    fn add(sum: &mut i32, dot: i32) {
        *sum = sum.wrapping_add(dot);
    }
}

impl<V: Vector> Tile<F32, F32> for Dots<V> {
    #[inline(always)]
    fn dots<const R: usize, const C: usize>(self, a: [&[F32]; R], b: [&[F32]; C]) -> [[F32; C]; R] {
        let ((sums, done), mut dots) =
            (self.registers::<F32, true, R, C>(a, b), [[F32::new(0.0); C]; R]);
        for r in 0..R {
            let totals = self.0.totals_f32(sums[r]);
            for c in 0..C {
                let rest = a[r][done..].iter().zip(&b[c][done..]);
                dots[r][c].set(rest.fold(totals[c], |sum, (a, b)| sum + a.get() * b.get()));
            }
        }
        dots
    }

    #[inline(always)]
    fn add(sum: &mut F32, dot: F32) {
        sum.set(sum.get() + dot.get());
    }
}

pub(super) fn int8<V: Vector>(v: V, product: Product<'_, i8, i32>, input_offset: i16) {
    v.enter(
        #[inline(always)]
        || cover::<_, _, _, 4>(product, Dots(v, input_offset)),
    );
}

pub(super) fn float<V: Vector>(v: V, product: FloatProduct<'_>) {
    v.enter(
        #[inline(always)]
        || cover::<_, _, _, 4>(product, Dots(v, 0)),
    );
}
