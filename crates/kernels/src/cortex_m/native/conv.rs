//! Convolution: patches are gathered a few at a time, unless the input already is their matrix.

use core::{mem::MaybeUninit, ops::Range};

use super::operands::{Copies, Lines, Quantization};
use super::project::{Filters, Strided, wide_row, words};
use super::window::{Finder, alike, source};
use super::{Core, limit};
use crate::cortex_m::plan::{self, STAGED, TILE, wide_bytes};
use crate::fault::require;
use crate::number::Int16;
use crate::portable::{conv::patch_bytes, derived::Channels};
use crate::{Arithmetic, ConvJob, ConvSpec, Fault, Layer, Precision, Rows, RowsMut};

#[inline(always)]
pub(in crate::cortex_m) fn int8<C: Core>(mut job: ConvJob<'_>) -> Result<(), Fault> {
    job.check(1)?;
    let layer = Layer::Conv(job.spec);
    grouped::<C>(&mut job, layer)
}

/// Any `i8` layer that has passed its check, depthwise ones too.
#[inline(never)]
pub(super) fn grouped<'a, C: Core>(job: &mut ConvJob<'a>, layer: Layer<'a>) -> Result<(), Fault> {
    let (spec, constants) = (job.spec, &job.constants);
    let (depth, patch, outputs) =
        (spec.patch_len(), patch_bytes(spec), usize::from(spec.output_channels));
    let mut copies = MaybeUninit::<Copies<4>>::uninit();
    let projection = Quantization::new::<C, _>(layer, constants, job.derived, &mut copies)?;
    let (group_outputs, stages) = (spec.group_channels().1, plan::stages(layer));

    let staged = (job.scratch.len() / 2 / depth.max(1)).min(group_outputs).min(STAGED);
    let staged = if stages { staged } else { 0 };
    let (scratch, stage) =
        job.scratch.split_at_mut_checked(job.scratch.len() - staged * depth).ok_or(Fault::Shape)?;
    let wide = if C::TRAITS.widens { wide_bytes(depth) } else { 0 };
    let widened = (scratch.len() / (wide + patch).max(1)).min(TILE);
    let (wide, patches) = scratch
        .split_at_mut_checked(if patch == 0 { scratch.len() } else { wide * widened })
        .ok_or(Fault::Shape)?;
    let wide = words(wide);
    let chunk = match patches.len().checked_div(patch) {
        Some(fitting) => fitting - if C::TRAITS.widens { fitting % widened.max(1) } else { 0 },
        None => usize::MAX,
    };
    let steps = if matches!(layer, Layer::Depthwise(_)) { (1, outputs) } else { (depth, 1) };

    let mut first = 0;
    while first < outputs {
        let group = first / group_outputs.max(1);
        let left = (group + 1) * group_outputs - first;
        let units = first..first + if staged > 0 { staged.min(left) } else { left };
        first = units.end;
        let rows = constants.weights.get(units.start * depth..).filter(|_| !stages);
        let mut filters = Filters { units, depth, rows, constants, steps };
        if staged > 0 {
            stage_filters::<C>(&filters, projection.arithmetic, stage)?;
            filters.rows = Some(stage);
        }
        let band = Band { spec, input: &job.input, value_bytes: 1, group, chunk };
        band.each_chunk::<C>(&mut job.output, patches, &mut |inputs, output, pixels| {
            let output = output.get_mut(filters.units.start..).unwrap_or_default();
            let tile = Strided { bytes: &mut *output, step: outputs };
            let tiled = projection.tile::<C>(&filters, inputs, tile, pixels, wide)?;
            (0..if tiled { 0 } else { pixels }).try_for_each(|pixel| {
                let input = inputs.bytes.get(pixel * inputs.step..).unwrap_or_default();
                let output = output.get_mut(pixel * outputs..).unwrap_or_default();
                projection.row::<C>(&filters, input, output, 0)
            })
        })?;
    }
    clamp_band::<C>(job)
}

/// Writes filters as rows of bytes.
#[inline(never)]
fn stage_filters<C: Core>(
    filters: &Filters<'_>,
    arithmetic: &Arithmetic,
    stage: &mut [u8],
) -> Result<(), Fault> {
    let mut rest = stage;
    for unit in filters.units.clone() {
        let row = rest.split_off_mut(..filters.depth).ok_or(Fault::Shape)?;
        if arithmetic.precision() == Precision::Int8 {
            let from = filters.constants.weights.get(unit * filters.steps.0..).unwrap_or_default();
            C::copy(&Lines::new((from, filters.steps.1), (row, 1), 1, filters.depth)?);
        } else {
            (0..)
                .zip(row)
                .for_each(|(at, weight)| *weight = filters.weight(arithmetic, unit, at) as u8);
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
    job.output.range().try_for_each(|row| job.output.row(row).map(|row| limit(row, clamp)))
}

pub(in crate::cortex_m) fn int16<C: Core>(mut job: ConvJob<'_>) -> Result<(), Fault> {
    job.check(2)?;
    let (spec, constants) = (job.spec, &job.constants);
    let channels = Channels::new::<Int16>(Layer::Conv(spec), constants, job.derived)?;
    let (depth, outputs) = (spec.patch_len(), usize::from(spec.output_channels));
    let chunk = job.scratch.len().checked_div(patch_bytes(spec)).unwrap_or(usize::MAX);
    for group in 0..spec.groups.into() {
        let units = group * spec.group_channels().1..(group + 1) * spec.group_channels().1;
        let rows = constants.weights.get(units.start * depth..);
        let filters = Filters { units, depth, rows, constants, steps: (depth, 1) };
        let band = Band { spec, input: &job.input, value_bytes: 2, group, chunk };
        band.each_chunk::<C>(&mut job.output, job.scratch, &mut |inputs, output, pixels| {
            (0..pixels).try_for_each(|pixel| {
                let input = inputs.bytes.get(pixel * inputs.step..).unwrap_or_default();
                let output = output.get_mut(2 * (pixel * outputs + filters.units.start)..);
                wide_row::<C>(&channels, &filters, input, output.unwrap_or_default())
            })
        })?;
    }
    Ok(())
}

/// The windows of one group of a convolution that has passed its check.
struct Band<'a> {
    spec: &'a ConvSpec,
    input: &'a Rows<'a>,
    value_bytes: usize,
    group: usize,
    /// The most pixels to take at once.
    chunk: usize,
}

/// Takes patches, the output from their first pixel on, and their number.
type Consumer<'f> = dyn FnMut(Strided<&[u8]>, &mut [u8], usize) -> Result<(), Fault> + 'f;

impl Band<'_> {
    #[inline(never)]
    fn each_chunk<C: Core>(
        &self,
        output: &mut RowsMut<'_>,
        patches: &mut [u8],
        consume: &mut Consumer<'_>,
    ) -> Result<(), Fault> {
        let (spec, patch, width) = (self.spec, patch_bytes(self.spec), self.spec.x.output as usize);
        let pixel = usize::from(spec.input_channels) * self.value_bytes;
        let output_pixel = usize::from(spec.output_channels) * self.value_bytes;
        let skipped = self.group * spec.group_channels().0 * self.value_bytes;
        let (Range { start: mut row, end }, mut finder) = (output.range(), Finder::new(self.input));
        require(self.chunk > 0)?;
        while row < end {
            // Rows that follow each other in memory make one matrix.
            if patch == 0 {
                let (image, y) = spec.y.locate(row);
                let first = image.wrapping_add(spec.y.origin(y));
                let unstrided = spec.x.input == spec.x.output && spec.y.input == spec.y.output;
                let wanted = if unstrided { end - row } else { 1 };
                let (bytes, rows) = self.input.run(first..first.wrapping_add(wanted))?;
                let (output, rows) = output.run(row..row + rows)?;
                let step = pixel * if width == 1 { 1 } else { spec.x.stride.into() };
                let bytes = bytes.get(skipped..).unwrap_or_default();
                consume(Strided { bytes, step }, output, rows * width)?;
                row += rows;
                continue;
            }
            let (mut output, rows) = output.run(row..end)?;
            let (mut x, stop, mut count) = (0, row + rows, 0);
            while row < stop {
                let more = (self.chunk - count).min(width - x);
                let free = patches.get_mut(count * patch..).unwrap_or_default();
                self.gather::<C>(&mut finder, (row, x..x + more), skipped, free, patch)?;
                (x, count) = (x + more, count + more);
                if x == width {
                    (x, row) = (0, row + 1);
                }
                if count == self.chunk || row == stop {
                    let these = output.split_off_mut(..count * output_pixel).ok_or(Fault::Shape)?;
                    consume(Strided { bytes: patches, step: patch }, these, count)?;
                    count = 0;
                }
            }
        }
        Ok(())
    }

    /// Copies the windows of some outputs of one row.
    #[inline(always)]
    fn gather<C: Core>(
        &self,
        finder: &mut Finder<'_>,
        (row, mut columns): (usize, Range<usize>),
        skipped: usize,
        mut patches: &mut [u8],
        patch: usize,
    ) -> Result<(), Fault> {
        let ConvSpec { y: rows, x: across, .. } = self.spec;
        let pixel = usize::from(self.spec.input_channels) * self.value_bytes;
        let tap = self.spec.group_channels().0 * self.value_bytes;
        let (line, step) =
            (usize::from(across.filter) * tap, pixel.wrapping_mul(across.stride.into()));
        let (image, y) = rows.locate(row);
        let taps_y = rows.taps(y);
        while !columns.is_empty() {
            let (taps_x, count) = alike(across, columns.start, columns.end);
            let these = patches.split_off_mut(..count * patch).ok_or(Fault::Shape)?;
            if taps_y.len() * taps_x.len() * tap < patch {
                let zero_point = self.spec.arithmetic.input_zero_point as u8;
                C::fill(these, if self.value_bytes == 1 { zero_point } else { 0 });
            }
            let (mut tap_y, start) = (taps_y.start, source(across, columns.start, taps_x.start));
            while tap_y < taps_y.end && !taps_x.is_empty() {
                let first = image.wrapping_add(source(rows, y, tap_y));
                let from = finder.find(first)?.as_ptr().wrapping_add(start * pixel + skipped);
                let to = these.as_mut_ptr().wrapping_add(tap_y * line + taps_x.start * tap);
                let (adjacent, spacing) =
                    (tap == pixel && across.dilation == 1, pixel * usize::from(across.dilation));
                let sheets = if adjacent && rows.dilation == 1 {
                    finder.following(first).min(taps_y.end - tap_y)
                } else {
                    1
                };
                // A sheet is a row of taps if those are adjacent, and otherwise a single tap.
                let (from_sheet, to_sheet, len, repeats) = match adjacent {
                    true => (self.input.row_bytes(), line, taps_x.len() * tap, sheets),
                    false => (spacing, tap, tap, taps_x.len()),
                };
                // SAFETY: the job's check has matched the rows with the layer, these taps read no
                // padding for any of the pixels, and each pixel has a whole patch.
                let lines = unsafe {
                    Lines::in_sheets(
                        (from, step, from_sheet),
                        (to, patch, to_sheet),
                        [len, count, repeats],
                    )
                };
                C::copy(&lines);
                tap_y += sheets;
            }
            columns.start += count;
        }
        Ok(())
    }
}
