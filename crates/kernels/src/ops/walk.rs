//! The one loop over the axes of tensors, shared by broadcasts, reductions and strided copies.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::list::List;
use crate::Fault;

/// One axis of a loop over `K` tensors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Axis<const K: usize> {
    pub len: u32,
    /// How far each tensor moves in one step.
    pub strides: [i32; K],
}

impl<const K: usize> Axis<K> {
    /// An axis with one step.
    pub const UNIT: Self = Self { len: 1, strides: [0; K] };
}

/// Axes, outermost first.
pub type Axes<const K: usize> = List<Axis<K>>;

impl<const K: usize> Axes<K> {
    /// Adds an axis inside the others, and merges it with the last if one loop can cover both.
    pub fn push(&mut self, mut len: u32, strides: [i32; K]) {
        if len == 1 {
            return;
        }
        let whole_turn = strides.map(|stride| stride.wrapping_mul(len as i32));
        if let Some(outer) = self.as_slice().last().filter(|outer| { outer.strides } == whole_turn)
        {
            len = len.wrapping_mul(outer.len);
            self.pop();
        }
        self.append(Axis { len, strides });
    }
}

/// The innermost axis, and those around it.
#[inline]
pub fn split<const K: usize>(axes: &[Axis<K>]) -> (Axis<K>, &[Axis<K>]) {
    axes.split_last().map_or((Axis::UNIT, axes), |(inner, outer)| (*inner, outer))
}

/// The offsets of each tensor at every position of `axes`, in order.
///
/// The outermost axis has no end, so the same axes serve a band of any height.
#[inline]
pub fn offsets<const K: usize>(axes: &[Axis<K>]) -> impl Iterator<Item = [i32; K]> {
    let (inner, _) = split(axes);
    let (mut position, mut steps_left, mut offsets) = (0u32, 0, [0; K]);
    core::iter::repeat_with(move || {
        if steps_left == 0 {
            (offsets, steps_left) = (locate(axes, position), inner.len.max(1));
        }
        let current = offsets;
        offsets = advance(offsets, inner.strides, 1);
        (position, steps_left) = (position.wrapping_add(1), steps_left - 1);
        current
    })
}

fn locate<const K: usize>(axes: &[Axis<K>], mut position: u32) -> [i32; K] {
    let mut offsets = [0; K];
    for (depth, axis) in axes.iter().enumerate().rev() {
        let len = if depth == 0 { u32::MAX } else { axis.len.max(1) };
        offsets = advance(offsets, axis.strides, position % len);
        position /= len;
    }
    offsets
}

#[inline(always)]
fn advance<const K: usize>(offsets: [i32; K], strides: [i32; K], steps: u32) -> [i32; K] {
    core::array::from_fn(|k| offsets[k].wrapping_add(strides[k].wrapping_mul(steps as i32)))
}

/// The `len` items from `start`.
#[inline(always)]
pub fn part<T>(items: &[T], start: usize, len: usize) -> Result<&[T], Fault> {
    items.get(span(start, len)).ok_or(Fault::Shape)
}

/// The `len` items from `start`.
#[inline(always)]
pub fn part_mut<T>(items: &mut [T], start: usize, len: usize) -> Result<&mut [T], Fault> {
    items.get_mut(span(start, len)).ok_or(Fault::Shape)
}

/// Piece `index` of `items`, cut into pieces of `len`.
#[inline(always)]
pub fn nth<T>(items: &[T], index: usize, len: usize) -> Result<&[T], Fault> {
    part(items, index.saturating_mul(len), len)
}

/// A range whose end wraps around lies in no slice.
#[inline(always)]
fn span(start: usize, len: usize) -> Range<usize> {
    start..start.wrapping_add(len)
}

/// `input` and `output` in step, in pieces of the given lengths.
#[inline(always)]
pub fn lines<'a, A, B>(
    (input, input_len): (&'a [A], usize),
    (output, output_len): (&'a mut [B], usize),
) -> Result<impl Iterator<Item = (&'a [A], &'a mut [B])>, Fault> {
    let from = input.chunks_exact(input_len.max(1));
    let to = output.chunks_exact_mut(output_len.max(1));
    if from.len() == to.len() { Ok(from.zip(to)) } else { Err(Fault::Shape) }
}

/// Copies between slices of one length.
#[inline(always)]
pub fn assign(from: &[u8], to: &mut [u8]) -> Result<(), Fault> {
    if from.len() != to.len() {
        return Err(Fault::Shape);
    }
    to.copy_from_slice(from);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_merge_only_if_every_tensor_agrees() {
        let mut axes = Axes::default();
        for (len, strides) in [(1, [60, 0]), (3, [20, 0]), (4, [5, 0]), (5, [1, 1])] {
            axes.push(len, strides);
        }
        let merged = [Axis { len: 12, strides: [5, 0] }, Axis { len: 5, strides: [1, 1] }];
        assert_eq!(axes.as_slice(), merged);
    }

    #[test]
    fn the_outermost_axis_never_wraps() {
        let axes = [Axis { len: 2, strides: [10] }, Axis { len: 2, strides: [-1] }];
        assert!(offsets(&axes).take(6).eq([0, -1, 10, 9, 20, 19].map(|offset| [offset])));
    }
}
