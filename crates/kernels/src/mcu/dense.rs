//! Dense layers and plain products of `i8` values.

use core::{mem::MaybeUninit, ops::Range};

use super::Core;
use super::operands::Dots;
use super::project::{Filters, Projector, Strided, packed_stride, words};
use super::scaling::{self, Copied, copies_for, limit};
use crate::number::{Int8, Number};
use crate::{
    Constants, DenseJob, DensePart, DenseSpec, Fault, Layer, Precision, Product, portable,
};

#[inline(always)]
fn filters<'a>(
    spec: &'a DenseSpec,
    constants: &'a Constants<'a>,
    units: Range<usize>,
    stride: usize,
) -> Filters<'a> {
    let (arithmetic, depth) = (&spec.arithmetic, spec.depth());
    let has_nibbles = arithmetic.precision() == Precision::Int8Weights4;
    let rows = constants.weights.get(units.start * stride..).filter(|_| !has_nibbles);
    let is_asymmetric = arithmetic.weight_zero_point != 0;
    Filters { arithmetic, constants, units, depth, rows, spacing: 0, is_asymmetric }
}

#[inline(always)]
pub(crate) fn int8<C: Core, const PACKED: bool>(job: DenseJob<'_>) -> Result<(), Fault> {
    let (rows, units) = (job.check(1)?, job.units.len());
    let stride =
        if PACKED { packed_stride::<C>(Layer::Dense(job.spec))? } else { job.spec.depth() };
    // One row reads each weight once in any case.
    let most = if rows > 1 { job.block.holding(job.spec.depth()) } else { units };
    let mut first = job.units.start;
    while first < job.units.end {
        let (copies, end) = (&mut [Copied::uninit(); _], first + most.min(job.units.end - first));
        let projector =
            &mut Projector::new(filters(job.spec, &job.constants, first..end, stride), units);
        if PACKED {
            projector.check_packed::<C>()?;
        }
        projector.scale::<C>(job.spec.units(), job.derived, copies)?;
        projector
            .write_to(job.output.get_mut(first - job.units.start..).unwrap_or_default(), rows)?;
        projector.read_from(Strided { bytes: job.input, step: job.spec.depth() })?;
        // SAFETY: it has just been checked, scaled and aimed.
        unsafe { projector.run::<C, PACKED>(words(job.scratch)) }?;
        first = end;
    }
    if !C::PROFILE.clamps {
        limit::<i8>(job.output, job.spec.arithmetic.clamp);
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn part<C: Core>(part: DensePart<'_>) -> Result<(), Fault> {
    let (is_last, spec) = (part.check(1)?, part.spec);
    let (arithmetic, sums) = (&spec.arithmetic, portable::parts::sums::<i32>(spec, part.carry)?);
    let filters = filters(spec, &part.constants, 0..sums.len(), spec.depth());
    let extra = filters.zero_point_term(part.input);
    if part.position == 0 || extra != 0 {
        let kept = i32::from(part.position != 0);
        sums.iter_mut().for_each(|sum| *sum = (*sum * kept).wrapping_add(extra));
    }
    let input = (part.input, Int8::input_offset(arithmetic).into());
    filters.accumulate::<C>((0, part.position), input, sums)?;
    if is_last {
        let derived = part.derived.get(..portable::derived::size(Layer::Dense(spec)));
        let (derived, scaling) = (derived.ok_or(Fault::Shape)?, &mut MaybeUninit::uninit());
        let mut copies = [Copied::uninit(); copies_for(4)];
        scaling::write::<C>(
            scaling,
            arithmetic,
            sums.len(),
            &part.constants,
            derived,
            &mut copies,
        )?;
        // SAFETY: the scaling has just been written, and the check has found at least one unit and a
        // byte of the output for each.
        unsafe { C::rescale(scaling.assume_init_ref(), 0, sums, part.output.as_mut_ptr()) };
        if !C::PROFILE.clamps {
            limit::<i8>(part.output, arithmetic.clamp);
        }
    }
    Ok(())
}

pub(crate) fn multiply<C: Core>(
    mut product: Product<'_, i8, i32>,
    offset: i16,
) -> Result<(), Fault> {
    let (inputs, weights) = (product.inputs(), product.weights());
    let weights = (bytemuck::cast_slice(weights.values()), weights.stride());
    for row in 0..inputs.rows() {
        let input = bytemuck::cast_slice(inputs.row(row));
        C::dots::<i8>(&Dots::new(input, weights, product.sums_row(row), offset.into())?);
    }
    Ok(())
}
