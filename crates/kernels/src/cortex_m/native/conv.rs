//! Convolution of `i8` values: some filters at a time meet every patch of the band.

use core::mem::MaybeUninit;

use super::operands::Lines;
use super::patches::{Chunk, Patches};
use super::project::{Filters, Projector, Strided, words};
use super::{Core, limit};
use crate::cortex_m::plan::{STAGED, TILE, wide_bytes};
use crate::portable::conv::patch_bytes;
use crate::{ConvJob, Fault, Precision};

#[inline(always)]
pub(in crate::cortex_m) fn int8<C: Core>(mut job: ConvJob<'_>) -> Result<(), Fault> {
    job.check(1)?;
    grouped::<C>(&mut job, false)
}

/// Any `i8` layer that has passed its check, depthwise ones too.
#[inline(never)]
pub(super) fn grouped<C: Core>(job: &mut ConvJob<'_>, is_depthwise: bool) -> Result<(), Fault> {
    let (spec, arithmetic, constants) = (job.spec, &job.spec.arithmetic, &job.constants);
    let (depth, patch, outputs) = (spec.patch_len(), patch_bytes(spec), spec.output_channels());
    let group_outputs = spec.group_channels().1;
    let stages = is_depthwise || arithmetic.precision() != Precision::Int8;

    let staged = (job.scratch.len() / 2 / depth.max(1)).min(group_outputs).min(STAGED);
    let staged = if stages { staged } else { 0 };
    let (scratch, stage) =
        job.scratch.split_at_mut_checked(job.scratch.len() - staged * depth).ok_or(Fault::Shape)?;
    let wide = if C::TRAITS.widens { wide_bytes(depth) } else { 0 };
    let widened = (scratch.len() / (wide + patch).max(1)).min(TILE);
    let (wide, room) = scratch
        .split_at_mut_checked(if patch == 0 { scratch.len() } else { wide * widened })
        .ok_or(Fault::Shape)?;
    let wide = words(wide);
    let chunk = match room.len().checked_div(patch) {
        Some(fitting) => fitting - if C::TRAITS.widens { fitting % widened.max(1) } else { 0 },
        None => usize::MAX,
    };
    let steps = if is_depthwise { (1, outputs) } else { (depth, 1) };

    let mut first = 0;
    while first < outputs {
        let group = first / group_outputs.max(1);
        let left = (group + 1) * group_outputs - first;
        let units = first..first + if staged > 0 { staged.min(left) } else { left };
        first = units.end;
        let rows = constants.weights.get(units.start * depth..).filter(|_| !stages);
        let mut filters =
            Filters { arithmetic, constants, units, depth, rows, steps, is_asymmetric: false };
        if staged > 0 {
            stage_filters::<C>(&filters, stage)?;
            filters.rows = Some(stage);
        }
        let (mut place, row) = (MaybeUninit::uninit(), job.output.range().start);
        let projector = Projector::new::<C>(&mut place, &filters, outputs, job.derived)?;
        let mut patches = Patches::new::<i8>(spec, &job.input, (row, group), patch, chunk);
        while patches.row() < job.output.range().end {
            let Chunk { inputs, output, pixels } = patches.next::<C>(&mut job.output, room)?;
            let bytes = output.get_mut(filters.units.start..).unwrap_or_default();
            projector.run::<C, true>(inputs, Strided { bytes, step: outputs }, pixels, wide)?;
        }
    }
    clamp_band::<C>(job)
}

/// Writes filters as rows of bytes.
#[inline(never)]
fn stage_filters<C: Core>(filters: &Filters<'_>, mut stage: &mut [u8]) -> Result<(), Fault> {
    for unit in filters.units.clone() {
        let row = stage.split_off_mut(..filters.depth).ok_or(Fault::Shape)?;
        if filters.arithmetic.precision() == Precision::Int8 {
            let from = filters.constants.weights.get(unit * filters.steps.0..).unwrap_or_default();
            C::copy(&Lines::new((from, filters.steps.1), (row, 1), 1, filters.depth)?);
        } else {
            (0..).zip(row).for_each(|(at, weight)| *weight = filters.weight(unit, at) as u8);
        }
    }
    Ok(())
}

/// Applies the activation, if the loops have only saturated.
pub(super) fn clamp_band<C: Core>(job: &mut ConvJob<'_>) -> Result<(), Fault> {
    let clamp = job.spec.arithmetic.clamp;
    if C::CLAMPS || clamp == crate::Clamp::INT8 {
        return Ok(());
    }
    job.output.range().try_for_each(|row| job.output.row(row).map(|row| limit::<i8>(row, clamp)))
}
