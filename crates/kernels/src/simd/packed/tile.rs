//! The inner loop: a few pixels by one panel of channels, summed in registers and stored rescaled.

use core::ops::Range;
use core::ptr::copy_nonoverlapping;

use bytemuck::cast;

use super::plan::Panel;
use crate::array::{array, unroll};
use crate::fault::require;
use crate::simd::vector::{Ending, Vector};
use crate::{Arithmetic, Fault};

/// How a tile reads. The constants stand for those of [`Method`](super::plan::Method).
pub(super) trait Loop {
    const FLOAT: bool;
    const DEPTHWISE: bool = false;
    const SINGLE: bool = false;
}

pub(super) struct Broadcast<const FLOAT: bool>;
pub(super) struct Depthwise<const FLOAT: bool>;
pub(super) struct Single;

impl<const FLOAT: bool> Loop for Broadcast<FLOAT> {
    const FLOAT: bool = FLOAT;
}

impl<const FLOAT: bool> Loop for Depthwise<FLOAT> {
    const FLOAT: bool = FLOAT;
    const DEPTHWISE: bool = true;
}

impl Loop for Single {
    const FLOAT: bool = false;
    const SINGLE: bool = true;
}

/// A list of offsets in scratch that knows a bound for each of its `N` columns.
pub(super) struct Offsets<'a, const N: usize> {
    entries: &'a mut [[u32; N]],
    len: usize,
    greatest: [usize; N],
}

impl<'a, const N: usize> Offsets<'a, N> {
    /// Takes room for `capacity` entries from the start of `scratch`.
    #[inline(always)]
    pub(super) fn take(scratch: &mut &'a mut [u8], capacity: usize) -> Result<Self, Fault> {
        let bytes = scratch.split_off_mut(..4 * N * capacity + 4).ok_or(Fault::Shape)?;
        let entries = bytemuck::pod_align_to_mut::<u8, u32>(bytes).1.as_chunks_mut().0;
        Ok(Self { entries, len: 0, greatest: [0; N] })
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        (self.len, self.greatest) = (0, [0; N]);
    }

    #[inline(always)]
    fn as_slice(&self) -> &[[u32; N]] {
        &self.entries[..self.len]
    }

    /// Appends `count` evenly spaced entries.
    #[inline(always)]
    pub(super) fn extend(
        &mut self,
        first: [usize; N],
        steps: [usize; N],
        count: usize,
    ) -> Result<(), Fault> {
        let Some(last) = count.checked_sub(1) else { return Ok(()) };
        for column in 0..N {
            let end = last.saturating_mul(steps[column]).saturating_add(first[column]);
            self.greatest[column] = self.greatest[column].max(end);
        }
        let entries = self.entries[self.len..].get_mut(..count).ok_or(Fault::Shape)?;
        let mut next = array![|column| first[column] as u32; N];
        for entry in entries {
            *entry = next;
            next = array![|column| next[column].wrapping_add(steps[column] as u32); N];
        }
        self.len += count;
        Ok(())
    }
}

/// One panel over the pixels of a chunk.
pub(super) struct Pass<'a> {
    pub(super) arithmetic: &'a Arithmetic,
    pub(super) staged: &'a [u8],
    /// For each pixel, where its patch starts in `staged` and where its outputs go.
    pub(super) pixels: &'a Offsets<'a, 2>,
    /// Where each line starts within a patch.
    pub(super) lines: &'a Offsets<'a, 1>,
    pub(super) words: usize,
    /// The bytes from one word of a depthwise line to the next.
    pub(super) word_step: usize,
    pub(super) panel: &'a [u8],
    /// The lanes of the panel to keep. The first goes to a pixel's offset in `output`.
    pub(super) kept: Range<usize>,
    pub(super) output: &'a mut [u8],
}

/// What the sums of a panel need to become outputs.
struct Finish<V: Vector, const C: usize> {
    scales: [V::Scale; C],
    ending: Ending,
    bounds: (f32, f32),
}

impl Pass<'_> {
    #[inline(always)]
    pub(super) fn run<V: Vector, L: Loop>(self, v: V, panel: Panel) -> Result<(), Fault> {
        if panel.registers == 1 { self.run_with::<V, L, 1>(v) } else { self.run_with::<V, L, 2>(v) }
    }

    /// Computes a panel of `C` registers.
    #[inline(always)]
    fn run_with<V: Vector, L: Loop, const C: usize>(mut self, v: V) -> Result<(), Fault> {
        // These checks are all that the tiles rely on.
        let (step, read) = if L::DEPTHWISE { (self.word_step, C * V::BYTES) } else { (4, 4) };
        let line = self.words.checked_sub(1).ok_or(Fault::Shape)?.saturating_mul(step);
        let start = self.pixels.greatest[0].saturating_add(self.lines.greatest[0]);
        require(start.saturating_add(line).saturating_add(read) <= self.staged.len())?;
        let weights = self.words.saturating_mul(self.lines.len).saturating_mul(C * V::BYTES);
        let weights = if L::SINGLE { weights / 2 } else { weights };
        require(weights.checked_add(3 * C * V::BYTES) == Some(self.panel.len()))?;
        require(self.kept.start <= self.kept.end && self.kept.end <= C * V::ISA.lanes)?;
        let written = self.kept.len() * if L::FLOAT { 4 } else { 1 };
        require(self.pixels.greatest[1].saturating_add(written) <= self.output.len())?;

        if const { V::REGISTERS > 0 }
            && self.kept.len() == C * V::ISA.lanes
            && self.all_pixels::<V, L, C, true>(v)
        {
            return Ok(());
        }
        self.all_pixels::<V, L, C, false>(v);
        Ok(())
    }

    /// The `USUAL` loop keeps every lane, and declines multipliers of one half or more.
    #[inline(always)]
    fn all_pixels<V: Vector, L: Loop, const C: usize, const USUAL: bool>(&mut self, v: V) -> bool {
        v.enter(
            #[inline(always)]
            move || {
                // A local copy, which stores to the output cannot be suspected of changing.
                let mut pass = Pass { kept: self.kept.clone(), output: self.output, ..*self };
                let shifts = array![|c| pass.header::<V, C>(v, 2, c); C];
                if USUAL
                    && !L::FLOAT
                    && !(v.all_negative(shifts[0]) && v.all_negative(shifts[C - 1]))
                {
                    return false;
                }
                let Arithmetic { output_zero_point, clamp, .. } = *pass.arithmetic;
                let finish = Finish {
                    scales: array![|c| v.scale(pass.header::<V, C>(v, 1, c), shifts[c]); C],
                    ending: Ending::new(output_zero_point, clamp),
                    bounds: clamp.float_bounds(),
                };
                let (lines, mut pixels) = (pass.lines.as_slice(), pass.pixels.as_slice());
                if const { !L::SINGLE } {
                    // As many sums as the registers hold beside the operands.
                    if const { USUAL && (V::REGISTERS == 32 || C == 1) } {
                        pixels = pass.tiles::<V, L, 8, C, USUAL>(v, &finish, lines, pixels);
                    } else if const { USUAL } {
                        pixels = pass.tiles::<V, L, 6, C, USUAL>(v, &finish, lines, pixels);
                    }
                    pixels = pass.tiles::<V, L, 3, C, USUAL>(v, &finish, lines, pixels);
                }
                pass.tiles::<V, L, 1, C, USUAL>(v, &finish, lines, pixels);
                true
            },
        )
    }

    #[inline(always)]
    fn header<V: Vector, const C: usize>(&self, v: V, part: usize, c: usize) -> V::Reg {
        // SAFETY: `run_with` checked that the panel starts with three parts of `C` registers.
        unsafe { v.load(self.panel.as_ptr().add((part * C + c) * V::BYTES)) }
    }

    /// Computes whole tiles of `R` pixels, and returns the pixels that are left.
    #[inline(always)]
    fn tiles<'p, V: Vector, L: Loop, const R: usize, const C: usize, const USUAL: bool>(
        &mut self,
        v: V,
        finish: &Finish<V, C>,
        lines: &[[u32; 1]],
        pixels: &'p [[u32; 2]],
    ) -> &'p [[u32; 2]] {
        let (tiles, rest) = pixels.as_chunks::<R>();
        for pixels in tiles {
            let sums = self.sums::<V, L, R, C>(v, lines, pixels);
            if const { L::FLOAT } {
                self.store_floats::<V, R, C, USUAL>(v, finish, pixels, &sums);
            } else if const { USUAL } && finish.ending.min >= finish.ending.zero_point {
                // Negative results are clamped away, so their rounding does not matter.
                self.store_bytes::<V, R, C, USUAL, false>(v, finish, pixels, &sums);
            } else {
                self.store_bytes::<V, R, C, USUAL, true>(v, finish, pixels, &sums);
            }
        }
        rest
    }

    #[inline(always)]
    fn sums<V: Vector, L: Loop, const R: usize, const C: usize>(
        &self,
        v: V,
        lines: &[[u32; 1]],
        pixels: &[[u32; 2]; R],
    ) -> [[V::Reg; C]; R] {
        let biases = array![|c| self.header::<V, C>(v, 0, c); C];
        let mut sums = [biases; R];
        let patches = array![|r| self.staged.as_ptr().wrapping_add(pixels[r][0] as usize); R];
        let mut weights = self.panel.as_ptr().wrapping_add(3 * C * V::BYTES);
        let step = if L::DEPTHWISE { self.word_step } else { 4 };
        for &[line] in lines {
            let mut at = line as usize;
            for _ in 0..self.words {
                let mut factors = biases;
                for factor in &mut factors {
                    // SAFETY: `run_with` checked that the panel has weights for every word of every line.
                    *factor =
                        unsafe { if L::SINGLE { v.load_as_i16(weights) } else { v.load(weights) } };
                    weights = weights.wrapping_add(if L::SINGLE { V::BYTES / 2 } else { V::BYTES });
                }
                for r in 0..R {
                    for c in 0..C {
                        // SAFETY: `run_with` checked the last word of the farthest line of the last patch.
                        let input = unsafe {
                            match L::DEPTHWISE {
                                true => v.load(patches[r].add(at + c * V::BYTES)),
                                false => v.splat(patches[r].add(at).cast::<i32>().read_unaligned()),
                            }
                        };
                        sums[r][c] = match L::FLOAT {
                            true => v.mul_add_f32(sums[r][c], input, factors[c]),
                            false => v.dot(sums[r][c], input, factors[c]),
                        };
                    }
                }
                at = at.wrapping_add(step);
            }
        }
        sums
    }

    #[inline(always)]
    fn store_floats<V: Vector, const R: usize, const C: usize, const USUAL: bool>(
        &mut self,
        v: V,
        finish: &Finish<V, C>,
        pixels: &[[u32; 2]; R],
        sums: &[[V::Reg; C]; R],
    ) {
        let (min, max) = (v.splat(cast(finish.bounds.0)), v.splat(cast(finish.bounds.1)));
        unroll!(for r in 0..R => {
            let row = array![|c| v.clamp_f32(sums[r][c], min, max); C];
            // SAFETY: `row` is `C` registers, which have no padding.
            unsafe { self.store::<V, C, USUAL>(row.as_ptr().cast(), pixels[r][1], 4) };
        });
    }

    #[inline(always)]
    fn store_bytes<
        V: Vector,
        const R: usize,
        const C: usize,
        const USUAL: bool,
        const SIGNED: bool,
    >(
        &mut self,
        v: V,
        finish: &Finish<V, C>,
        pixels: &[[u32; 2]; R],
        sums: &[[V::Reg; C]; R],
    ) {
        // Four registers of sums make one of bytes.
        unroll!(for quad in 0..(R * C).div_ceil(4) => {
            let mut four = [sums[0][0]; 4];
            for index in 0..4.min(R * C - 4 * quad) {
                let (sum, scale) = (sums[(4 * quad + index) / C][index % C], &finish.scales[index % C]);
                four[index] = if USUAL { v.reduce::<SIGNED>(sum, scale) } else { v.rescale(sum, scale) };
            }
            let (bytes, first) = (v.narrow(four, finish.ending), 4 * quad / C);
            for index in 0..(4 / C).min(R - first) {
                // SAFETY: `bytes` holds `C` registers' worth of values for each of these pixels.
                unsafe {
                    let from = (&raw const bytes).cast::<u8>().add(index * C * V::ISA.lanes);
                    self.store::<V, C, USUAL>(from, pixels[first + index][1], 1);
                }
            }
        });
    }

    /// Writes the kept lanes of one pixel.
    ///
    /// # Safety
    /// `from` must hold a value for each lane of the panel, and `offset` must be a pixel's.
    #[inline(always)]
    unsafe fn store<V: Vector, const C: usize, const USUAL: bool>(
        &mut self,
        from: *const u8,
        offset: u32,
        value_bytes: usize,
    ) {
        let (first, count) =
            if USUAL { (0, C * V::ISA.lanes) } else { (self.kept.start, self.kept.len()) };
        // SAFETY: `run_with` checked that the kept lanes lie in the panel and fit after the last
        // offset, and runs the usual loop only if all are kept.
        unsafe {
            let to = self.output.as_mut_ptr().add(offset as usize);
            let from = from.add(first * value_bytes);
            // A constant length is a move, not a call.
            match count * value_bytes {
                1 => copy_nonoverlapping(from, to, 1),
                4 => copy_nonoverlapping(from, to, 4),
                bytes => copy_nonoverlapping(from, to, bytes),
            }
        }
    }
}
