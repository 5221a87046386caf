//! Operators that fold along axes: reductions, ARG_MAX and ARG_MIN, CUMSUM and ADD_N.

use bytemuck::{Pod, Zeroable};

use super::number::{Affine, Integer, Narrow};
use super::walk::{self, Axis};
use crate::multiplier::Multiplier;
use crate::{Clamp, Fault, Unaligned};

/// Folds each element of `input` into one of `totals`, in order.
///
/// Strides count totals: 0 on an axis that is reduced, and 0 or 1 on the innermost.
#[inline(always)]
pub fn accumulate<T: Pod, A: Pod>(
    axes: &[Axis<1>],
    input: &[u8],
    totals: &mut [u8],
    fold: impl Fn(A, T) -> A,
) -> Result<(), Fault> {
    let (input, totals) = (Unaligned::<T>::slice(input), Unaligned::<A>::slice_mut(totals));
    let (inner, outer) = walk::split(axes);
    let line_len = if outer.is_empty() { input.len() } else { inner.len as usize };
    for (line, [start]) in input.chunks(line_len.max(1)).zip(walk::offsets(outer)) {
        if { inner.strides } == [0] {
            let total = totals.get_mut(start as usize).ok_or(Fault::Shape)?;
            total.set(line.iter().fold(total.get(), |total, x| fold(total, x.get())));
        } else {
            let totals = walk::part_mut(totals, start as usize, line.len())?;
            totals
                .iter_mut()
                .zip(line)
                .for_each(|(total, x)| total.set(fold(total.get(), x.get())));
        }
    }
    Ok(())
}

/// Turns a sum of stored integers into a quantized sum or mean.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Total {
    /// What the sum starts from: it takes the zero point off every term.
    pub start: i32,
    pub output: Narrow,
}

impl Total {
    pub fn sum(input: Affine, output: Affine, terms: u32, range: Clamp) -> Self {
        Self {
            start: input.zero.wrapping_mul(terms as i32).wrapping_neg(),
            output: Narrow::within(input.wide_scale() / output.wide_scale(), output.zero, range),
        }
    }

    /// The mean. The division goes into the multiplier, and is truncated there.
    #[must_use]
    pub fn divided_by(mut self, terms: u32) -> Self {
        let (Multiplier { mantissa, shift }, terms) = (self.output.multiplier, terms.max(1));
        let bits = (terms.ilog2() as i32).min(shift.saturating_add(31)).max(0);
        let mantissa = (u64::from(mantissa as u32) << bits) / u64::from(terms);
        self.output.multiplier = Multiplier { mantissa: mantissa as i32, shift: shift - bits };
        self
    }
}

/// A tensor seen as blocks of `len` steps along an axis, with `inner` elements in each step.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Along {
    pub len: u32,
    pub inner: u32,
}

impl Along {
    fn block(self) -> usize {
        (self.len as usize).saturating_mul(self.inner as usize)
    }

    fn step(self) -> usize {
        self.inner.max(1) as usize
    }

    /// The first position along the axis whose element no other `beats`, as an integer of `width`
    /// bytes.
    #[inline(always)]
    pub fn arg_best<T: Pod>(
        self,
        input: &[u8],
        (output, width): (&mut [u8], usize),
        beats: impl Fn(T, T) -> bool,
    ) -> Result<(), Fault> {
        let input = (Unaligned::<T>::slice(input), self.block());
        for (block, places) in walk::lines(input, (output, self.step().saturating_mul(width)))? {
            for (column, place) in places.chunks_mut(width.max(1)).enumerate() {
                let candidates = block.iter().skip(column).step_by(self.step()).map(Unaligned::get);
                let best =
                    candidates.enumerate().reduce(|a, b| if beats(b.1, a.1) { b } else { a });
                let position = best.map_or(0, |(position, _)| position as u64);
                place.iter_mut().zip(position.to_le_bytes()).for_each(|(to, byte)| *to = byte);
            }
        }
        Ok(())
    }

    /// Running totals along the axis.
    #[inline(always)]
    pub fn scan<T: Pod, A: Copy + Default>(
        self,
        direction: Direction,
        (input, output): (&[u8], &mut [u8]),
        add: impl Fn(A, T) -> A,
        finish: impl Fn(A) -> T,
    ) -> Result<(), Fault> {
        let (input, output) = (Unaligned::<T>::slice(input), Unaligned::<T>::slice_mut(output));
        for (from, to) in walk::lines((input, self.block()), (output, self.block()))? {
            for column in 0..self.step().min(from.len()) {
                let mut pairs = from.iter().zip(to.iter_mut()).skip(column).step_by(self.step());
                let mut total = A::default();
                while let Some((x, y)) =
                    if direction.reverse == 0 { pairs.next() } else { pairs.next_back() }
                {
                    let before = total;
                    total = add(total, x.get());
                    y.set(finish(if direction.exclusive == 0 { total } else { before }));
                }
            }
        }
        Ok(())
    }
}

/// The two flags of CUMSUM.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Direction {
    pub exclusive: u8,
    pub reverse: u8,
}

/// Sums of int8 terms that share a quantization, for CUMSUM and ADD_N.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Series {
    output: Narrow,
    input_zero: i8,
}

impl Series {
    pub fn new(input: Affine, output: Affine) -> Self {
        let factor = input.wide_scale() / output.wide_scale();
        Self {
            output: Narrow::new::<i8>(factor, output.zero),
            input_zero: i8::saturate(input.zero),
        }
    }

    #[inline(always)]
    pub fn add(self, total: i32, term: i8) -> i32 {
        total.saturating_add(term.above(self.input_zero))
    }

    /// TFLM scales a total with 19 bits added, and overflows past 4,096 steps. A larger total gets
    /// as many bits as fit.
    #[inline]
    pub fn finish(self, total: i32) -> i8 {
        let bits = ((total ^ total >> 31).leading_zeros() as i32 - 1).min(19);
        let Multiplier { mantissa, shift } = self.output.multiplier;
        let shift = shift.saturating_sub(bits);
        let total = crate::fixed::saturating_shift_left(total << bits, shift);
        self.output.store(Multiplier { mantissa, shift: shift.min(0) }.apply(total))
    }
}
