//! BATCH_MATMUL: a dense layer for each pair of matrices, with the right one as its weights.

use arenite_kernels::ops::wide;
use arenite_kernels::{
    Arithmetic, Backend, Constants, DenseJob, DenseSpec, Fault, Layer, Precision,
};
use arenite_model::TensorType;
use bytemuck::{Pod, Zeroable};

use super::checks::MISMATCH;
use super::declare::{Memory, kernels};
use super::weighted::{self, scale_and_zero_point, typed_step};
use crate::compile::{Lowered, Lowering, Slot, StepBuilder, Tensor};
use crate::kernel::{Allowance, Band, Kernel, KernelNeeds};

const BATCH_AXES: usize = 3;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Matmul {
    pub dense: DenseSpec,
    right_scale: f32,
    /// The batch axes of the left and of the right operand, innermost first.
    batches: [[u32; BATCH_AXES]; 2],
}

impl Matmul {
    /// Which matrix of the operand on `side` goes into matrix `index` of the output.
    pub(super) fn source(&self, side: usize, mut index: usize) -> usize {
        let (mut source, mut stride) = (0usize, 1usize);
        for axis in 0..BATCH_AXES {
            let size = self.batches[side][axis] as usize;
            let whole = self.batches[0][axis].max(self.batches[1][axis]).max(1) as usize;
            if size > 1 {
                source = source.wrapping_add((index % whole).wrapping_mul(stride));
            }
            (index, stride) = (index / whole, stride.wrapping_mul(size));
        }
        source
    }

    #[inline(always)]
    fn run<B: Backend>(
        &self,
        band: &mut Band<'_>,
        backend: &B,
        kernel: fn(&B, DenseJob<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (spec, layer) = (&self.dense, Layer::Dense(&self.dense));
        let row_bytes = spec.depth().saturating_mul(spec.arithmetic().precision().value_bytes());
        // The weights change from matrix to matrix, so what is derived from them lives in scratch.
        let (length, derived_length) =
            (band.scratch.len(), self.derived_and_scratch(band.allowance, backend).0);
        let (scratch, derived) = band.scratch.split_at_mut(length.saturating_sub(derived_length));
        for index in band.rows.clone() {
            let matrix = |side: usize, rows: usize| {
                let (bytes, whole) = (row_bytes.saturating_mul(rows), band.inputs.whole(side)?);
                let rest = whole.get(self.source(side, index).saturating_mul(bytes)..);
                rest.and_then(|rest| rest.get(..bytes)).ok_or(Fault::Shape)
            };
            let scale = bytemuck::bytes_of(&self.right_scale);
            let (left, right) =
                (matrix(0, spec.rows())?, Constants::new(matrix(1, spec.units())?, &[], scale));
            backend.derive(layer, right, derived)?;
            kernel(
                backend,
                DenseJob::new(spec, right, derived, left, band.output.row(index)?, scratch),
            )?;
        }
        Ok(())
    }

    fn derived_and_scratch<B: Backend>(&self, allowance: Allowance, backend: &B) -> (usize, usize) {
        let needs =
            |allowance| backend.needs(Layer::Dense(&self.dense), weighted::budget(allowance));
        let mut chosen = needs(allowance);
        if self.dense.rows() < 4
            || chosen.derived.saturating_add(chosen.scratch) > allowance.scratch_limit as usize
        {
            chosen = needs(Allowance { frugal: true, ..allowance });
        }
        (chosen.derived, chosen.scratch)
    }
}

kernels! {
    MatmulInt8 = 32, [Int8], |matmul: Matmul, band, backend| {
        matmul.run(band, backend, Backend::dense_int8)
    }, memory: Matmul;
    // `dense_int16` has weights of `i8`, so no backend has a method for this.
    MatmulInt16 = 33, [Int16], |matmul: Matmul, band, backend| {
        matmul.run(band, backend, |_, job| wide::dense(job))
    }, memory: Matmul;
    MatmulFloat = 34, [Float32], |matmul: Matmul, band, backend| {
        matmul.run(band, backend, Backend::dense_float)
    }, memory: Matmul;
}

impl Memory<Self> for Matmul {
    fn needs<B: Backend>(
        matmul: &Self,
        allowance: Allowance,
        backend: &B,
    ) -> Result<KernelNeeds, u32> {
        let (derived, scratch) = matmul.derived_and_scratch(allowance, backend);
        let scratch = derived.saturating_add(scratch).try_into().unwrap_or(u32::MAX);
        Ok(KernelNeeds { scratch, ..KernelNeeds::default() })
    }
}

/// Transposes each matrix. Its parameters are their rows and the size of a value.
pub(crate) struct Flip;

impl Kernel for Flip {
    const ID: u8 = 35;
    type Params = [u32; 2];

    fn run<B: Backend>(
        &[rows, value_bytes]: &[u32; 2],
        band: &mut Band<'_>,
        _: &B,
    ) -> Result<(), Fault> {
        let input = band.inputs.rows(0)?;
        let flip = match value_bytes {
            1 => flip::<1>,
            2 => flip::<2>,
            _ => flip::<4>,
        };
        for matrix in band.rows.clone() {
            flip(input.row(matrix)?, band.output.row(matrix)?, rows as usize);
        }
        Ok(())
    }
}

fn flip<const BYTES: usize>(from: &[u8], to: &mut [u8], rows: usize) {
    let (from, to) = (from.as_chunks::<BYTES>().0, to.as_chunks_mut::<BYTES>().0);
    let columns = (from.len() / rows.max(1)).max(1);
    for (column, line) in to.chunks_exact_mut(rows.max(1)).enumerate().take(columns) {
        for (value, row) in line.iter_mut().zip(from.chunks_exact(columns)) {
            *value = row[column];
        }
    }
}

/// The batch axes, innermost first, and the rows and columns of one matrix.
fn split(tensor: &Tensor<'_>) -> Lowered<([u32; BATCH_AXES], [u32; 2])> {
    let shape = tensor.shape();
    let parts = shape.split_last_chunk().filter(|(outer, _)| outer.len() <= BATCH_AXES);
    let (outer, &matrix) = parts.ok_or(tensor.form("its rank is not from 2 to 5"))?;
    tensor.form("it is empty").unless(tensor.elements() != 0)?;
    let mut sizes = outer.iter().rev().copied();
    Ok(([(); BATCH_AXES].map(|()| sizes.next().unwrap_or(1)), matrix))
}

/// The operand with the summed axis last.
pub(super) fn arrange(cx: &mut Lowering<'_>, tensor: &Tensor<'_>, flipped: bool) -> Lowered<Slot> {
    if !flipped {
        return Ok(tensor.into());
    }
    let [rows, columns] = split(tensor)?.1;
    let step = cx.step::<Flip>(&[rows, tensor.element().bits() as u32 / 8]);
    step.rows(tensor.elements() / (rows * columns))
        .same_rows(tensor)
        .writes_temporary(tensor.bytes())
}

impl Matmul {
    /// Checks the shapes. Returns also which operands do not have the summed axis last.
    #[inline(always)]
    pub(super) fn read(
        cx: &Lowering<'_>,
        [left, right, output]: &[Tensor<'_>; 3],
        arithmetic: Arithmetic,
    ) -> Lowered<(Self, [bool; 2])> {
        let flips = [cx.options().get::<u8>(0, 0) != 0, cx.options().get::<u8>(1, 0) == 0];
        let (a, b, product) = (split(left)?, split(right)?, split(output)?);
        let turned = |[rows, columns]: [u32; 2], flipped| {
            if flipped { [columns, rows] } else { [rows, columns] }
        };
        let ([rows, depth], [units, right_depth]) = (turned(a.1, flips[0]), turned(b.1, flips[1]));
        let broadcasts = (0..BATCH_AXES).all(|axis| {
            let (sizes, whole) = ([a.0[axis], b.0[axis]], product.0[axis]);
            sizes.contains(&whole) && sizes.iter().all(|&size| size == 1 || size == whole)
        });
        let fits = broadcasts && depth == right_depth && product.1 == [rows, units];
        output.damaged(MISMATCH).unless(fits)?;
        let dense = DenseSpec::new(rows, depth, units, arithmetic);
        Ok((Self { dense, right_scale: 1.0, batches: [a.0, b.0] }, flips))
    }

    /// Gives a step one row for each matrix of the output.
    #[inline(always)]
    pub(super) fn divide<'s, 'a>(
        &self,
        step: StepBuilder<'s, 'a>,
        output: &Tensor<'_>,
    ) -> StepBuilder<'s, 'a> {
        let values = (self.dense.rows() * self.dense.units()) as u32;
        step.rows(output.elements() / values).work(u64::from(values) * self.dense.depth() as u64)
    }
}

pub(super) fn lower(cx: &mut Lowering<'_>) -> Lowered {
    cx.arity(2..=2, 1)?;
    let tensors @ [left, right, output] = &[cx.input(0)?, cx.input(1)?, cx.output(0)?];
    right.require_type(left.element())?;
    output.require_type(left.element())?;
    let precision = match left.element() {
        TensorType::Int8 => Precision::Int8,
        TensorType::Int16 => Precision::Int16,
        TensorType::Float32 => Precision::Float32,
        _ => return Err(left.wrong_type()),
    };
    let (mut arithmetic, mut right_scale) = (Arithmetic::new(precision, false), 1.0);
    if precision != Precision::Float32 {
        let (from, weights) = (scale_and_zero_point(left)?, scale_and_zero_point(right)?);
        let to = scale_and_zero_point(output)?;
        arithmetic = arithmetic.with_input(from.0, from.1).with_output(to.0, to.1);
        (arithmetic, right_scale) = (arithmetic.with_weight_zero_point(weights.1), weights.0);
    }

    let (matmul, flips) = Matmul::read(cx, tensors, arithmetic)?;
    let matmul = Matmul { right_scale, ..matmul };
    let (left, right) = (arrange(cx, left, flips[0])?, arrange(cx, right, flips[1])?);
    let step = typed_step!(cx, output, &matmul, [MatmulInt8, MatmulInt16, MatmulFloat]);
    matmul.divide(step, output).whole(left).whole(right).writes(output)
}
