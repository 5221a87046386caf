//! Transposed convolution, gathered: outputs a stride apart share their taps, and each tap is one
//! product with neighbouring input pixels. It needs no image of sums.

use core::ops::Range;

use bytemuck::Zeroable;

use super::derived::Channels;
use super::project::{Inputs, Multiply, Projection, TILE};
use crate::block::blocks;
use crate::fault::require;
use crate::{Axis, ConvJob, ConvSpec, Fault, Gemm, Layer, Unaligned};

/// The taps that add to `output`, each with the input that it reads, which may lie outside.
#[inline(always)]
fn taps(axis: &Axis, output: usize) -> impl Iterator<Item = (usize, isize)> + Clone {
    let (at, stride) = (output + usize::from(axis.padding), usize::from(axis.stride));
    let taps = (at % stride..usize::from(axis.filter)).step_by(stride).enumerate();
    taps.map(move |(step, tap)| (tap, (at / stride) as isize - step as isize))
}

/// Which of `count` inputs from `first` on lie inside the image.
#[inline(always)]
fn inside(axis: &Axis, first: isize, count: usize) -> Range<usize> {
    (-first).max(0) as usize..(axis.input as isize - first).clamp(0, count as isize) as usize
}

fn check(spec: &ConvSpec) -> Result<(), Fault> {
    require(spec.groups == 1 && spec.y.dilation == 1 && spec.x.dilation == 1)
}

pub(crate) fn transposed_conv<N: Multiply, G: Gemm + ?Sized>(
    gemm: &G,
    mut job: ConvJob<'_>,
) -> Result<(), Fault> {
    const UNITS: usize = 8;
    const PIXELS: usize = TILE / UNITS;
    job.check(N::BYTES)?;
    check(job.spec)?;
    let (spec, constants) = (job.spec, &job.constants);
    let channels = Channels::new::<N>(Layer::TransposedConv(spec), constants, job.derived)?;
    let layer = Projection { gemm, constants, channels, depth: spec.patch_len(), dense: false };
    let (depth, outputs) = spec.group_channels();
    let (width, stride) = (spec.x.output as usize, usize::from(spec.x.stride));
    let mut tile = [N::Sum::zeroed(); TILE];
    let most = layer.filters_at_once(job.block.filters(Layer::TransposedConv(spec)));
    let rows = job.output.range();
    for (block, row) in blocks(0..outputs, outputs, most)
        .flat_map(|block| rows.clone().map(move |row| (block.clone(), row)))
    {
        let (image, y) = spec.y.locate(row);
        let values = Unaligned::<N::Value>::slice_mut(job.output.row(row)?);
        for x in (0..stride).flat_map(|phase| (phase..width).step_by(stride * PIXELS)) {
            let count = (width - x).div_ceil(stride).min(PIXELS);
            for first in block.clone().step_by(UNITS) {
                let units = first..block.end.min(first + UNITS);
                let sums = &mut tile[..count * units.len()];
                layer.start::<N>(&units, sums);
                for (tap_y, input_y) in taps(&spec.y, y) {
                    if inside(&spec.y, input_y, 1).is_empty() {
                        continue;
                    }
                    let input = job.input.row(image.wrapping_add_signed(input_y))?;
                    for (tap_x, input_x) in taps(&spec.x, x) {
                        let live = inside(&spec.x, input_x, count);
                        if live.is_empty() {
                            continue;
                        }
                        let start = live.start.wrapping_add_signed(input_x) * depth * N::BYTES;
                        let inputs = Inputs {
                            bytes: &input[start..],
                            rows: live.len(),
                            depth,
                            stride: depth,
                        };
                        let skip = (tap_y * usize::from(spec.x.filter) + tap_x) * depth;
                        let sums = &mut sums[live.start * units.len()..live.end * units.len()];
                        layer.accumulate::<N>(inputs, &units, skip, sums)?;
                    }
                }
                let values = &mut values[x * outputs + first..];
                layer.finish::<N>(&units, sums, values, stride.min(width) * outputs);
            }
        }
    }
    Ok(())
}
