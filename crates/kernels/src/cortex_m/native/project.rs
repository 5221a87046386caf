//! Rows of inputs times filters, plus bias, rescaled: the core of convolutions and dense layers.

use core::{mem::MaybeUninit, ops::Range};

use super::Core;
use super::operands::{Dots, Lines, Quantization, Tile, holds};
use crate::cortex_m::plan::wide_bytes;
use crate::fault::require;
use crate::number::{Int8, Int16, Number};
use crate::portable::derived::Channels;
use crate::{Arithmetic, Constants, Fault, Unaligned};

/// Rows of bytes: the inputs of a projection, or its outputs.
#[derive(Clone, Copy)]
pub(super) struct Strided<B> {
    pub bytes: B,
    pub step: usize,
}

/// The filters of some channels.
pub(super) struct Filters<'a> {
    pub units: Range<usize>,
    pub depth: usize,
    /// Back to back, from that of the first unit. Without them, weights are read one by one.
    pub rows: Option<&'a [u8]>,
    pub constants: &'a Constants<'a>,
    /// The distance in the model from a unit's weights to the next's, and from a weight to the next.
    pub steps: (usize, usize),
}

impl Filters<'_> {
    #[inline(always)]
    pub(super) fn weight(&self, arithmetic: &Arithmetic, unit: usize, at: usize) -> i8 {
        Int8::weight(arithmetic, self.constants, unit * self.steps.0 + at * self.steps.1)
    }
}

impl Quantization<'_> {
    /// Computes all `pixels` at once. False if only [`row`](Self::row) can.
    #[inline(always)]
    pub(super) fn tile<C: Core>(
        &self,
        filters: &Filters<'_>,
        inputs: Strided<&[u8]>,
        output: Strided<&mut [u8]>,
        pixels: usize,
        wide: &mut [u32],
    ) -> Result<bool, Fault> {
        let (depth, channels) = (filters.depth, filters.units.len());
        let has_room = !C::TRAITS.widens || size_of_val(wide) >= wide_bytes(depth);
        let Some(weights) = filters.rows.filter(|_| depth >= 4 && has_room) else {
            return Ok(false);
        };
        require(
            filters.units.end <= self.channels && holds(weights.len(), channels, depth, depth),
        )?;
        require(holds(inputs.bytes.len(), pixels, depth, inputs.step))?;
        require(holds(output.bytes.len(), pixels, channels, output.step))?;
        let mut tile = Tile {
            scaling: self.scaling.skip(filters.units.start),
            weights: weights.as_ptr(),
            depth,
            channels,
            offset: self.offset.into(),
            inputs: inputs.bytes.as_ptr(),
            input_step: inputs.step,
            output: output.bytes.as_mut_ptr(),
            output_step: output.step,
            pixels,
        };
        // SAFETY: all was checked just above.
        unsafe { C::project(&mut tile, wide) };
        Ok(true)
    }

    /// Computes one row of any layer, with no scratch. `extra` is added to every sum.
    #[inline(never)]
    pub(super) fn row<C: Core>(
        &self,
        filters: &Filters<'_>,
        input: &[u8],
        output: &mut [u8],
        extra: i32,
    ) -> Result<(), Fault> {
        const BLOCK: usize = 32;
        let (Filters { units, depth, .. }, offset) = (filters, self.offset);
        let input = input.get(..*depth).ok_or(Fault::Shape)?;
        require(units.end <= self.channels && units.len() <= output.len())?;
        let mut room = [MaybeUninit::<i32>::uninit(); BLOCK];
        let mut first = units.start;
        while first < units.end {
            let (done, count) = (first - units.start, BLOCK.min(units.end - first));
            let sums = start::<C>(&mut room[..count], self.bias, first)?;
            if let Some(rows) = filters.rows {
                let weights = (rows.get(done * depth..).unwrap_or_default(), *depth);
                C::dots(&Dots::new((input, 1), weights, sums, offset)?);
            } else {
                for (unit, sum) in (first..).zip(&mut *sums) {
                    for (at, &value) in input.iter().enumerate() {
                        let weight = filters.weight(self.arithmetic, unit, at);
                        *sum = Int8::add_product(*sum, value as i8, offset, weight);
                    }
                }
            }
            if extra != 0 {
                sums.iter_mut().for_each(|sum| *sum = sum.wrapping_add(extra));
            }
            // SAFETY: the units are the layer's, and the output has them all.
            unsafe { C::rescale(&self.scaling.skip(first), sums, output.as_mut_ptr().add(done)) };
            first += count;
        }
        Ok(())
    }
}

/// Sets sums to the biases from channel `first`, or to zero if there are none.
#[inline(always)]
fn start<'r, C: Core>(
    room: &'r mut [MaybeUninit<i32>],
    bias: &[u8],
    first: usize,
) -> Result<&'r mut [i32], Fault> {
    static ZEROS: [u8; 4] = [0; 4];
    let (len, count) = (size_of_val(room), room.len());
    let lines = match bias {
        [] => Lines::filling((&ZEROS, 0), room, 4, count),
        _ => Lines::filling((bias.get(4 * first..).unwrap_or_default(), 0), room, len, 1),
    };
    C::copy(&lines?);
    // SAFETY: the lines covered all of it.
    Ok(unsafe { room.assume_init_mut() })
}

/// Computes one row of a 16x8 layer.
pub(super) fn wide_row<C: Core>(
    channels: &Channels<'_>,
    filters: &Filters<'_>,
    input: &[u8],
    output: &mut [u8],
) -> Result<(), Fault> {
    const BLOCK: usize = 16;
    /// So many products fit an `i32`.
    const TERMS: usize = 256;
    let (depth, weights) = (filters.depth, filters.rows.unwrap_or_default());
    let input = input.get(..2 * depth).ok_or(Fault::Shape)?;
    let output = Unaligned::<i16>::slice_mut(output).get_mut(..filters.units.len());
    for (block, output) in output.ok_or(Fault::Shape)?.chunks_mut(BLOCK).enumerate() {
        let mut totals = [0i64; BLOCK];
        for (part, values) in input.chunks(2 * TERMS).enumerate() {
            let sums = &mut [0; BLOCK][..output.len()];
            let weights = weights.get(block * BLOCK * depth + part * TERMS..).unwrap_or_default();
            // SAFETY: each input has two bytes.
            unsafe { C::wide_dots(&Dots::new((values, 2), (weights, depth), sums, 0)?) };
            totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += i64::from(*sum));
        }
        let first = filters.units.start + block * BLOCK;
        for ((unit, value), total) in (first..).zip(output).zip(totals) {
            let sum = total.wrapping_add(Int16::bias(channels.arithmetic, channels.bias, unit));
            value.set(Int16::finish(channels.arithmetic, channels.multiplier(unit), sum));
        }
    }
    Ok(())
}

/// The whole words in `scratch`.
#[inline(always)]
pub(super) fn words(scratch: &mut [u8]) -> &mut [u32] {
    bytemuck::pod_align_to_mut(scratch).1
}
