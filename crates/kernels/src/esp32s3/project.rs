//! Patches times filters, plus bias, rescaled: the core of convolutions and dense layers.

use core::{ops::Range, ptr};

use super::dots::dots;
use super::lines::Pie;
use super::loops;
use super::operands::{LANES, Outputs, Projection, Vector, rescale, vectors};
use crate::fault::Fault;
use crate::job::element;
use crate::mcu::LineLoops;
use crate::mcu::operands::Lines;
use crate::portable::derived::Channels;
use crate::{Budget, Constants, Layer, Matrix, Precision};

/// No sum of so many products reaches `2^28`.
const MAX_DEPTH: usize = 8192;
/// The bytes of patches that each filter meets before the next. They share the cache with a block.
const CHUNK_BYTES: usize = 8192;

/// The pixels in a chunk of patches that have so many vectors each.
#[inline(always)]
fn chunk(vectors: usize) -> usize {
    (CHUNK_BYTES / LANES / vectors.max(1)).clamp(8, 64)
}

/// The scratch for a filter and for some of the `pixels`, which are those that must be copied.
/// `None` if the layer is too deep or the budget too small.
#[inline]
pub(super) fn scratch(layer: Layer<'_>, pixels: usize, budget: Budget) -> Option<usize> {
    let vectors = Some(layer.depth()).filter(|it| (1..=MAX_DEPTH).contains(it))?.div_ceil(LANES);
    let fitting = (budget.scratch_limit() / LANES).checked_sub(vectors + 1)? / vectors;
    let patches = pixels.min(fitting).min(if budget.is_frugal() { 4 } else { chunk(vectors) });
    (patches > 0 || pixels == 0).then_some((vectors + 1 + patches * vectors) * LANES)
}

/// The filters of an `i8` layer whose constants have passed their check.
pub(super) struct Projector<'a> {
    channels: &'a Channels<'a>,
    constants: &'a Constants<'a>,
    depth: usize,
    /// The vectors of a patch.
    len: usize,
    /// In the model: the distance from a filter to the next, and from a weight to the next.
    steps: [usize; 2],
    /// The filters that the loop can read where they are. Near both ends of the weights its loads
    /// would leave them.
    in_place: Range<usize>,
    /// A filter and a mask. Empty if the filters are whole vectors where they lie.
    stage: &'a mut [Vector],
}

impl<'a> Projector<'a> {
    /// Also returns the scratch that is left for patches. `None` if the layer is too deep for the loop,
    /// or for its scratch. If the filters are `padded`, the weights must hold the padding too.
    #[inline(never)]
    pub(super) fn new(
        layer: Layer<'_>,
        padded: bool,
        channels: &'a Channels<'a>,
        constants: &'a Constants<'a>,
        scratch: &'a mut [u8],
    ) -> Option<(Self, &'a mut [Vector])> {
        let depth = Some(layer.depth()).filter(|it| (1..=MAX_DEPTH).contains(it))?;
        let len = depth.div_ceil(LANES);
        let stride = if padded { len * LANES } else { depth };
        let is_depthwise = matches!(layer, Layer::Depthwise(_));
        let steps = if is_depthwise { [1, layer.channels()] } else { [stride, 1] };
        let is_adjacent = !is_depthwise && layer.arithmetic().precision() == Precision::Int8;
        let is_in_line =
            is_adjacent && (constants.weights.as_ptr().addr() | stride).is_multiple_of(LANES);

        let (stage, room) =
            vectors(scratch).split_at_mut_checked(if is_in_line { 0 } else { len + 1 })?;
        if let Some(mask) = stage.last_mut() {
            mask.0 = [0; LANES];
            mask.0[..depth - (len - 1) * LANES].fill(-1);
        }
        let in_place = if is_in_line {
            0..layer.channels()
        } else if is_adjacent {
            let (before, whole, _) = bytemuck::pod_align_to::<_, Vector>(constants.weights);
            let limit = (before.len() + whole.len() * LANES).saturating_sub(len * LANES);
            before.len().div_ceil(stride)..limit.div_ceil(stride)
        } else {
            0..0
        };
        // One patch more would make two chunks of half the size.
        let most = room.len().min(chunk(len) * len);
        Some((Self { channels, constants, depth, len, steps, in_place, stage }, &mut room[..most]))
    }

    /// The vectors of a patch.
    #[inline(always)]
    pub(super) fn vectors(&self) -> usize {
        self.len
    }

    /// Computes `units` for each of the `patches`. `output` starts with the first unit of the first
    /// pixel, and has the next pixel `step` bytes on.
    pub(super) fn run(
        &mut self,
        mut patches: &[Vector],
        units: &Range<usize>,
        (mut output, step): (&mut [u8], usize),
    ) -> Result<(), Fault> {
        let len = self.vectors();
        while patches.len() >= len {
            // A short last chunk would cost as much to start as a whole one.
            let (pixels, most) = (patches.len() / len, chunk(len));
            let pixels = pixels.div_ceil(pixels.div_ceil(most));
            let (some, others) = patches.split_at(pixels * len);
            self.run_chunk(some, units.clone(), (output, step))?;
            (patches, output) = (others, output.get_mut(pixels * step..).unwrap_or_default());
        }
        Ok(())
    }

    fn run_chunk(
        &mut self,
        patches: &[Vector],
        mut units: Range<usize>,
        (mut output, step): (&mut [u8], usize),
    ) -> Result<(), Fault> {
        let (stride, vectors) = (self.steps[0], self.vectors());
        while !units.is_empty() {
            let (first, is_in_place) = (units.start, self.in_place.contains(&units.start));
            let end = if is_in_place { units.end.min(self.in_place.end) } else { first + 1 };
            if !is_in_place {
                self.stage_filter(first)?;
            }
            let pixels = patches.len() / vectors;
            let stage =
                if self.stage.is_empty() { ptr::null_mut() } else { self.stage.as_mut_ptr() };
            let projection = &mut Projection {
                outputs: Outputs::new(self.channels, first..end, (output, step), pixels)?,
                weights: match is_in_place {
                    true => self.constants.weights.as_ptr().wrapping_add(first * stride),
                    false => stage.cast(),
                },
                stride,
                vectors,
                stage,
                patches: patches.as_ptr(),
                zero_point: self.channels.arithmetic.input_zero_point,
            };
            // SAFETY: each pixel has a patch. The loads of a filter stay in the weights if it is in
            // place, and otherwise end with the mask.
            unsafe { loops::project(projection) };
            units.start = projection.outputs.channel;
            if units.start < end {
                let output = output.get_mut(units.start - first..).unwrap_or_default();
                self.run_unusual(patches, units.start, (output, step))?;
                units.start += 1;
            }
            output = output.get_mut(units.start - first..).unwrap_or_default();
        }
        Ok(())
    }

    fn stage_filter(&mut self, unit: usize) -> Result<(), Fault> {
        let (precision, [filter_step, step]) = (self.channels.arithmetic.precision(), self.steps);
        let stage = bytemuck::cast_slice_mut::<_, u8>(self.stage).get_mut(..self.depth);
        let stage = stage.ok_or(Fault::Shape)?;
        if precision != Precision::Int8 {
            for (at, weight) in stage.iter_mut().enumerate() {
                let index = unit * filter_step + at * step;
                *weight = self.constants.integer_weight(precision, index) as u8;
            }
            return Ok(());
        }
        let from = self.constants.weights.get(unit * filter_step..).unwrap_or_default();
        Pie::copy(&match step {
            1 => Lines::new((from, 0), (stage, 0), self.depth, 1)?,
            _ => Lines::new((from, step), (stage, 1), 1, self.depth)?,
        });
        Ok(())
    }

    /// Computes a channel that the loop has refused. Its filter takes the place of the inputs.
    #[inline(never)]
    fn run_unusual(
        &mut self,
        patches: &[Vector],
        unit: usize,
        (output, step): (&mut [u8], usize),
    ) -> Result<(), Fault> {
        const BLOCK: usize = 16;
        let filter: &[i8] = if self.stage.is_empty() {
            bytemuck::cast_slice(&self.constants.weights[unit * self.steps[0]..])
        } else {
            self.stage_filter(unit)?;
            bytemuck::cast_slice(self.stage)
        };
        let (channels, stride) = (self.channels, self.vectors() * LANES);
        let filter = &filter[..self.depth];
        let total: i32 = filter.iter().map(|&weight| i32::from(weight)).sum();
        let bias = element::<i32>(channels.bias, unit);
        let start = bias.wrapping_add(total * i32::from(channels.input_offset));
        let (patches, mut outputs) =
            (bytemuck::cast_slice(patches), output.iter_mut().step_by(step));
        for first in (0..patches.len()).step_by(BLOCK * stride) {
            let patches: &[i8] = &patches[first..];
            let sums = &mut [start; BLOCK][..BLOCK.min(patches.len() / stride)];
            dots(filter, 0, Matrix::new(patches, sums.len(), self.depth, stride)?, sums);
            for (&sum, output) in sums.iter().zip(&mut outputs) {
                *output = rescale(channels, unit, sum);
            }
        }
        Ok(())
    }
}
