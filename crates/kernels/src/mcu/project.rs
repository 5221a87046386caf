//! Rows of inputs times filters, plus bias, rescaled: the core of convolutions and dense layers.

use core::{hint::black_box, mem::MaybeUninit, ops::Range, ptr, slice};

use super::Core;
use super::operands::{Dots, Tile, holds};
use super::scaling::{self, Copies};
use crate::fault::{Fault, require};
use crate::number::{Int8, Number};
use crate::{Arithmetic, Constants, Layer};

/// Rows of inputs, `step` bytes apart.
#[derive(Clone, Copy)]
pub(crate) struct Strided<'a> {
    pub bytes: &'a [u8],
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
    /// For a depthwise layer, the distance in the model from a weight to the next. Otherwise 0.
    pub spacing: u16,
    /// Whether the weights have a zero point that counts.
    pub is_asymmetric: bool,
}

impl Filters<'_> {
    /// Weight `at` of one of the layer's channels.
    #[inline(never)]
    pub(super) fn weight(&self, unit: usize, at: usize) -> i8 {
        let index = match self.spacing {
            0 => unit * self.depth + at,
            spacing => unit + at * usize::from(spacing),
        };
        Int8::weight(self.arithmetic, self.constants, index)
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

/// The bytes of each packed filter of a layer whose job has passed its check.
#[inline(always)]
pub(super) fn packed_stride<C: Core>(layer: Layer<'_>) -> Result<usize, Fault> {
    let packing = C::PACKING.ok_or(Fault::Backend)?;
    require(packing.fits(layer)).map(|()| packing.bytes(1, layer.depth()))
}

/// Filters and their quantization, ready for any number of inputs.
#[repr(C)]
pub(super) struct Projector<'a> {
    /// Its weights are null if the loops over tiles cannot take these filters.
    tile: Tile<'a>,
    pub filters: Filters<'a>,
}

impl<'a> Projector<'a> {
    /// For outputs that lie `output_step` bytes apart.
    #[inline(always)]
    pub(super) fn new(filters: Filters<'a>, output_step: usize) -> Self {
        let Filters { ref units, depth, rows, is_asymmetric, .. } = filters;
        let (channels, is_tiled) = (units.len(), depth >= 4 && !is_asymmetric);
        let rows = rows.filter(|rows| is_tiled && holds(rows.len(), channels, depth, depth));
        let tile = Tile {
            scaling: MaybeUninit::uninit(),
            weights: rows.map_or(ptr::null(), <[u8]>::as_ptr),
            depth,
            channels,
            offset: 0,
            inputs: ptr::dangling(),
            input_step: 0,
            output: ptr::dangling_mut(),
            output_step,
            pixels: 0,
        };
        Self { tile, filters }
    }

    /// Finds the biases and multipliers of its filters, among those of a layer of `channels`.
    #[inline(always)]
    pub(super) fn scale<C: Core>(
        &mut self,
        channels: usize,
        derived: &'a [u8],
        copies: &'a mut Copies,
    ) -> Result<(), Fault> {
        let Self { tile: Tile { scaling, offset, .. }, filters } = self;
        let Filters { arithmetic, constants, ref units, .. } = *filters;
        require(units.end <= channels)?;
        *offset = scaling::write::<C>(scaling, arithmetic, channels, constants, derived, copies)?;
        // SAFETY: it has just been written.
        unsafe { scaling.assume_init_mut() }.skip(units.start);
        Ok(())
    }

    /// Sets the number of pixels to compute, and their place.
    #[inline(always)]
    pub(super) fn write_to(&mut self, output: &mut [u8], pixels: usize) -> Result<(), Fault> {
        let tile = &mut self.tile;
        (tile.output, tile.pixels) = (output.as_mut_ptr(), pixels);
        require(holds(output.len(), pixels, tile.channels, tile.output_step))
    }

    /// Sets the inputs of those pixels.
    #[inline(always)]
    pub(super) fn read_from(&mut self, inputs: Strided<'_>) -> Result<(), Fault> {
        let tile = &mut self.tile;
        (tile.inputs, tile.input_step) = (inputs.bytes.as_ptr(), inputs.step);
        require(holds(inputs.bytes.len(), tile.pixels, tile.depth, inputs.step))
    }

    /// Checks that its filters are whole groups of packed ones.
    #[inline(always)]
    pub(super) fn check_packed<C: Core>(&self) -> Result<(), Fault> {
        let (Filters { units, depth, rows, .. }, packing) =
            (&self.filters, C::PACKING.ok_or(Fault::Backend)?);
        let is_whole =
            [units.start, units.end].iter().all(|it| it.is_multiple_of(packing.filters()));
        let has_weights = rows.is_some_and(|rows| rows.len() >= packing.bytes(units.len(), *depth));
        require(is_whole && has_weights && !self.tile.weights.is_null())
    }

    /// Computes the pixels.
    ///
    /// # Safety
    /// It has been scaled, and then `write_to` and `read_from` have accepted memory that
    /// nothing has touched since. Filters that are `PACKED` have passed their check.
    #[inline(always)]
    pub(super) unsafe fn run<C: Core, const PACKED: bool>(
        &mut self,
        wide: &mut [u32],
    ) -> Result<(), Fault> {
        let tile = &mut self.tile;
        if PACKED {
            // SAFETY: every bound has been checked.
            unsafe { C::project_packed(tile, wide) };
            return Ok(());
        }
        // SAFETY: every bound has been checked. The call leaves the tile with its last pixels.
        unsafe {
            if !tile.weights.is_null() {
                C::project(tile, wide);
            }
            if tile.pixels == 0 { Ok(()) } else { self.row_by_row::<C>() }
        }
    }

    /// Computes the tile of any layer, with no scratch.
    ///
    /// # Safety
    /// The tile is as its type says, but for its weights and its least depth.
    #[inline(never)]
    unsafe fn row_by_row<C: Core>(&mut self) -> Result<(), Fault> {
        const BLOCK: usize = 4 * 4;
        while self.tile.pixels > 0 {
            // SAFETY: the tile has this pixel.
            let input = unsafe { slice::from_raw_parts(self.tile.inputs, self.tile.depth) };
            let (extra, mut first) = (self.filters.zero_point_term(input), 0);
            while first < self.tile.channels {
                // Or the compiler copies each field to the stack ahead of the loop.
                let Self { tile, filters, .. } = black_box(&*self);
                let (mut room, count) = (four(four(extra)), BLOCK.min(tile.channels - first));
                let sums = &mut room.as_flattened_mut()[..count];
                filters.accumulate::<C>((first, 0), (input, tile.offset), sums)?;
                // SAFETY: the tile has these channels.
                unsafe {
                    C::rescale(tile.scaling.assume_init_ref(), first, sums, tile.output.add(first))
                };
                first += BLOCK;
            }
            self.tile.pass(1);
        }
        Ok(())
    }
}

/// `[value; 4]`, which is a loop when built for size.
#[inline(always)]
fn four<T: Copy>(value: T) -> [T; 4] {
    [value, value, value, value]
}

/// The whole words in `scratch`.
#[inline(always)]
pub(super) fn words(scratch: &mut [u8]) -> &mut [u32] {
    bytemuck::pod_align_to_mut(scratch).1
}
