//! Rows of inputs times weights, plus bias, rescaled: the core of every layer that uses a `Gemm`.

use core::ops::Range;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::derived::Channels;
use crate::number::{Float, Int8, Int16, Number};
use crate::{Arithmetic, Constants, Fault, Gemm, Matrix, Precision, Product, Unaligned};

/// The sums that a tile keeps on the stack.
pub(crate) const TILE: usize = if crate::target::VECTORS { 64 } else { 32 };

/// Rows of input values. The stride counts values.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) rows: usize,
    pub(crate) depth: usize,
    pub(crate) stride: usize,
}

impl Inputs<'_> {
    #[inline(always)]
    fn part<N: Number>(self, rows: Range<usize>) -> Self {
        let bytes = self.bytes.get(rows.start * self.stride * N::BYTES..).unwrap_or_default();
        Self { bytes, rows: rows.len(), ..self }
    }
}

/// Rows of weights, by their place among a layer's weights.
#[derive(Clone, Copy)]
pub(crate) struct Filters<'a> {
    pub(crate) arithmetic: &'a Arithmetic,
    pub(crate) constants: &'a Constants<'a>,
    pub(crate) first: usize,
    pub(crate) rows: usize,
    pub(crate) stride: usize,
}

impl<'a> Filters<'a> {
    #[inline(always)]
    fn matrix<T>(&self, weights: &'a [T], depth: usize) -> Result<Matrix<'a, T>, Fault> {
        Matrix::new(weights.get(self.first..).unwrap_or_default(), self.rows, depth, self.stride)
    }
}

/// A kind of arithmetic whose products a [`Gemm`] may compute.
pub(crate) trait Multiply: Number + Sized {
    /// Adds the products to `sums`, whose rows lie back to back.
    fn multiply<G: Gemm + ?Sized>(
        gemm: &G,
        inputs: Inputs<'_>,
        offset: i16,
        filters: Filters<'_>,
        sums: &mut [Self::Sum],
    ) -> Result<(), Fault>;

    /// Computes `units` for each row of `inputs`.
    #[inline(always)]
    fn project<G: Gemm + ?Sized>(
        layer: &Projection<'_, G>,
        inputs: Inputs<'_>,
        units: Range<usize>,
        output: Outputs<'_>,
        spare: &mut [u8],
    ) -> Result<(), Fault> {
        layer.in_tiles::<Self>(inputs, units, output, spare)
    }
}

/// Rows of output values. The stride counts values.
pub(crate) struct Outputs<'a> {
    pub(crate) bytes: &'a mut [u8],
    pub(crate) stride: usize,
}

/// What stays the same throughout a layer.
pub(crate) struct Projection<'a, G: ?Sized> {
    pub(crate) gemm: &'a G,
    pub(crate) constants: &'a Constants<'a>,
    pub(crate) channels: Channels<'a>,
    /// The number of weights of one channel.
    pub(crate) depth: usize,
    /// Whether the weights' zero point counts.
    pub(crate) dense: bool,
}

impl<G: Gemm + ?Sized> Projection<'_, G> {
    /// Computes `units` for each row of `inputs`. If the `Gemm` is known to be the portable one, and so
    /// `PLAIN`, a processor's own loop may stand in for it.
    #[inline(always)]
    pub(crate) fn project<N: Multiply, const PLAIN: bool>(
        &self,
        inputs: Inputs<'_>,
        units: Range<usize>,
        output: Outputs<'_>,
        spare: &mut [u8],
    ) -> Result<(), Fault> {
        #[cfg(all(target_arch = "riscv32", target_feature = "m", not(target_abi = "ilp32e")))]
        if PLAIN && N::BYTES == 1 && !self.is_asymmetric() {
            let rows = Matrix::new(inputs.bytes, inputs.rows, inputs.depth, inputs.stride)?;
            let (weights, to) = (self.constants.weights, (&mut *output.bytes, output.stride));
            let done =
                super::rv32::project(&self.channels, weights, rows, units.clone(), to).unwrap_or(0);
            if done == units.len() {
                return Ok(());
            }
            let output = Outputs { bytes: &mut output.bytes[done..], ..output };
            return N::project(self, inputs, units.start + done..units.end, output, spare);
        }
        N::project(self, inputs, units, output, spare)
    }

    /// Whether the weights have a zero point that counts.
    #[inline(always)]
    fn is_asymmetric(&self) -> bool {
        self.dense && self.channels.arithmetic.weight_zero_point != 0
    }

    /// The most filters in a pass: those of a `block`, unless the `Gemm` does its own blocking.
    #[inline(always)]
    pub(crate) fn filters_at_once(&self, block: usize) -> usize {
        if self.gemm.preferred_scratch() > 0 { usize::MAX } else { block }
    }

    /// The weights of `units`, from position `skip` of each.
    #[inline(always)]
    pub(crate) fn filters(&self, units: &Range<usize>, skip: usize) -> Filters<'_> {
        let (arithmetic, constants) = (self.channels.arithmetic, self.constants);
        let first = units.start * self.depth + skip;
        Filters { arithmetic, constants, first, rows: units.len(), stride: self.depth }
    }

    /// Sets each row of `sums` to the biases of `units`.
    #[inline(always)]
    pub(crate) fn start<N: Number>(&self, units: &Range<usize>, sums: &mut [N::Sum]) {
        for (column, unit) in units.clone().enumerate() {
            let bias = N::bias(self.channels.arithmetic, self.channels.bias, unit);
            let mut at = column;
            while let Some(sum) = sums.get_mut(at) {
                (*sum, at) = (bias, at + units.len());
            }
        }
    }

    /// Adds the products of `inputs` with the weights of `units` from position `skip` on.
    #[inline(always)]
    pub(crate) fn accumulate<N: Multiply>(
        &self,
        inputs: Inputs<'_>,
        units: &Range<usize>,
        skip: usize,
        sums: &mut [N::Sum],
    ) -> Result<(), Fault> {
        N::multiply(
            self.gemm,
            inputs,
            self.channels.input_offset,
            self.filters(units, skip),
            sums,
        )?;
        if self.is_asymmetric() {
            let rows = inputs.bytes.chunks(inputs.stride * N::BYTES);
            for (sums, row) in sums.chunks_mut(units.len()).zip(rows) {
                let term = N::weight_zero_point_term(self.channels.arithmetic, row);
                sums.iter_mut().for_each(|sum| *sum = N::add(*sum, term));
            }
        }
        Ok(())
    }

    /// Turns rows of sums of `units` into outputs, `stride` values apart.
    #[inline(always)]
    pub(crate) fn finish<N: Number>(
        &self,
        units: &Range<usize>,
        sums: &[N::Sum],
        output: &mut [Unaligned<N::Value>],
        stride: usize,
    ) {
        let arithmetic = *self.channels.arithmetic;
        for (column, unit) in units.clone().enumerate() {
            let multiplier = self.channels.multiplier(unit);
            let (mut from, mut to) = (column, column);
            while let (Some(&sum), Some(value)) = (sums.get(from), output.get_mut(to)) {
                value.set(N::finish(&arithmetic, multiplier, sum));
                (from, to) = (from + units.len(), to + stride);
            }
        }
    }

    /// Works through tiles of sums, on the stack or, if they are larger so, in `spare`.
    #[inline(always)]
    fn in_tiles<N: Multiply>(
        &self,
        inputs: Inputs<'_>,
        units: Range<usize>,
        output: Outputs<'_>,
        spare: &mut [u8],
    ) -> Result<(), Fault> {
        let mut stack = [N::Sum::zeroed(); TILE];
        let spare = bytemuck::pod_align_to_mut::<u8, N::Sum>(spare).1;
        let tile = if spare.len() > TILE { spare } else { &mut stack };
        // A narrow core takes two rows at once, and widens them less often in a wide tile.
        let side = if !crate::target::NARROW || tile.len() > TILE {
            1 << (tile.len().ilog2() / 2)
        } else {
            2
        };
        let height = inputs.rows.min(side);
        let width = tile.len() >> height.next_power_of_two().ilog2();
        let values = Unaligned::<N::Value>::slice_mut(output.bytes);
        for row in (0..inputs.rows).step_by(height.max(1)) {
            let inputs = inputs.part::<N>(row..inputs.rows.min(row + height));
            for first in units.clone().step_by(width) {
                let part = first..units.end.min(first + width);
                let sums = &mut tile[..inputs.rows * part.len()];
                self.start::<N>(&part, sums);
                self.accumulate::<N>(inputs, &part, 0, sums)?;
                let values = &mut values[row * output.stride + first - units.start..];
                self.finish::<N>(&part, sums, values, output.stride);
            }
        }
        Ok(())
    }
}

impl Multiply for Int8 {
    #[inline]
    fn multiply<G: Gemm + ?Sized>(
        gemm: &G,
        inputs: Inputs<'_>,
        offset: i16,
        filters: Filters<'_>,
        sums: &mut [i32],
    ) -> Result<(), Fault> {
        if filters.arithmetic.precision() == Precision::Int8Weights4 {
            return multiply_nibbles(gemm, inputs, offset, filters, sums);
        }
        let rows = Matrix::new(cast_slice(inputs.bytes), inputs.rows, inputs.depth, inputs.stride)?;
        let weights = filters.matrix(cast_slice(filters.constants.weights), inputs.depth)?;
        gemm.multiply_int8(Product::new(rows, weights, sums, filters.rows)?, offset)
    }
}

/// Widens 4-bit weights a piece at a time, so that they need no scratch.
#[inline(never)]
fn multiply_nibbles<G: Gemm + ?Sized>(
    gemm: &G,
    inputs: Inputs<'_>,
    offset: i16,
    filters: Filters<'_>,
    sums: &mut [i32],
) -> Result<(), Fault> {
    let mut piece = [0; 64];
    for column in 0..filters.rows {
        for start in (0..inputs.depth).step_by(piece.len()) {
            let depth = piece.len().min(inputs.depth - start);
            let first = filters.first + column * filters.stride + start;
            for (k, weight) in piece[..depth].iter_mut().enumerate() {
                *weight = filters.constants.integer_weight(Precision::Int8Weights4, first + k);
            }
            let values = cast_slice(inputs.bytes.get(start..).unwrap_or_default());
            let rows = Matrix::new(values, inputs.rows, depth, inputs.stride)?;
            let weights = Matrix::new(&piece, 1, depth, depth)?;
            let product = Product::new(rows, weights, &mut sums[column..], filters.rows)?;
            gemm.multiply_int8(product, offset)?;
        }
    }
    Ok(())
}

impl Multiply for Int16 {
    fn multiply<G: Gemm + ?Sized>(
        _: &G,
        inputs: Inputs<'_>,
        _: i16,
        filters: Filters<'_>,
        sums: &mut [i64],
    ) -> Result<(), Fault> {
        // This many products cannot overflow 32 bits, which are cheaper than 64.
        const RUN: usize = 256;
        let values = Unaligned::<i16>::slice(inputs.bytes);
        let rows = Matrix::new(values, inputs.rows, inputs.depth, inputs.stride)?;
        let weights = filters.matrix::<i8>(cast_slice(filters.constants.weights), inputs.depth)?;
        for (row, sums) in sums.chunks_mut(filters.rows).enumerate() {
            for (column, sum) in sums.iter_mut().enumerate() {
                for (a, b) in rows.row(row).chunks(RUN).zip(weights.row(column).chunks(RUN)) {
                    let products = a.iter().zip(b).map(|(a, &b)| i32::from(a.get()) * i32::from(b));
                    *sum = sum.wrapping_add(products.fold(0, i32::wrapping_add).into());
                }
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn multiply_floats<G: Gemm + ?Sized>(
    gemm: &G,
    inputs: Inputs<'_>,
    filters: Filters<'_>,
    sums: &mut [Unaligned<f32>],
    stride: usize,
) -> Result<(), Fault> {
    let rows =
        Matrix::new(Unaligned::slice(inputs.bytes), inputs.rows, inputs.depth, inputs.stride)?;
    let weights = filters.matrix(Unaligned::slice(filters.constants.weights), inputs.depth)?;
    gemm.multiply_float(Product::new(rows, weights, sums, stride)?)
}

impl Multiply for Float {
    #[inline]
    fn multiply<G: Gemm + ?Sized>(
        gemm: &G,
        inputs: Inputs<'_>,
        _: i16,
        filters: Filters<'_>,
        sums: &mut [f32],
    ) -> Result<(), Fault> {
        multiply_floats(gemm, inputs, filters, cast_slice_mut(sums), filters.rows)
    }

    /// Floats are summed where they will stay, so one call of the `Gemm` covers all of them.
    #[inline]
    fn project<G: Gemm + ?Sized>(
        layer: &Projection<'_, G>,
        inputs: Inputs<'_>,
        units: Range<usize>,
        output: Outputs<'_>,
        _: &mut [u8],
    ) -> Result<(), Fault> {
        let sums = Unaligned::<f32>::slice_mut(output.bytes);
        let bias = Unaligned::<f32>::slice(layer.channels.bias).get(units.clone());
        for row in sums.chunks_mut(output.stride).take(inputs.rows) {
            match bias {
                Some(bias) => row[..units.len()].copy_from_slice(bias),
                None => row[..units.len()].fill(Unaligned::new(0.0)),
            }
        }
        multiply_floats(layer.gemm, inputs, layer.filters(&units, 0), sums, output.stride)?;
        let clamp = layer.channels.arithmetic.clamp;
        for row in sums.chunks_mut(output.stride).take(inputs.rows) {
            row[..units.len()].iter_mut().for_each(|sum| sum.set(clamp.float(sum.get())));
        }
        Ok(())
    }
}
