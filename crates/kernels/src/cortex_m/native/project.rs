//! Rows of inputs times filters, plus bias, rescaled: the core of convolutions and dense layers.

use core::{mem::MaybeUninit, ops::Range, ptr, slice};

use super::Core;
use super::operands::{Dots, Tile, holds};
use super::scaling::{Copies, FOUR_COPIES, Scaling};
use crate::fault::{Fault, require};
use crate::number::{Int8, Number};
use crate::{Arithmetic, Constants};

/// Rows of bytes: the inputs of a projection, or its outputs.
#[derive(Clone, Copy)]
pub(super) struct Strided<B> {
    pub bytes: B,
    pub step: usize,
}

/// The filters of some channels of an `i8` layer whose constants have passed their check.
pub(super) struct Filters<'a> {
    pub arithmetic: &'a Arithmetic,
    pub constants: &'a Constants<'a>,
    pub units: Range<usize>,
    pub depth: usize,
    /// Back to back, from that of the first unit. Without them, weights are read one by one.
    pub rows: Option<&'a [u8]>,
    /// The distance in the model from a unit's weights to the next's, and from a weight to the next.
    pub steps: (usize, usize),
    /// Whether the weights have a zero point that counts.
    pub is_asymmetric: bool,
}

impl Filters<'_> {
    /// Weight `at` of one of the layer's channels.
    #[inline(never)]
    pub(super) fn weight(&self, unit: usize, at: usize) -> i8 {
        Int8::weight(self.arithmetic, self.constants, unit * self.steps.0 + at * self.steps.1)
    }

    /// What the weights' zero point adds to every sum that reads `input`.
    #[inline(always)]
    pub(super) fn zero_point_term(&self, input: &[u8]) -> i32 {
        if self.is_asymmetric { Int8::weight_zero_point_term(self.arithmetic, input) } else { 0 }
    }

    /// Adds the products of `input` with the filters from the `first` on, from weight `skip` of each.
    #[inline(always)]
    pub(super) fn accumulate<C: Core>(
        &self,
        (first, skip): (usize, usize),
        (input, offset): (&[u8], i32),
        sums: &mut [i32],
    ) -> Result<(), Fault> {
        if let Some(rows) = self.rows {
            let weights = (rows.get(first * self.depth + skip..).unwrap_or_default(), self.depth);
            C::dots::<i8>(&Dots::new(input, weights, sums, offset)?);
            return Ok(());
        }
        self.accumulate_singly((first, skip), (input, offset), sums);
        Ok(())
    }

    #[inline(never)]
    fn accumulate_singly(
        &self,
        (first, skip): (usize, usize),
        (input, offset): (&[u8], i32),
        sums: &mut [i32],
    ) {
        for (unit, sum) in (self.units.start + first..).zip(sums) {
            for (at, &value) in (skip..).zip(input) {
                *sum = Int8::add_product(*sum, value as i8, offset as i16, self.weight(unit, at));
            }
        }
    }
}

/// Filters and their quantization, ready for any number of inputs. It points into itself.
#[repr(C)]
pub(super) struct Projector<'a> {
    /// Its weights are null if the loops over tiles cannot take these filters.
    tile: Tile<'a>,
    filters: &'a Filters<'a>,
    copies: [Copies; 2],
}

impl<'a> Projector<'a> {
    /// Makes one in `room`, for filters of a layer of `channels`. It must not be moved from there.
    #[inline(always)]
    pub(super) fn new<'r, C: Core>(
        room: &'r mut MaybeUninit<Self>,
        filters: &'a Filters<'a>,
        channels: usize,
        derived: &'a [u8],
    ) -> Result<&'r mut Self, Fault> {
        let Filters { arithmetic, constants, ref units, depth, rows, .. } = *filters;
        require(units.start < units.end && units.end <= channels)?;
        let count = units.end - units.start;
        let is_tiled = depth >= 4 && !filters.is_asymmetric;
        let rows = rows.filter(|rows| is_tiled && holds(rows.len(), count, depth, depth));
        let tile = Tile {
            scaling: MaybeUninit::uninit(),
            weights: rows.map_or(ptr::null(), <[u8]>::as_ptr),
            depth,
            channels: count,
            offset: 0,
            inputs: ptr::dangling(),
            input_step: 0,
            output: ptr::dangling_mut(),
            output_step: 0,
            pixels: 0,
        };
        let this = room.write(Self { tile, filters, copies: FOUR_COPIES });
        let Self { tile: Tile { scaling, offset, .. }, copies, .. } = this;
        *offset = Scaling::write::<C>(scaling, arithmetic, channels, constants, derived, copies)?;
        // SAFETY: it has just been written.
        unsafe { scaling.assume_init_mut() }.skip(units.start);
        Ok(this)
    }

    /// Computes `pixels`. The loop over tiles of single pixels is linked only with `SINGLY`.
    #[inline(always)]
    pub(super) fn run<C: Core, const SINGLY: bool>(
        &mut self,
        inputs: Strided<&[u8]>,
        output: Strided<&mut [u8]>,
        pixels: usize,
        wide: &mut [u32],
    ) -> Result<(), Fault> {
        let tile = &mut self.tile;
        require(holds(inputs.bytes.len(), pixels, tile.depth, inputs.step))?;
        require(holds(output.bytes.len(), pixels, tile.channels, output.step))?;
        (tile.inputs, tile.input_step) = (inputs.bytes.as_ptr(), inputs.step);
        (tile.output, tile.output_step) = (output.bytes.as_mut_ptr(), output.step);
        tile.pixels = pixels;
        // SAFETY: the filters were checked by `new`, and the pixels just above. Each call leaves the
        // tile with the last of them.
        unsafe {
            if !tile.weights.is_null() {
                C::project(tile, wide);
                if SINGLY && tile.pixels > 0 {
                    C::project_singly(tile, wide);
                }
            }
            if tile.pixels == 0 { Ok(()) } else { self.row_by_row::<C>() }
        }
    }

    /// Computes the tile of any layer, with no scratch.
    ///
    /// # Safety
    /// The tile is as its type says, but for its weights and its least depth.
    #[inline(never)]
    unsafe fn row_by_row<C: Core>(&self) -> Result<(), Fault> {
        const BLOCK: usize = 32;
        let tile = &self.tile;
        for pixel in 0..tile.pixels {
            // SAFETY: the tile has this pixel.
            let input = unsafe {
                slice::from_raw_parts(tile.inputs.add(pixel * tile.input_step), tile.depth)
            };
            let (extra, mut first) = (self.filters.zero_point_term(input), 0);
            while first < tile.channels {
                let mut room = [MaybeUninit::uninit(); BLOCK];
                let sums = &mut room[..BLOCK.min(tile.channels - first)];
                sums.fill(MaybeUninit::new(extra));
                // SAFETY: they have just been filled.
                let sums = unsafe { sums.assume_init_mut() };
                self.filters.accumulate::<C>((first, 0), (input, tile.offset), sums)?;
                let output = tile.output.wrapping_add(pixel * tile.output_step + first);
                // SAFETY: the tile has these channels.
                unsafe { C::rescale(tile.scaling.assume_init_ref(), first, sums, output) };
                first += BLOCK;
            }
        }
        Ok(())
    }
}

/// The whole words in `scratch`.
#[inline(always)]
pub(super) fn words(scratch: &mut [u8]) -> &mut [u32] {
    bytemuck::pod_align_to_mut(scratch).1
}
