//! Convolutions: each tile of patches is gathered once, and meets every filter.

use super::projection::{Projection, Scheme, Tiling};
use crate::fault::require;
use crate::ops::walk;
use crate::portable::im2col::Windows;
use crate::{Axis, ConvJob, Fault, Gemm};

/// Fills patches of the given bytes, for the outputs from a row and a column onward.
type Gather = fn(&Windows<'_>, (usize, usize), &mut [u8], usize) -> Result<(), Fault>;

/// A band of a convolution.
pub fn convolve<S: Scheme>(
    multiplier: (&impl Gemm, &S),
    job: ConvJob<'_>,
    tiling: Tiling,
) -> Result<(), Fault> {
    let spec = job.spec;
    let is_plain = |axis: Axis| axis.is_pointwise() && axis.input() == axis.output();
    let gather: Gather = if is_plain(spec.y) && is_plain(spec.x) && spec.groups == 1 {
        gather_pixels
    } else {
        |windows, start, patches, bytes| windows.gather(start, patches, bytes)
    };
    in_tiles(multiplier, job, tiling, gather)
}

/// A band of a transposed convolution. Taps that meet no input multiply zeros.
pub fn convolve_transposed<S: Scheme>(
    multiplier: (&impl Gemm, &S),
    job: ConvJob<'_>,
    tiling: Tiling,
) -> Result<(), Fault> {
    in_tiles(multiplier, job, tiling, gather_transposed)
}

/// Checks that the layer is sound, and fits rows whose values have `bytes`.
pub(super) fn check(job: &ConvJob<'_>, bytes: [usize; 2]) -> Result<(), Fault> {
    let spec = job.spec;
    spec.y.check()?;
    spec.x.check()?;
    let (group, inputs, outputs) =
        (spec.group_channels(), spec.input_channels(), spec.output_channels());
    require(group.0 * spec.groups() == inputs && group.1 * spec.groups() == outputs)?;
    require(inputs != 0 && outputs != 0)?;
    let input_fits = spec.x.input().checked_mul(inputs * bytes[0]) == Some(job.input.row_bytes());
    require(input_fits || job.input.range().is_empty())?;
    require(spec.x.output().checked_mul(outputs * bytes[1]) == Some(job.output.row_bytes()))
}

fn in_tiles<S: Scheme>(
    (gemm, scheme): (&impl Gemm, &S),
    mut job: ConvJob<'_>,
    tiling: Tiling,
    gather: Gather,
) -> Result<(), Fault> {
    let (value_bytes, output_bytes) = (size_of::<S::Factor>(), size_of::<S::Output>());
    check(&job, [value_bytes, output_bytes])?;
    let (spec, (mut projection, room)) = (job.spec, Projection::new(tiling, job.scratch)?);
    let (width, outputs, units) =
        (spec.x.output(), spec.output_channels(), spec.group_channels().1);
    let (patch, mut rows) = (spec.patch_len().saturating_mul(value_bytes), job.output.range());
    while !rows.is_empty() {
        let (output, count) = job.output.run(rows.clone())?;
        for (tile, output) in output.chunks_mut(tiling.rows * outputs * output_bytes).enumerate() {
            let (first, pixels) = (tile * tiling.rows, output.len() / (outputs * output_bytes));
            let patches = walk::part_mut(room, 0, pixels.saturating_mul(patch))?;
            for group in 0..spec.groups() {
                let zero = scheme.padding();
                let windows = Windows { spec, input: &job.input, value_bytes, group, zero };
                gather(&windows, (rows.start + first / width, first % width), patches, patch)?;
                projection.load(scheme, patches);
                let own = output.get_mut(group * units * output_bytes..).unwrap_or_default();
                let units = group * units..(group + 1) * units;
                projection.project((gemm, scheme), patches, units, (own, outputs))?;
            }
        }
        rows.start += count;
    }
    Ok(())
}

/// For a layer whose patches are its pixels.
fn gather_pixels(
    windows: &Windows<'_>,
    (mut row, mut x): (usize, usize),
    mut patches: &mut [u8],
    patch_bytes: usize,
) -> Result<(), Fault> {
    while !patches.is_empty() {
        let pixels = windows.input.row(row)?.get(x * patch_bytes..).ok_or(Fault::Shape)?;
        let len = pixels.len().min(patches.len());
        walk::assign(&pixels[..len], patches.split_off_mut(..len).unwrap_or_default())?;
        (row, x) = (row + 1, 0);
    }
    Ok(())
}

fn gather_transposed(
    windows: &Windows<'_>,
    (row, x): (usize, usize),
    patches: &mut [u8],
    patch_bytes: usize,
) -> Result<(), Fault> {
    /// The taps of an output that meet an input, and those inputs.
    fn sources(axis: Axis, output: usize) -> impl Iterator<Item = (usize, usize)> {
        let (position, stride) = (output + axis.padding(), axis.stride());
        let taps = (position % stride..axis.filter().min(position + 1)).step_by(stride);
        taps.map(move |tap| (tap, (position - tap) / stride))
            .filter(move |&(_, input)| input < axis.input())
    }
    let spec = windows.spec;
    let (pixel, width) = (spec.input_channels() * windows.value_bytes, spec.x.output());
    patches.fill(windows.zero);
    for (column, patch) in (x..).zip(patches.chunks_exact_mut(patch_bytes)) {
        let (image, y) = spec.y.locate(row + column / width);
        for (tap_y, input_y) in sources(spec.y, y) {
            let input = windows.input.row(image.wrapping_add(input_y))?;
            for (tap_x, input_x) in sources(spec.x, column % width) {
                let tap = (tap_y * spec.x.filter() + tap_x).saturating_mul(pixel);
                walk::assign(
                    walk::nth(input, input_x, pixel)?,
                    walk::part_mut(patch, tap, pixel)?,
                )?;
            }
        }
    }
    Ok(())
}
