//! Products of a matrix and a vector, for the recurrent layers.

use bytemuck::Pod;

use crate::{Fault, Gemm, Matrix, Product, Unaligned};

/// Rows that are multiplied at a time. Their sums lie on the stack.
pub(super) const BLOCK: usize = if usize::BITS < 64 { 32 } else { 64 };

/// A type of activation, with the weights and the sums that go with it.
pub trait Factor: Pod {
    type Weight: Pod;
    type Sum: Pod;

    /// Adds `(vector - zero) · row` to each sum, for as many `rows` as there are sums.
    fn add_products(
        gemm: &(impl Gemm + ?Sized),
        vector: (&[Unaligned<Self>], i16),
        rows: &[Unaligned<Self::Weight>],
        sums: &mut [Self::Sum],
    ) -> Result<(), Fault>;
}

#[inline(always)]
fn product<'a, T: Copy, S>(
    vector: &'a [T],
    rows: &'a [T],
    sums: &'a mut [S],
) -> Result<Product<'a, T, S>, Fault> {
    let (depth, count) = (vector.len(), sums.len());
    Product::new(
        Matrix::new(vector, 1, depth, depth)?,
        Matrix::new(rows, count, depth, depth)?,
        sums,
        count,
    )
}

impl Factor for i8 {
    type Weight = i8;
    type Sum = i32;

    #[inline]
    fn add_products(
        gemm: &(impl Gemm + ?Sized),
        (vector, zero): (&[Unaligned<i8>], i16),
        rows: &[Unaligned<i8>],
        sums: &mut [i32],
    ) -> Result<(), Fault> {
        let product = product(bytemuck::cast_slice(vector), bytemuck::cast_slice(rows), sums)?;
        gemm.multiply_int8(product, -i16::from(zero as i8))
    }
}

/// It has no zero point.
impl Factor for i16 {
    type Weight = i8;
    type Sum = i64;

    fn add_products(
        _: &(impl Gemm + ?Sized),
        (vector, _): (&[Unaligned<i16>], i16),
        rows: &[Unaligned<i8>],
        sums: &mut [i64],
    ) -> Result<(), Fault> {
        for (sum, row) in sums.iter_mut().zip(rows.chunks(vector.len().max(1))) {
            let terms =
                vector.iter().zip(row).map(|(x, w)| i32::from(x.get()) * i32::from(w.get()));
            *sum = terms.map(i64::from).fold(*sum, i64::wrapping_add);
        }
        Ok(())
    }
}

impl Factor for f32 {
    type Weight = f32;
    type Sum = Unaligned<f32>;

    #[inline]
    fn add_products(
        gemm: &(impl Gemm + ?Sized),
        (vector, _): (&[Unaligned<f32>], i16),
        rows: &[Unaligned<f32>],
        sums: &mut [Unaligned<f32>],
    ) -> Result<(), Fault> {
        gemm.multiply_float(product(vector, rows, sums)?)
    }
}

/// The sums for at most [`BLOCK`] rows of `matrix` from `first` on, starting from `bias` if that
/// is not empty. They are written to the start of `sums`.
#[inline(never)]
pub(super) fn block<'s, T: Factor>(
    gemm: &(impl Gemm + ?Sized),
    vector: (&[Unaligned<T>], i16),
    [matrix, bias]: [&[u8]; 2],
    (first, count): (usize, usize),
    sums: &'s mut [T::Sum; BLOCK],
) -> Result<&'s [T::Sum], Fault> {
    let (sums, depth) = (super::walk::part_mut(sums, 0, count)?, vector.0.len());
    match Unaligned::<T::Sum>::slice(bias).get(first..).filter(|biases| biases.len() >= count) {
        Some(biases) => sums.iter_mut().zip(biases).for_each(|(sum, bias)| *sum = bias.get()),
        None => sums.fill(bytemuck::Zeroable::zeroed()),
    }
    let rows = Unaligned::slice(matrix).get(first.saturating_mul(depth)..).ok_or(Fault::Shape)?;
    T::add_products(gemm, vector, rows, sums)?;
    Ok(sums)
}
