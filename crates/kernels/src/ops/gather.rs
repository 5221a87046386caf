//! Operators that take positions from a tensor: the GATHER family and DYNAMIC_UPDATE_SLICE.

use bytemuck::{Pod, Zeroable};

use super::copy::{self, flat, pick_chunks};
use super::walk::{self, Axes};
use crate::{Fault, Unaligned};

/// A list of int32 or int64 numbers.
#[derive(Clone, Copy, Debug)]
pub struct Indices<'a> {
    pub bytes: &'a [u8],
    /// 4 or 8.
    pub width: u8,
}

impl Indices<'_> {
    #[inline]
    pub fn get(self, position: usize) -> Result<i64, Fault> {
        match self.width {
            4 => Unaligned::<i32>::slice(self.bytes).get(position).map(|index| index.get().into()),
            _ => Unaligned::<i64>::slice(self.bytes).get(position).map(Unaligned::get),
        }
        .ok_or(Fault::Shape)
    }
}

/// Picks chunks from each block of a table. The blocks of one batch use the same indices.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Gather {
    pub blocks_per_batch: u32,
    pub picks_per_block: u32,
    pub chunk_bytes: u32,
    pub index_width: u8,
}

impl Gather {
    /// Each pick takes one index for each of `dims`, the axes of a block. An index outside its axis
    /// gives [`Fault::Index`].
    pub fn run(
        self,
        dims: &[Unaligned<u32>],
        indices: &[u8],
        buffers: (&[u8], &mut [u8]),
    ) -> Result<(), Fault> {
        let indices = Indices { bytes: indices, width: self.index_width };
        let picks = self.picks_per_block.max(1);
        pick_chunks(buffers, self.chunk_bytes as usize, &[], |chunk| {
            let block = chunk / picks;
            let pick = flat(block / self.blocks_per_batch.max(1), [(picks, chunk % picks)]);
            let (mut from, first) = (block, (pick as usize).saturating_mul(dims.len()));
            for (axis, len) in dims.iter().map(Unaligned::get).enumerate() {
                let index = u32::try_from(indices.get(first.saturating_add(axis))?).ok();
                from = flat(from, [(len, index.filter(|&index| index < len).ok_or(Fault::Index)?)]);
            }
            Ok(Some(from))
        })
    }
}

/// One axis of a tensor, and of a patch in it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Patch {
    pub len: u32,
    pub patch_len: u32,
}

/// Writes a patch, with elements of `width` bytes, into a tensor. Starts are clamped so that it fits.
pub fn write_patch(
    dims: &[Patch],
    width: u8,
    starts: Indices<'_>,
    (patch, whole): (&[u8], &mut [u8]),
) -> Result<(), Fault> {
    let (axes, origin, _) = place(dims, width, starts, [patch.len(), whole.len()], |pair| pair)?;
    copy::strided(axes.as_slice(), [0, origin], patch, whole)
}

/// Reads a patch out of a tensor. One that does not lie inside gives [`Fault::Index`].
pub fn read_patch(
    dims: &[Patch],
    width: u8,
    starts: Indices<'_>,
    (whole, patch): (&[u8], &mut [u8]),
) -> Result<(), Fault> {
    match place(dims, width, starts, [patch.len(), whole.len()], |[a, b]| [b, a])? {
        (axes, origin, true) => copy::strided(axes.as_slice(), [origin, 0], whole, patch),
        _ => Err(Fault::Index),
    }
}

/// The axes of a copy, the patch's first byte in the tensor, and whether no start was clamped.
/// `order` turns the strides of the patch and the tensor into those of the source and the target.
fn place(
    dims: &[Patch],
    width: u8,
    starts: Indices<'_>,
    bytes: [usize; 2],
    order: fn([i32; 2]) -> [i32; 2],
) -> Result<(Axes<2>, i32, bool), Fault> {
    let (mut axes, mut origin, mut fits) = (Axes::default(), 0u32, true);
    let mut strides = bytes.map(|bytes| bytes as u32);
    for (axis, dim) in dims.iter().enumerate() {
        strides = [strides[0] / dim.patch_len.max(1), strides[1] / dim.len.max(1)];
        let wanted = starts.get(axis)?;
        let start = wanted.max(0).min(dim.len.saturating_sub(dim.patch_len).into());
        origin = origin.wrapping_add((start as u32).wrapping_mul(strides[1]));
        fits &= start == wanted;
        axes.push(dim.patch_len, order(strides.map(|stride| stride as i32)));
    }
    axes.push(width.into(), [1, 1]);
    Ok((axes, origin as i32, fits))
}

/// The shape that two shapes broadcast to, or [`Fault::Domain`] if they do not.
pub fn broadcast_shape(shapes: [&[u8]; 2], width: u8, output: &mut [u8]) -> Result<(), Fault> {
    let size = usize::from(width.max(1));
    for (from_end, to) in output.rchunks_exact_mut(size).enumerate() {
        let [a, b] = shapes.map(|bytes| match (bytes.len() / size).checked_sub(from_end + 1) {
            Some(axis) => Indices { bytes, width }.get(axis),
            None => Ok(1),
        });
        let len = match (a?, b?) {
            (1, len) | (len, 1) => len,
            (a, b) if a == b => a,
            _ => return Err(Fault::Domain),
        };
        walk::assign(walk::part(&len.to_le_bytes(), 0, size)?, to)?;
    }
    Ok(())
}
