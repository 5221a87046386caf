//! Operators that move elements without changing them. Everything here counts bytes.

use bytemuck::{Pod, Zeroable};

use super::elementwise::fill;
use super::walk::{self, Axis};
use crate::Fault;
use crate::target::VECTORS;

/// Transposes a matrix that has `columns` columns of elements `width` bytes wide, with no memory:
/// each cycle of the permutation is rotated once, from its lowest position.
pub fn transpose_in_place(matrix: &mut [u8], columns: usize, width: usize) -> Result<(), Fault> {
    let rows = matrix.len().checked_div(columns.saturating_mul(width)).ok_or(Fault::Shape)?;
    let source_of = |position: usize| position % rows.max(1) * columns + position / rows.max(1);
    for start in 0..rows * columns {
        let mut position = source_of(start);
        while position > start {
            position = source_of(position);
        }
        if position < start {
            continue;
        }
        while let source = source_of(position)
            && source != start
        {
            let places = [position, source].map(|at| at * width..(at + 1) * width);
            let [to, from] = matrix.get_disjoint_mut(places).map_err(|_| Fault::Shape)?;
            to.iter_mut().zip(from).for_each(|(to, from)| core::mem::swap(to, from));
            position = source;
        }
    }
    Ok(())
}

/// Copies a byte for each position of `axes`. Strides and `origins` are those of the source, then
/// of the target.
pub fn strided(
    axes: &[Axis<2>],
    origins: [i32; 2],
    source: &[u8],
    target: &mut [u8],
) -> Result<(), Fault> {
    let total = axes.iter().try_fold(1usize, |total, axis| total.checked_mul(axis.len as usize));
    let total = total.filter(|&total| total <= target.len()).ok_or(Fault::Shape)?;
    let (chunk, axes) = match walk::split(axes) {
        (Axis { len, strides: [1, 1] }, outer) => (len as usize, outer),
        _ => (1, axes),
    };
    let (inner, outer) = walk::split(axes);
    let line_count = total.checked_div(chunk.wrapping_mul(inner.len as usize)).unwrap_or(0);
    for [from, to] in walk::offsets(outer).take(line_count) {
        let starts = [from.wrapping_add(origins[0]), to.wrapping_add(origins[1])];
        // A constant length turns the copy of one element into a load and a store.
        match chunk {
            1 => line(inner, starts, 1, source, target),
            2 => line(inner, starts, 2, source, target),
            4 => line(inner, starts, 4, source, target),
            8 if VECTORS => line(inner, starts, 8, source, target),
            16 if VECTORS => line(inner, starts, 16, source, target),
            32 if VECTORS => line(inner, starts, 32, source, target),
            _ => line(inner, starts, chunk, source, target),
        }?;
    }
    Ok(())
}

#[inline(always)]
fn line(
    Axis { len, strides }: Axis<2>,
    [mut from, mut to]: [i32; 2],
    chunk: usize,
    source: &[u8],
    target: &mut [u8],
) -> Result<(), Fault> {
    for _ in 0..len {
        let piece = walk::part(source, from as usize, chunk)?;
        walk::assign(piece, walk::part_mut(target, to as usize, chunk)?)?;
        (from, to) = (from.wrapping_add(strides[0]), to.wrapping_add(strides[1]));
    }
    Ok(())
}

/// Copies `source`, cut into `blocks` pieces, to the same place in each of the blocks of `target`.
/// Returns the place that follows.
pub fn interleave(
    blocks: u32,
    source: &[u8],
    target: &mut [u8],
    place: usize,
) -> Result<usize, Fault> {
    let [piece, block] = [source.len(), target.len()].map(|len| len / blocks.max(1) as usize);
    let axes = [
        Axis { len: blocks, strides: [piece as i32, block as i32] },
        Axis { len: piece as u32, strides: [1, 1] },
    ];
    strided(&axes, [0, place as i32], source, target)?;
    Ok(place.saturating_add(piece))
}

/// Drops the oldest bytes, at the start of `history`, to make room for `newest` at its end.
pub fn push(history: &mut [u8], newest: &[u8]) -> Result<(), Fault> {
    let kept = history.len().checked_sub(newest.len()).ok_or(Fault::Shape)?;
    history.copy_within(newest.len().., 0);
    walk::assign(newest, walk::part_mut(history, kept, newest.len())?)
}

/// Fills each `chunk` of `target` with the chunk of `source` that `pick` names, or with `filler`.
#[inline(always)]
pub(super) fn pick_chunks(
    (source, target): (&[u8], &mut [u8]),
    chunk: usize,
    filler: &[u8],
    mut pick: impl FnMut(u32) -> Result<Option<u32>, Fault>,
) -> Result<(), Fault> {
    for (index, to) in target.chunks_exact_mut(chunk.max(1)).enumerate() {
        match pick(index as u32)? {
            Some(from) => walk::assign(walk::nth(source, from as usize, chunk)?, to)?,
            None => fill(filler, to),
        }
    }
    Ok(())
}

/// One axis of MIRROR_PAD.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Mirror {
    pub before: u32,
    pub len: u32,
    pub padded_len: u32,
}

impl Mirror {
    /// The input position that output `position` shows. With `skip_edge`, the edge is not repeated.
    #[inline]
    pub fn source(self, position: u32, skip_edge: bool) -> u32 {
        let (position, len) = (position.wrapping_sub(self.before) as i32, self.len as i32);
        let skip = i32::from(skip_edge);
        (match position {
            ..0 => (!position).wrapping_add(skip),
            _ if position >= len => {
                len.wrapping_mul(2).wrapping_sub(position).wrapping_sub(1 + skip)
            }
            _ => position,
        }) as u32
    }
}

/// Mirrors along `axes`, inside of which `chunk` bytes lie together.
pub fn mirror(
    axes: &[Mirror],
    skip_edge: bool,
    chunk: usize,
    buffers: (&[u8], &mut [u8]),
) -> Result<(), Fault> {
    pick_chunks(buffers, chunk, &[], |mut rest| {
        let (mut from, mut stride) = (0u32, 1u32);
        for axis in axes.iter().rev() {
            let position = split_off(&mut rest, axis.padded_len);
            from = from.wrapping_add(axis.source(position, skip_edge).wrapping_mul(stride));
            stride = stride.wrapping_mul(axis.len);
        }
        Ok(Some(from))
    })
}

/// Takes the innermost coordinate, along an axis of `len`, off a flat index.
#[inline]
fn split_off(index: &mut u32, len: u32) -> u32 {
    let coordinate = *index % len.max(1);
    *index /= len.max(1);
    coordinate
}

/// How SPACE_TO_BATCH_ND deals an image's pixels out to tiles. Pairs are for height and width.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Phases {
    pub images: u32,
    pub image_size: [u32; 2],
    pub tile_size: [u32; 2],
    pub block: [u32; 2],
    /// The margin before the image.
    pub before: [u32; 2],
    pub pixel_bytes: u32,
}

impl Phases {
    pub fn to_batch(self, filler: &[u8], buffers: (&[u8], &mut [u8])) -> Result<(), Fault> {
        let Self { image_size, tile_size, block, before, .. } = self;
        pick_chunks(buffers, self.pixel_bytes as usize, filler, |mut rest| {
            let [x, y] = [1, 0].map(|axis| split_off(&mut rest, tile_size[axis]));
            let [image, phase_x] = [self.images, block[1]].map(|len| split_off(&mut rest, len));
            let y = flat(y, [(block[0], rest)]).wrapping_sub(before[0]);
            let x = flat(x, [(block[1], phase_x)]).wrapping_sub(before[1]);
            let inside = y < image_size[0] && x < image_size[1];
            Ok(inside.then(|| flat(image, [(image_size[0], y), (image_size[1], x)])))
        })
    }

    pub fn to_space(self, buffers: (&[u8], &mut [u8])) -> Result<(), Fault> {
        let Self { image_size, tile_size, block, before, .. } = self;
        pick_chunks(buffers, self.pixel_bytes as usize, &[], |mut image| {
            let [mut x, mut y] = [1, 0]
                .map(|axis| split_off(&mut image, image_size[axis]).wrapping_add(before[axis]));
            let (phase_y, phase_x) = (split_off(&mut y, block[0]), split_off(&mut x, block[1]));
            let tile = flat(phase_y, [(block[1], phase_x), (self.images, image)]);
            Ok(Some(flat(tile, [(tile_size[0], y), (tile_size[1], x)])))
        })
    }
}

/// The flat index of a position, from its outermost coordinate and each inner length and coordinate.
#[inline]
pub(super) fn flat<const N: usize>(outermost: u32, inner: [(u32, u32); N]) -> u32 {
    inner.iter().fold(outermost, |index, &(len, at)| index.wrapping_mul(len).wrapping_add(at))
}
