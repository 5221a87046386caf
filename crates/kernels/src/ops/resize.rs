//! RESIZE_NEAREST_NEIGHBOR and RESIZE_BILINEAR, one output row at a time.

use bytemuck::{Pod, Zeroable};

use super::copy::pick_chunks;
use super::walk;
use crate::{Fault, Unaligned};

/// Where the first and last pixels of the two images are taken to lie.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Sampling {
    pub align_corners: u8,
    pub half_pixel_centers: u8,
}

/// One axis of a resize.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Stretch {
    pub from: u32,
    pub to: u32,
    pub sampling: Sampling,
}

/// The two input positions around an output, and the weight of the second.
#[derive(Clone, Copy, Debug)]
pub struct Between<W> {
    pub positions: [u32; 2],
    weight: W,
}

/// The fractional bits of a position in the integer kernel.
const BITS: u32 = 10;

impl Stretch {
    /// Input pixels for each output pixel, as a numerator and a denominator.
    #[inline]
    pub fn ratio(self) -> (u32, u32) {
        let ends = u32::from(self.sampling.align_corners != 0 && self.to > 1);
        (self.from.saturating_sub(ends), (self.to - ends).max(1))
    }

    #[inline]
    fn inside(self, position: u32) -> u32 {
        position.min(self.from.saturating_sub(1))
    }

    /// From an output position to a real input position, and the offset of a pixel's centre.
    #[inline]
    fn real(self) -> (impl Fn(u32) -> f32, f32) {
        let (from, to) = self.ratio();
        let scale = from as f32 / to as f32;
        let centre = if self.sampling.half_pixel_centers == 0 { 0.0 } else { 0.5 };
        (move |position| (position as f32 + centre) * scale, centre)
    }

    /// From an output position to the input position nearest to it.
    #[inline]
    pub fn nearest(self) -> impl Fn(u32) -> u32 {
        let (real, _) = self.real();
        move |position| {
            let real = real(position);
            let rounds_up = self.sampling.align_corners != 0 && real - (real as u32) as f32 >= 0.5;
            self.inside((real as u32).saturating_add(rounds_up.into()))
        }
    }

    #[inline]
    fn between<W>(self, low: u32, weight: W, exact: bool) -> Between<W> {
        let positions = [low, low.saturating_add((!exact).into())].map(|at| self.inside(at));
        Between { positions, weight }
    }

    /// From an output position to its neighbours in the input, for floats.
    #[inline]
    pub fn neighbours_f32(self) -> impl Fn(u32) -> Between<f32> {
        let (real, centre) = self.real();
        move |position| {
            let real = (real(position) - centre).max(0.0);
            let weight = real - (real as u32) as f32;
            self.between(real as u32, weight, weight == 0.0)
        }
    }

    /// From an output position to its neighbours in the input, for integers.
    #[inline]
    pub fn neighbours_i8(self) -> impl Fn(u32) -> Between<i32> {
        let (from, to) = self.ratio();
        let scale = ((u64::from(from) << BITS) + u64::from(to / 2)) / u64::from(to);
        let centred = self.sampling.half_pixel_centers != 0;
        move |position| {
            let fixed = u64::from(position).wrapping_mul(scale);
            let fixed = match centred {
                true => fixed.wrapping_add(scale / 2).saturating_sub(1 << (BITS - 1)),
                false => fixed,
            };
            let weight = (fixed % (1 << BITS)) as i32;
            self.between((fixed >> BITS) as u32, weight, weight == 0)
        }
    }

    /// Stretches one row by repeating or dropping pixels.
    pub fn nearest_row(self, input: &[u8], output: &mut [u8]) -> Result<(), Fault> {
        let (nearest, pixel) = (self.nearest(), output.len() / self.to.max(1) as usize);
        pick_chunks((input, output), pixel, &[], |x| Ok(Some(nearest(x))))
    }

    /// Blends the two input `rows` that `vertical` names.
    pub fn bilinear_row_f32(
        self,
        vertical: Between<f32>,
        rows: [&[u8]; 2],
        output: &mut [u8],
    ) -> Result<(), Fault> {
        let mix = |a: f32, b: f32, weight: f32| a * (1.0 - weight) + b * weight;
        self.blend(self.neighbours_f32(), rows, output, |[a, b, c, d], across| {
            mix(mix(a, b, across), mix(c, d, across), vertical.weight)
        })
    }

    /// Blends the two input `rows` that `vertical` names, and rounds halves away from zero.
    pub fn bilinear_row_i8(
        self,
        vertical: Between<i32>,
        rows: [&[u8]; 2],
        output: &mut [u8],
    ) -> Result<(), Fault> {
        let mix = |a: i32, b: i32, weight: i32| (a << BITS) + (b - a) * weight;
        self.blend(self.neighbours_i8(), rows, output, |corners: [i8; 4], across| {
            let [a, b, c, d] = corners.map(i32::from);
            let sum = mix(mix(a, b, across), mix(c, d, across), vertical.weight);
            ((sum + (1 << (2 * BITS - 1)) + (sum >> 31)) >> (2 * BITS)) as i8
        })
    }

    #[inline(always)]
    fn blend<T: Pod, W: Copy>(
        self,
        neighbours: impl Fn(u32) -> Between<W>,
        rows: [&[u8]; 2],
        output: &mut [u8],
        mix: impl Fn([T; 4], W) -> T,
    ) -> Result<(), Fault> {
        let ([upper, lower], output) = (rows.map(Unaligned::slice), Unaligned::slice_mut(output));
        let depth = (output.len() / self.to.max(1) as usize).max(1);
        for (x, pixel) in output.chunks_exact_mut(depth).enumerate() {
            let Between { positions: [left, right], weight } = neighbours(x as u32);
            let at = |row, x: u32| walk::nth(row, x as usize, depth);
            let corners =
                [at(upper, left)?, at(upper, right)?, at(lower, left)?, at(lower, right)?];
            for (channel, y) in pixel.iter_mut().enumerate() {
                y.set(mix(corners.map(|corner| corner[channel].get()), weight));
            }
        }
        Ok(())
    }
}
