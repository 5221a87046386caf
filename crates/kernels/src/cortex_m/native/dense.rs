//! Dense layers and plain products.

use core::{mem::MaybeUninit, ops::Range};

use super::operands::{Copies, Dots, Quantization};
use super::project::{Filters, Strided, wide_row, words};
use super::{Core, limit};
use crate::number::{Int8, Int16, Number};
use crate::portable::derived::Channels;
use crate::{Constants, DenseJob, DenseSpec, Fault, Layer, Precision, Product};

#[inline(always)]
fn filters<'a>(spec: &DenseSpec, constants: &'a Constants<'a>, units: Range<usize>) -> Filters<'a> {
    let depth = spec.depth as usize;
    let is_packed = spec.arithmetic.precision() == Precision::Int8Weights4;
    let rows = constants.weights.get(units.start * depth..).filter(|_| !is_packed);
    Filters { units, depth, rows, constants, steps: (depth, 1) }
}

pub(in crate::cortex_m) fn int8<C: Core>(job: DenseJob<'_>) -> Result<(), Fault> {
    let (rows, arithmetic) = (job.check(1)?, &job.spec.arithmetic);
    let mut copies = MaybeUninit::<Copies<4>>::uninit();
    let layer = Quantization::new::<C, _>(
        Layer::Dense(job.spec),
        &job.constants,
        job.derived,
        &mut copies,
    )?;
    let filters = filters(job.spec, &job.constants, job.units);
    let (depth, units) = (filters.depth, filters.units.len());
    let tiled = (rows > 1 || C::PROJECTS_ROWS) && arithmetic.weight_zero_point == 0 && {
        let inputs = Strided { bytes: job.input, step: depth };
        let output = Strided { bytes: &mut *job.output, step: units };
        layer.tile::<C>(&filters, inputs, output, rows, words(job.scratch))?
    };
    for row in 0..if tiled { 0 } else { rows } {
        let input = job.input.get(row * depth..(row + 1) * depth).unwrap_or_default();
        let output = job.output.get_mut(row * units..).unwrap_or_default();
        layer.row::<C>(&filters, input, output, Int8::weight_zero_point_term(arithmetic, input))?;
    }
    if !C::CLAMPS {
        limit(job.output, arithmetic.clamp);
    }
    Ok(())
}

pub(in crate::cortex_m) fn int16<C: Core>(job: DenseJob<'_>) -> Result<(), Fault> {
    job.check(2)?;
    let channels = Channels::new::<Int16>(Layer::Dense(job.spec), &job.constants, job.derived)?;
    let filters = filters(job.spec, &job.constants, job.units);
    let mut rows =
        job.input.chunks(2 * filters.depth).zip(job.output.chunks_mut(2 * filters.units.len()));
    rows.try_for_each(|(input, output)| wide_row::<C>(&channels, &filters, input, output))
}

pub(in crate::cortex_m) fn multiply<C: Core>(
    mut product: Product<'_, i8, i32>,
    offset: i16,
) -> Result<(), Fault> {
    let (inputs, weights) = (product.inputs(), product.weights());
    let weights = (bytemuck::cast_slice(weights.values()), weights.stride());
    for row in 0..inputs.rows() {
        let input = (bytemuck::cast_slice(inputs.row(row)), 1);
        C::dots(&Dots::new(input, weights, product.sums_row(row), offset)?);
    }
    Ok(())
}
