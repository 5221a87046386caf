//! Convolution as chunked im2col over a `Gemm`.

use super::derived::Channels;
use super::im2col::Windows;
use super::project::{Inputs, Multiply, Outputs, Projection};
use crate::block::blocks;
use crate::fault::require;
use crate::{Budget, ConvJob, ConvSpec, Fault, Gemm, Layer};

/// The size of one patch in scratch: nothing, if the input is read in place.
#[inline]
pub(crate) fn patch_bytes(spec: &ConvSpec) -> usize {
    let value_bytes = spec.arithmetic.precision().value_bytes();
    if spec.is_pointwise() { 0 } else { spec.patch_len().saturating_mul(value_bytes) }
}

pub(crate) fn scratch(spec: &ConvSpec, budget: Budget, preferred: usize) -> usize {
    let patch = patch_bytes(spec);
    let pixels = (spec.y.output as usize).saturating_mul(spec.x.output as usize);
    let sums = if spec.arithmetic.precision().value_bytes() == 1 { 4 } else { 0 };
    let wanted = if preferred > 0 && !budget.is_frugal() {
        let whole = patch.saturating_add(sums * usize::from(spec.output_channels));
        preferred.min(whole.saturating_mul(pixels))
    } else {
        // Two patches share each weight that is loaded; more gain little on a small core.
        let fitting = budget.scratch_limit() / patch.max(1);
        patch.saturating_mul(pixels.min(2).min(fitting))
    };
    wanted.min(budget.scratch_limit()).max(patch)
}

/// `PLAIN` is as for [`Projection::project`].
#[inline(always)]
pub(crate) fn conv<N: Multiply, G: Gemm + ?Sized, const PLAIN: bool>(
    gemm: &G,
    mut job: ConvJob<'_>,
) -> Result<(), Fault> {
    job.check(N::BYTES)?;
    let (spec, depth, patch) = (job.spec, job.spec.patch_len(), patch_bytes(job.spec));
    let channels = Channels::new::<N>(Layer::Conv(spec), &job.constants, job.derived)?;
    let layer = Projection { gemm, constants: &job.constants, channels, depth, dense: false };
    let (width, outputs) = (spec.x.output as usize, usize::from(spec.output_channels));
    let (group_inputs, group_outputs) = spec.group_channels();

    require(job.scratch.len() >= patch)?;
    let sums = if N::BYTES == 1 && gemm.preferred_scratch() > 0 { 4 * group_outputs } else { 0 };
    let chunk = match patch {
        0 => usize::MAX,
        _ => (job.scratch.len() / patch.saturating_add(sums)).max(1),
    };
    let (patches, spare) = job.scratch.split_at_mut(patch.saturating_mul(chunk));

    let most = layer.filters_at_once(job.block.filters(Layer::Conv(spec)));
    for units in blocks(0..outputs, group_outputs, most) {
        let group = units.start / group_outputs.max(1);
        let (mut row, end) = (job.output.range().start, job.output.range().end);
        while row < end {
            // Rows that follow each other in memory make one matrix.
            let (mut in_place, mut rows) = (&[][..], end - row);
            if patch == 0 {
                let (image, y) = spec.y.locate(row);
                let first = image.wrapping_add(spec.y.origin(y));
                let unstrided = spec.x.input == spec.x.output && spec.y.input == spec.y.output;
                (in_place, rows) =
                    job.input.run(first..first.wrapping_add(if unstrided { rows } else { 1 }))?;
            }
            let (output, rows) = job.output.run(row..row + rows)?;
            for pixel in (0..rows * width).step_by(chunk) {
                let count = chunk.min(rows * width - pixel);
                let inputs = if patch == 0 {
                    let step = if width == 1 { 1 } else { usize::from(spec.x.stride) };
                    let bytes = &in_place[group * group_inputs * N::BYTES..];
                    Inputs {
                        bytes,
                        rows: count,
                        depth,
                        stride: step * usize::from(spec.input_channels),
                    }
                } else {
                    let zero = N::input_offset(&spec.arithmetic).wrapping_neg() as u8;
                    let windows =
                        Windows { spec, input: &job.input, value_bytes: N::BYTES, group, zero };
                    let bytes = &mut patches[..count * patch];
                    windows.gather((row + pixel / width, pixel % width), bytes, patch)?;
                    Inputs { bytes, rows: count, depth, stride: depth }
                };
                let bytes = &mut output[(pixel * outputs + units.start) * N::BYTES..];
                layer.project::<N, PLAIN>(
                    inputs,
                    units.clone(),
                    Outputs { bytes, stride: outputs },
                    spare,
                )?;
            }
            row += rows;
        }
    }
    Ok(())
}
