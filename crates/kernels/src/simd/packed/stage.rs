//! Copies input rows into scratch, padded and in the form that the dot product takes.

use core::ops::Range;

use super::plan::{Panel, Plan};
use crate::array::array;
use crate::fault::require;
use crate::simd::vector::{Vector, WIDEST};
use crate::{Fault, Rows, Unaligned};

/// Some output rows of one image, and the input that they read.
pub(super) struct Chunk<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) input: &'a Rows<'a>,
    /// The image's first row in `input`.
    pub(super) image: usize,
    pub(super) rows: Range<usize>,
}

impl<'a> Chunk<'a> {
    /// Up to `most` input rows from a padded position on, and their number. `None` stands for
    /// padding, and for a row that is neither in the view nor needed.
    #[inline(always)]
    pub(super) fn input_at(
        &self,
        position: usize,
        most: usize,
    ) -> Result<Option<(&'a [u8], usize)>, Fault> {
        let y = &self.plan.y;
        let Some(row) = position.checked_sub(y.before).filter(|&row| row < y.input) else {
            return Ok(None);
        };
        let (first, view) = (self.image.wrapping_add(row), self.input.range());
        if view.contains(&first) {
            return self
                .input
                .run(first..first + most.min(y.input - row).min(view.end - first))
                .map(Some);
        }
        require(!y.reads(self.rows.clone(), position)).map(|()| None)
    }

    /// The staged columns that hold input, not padding.
    #[inline(always)]
    fn columns(&self) -> Range<usize> {
        let Plan { x, width, .. } = self.plan;
        x.before.min(*width)..(x.before + x.input).min(*width)
    }

    /// The input itself, if staging would change nothing.
    #[inline(always)]
    pub(super) fn in_place(&self) -> Option<&'a [u8]> {
        let plan = self.plan;
        let as_it_is =
            plan.float || plan.group == 4 && !plan.isa.unsigned && plan.inputs.is_multiple_of(4);
        if !as_it_is || plan.x.before != 0 || plan.width != plan.x.input {
            return None;
        }
        let cover = plan.y.cover(&self.rows);
        let (bytes, rows) = self.input_at(cover.start, cover.len()).ok()??;
        (rows == cover.len()).then_some(bytes)
    }

    /// Stages whole pixels.
    #[inline(always)]
    pub(super) fn stage<V: Vector, const FLOAT: bool>(
        &self,
        v: V,
        staged: &mut [u8],
    ) -> Result<(), Fault> {
        let plan = self.plan;
        let (value, staged_value) = if FLOAT { (4, 4) } else { (1, 4 / V::ISA.group) };
        let (pixel, columns) = (plan.inputs * staged_value, self.columns());
        let unpadded = plan.x.before == 0 && plan.width == plan.x.input;
        let (mut rest, mut cover) = (staged, plan.y.cover(&self.rows));
        while !cover.is_empty() {
            let input = self.input_at(cover.start, if unpadded { cover.len() } else { 1 })?;
            let rows = input.map_or(1, |(_, rows)| rows);
            let to = rest.split_off_mut(..rows * plan.width * pixel).ok_or(Fault::Shape)?;
            match input {
                None => self.pad::<V, FLOAT>(to),
                Some((from, _)) if unpadded => convert::<V, FLOAT>(v, from, to)?,
                Some((from, _)) => {
                    let from =
                        from.get(..columns.len() * plan.inputs * value).ok_or(Fault::Shape)?;
                    self.pad::<V, FLOAT>(&mut to[..columns.start * pixel]);
                    convert::<V, FLOAT>(
                        v,
                        from,
                        &mut to[columns.start * pixel..columns.end * pixel],
                    )?;
                    self.pad::<V, FLOAT>(&mut to[columns.end * pixel..]);
                }
            }
            cover.start += rows;
        }
        Ok(())
    }

    #[inline(always)]
    fn pad<V: Vector, const FLOAT: bool>(&self, to: &mut [u8]) {
        let zero_point = self.plan.arithmetic.input_zero_point;
        match (FLOAT, V::ISA.group) {
            (true, _) => to.fill(0),
            (_, 2) => Unaligned::slice_mut(to).fill(Unaligned::new(i16::from(zero_point))),
            _ => to.fill(zero_point as u8 ^ if V::ISA.unsigned { 0x80 } else { 0 }),
        }
    }

    /// Stages the `C` registers of one depthwise panel. A word holds a channel of `group` rows, a
    /// dilation apart, so one dot product covers as many taps. Staged rows start `step` rows apart.
    #[inline(always)]
    pub(super) fn stage_panel<V: Vector, const FLOAT: bool, const C: usize>(
        &self,
        v: V,
        rows: &[Option<&[u8]>],
        step: usize,
        panel: Panel,
        staged: &mut [u8],
    ) -> Result<(), Fault> {
        let (plan, columns) = (self.plan, self.columns());
        let (group, value) = if FLOAT { (1, 4) } else { (V::ISA.group, 1) };
        let (pixel, register) = (plan.inputs * value, V::ISA.lanes * value);
        let zeros = [if FLOAT { 0 } else { plan.arithmetic.input_zero_point as u8 }; 2 * WIDEST];
        // SAFETY: `zeros` is longer than a register.
        let padding = unsafe { gather::<V, FLOAT>(v, [zeros.as_ptr(); 4], 0) };
        require(panel.channel + C * V::ISA.lanes <= plan.inputs)?;
        let (mut rest, mut first) = (staged, 0);
        while first + (group - 1) * plan.y.dilation < rows.len() {
            let (mut from, mut steps) = ([zeros.as_ptr(); 4], [0; 4]);
            for index in 0..group {
                if let Some(row) = rows[first + index * plan.y.dilation] {
                    require(row.len() >= columns.len() * pixel)?;
                    (from[index], steps[index]) =
                        (row.as_ptr().wrapping_add(panel.channel * value), pixel);
                }
            }
            let to = rest.split_off_mut(..plan.width * C * V::BYTES).ok_or(Fault::Shape)?;
            let (before, to) = to.split_at_mut(columns.start * C * V::BYTES);
            let (inside, after) = to.split_at_mut(columns.len() * C * V::BYTES);
            for to in before.chunks_exact_mut(V::BYTES) {
                v.write(to, padding);
            }
            for to in inside.chunks_exact_mut(C * V::BYTES) {
                for c in 0..C {
                    // SAFETY: each row holds these columns, and the panel lies within a pixel.
                    let words = unsafe { gather::<V, FLOAT>(v, from, c * register) };
                    v.write(&mut to[c * V::BYTES..], words);
                }
                for index in 0..group {
                    from[index] = from[index].wrapping_add(steps[index]);
                }
            }
            for to in after.chunks_exact_mut(V::BYTES) {
                v.write(to, padding);
            }
            first += step;
        }
        Ok(())
    }
}

/// A staged register of depthwise inputs.
///
/// # Safety
/// Each row must have a value for each lane from byte `at` on.
#[inline(always)]
unsafe fn gather<V: Vector, const FLOAT: bool>(v: V, rows: [*const u8; 4], at: usize) -> V::Reg {
    let rows = array![|row| rows[row].wrapping_add(at); 4];
    // SAFETY: the caller vouches for the values.
    unsafe { if FLOAT { v.load(rows[0]) } else { v.interleave(rows) } }
}

/// Turns values into their staged form.
#[inline(always)]
fn convert<V: Vector, const FLOAT: bool>(v: V, from: &[u8], to: &mut [u8]) -> Result<(), Fault> {
    let growth = if FLOAT { 1 } else { 4 / V::ISA.group };
    require(from.len() * growth == to.len())?;
    if growth == 2 && to.len() >= V::BYTES {
        let last = from.len() - V::BYTES / 2;
        for at in (0..last).step_by(V::BYTES / 2) {
            // SAFETY: half a register follows `last` in `from`, and `to` is twice as long.
            unsafe { v.store(to.as_mut_ptr().add(2 * at), v.load_as_i16(from.as_ptr().add(at))) };
        }
        // SAFETY: as above. It may overlap the register before it.
        unsafe { v.store(to.as_mut_ptr().add(2 * last), v.load_as_i16(from.as_ptr().add(last))) };
    } else if growth == 2 {
        Unaligned::slice_mut(to)
            .iter_mut()
            .zip(from)
            .for_each(|(to, &from)| to.set(i16::from(from as i8)));
    } else if V::ISA.unsigned && !FLOAT {
        to.iter_mut().zip(from).for_each(|(to, from)| *to = from ^ 0x80);
    } else {
        to.copy_from_slice(from);
    }
    Ok(())
}
