//! Convolutions and dense layers of `i8` values: their patches, in whole vectors, for a [`Projector`].

use super::lines::Pie;
use super::operands::LANES;
use super::project::{self, Projector};
use crate::block::blocks;
use crate::mcu::LineLoops;
use crate::mcu::operands::Lines;
use crate::mcu::patches::Patches;
use crate::number::Int8;
use crate::portable::derived::Channels;
use crate::{Budget, ConvJob, ConvSpec, DenseJob, DenseSpec, Fault, Layer};

/// Whether the input already is the matrix of patches, each a whole number of vectors.
#[inline]
fn reads_in_place(spec: &ConvSpec) -> bool {
    let is_dense = spec.groups == 1 && (spec.x.stride == 1 || spec.x.output == 1);
    is_dense && spec.is_pointwise() && spec.input_channels().is_multiple_of(LANES)
}

/// The scratch of a convolution, depthwise or not, if the loop can take it.
#[inline]
pub(super) fn scratch(spec: &ConvSpec, budget: Budget) -> Option<usize> {
    let pixels = spec.y.output().saturating_mul(spec.x.output());
    project::scratch(Layer::Conv(spec), if reads_in_place(spec) { 0 } else { pixels }, budget)
}

/// Computes a job that has passed its check, and says whether the loop could take it. Filters that
/// are `padded` have passed their own check.
#[inline(never)]
pub(super) fn conv(job: &mut ConvJob<'_>, layer: Layer<'_>, padded: bool) -> Result<bool, Fault> {
    let (spec, rows) = (job.spec, job.output.range());
    let channels = Channels::new::<Int8>(layer, &job.constants, job.derived)?;
    let projector = Projector::new(layer, padded, &channels, &job.constants, job.scratch);
    let Some((mut projector, room)) = projector else {
        return Ok(false);
    };
    let len = projector.vectors();
    let is_in_place = reads_in_place(spec) && job.input.start().addr().is_multiple_of(LANES);
    let (patch, limit) = (if is_in_place { 0 } else { len * LANES }, room.len() / len);
    if limit == 0 && !is_in_place {
        return Ok(false);
    }
    let (outputs, group_outputs) = (spec.output_channels(), spec.group_channels().1);
    for units in blocks(0..outputs, group_outputs, job.block.holding(layer.depth())) {
        let start = (rows.start, units.start / group_outputs.max(1));
        let mut patches = Patches::new::<i8>(spec, &job.input, start, patch, limit);
        while patches.row() < rows.end {
            let (output, pixels) = patches.peek::<i8>(&mut job.output)?;
            let bytes = patches.take::<Pie>(pixels, bytemuck::cast_slice_mut(room))?.bytes;
            let taken = bytes.get(..pixels * len * LANES).map(bytemuck::try_cast_slice);
            let output = (output.get_mut(units.start..).unwrap_or_default(), outputs);
            projector.run(taken.and_then(Result::ok).ok_or(Fault::Shape)?, &units, output)?;
        }
    }
    Ok(true)
}

/// The scratch of a dense layer, if the loop is to take it. A lone row would not repay staging,
/// and needs none if it and the filters are whole vectors.
#[inline]
pub(super) fn dense_scratch(spec: &DenseSpec, budget: Budget) -> Option<usize> {
    let copied = if spec.depth().is_multiple_of(LANES) { 0 } else { spec.rows() };
    let repays_copy = copied > 0 && spec.arithmetic.is_packed() && !budget.is_frugal();
    let suits = (spec.rows > 1 || repays_copy) && spec.arithmetic.weight_zero_point == 0;
    project::scratch(Layer::Dense(spec), copied, budget).filter(|_| suits)
}

/// As [`conv`], for a job of so many `rows`.
#[inline(never)]
pub(super) fn dense(job: &mut DenseJob<'_>, rows: usize, padded: bool) -> Result<bool, Fault> {
    let (layer, depth, step) = (Layer::Dense(job.spec), job.spec.depth(), job.units.len());
    let (channels, most) =
        (Channels::new::<Int8>(layer, &job.constants, job.derived)?, job.filters_at_once(rows));
    let projector = Projector::new(layer, padded, &channels, &job.constants, job.scratch);
    let Some((mut projector, room)) =
        projector.filter(|_| layer.arithmetic().weight_zero_point == 0)
    else {
        return Ok(false);
    };
    let len = projector.vectors();
    let in_place = bytemuck::try_cast_slice(job.input).ok().filter(|_| depth == len * LANES);
    let limit = if in_place.is_some() { rows } else { room.len() / len };
    if limit == 0 {
        return Ok(false);
    }
    for units in blocks(job.units.clone(), usize::MAX, most) {
        for row in (0..rows).step_by(limit) {
            let patches = match in_place {
                Some(patches) => patches,
                None => {
                    let count = limit.min(rows - row);
                    let (from, to) = (&job.input[row * depth..], &mut room[..count * len]);
                    let lines = (bytemuck::cast_slice_mut(to), len * LANES);
                    Pie::copy(&Lines::new((from, depth), lines, depth, count)?);
                    to
                }
            };
            let output = &mut job.output[row * step + units.start - job.units.start..];
            projector.run(patches, &units, (output, step))?;
        }
    }
    Ok(true)
}
