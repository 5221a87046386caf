//! Runs a packed layer, a chunk of rows at a time.

use core::ops::Range;

use super::plan::{DEPTHWISE_ROWS, Method, Panel, Plan};
use super::stage::Chunk;
use super::tile::{Broadcast, Depthwise, Offsets, Pass, Single};
use crate::fault::require;
use crate::simd::vector::{Vector, WIDEST};
use crate::{ConvJob, DenseJob, Fault, Rows};

pub(in crate::simd) fn convolve<V: Vector, const FLOAT: bool>(
    v: V,
    plan: &Plan<'_>,
    mut job: ConvJob<'_>,
) -> Result<(), Fault> {
    job.check(if FLOAT { 4 } else { 1 })?;
    let mut work = Work::new(plan, job.derived, job.scratch, 0..plan.outputs)?;
    let mut band = job.output.range();
    while !band.is_empty() {
        let (image, y) = job.spec.y.locate(band.start);
        let count = work.chunk_rows(band.len().min(plan.y.output - y));
        let (output, count) = job.output.run(band.start..band.start + count)?;
        let chunk = Chunk { plan, input: &job.input, image, rows: y..y + count };
        match plan.method {
            Method::Depthwise => work.depthwise::<V, FLOAT>(v, &chunk, output)?,
            _ => work.broadcast::<V, FLOAT>(v, &chunk, output)?,
        }
        band.start += count;
    }
    Ok(())
}

pub(in crate::simd) fn dense<V: Vector, const FLOAT: bool>(
    v: V,
    plan: &Plan<'_>,
    job: DenseJob<'_>,
) -> Result<(), Fault> {
    let value_bytes = if FLOAT { 4 } else { 1 };
    let mut left = job.check(value_bytes)?;
    let (mut input, mut output) = (job.input, job.output);
    let mut work = Work::new(plan, job.derived, job.scratch, job.units.clone())?;
    while left > 0 {
        let count = work.chunk_rows(left.min(plan.y.output));
        let from = input.split_off(..count * plan.inputs * value_bytes).ok_or(Fault::Shape)?;
        let to =
            output.split_off_mut(..count * job.units.len() * value_bytes).ok_or(Fault::Shape)?;
        let chunk = Chunk { plan, input: &Rows::whole(from, count), image: 0, rows: 0..count };
        work.broadcast::<V, FLOAT>(v, &chunk, to)?;
        left -= count;
    }
    Ok(())
}

/// The parts of the scratch, and what else the chunks of a band share.
struct Work<'a> {
    plan: &'a Plan<'a>,
    packed: &'a [u8],
    /// The output channels to compute, which make up an output pixel.
    units: Range<usize>,
    most_rows: usize,
    lines: Offsets<'a, 1>,
    pixels: Offsets<'a, 2>,
    staged: &'a mut [u8],
}

impl<'a> Work<'a> {
    #[inline(always)]
    fn new(
        plan: &'a Plan<'a>,
        packed: &'a [u8],
        mut scratch: &'a mut [u8],
        units: Range<usize>,
    ) -> Result<Self, Fault> {
        let most_rows = plan.rows_in(scratch.len());
        require(most_rows > 0)?;
        let lines = Offsets::take(&mut scratch, plan.lines)?;
        let pixels = Offsets::take(&mut scratch, most_rows * plan.x.output)?;
        let misalignment = scratch.as_ptr().addr().wrapping_neg() % WIDEST;
        let staged = scratch.get_mut(misalignment..).ok_or(Fault::Shape)?;
        Ok(Self { plan, packed, units, most_rows, lines, pixels, staged })
    }

    /// The height of the next chunk. The last two are evened out, so that neither is a sliver.
    #[inline(always)]
    fn chunk_rows(&self, left: usize) -> usize {
        if left <= self.most_rows { left } else { self.most_rows.min(left.div_ceil(2)) }
    }

    /// Lists the pixels of one phase. `pixel` and `row` are the staged bytes of a column and of a
    /// step of the window downward.
    #[inline(always)]
    fn list_pixels(
        &mut self,
        rows: &Range<usize>,
        phase: (usize, usize),
        pixel: usize,
        row: usize,
    ) -> Result<(), Fault> {
        let Plan { y, x, float, .. } = self.plan;
        let output_pixel = self.units.len() * if *float { 4 } else { 1 };
        let (top, left) = (y.first_of(phase.0, rows.start), x.first_of(phase.1, 0));
        let count = |from: usize, to: usize, phases| match phases {
            1 => to - from,
            _ => to.saturating_sub(from).div_ceil(phases),
        };
        let (height, width) = (count(top, rows.end, y.phases), count(left, x.output, x.phases));
        let skipped = if y.phases == 1 { 0 } else { y.start(top) - y.start(rows.start) };
        let mut first = [
            skipped * row + x.start(left) * pixel,
            ((top - rows.start) * x.output + left) * output_pixel,
        ];
        let (across, down) = (
            [x.stride * pixel, x.phases * output_pixel],
            [row, y.phases * x.output * output_pixel],
        );
        self.pixels.clear();
        if width == 1 {
            return self.pixels.extend(first, down, height);
        }
        for _ in 0..height {
            self.pixels.extend(first, across, width)?;
            first = [first[0] + down[0], first[1] + down[1]];
        }
        Ok(())
    }

    /// The pass of one panel, or `None` if none of its channels is wanted.
    #[inline(always)]
    fn pass<'p>(
        &'p self,
        staged: &'p [u8],
        panel: Panel,
        packed: &'p [u8],
        output: &'p mut [u8],
    ) -> Option<Pass<'p>> {
        let (plan, end) = (self.plan, panel.channel + panel.registers * self.plan.isa.lanes);
        let wanted = Some(panel.channel.max(self.units.start)..end.min(self.units.end))
            .filter(|wanted| !wanted.is_empty())?;
        Some(Pass {
            arithmetic: plan.arithmetic,
            staged,
            pixels: &self.pixels,
            lines: &self.lines,
            words: plan.words,
            word_step: plan.x.dilation * panel.registers * plan.isa.lanes * 4,
            panel: packed,
            kept: wanted.start - panel.channel..wanted.end - panel.channel,
            output: output
                .get_mut((wanted.start - self.units.start) * if plan.float { 4 } else { 1 }..)?,
        })
    }

    fn broadcast<V: Vector, const FLOAT: bool>(
        &mut self,
        v: V,
        chunk: &Chunk<'_>,
        output: &mut [u8],
    ) -> Result<(), Fault> {
        let plan = self.plan;
        let pixel = plan.inputs * if FLOAT { 4 } else { 4 / V::ISA.group };
        let (row, in_place) = (plan.width * pixel, chunk.in_place());
        if in_place.is_none() {
            v.enter(
                #[inline(always)]
                || chunk.stage::<V, FLOAT>(v, self.staged),
            )?;
        }
        self.lines.clear();
        let across = if plan.x.dilation == 1 { 1 } else { plan.x.taps };
        for tap in 0..plan.y.taps {
            self.lines.extend(
                [tap * plan.y.dilation * row],
                [plan.x.dilation.saturating_mul(pixel)],
                across,
            )?;
        }
        let mut rest = self.packed;
        for phase_y in 0..plan.y.phases {
            for phase_x in 0..plan.x.phases {
                self.list_pixels(&chunk.rows, (phase_y, phase_x), pixel, plan.y.stride * row)?;
                for panel in plan.panels() {
                    let packed = rest
                        .split_off(..panel.registers * plan.register_bytes)
                        .ok_or(Fault::Shape)?;
                    let Some(pass) =
                        self.pass(in_place.unwrap_or(self.staged), panel, packed, output)
                    else {
                        continue;
                    };
                    if const { !FLOAT && V::ISA.group == 2 } && plan.method == Method::Single {
                        pass.run::<V, Single>(v, panel)?;
                    } else {
                        pass.run::<V, Broadcast<FLOAT>>(v, panel)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn depthwise<V: Vector, const FLOAT: bool>(
        &mut self,
        v: V,
        chunk: &Chunk<'_>,
        output: &mut [u8],
    ) -> Result<(), Fault> {
        let (plan, y) = (self.plan, &self.plan.y);
        let line_rows = plan.group * y.dilation;
        // A lone output row shares no staged row with another, so those between are skipped.
        let step = if chunk.rows.len() == 1 { line_rows } else { plan.row_step };
        let (cover, mut rows) = (y.cover(&chunk.rows), [None; DEPTHWISE_ROWS]);
        let filled_up = (plan.lines * plan.group - y.taps) * y.dilation;
        let rows = rows.get_mut(..cover.len() + filled_up).ok_or(Fault::Shape)?;
        for (row, position) in rows.iter_mut().zip(cover) {
            *row = chunk.input_at(position, 1)?.map(|(bytes, _)| bytes);
        }
        let (mut rest, mut listed) = (self.packed, 0);
        for panel in plan.panels() {
            if panel.registers != listed {
                let pixel = panel.registers * V::BYTES;
                self.lines.clear();
                self.lines.extend([0], [line_rows / step * plan.width * pixel], plan.lines)?;
                self.list_pixels(&chunk.rows, (0, 0), pixel, y.stride / step * plan.width * pixel)?;
                listed = panel.registers;
            }
            v.enter(
                #[inline(always)]
                || match panel.registers {
                    1 => chunk.stage_panel::<V, FLOAT, 1>(v, rows, step, panel, self.staged),
                    _ => chunk.stage_panel::<V, FLOAT, 2>(v, rows, step, panel, self.staged),
                },
            )?;
            let packed =
                rest.split_off(..panel.registers * plan.register_bytes).ok_or(Fault::Shape)?;
            let pass = self.pass(self.staged, panel, packed, output).ok_or(Fault::Shape)?;
            pass.run::<V, Depthwise<FLOAT>>(v, panel)?;
        }
        Ok(())
    }
}
