//! The operands of a multiplication.

use crate::fault::require;
use crate::{Fault, Unaligned};

/// A matrix stored by rows, which may have gaps between them.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a, T> {
    values: &'a [T],
    rows: usize,
    columns: usize,
    stride: usize,
}

/// Whether `len` values hold a matrix that is not empty and whose rows do not overlap.
#[inline(always)]
fn holds(len: usize, rows: usize, columns: usize, stride: usize) -> bool {
    let last_row = rows.checked_sub(1).and_then(|last| last.checked_mul(stride));
    let end = last_row.and_then(|start| start.checked_add(columns));
    (1..=stride).contains(&columns) && end.is_some_and(|end| end <= len)
}

impl<'a, T> Matrix<'a, T> {
    /// `rows` rows of `columns` values, `stride` values apart.
    ///
    /// # Errors
    /// [`Fault::Shape`] if it is empty, if its rows overlap, or if `values` is too short.
    #[inline]
    pub fn new(values: &'a [T], rows: usize, columns: usize, stride: usize) -> Result<Self, Fault> {
        require(holds(values.len(), rows, columns, stride))?;
        Ok(Self { values, rows, columns, stride })
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The length of a row.
    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The distance from a row to the next, in values.
    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The values, from the first row to at least the end of the last.
    #[inline]
    pub fn values(&self) -> &'a [T] {
        self.values
    }

    /// One row; empty past the last.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [T] {
        if row < self.rows { &self.values[row * self.stride..][..self.columns] } else { &[] }
    }
}

impl<'a> Matrix<'a, Unaligned<f32>> {
    /// The same matrix, if its values are aligned. Only then can a floating-point unit load them.
    #[inline(always)]
    pub(crate) fn aligned(self) -> Option<Matrix<'a, f32>> {
        let Self { values, rows, columns, stride } = self;
        Some(Matrix { values: bytemuck::try_cast_slice(values).ok()?, rows, columns, stride })
    }
}

/// One multiplication: `sums[i][j] += inputs[i] · weights[j]`. Its shapes agree by construction.
#[derive(Debug)]
pub struct Product<'a, T, S> {
    inputs: Matrix<'a, T>,
    weights: Matrix<'a, T>,
    sums: &'a mut [S],
    sums_stride: usize,
}

impl<'a, T: Copy, S> Product<'a, T, S> {
    /// A product whose rows of sums lie `sums_stride` values apart.
    ///
    /// # Errors
    /// [`Fault::Shape`] if the rows of the two matrices differ in length, or `sums` is too short.
    #[inline]
    pub fn new(
        inputs: Matrix<'a, T>,
        weights: Matrix<'a, T>,
        sums: &'a mut [S],
        sums_stride: usize,
    ) -> Result<Self, Fault> {
        require(inputs.columns == weights.columns)?;
        require(holds(sums.len(), inputs.rows, weights.rows, sums_stride))?;
        Ok(Self { inputs, weights, sums, sums_stride })
    }

    /// A row for each patch or input vector.
    #[inline]
    pub fn inputs(&self) -> Matrix<'a, T> {
        self.inputs
    }

    /// A row for each output channel.
    #[inline]
    pub fn weights(&self) -> Matrix<'a, T> {
        self.weights
    }

    /// The sums of one row of the inputs, one for each row of the weights; empty past the last.
    #[inline(always)]
    pub fn sums_row(&mut self, row: usize) -> &mut [S] {
        if row >= self.inputs.rows {
            return &mut [];
        }
        &mut self.sums[row * self.sums_stride..][..self.weights.rows]
    }

    /// All the sums, and the distance between their rows. Values in the gaps must stay as they are.
    #[inline]
    pub fn into_sums(self) -> (&'a mut [S], usize) {
        (self.sums, self.sums_stride)
    }
}

/// A product of floats, which may lie at any address.
pub type FloatProduct<'a> = Product<'a, Unaligned<f32>, Unaligned<f32>>;
