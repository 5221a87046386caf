//! Depthwise convolution of `i8` values, in tiles of sixteen channels.
//!
//! A *tile* is a copy of the input under some pixels of the output, with its padding filled in and one
//! vector for each pixel. So the loops meet no edge, and no address that is not aligned.
//!
//! ```text
//! scratch:  filters: one vector a tap │ tile │ records: two for the weights, and one a pixel
//! ```

use core::ops::Range;

use super::lines::Pie;
use super::loops;
use super::operands::{LANES, Lanes, Outputs, Record, Vector, Windows, rescale, vectors};
use crate::job::element;
use crate::mcu::LineLoops;
use crate::mcu::operands::Lines;
use crate::mcu::window::{self, RowFinder};
use crate::number::{Int8, Number};
use crate::portable::derived::Channels;
use crate::{Axis, Budget, Constants, ConvJob, ConvSpec, Fault, Layer, Precision};

/// The most pixels of the input from a window's first tap to its last.
const MAX_WINDOW_AREA: usize = 1024;
/// The most pixels of the output in a tile, and as many for a frugal layer.
const MAX_PIXELS: usize = 48;
const MAX_FRUGAL_PIXELS: usize = 8;
/// A tile of several pixels takes no more vectors of scratch.
const MAX_TILE_VECTORS: usize = 512;

/// The pixels of the output that are computed together: whole rows, or a part of one.
#[derive(Clone, Copy)]
struct Shape {
    rows: usize,
    columns: usize,
}

/// The inputs from the first tap of an output to the last tap of the one `outputs - 1` further on.
#[inline(always)]
fn extent(axis: &Axis, outputs: usize) -> usize {
    (outputs - 1) * axis.stride() + axis.span()
}

impl Shape {
    /// The largest that has at most `pixels`, and takes at most `vectors` of scratch.
    #[inline(never)]
    fn fitting(spec: &ConvSpec, pixels: usize, vectors: usize) -> Option<Self> {
        let ConvSpec { y, x, .. } = spec;
        if !(1..=MAX_WINDOW_AREA).contains(&y.span().saturating_mul(x.span())) {
            return None;
        }
        let mut shape = Self { rows: 1, columns: 1 };
        let spare = |shape: Self| vectors.min(MAX_TILE_VECTORS).saturating_sub(shape.vectors(spec));
        vectors.checked_sub(shape.vectors(spec))?;
        let column = y.span() * x.stride() + Record::VECTORS;
        shape.columns = (1 + spare(shape) / column).min(pixels).min(x.output()).max(1);
        if shape.columns == x.output() {
            let row = y.stride().saturating_mul(extent(x, shape.columns));
            let more = spare(shape) / row.saturating_add(shape.columns * Record::VECTORS);
            shape.rows = (1 + more).min(pixels / shape.columns).min(y.output()).max(1);
        }
        Some(shape)
    }

    #[inline(always)]
    fn tile(self, spec: &ConvSpec) -> usize {
        extent(&spec.y, self.rows) * extent(&spec.x, self.columns)
    }

    #[inline(always)]
    fn vectors(self, spec: &ConvSpec) -> usize {
        let taps = spec.y.filter() * spec.x.filter();
        taps + self.tile(spec) + (2 + self.rows * self.columns) * Record::VECTORS
    }
}

/// The scratch of a layer with one filter for each channel, if the loops can take it.
#[inline]
pub(super) fn scratch(spec: &ConvSpec, budget: Budget) -> Option<usize> {
    let pixels = if budget.is_frugal() { MAX_FRUGAL_PIXELS } else { MAX_PIXELS };
    Some(Shape::fitting(spec, pixels, budget.scratch_limit() / LANES)?.vectors(spec) * LANES)
}

/// Computes such a job, which has passed its check, and says whether the loops could take it.
#[inline(never)]
pub(super) fn depthwise(job: &mut ConvJob<'_>) -> Result<bool, Fault> {
    let (spec, scratch) = (job.spec, vectors(job.scratch));
    let Some(largest) = Shape::fitting(spec, MAX_PIXELS, scratch.len()) else { return Ok(false) };
    let channels = &Channels::new::<Int8>(Layer::Depthwise(spec), &job.constants, job.derived)?;
    let (count, width, mut rows) = (spec.output_channels(), spec.x.output(), job.output.range());
    let mut finder = RowFinder::new(&job.input);
    while !rows.is_empty() {
        let most = largest.rows.min(spec.y.output() - spec.y.locate(rows.start).1).min(rows.len());
        let (output, together) = job.output.run(rows.start..rows.start + most)?;
        for x in (0..width).step_by(largest.columns) {
            let shape = Shape { rows: together, columns: largest.columns.min(width - x) };
            let mut tile = Tile::new(spec, shape, (rows.start, x), scratch)?;
            for first in (0..count).step_by(LANES) {
                let units = first..count.min(first + LANES);
                tile.load_filters(&job.constants, &units)?;
                tile.load_inputs(&mut finder, &units)?;
                tile.compute(channels, units, &mut output[x * count + first..])?;
            }
        }
        rows.start += together;
    }
    Ok(true)
}

struct Tile<'a> {
    spec: &'a ConvSpec,
    shape: Shape,
    filters: &'a mut [Vector],
    inputs: &'a mut [Vector],
    records: &'a mut [Record],
    /// The vectors in a row of the inputs.
    pitch: usize,
    /// The rows and the columns of the input that it reads, and where the first of them lies in it.
    rows: Range<usize>,
    columns: Range<usize>,
    first: usize,
}

impl<'a> Tile<'a> {
    /// The one whose first output is at `row` and `x`, with its padding in place.
    #[inline(never)]
    fn new(
        spec: &'a ConvSpec,
        shape: Shape,
        (row, x): (usize, usize),
        scratch: &'a mut [Vector],
    ) -> Result<Self, Fault> {
        let mut scratch = scratch.get_mut(..shape.vectors(spec)).ok_or(Fault::Shape)?;
        let mut take = |len: usize| scratch.split_off_mut(..len).ok_or(Fault::Shape);
        let (filters, inputs) = (take(spec.y.filter() * spec.x.filter())?, take(shape.tile(spec))?);
        let ((image, y), pitch) = (spec.y.locate(row), extent(&spec.x, shape.columns));

        // The caller may hold only the rows that a tap reads. It holds every column.
        let mut rows = Range { start: usize::MAX, end: 0 };
        for output in y..y + shape.rows {
            let taps = window::taps(&spec.y, output);
            if !taps.is_empty() {
                rows.start = rows.start.min(window::source(&spec.y, output, taps.start));
                rows.end = rows.end.max(window::source(&spec.y, output, taps.end - 1) + 1);
            }
        }
        let (top, left) = (spec.y.origin(y), spec.x.origin(x));
        let inside = |at: usize| (at as isize).clamp(0, spec.x.input() as isize) as usize;
        let columns = inside(left)..inside(left.wrapping_add(pitch));
        if rows.len() * columns.len() < inputs.len() {
            Pie::fill(bytemuck::cast_slice_mut(inputs), spec.arithmetic.input_zero_point as u8);
        }
        let (mut first, records) = (0, bytemuck::cast_slice_mut(scratch));
        if rows.is_empty() || columns.is_empty() {
            rows = 0..0;
        } else {
            first = rows.start.wrapping_sub(top) * pitch + columns.start.wrapping_sub(left);
            rows = image.wrapping_add(rows.start)..image.wrapping_add(rows.end);
        }
        Ok(Self { spec, shape, filters, inputs, records, pitch, rows, columns, first })
    }

    #[inline(always)]
    fn load_filters(
        &mut self,
        constants: &Constants<'_>,
        units: &Range<usize>,
    ) -> Result<(), Fault> {
        let (precision, step) = (self.spec.arithmetic.precision(), self.spec.output_channels());
        if precision == Precision::Int8 {
            let from = (constants.weights.get(units.start..).unwrap_or_default(), step);
            let (taps, to) = (self.filters.len(), bytemuck::cast_slice_mut(self.filters));
            Pie::copy(&Lines::new(from, (to, LANES), units.len(), taps)?);
            return Ok(());
        }
        for (tap, weights) in self.filters.iter_mut().enumerate() {
            for (weight, unit) in weights.0.iter_mut().zip(units.clone()) {
                *weight = constants.integer_weight(precision, tap * step + unit);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn load_inputs(
        &mut self,
        finder: &mut RowFinder<'_>,
        units: &Range<usize>,
    ) -> Result<(), Fault> {
        let (pixel, mut row) = (self.spec.input_channels(), self.rows.start);
        while row < self.rows.end {
            let from = finder.find(row)?.as_ptr().wrapping_add(self.columns.start * pixel);
            let sheets = finder.following(row).min(self.rows.end - row);
            let to = self.inputs.as_mut_ptr();
            let to = to.wrapping_add(self.first + (row - self.rows.start) * self.pitch);
            let from = (from.wrapping_add(units.start), pixel, finder.row_bytes());
            let counts = [units.len(), self.columns.len(), sheets];
            // SAFETY: the job's check has matched the rows with the layer, these lie back to back, and
            // all that the windows read is inside the tile.
            Pie::copy(&unsafe {
                Lines::in_sheets(from, (to.cast(), LANES, self.pitch * LANES), counts)
            });
            row += sheets;
        }
        Ok(())
    }

    /// `output` starts with the first of `units` of the first pixel.
    #[inline(always)]
    fn compute(
        &mut self,
        channels: &Channels<'_>,
        mut units: Range<usize>,
        mut output: &mut [u8],
    ) -> Result<(), Fault> {
        let (ConvSpec { y, x, .. }, Shape { rows, columns }) = (self.spec, self.shape);
        let (tap_step, pixel_step) = (x.dilation() * LANES, x.stride() * LANES);
        let gap = |rows: usize, run: usize| rows.wrapping_mul(self.pitch * LANES).wrapping_sub(run);
        let windows = Windows {
            tile: self.inputs.as_ptr(),
            filters: self.filters.as_ptr(),
            records: self.records.as_mut_ptr(),
            height: y.filter(),
            width: x.filter(),
            tap_step,
            tap_gap: gap(y.dilation(), x.filter() * tap_step),
            rows,
            columns,
            pixel_step,
            pixel_gap: gap(y.stride(), columns * pixel_step),
            zero_point: self.spec.arithmetic.input_zero_point,
            one: 1,
        };
        // SAFETY: the tile holds every window, and follows the filters. Each pixel has a record.
        unsafe { loops::accumulate(&windows) };
        while !units.is_empty() {
            let (first, to) = (units.start, (&mut *output, self.spec.output_channels()));
            let outputs = Outputs::new(channels, units.clone(), to, rows * columns)?;
            let lanes = &mut Lanes { outputs, records: self.records.as_ptr() };
            // SAFETY: the records have just been written, and follow the tile.
            unsafe { loops::finish(lanes) };
            units.start = lanes.outputs.channel;
            if let Some(unit) = units.next() {
                self.compute_unusual(channels, unit, &mut output[unit - first..]);
                output = &mut output[units.start - first..];
            }
        }
        Ok(())
    }

    /// Computes a channel that the loop has refused.
    #[inline(never)]
    fn compute_unusual(&self, channels: &Channels<'_>, unit: usize, output: &mut [u8]) {
        let (ConvSpec { y, x, .. }, lane) = (self.spec, unit % LANES);
        let Some(([magnitudes, zeros], sums)) = self.records.split_first_chunk() else { return };
        let bias = element::<i32>(channels.bias, unit);
        let outputs = output.iter_mut().step_by(self.spec.output_channels());
        for (pixel, (sums, output)) in sums.iter().zip(outputs).enumerate() {
            let mut sum = sums.lane(lane) - zeros.lane(lane);
            if magnitudes.lane(lane) > Record::MOST_TERMS as i32 {
                let (row, column) = (pixel / self.shape.columns, pixel % self.shape.columns);
                sum = 0;
                for (tap_y, weights) in self.filters.chunks(x.filter()).enumerate() {
                    let top = row * y.stride() + tap_y * y.dilation();
                    let inputs = &self.inputs[top * self.pitch + column * x.stride()..];
                    for (weight, input) in weights.iter().zip(inputs.iter().step_by(x.dilation())) {
                        let (input, weight) = (input.0[lane], weight.0[lane]);
                        sum = Int8::add_product(sum, input, channels.input_offset, weight);
                    }
                }
            }
            *output = rescale(channels, unit, sum.wrapping_add(bias));
        }
    }
}
