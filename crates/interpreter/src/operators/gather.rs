//! Operators that take positions from a tensor, or give sizes as one.

use arenite_kernels::Unaligned;
use arenite_kernels::ops::gather::{self, Gather, Indices, Patch};
use arenite_kernels::ops::{list::List, walk};
use arenite_model::TensorType::{Float32, Int8};
use bytemuck::{Pod, Zeroable};

use super::checks::{self, MISMATCH};
use super::conversion::FromInt8;
use super::declare::{Listed, kernels};
use crate::compile::{Lowered, Lowering, StepBuilder, Tensor};
use crate::problem::Refusal;

/// The bytes of an element and of an index.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Widths {
    element: u8,
    index: u8,
}

kernels! {
    Pick = 161, [], |p: Listed<Gather, Unaligned<u32>>, band| {
        p.head.run(p.list.as_slice(), band.inputs.whole(1)?, (band.inputs.whole(0)?, band.output.row(0)?))
    };
    WritePatch = 162, [], |p: Listed<Widths, Patch>, band| {
        let (output, starts) = (band.output.row(0)?, Indices { bytes: band.inputs.whole(2)?, width: p.head.index });
        walk::assign(band.inputs.whole(0)?, output)?;
        gather::write_patch(p.list.as_slice(), p.head.element, starts, (band.inputs.whole(1)?, output))
    };
    WriteInPlace = 229, [], |p: Listed<Widths, Patch>, band| {
        let starts = Indices { bytes: band.inputs.whole(1)?, width: p.head.index };
        let buffers = (band.inputs.whole(0)?, &mut *band.states[0]);
        gather::write_patch(p.list.as_slice(), p.head.element, starts, buffers)
    };
    ReadPatch = 163, [], |p: Listed<Widths, Patch>, band| {
        let starts = Indices { bytes: band.inputs.whole(1)?, width: p.head.index };
        let buffers = (band.inputs.whole(0)?, band.output.row(0)?);
        gather::read_patch(p.list.as_slice(), p.head.element, starts, buffers)
    };
    /// Its first parameter is the bytes of an element.
    Sizes = 164, [], |p: Listed<u8, Unaligned<u32>>, band| {
        for (size, output) in walk::lines((p.list.as_slice(), 1), (band.output.row(0)?, p.head.into()))? {
            let size = size.first().map_or(0, |size| u64::from(size.get()));
            walk::assign(walk::part(&size.to_le_bytes(), 0, output.len())?, output)?;
        }
        Ok(())
    };
    BroadcastSizes = 165, [], |width: u8, band| {
        gather::broadcast_shape([band.inputs.whole(0)?, band.inputs.whole(1)?], *width, band.output.row(0)?)
    };
}

fn list_of(sizes: &[u32]) -> List<Unaligned<u32>> {
    sizes.iter().copied().map(Unaligned::new).collect()
}

/// Starts a step that indexes `depth` axes of `table` from `axis` on. The first `batch_axes` of the
/// table and of the indices go together, and `picks` is the shape of what one batch selects.
fn pick<'s, 'a>(
    cx: &'s mut Lowering<'a>,
    [table, indices, output]: [&Tensor<'_>; 3],
    [batch_axes, axis, depth]: [usize; 3],
    picks: &[u32],
) -> Lowered<StepBuilder<'s, 'a>> {
    let shape = table.shape();
    let parts = shape
        .split_at_checked(axis)
        .and_then(|(outer, rest)| Some((outer, rest.split_at_checked(depth)?)));
    let (outer, (indexed, inner)) =
        parts.ok_or(table.damaged("it has fewer axes than are indexed"))?;
    checks::require_squeezed(output, outer.iter().chain(picks).chain(inner).copied())?;
    let gather = Gather {
        blocks_per_batch: checks::count(outer.get(batch_axes..).unwrap_or_default()),
        picks_per_block: checks::count(picks),
        chunk_bytes: checks::count(inner) * checks::width(table),
        index_width: checks::index_width(indices)?,
    };
    Ok(cx.listing::<Pick, _, _>(&gather, &list_of(indexed)).whole(table).whole(indices))
}

pub(super) fn lower_gather(cx: &mut Lowering<'_>) -> Lowered {
    let ((table, output), indices) = (&checks::moved(cx, 2)?, &cx.input(1)?);
    let (shape, index_shape) = (table.shape(), indices.shape());
    let axis = checks::axis(cx.options().get(0, 0i32).into(), shape.len())?;
    let batch_axes = cx.options().get(1, 0i32);
    let batch_axes =
        if batch_axes < 0 { batch_axes + index_shape.len() as i32 } else { batch_axes } as usize;
    let parts = index_shape
        .split_at_checked(batch_axes)
        .filter(|(batch, _)| batch_axes <= axis && shape.starts_with(batch));
    let (_, picks) = parts.ok_or(Refusal::damaged("its batch axes do not match its tensors"))?;
    pick(cx, [table, indices, output], [batch_axes, axis, 1], picks)?.writes(output)
}

pub(super) fn lower_gather_nd(cx: &mut Lowering<'_>) -> Lowered {
    let ((table, output), indices) = (&checks::moved(cx, 2)?, &cx.input(1)?);
    let index_shape = indices.shape();
    let (&depth, picks) = index_shape.split_last().ok_or(indices.damaged(MISMATCH))?;
    pick(cx, [table, indices, output], [0, 0, depth as usize], picks)?.writes(output)
}

pub(super) fn lower_embedding_lookup(cx: &mut Lowering<'_>) -> Lowered {
    let ((indices, output), table) = (&checks::ends(cx, 2)?, &cx.input(1)?);
    let dequantizes = table.element() == Int8 && output.element() == Float32;
    if !dequantizes {
        checks::same_meaning(table, output)?;
    }
    let step = pick(cx, [table, indices, output], [0, 0, 1], &indices.dimensions::<1>()?)?;
    if !dequantizes {
        return step.writes(output);
    }
    let stored = step.writes_temporary(output.elements())?;
    cx.step::<FromInt8>(&table.affine()?).same_rows(stored).writes(output)
}

fn patch_of(
    whole: &Tensor<'_>,
    patch: &Tensor<'_>,
    starts: &Tensor<'_>,
) -> Lowered<(Widths, List<Patch>)> {
    let (shape, part) = (whole.shape(), patch.shape());
    let fits = shape.len() == part.len()
        && shape.iter().zip(&*part).all(|(len, patch_len)| patch_len <= len);
    patch.damaged("it does not fit in the tensor that it is a part of").unless(fits)?;
    starts
        .damaged("it does not have a start for each axis")
        .unless(starts.elements() as usize == shape.len())?;
    let widths =
        Widths { element: checks::width(whole) as u8, index: checks::index_width(starts)? };
    Ok((
        widths,
        shape.iter().zip(&*part).map(|(&len, &patch_len)| Patch { len, patch_len }).collect(),
    ))
}

pub(super) fn lower_update_slice(cx: &mut Lowering<'_>) -> Lowered {
    let ((input, output), patch, starts) = (&checks::alike(cx, 3)?, &cx.input(1)?, &cx.input(2)?);
    checks::same_meaning(input, output)?;
    checks::same_meaning(patch, output)?;
    let (widths, axes) = patch_of(input, patch, starts)?;
    if patch.bytes() != 0 && cx.renews(input, output) {
        let step = cx.listing::<WriteInPlace, _, _>(&widths, &axes).work(patch.bytes().into());
        return step.whole(patch).whole(starts).renews(input, output);
    }
    cx.listing::<WritePatch, _, _>(&widths, &axes)
        .whole(input)
        .whole(patch)
        .whole(starts)
        .writes(output)
}

/// A SLICE whose start the model computes.
pub(super) fn lower_moving_slice(
    cx: &mut Lowering<'_>,
    input: &Tensor<'_>,
    starts: &Tensor<'_>,
    output: &Tensor<'_>,
) -> Lowered {
    let (widths, axes) = patch_of(input, output, starts)?;
    cx.listing::<ReadPatch, _, _>(&widths, &axes).whole(input).whole(starts).writes(output)
}

/// It does not read its input, so that it keeps nothing alive.
pub(super) fn lower_shape(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::ends(cx, 1)?;
    let shape = input.shape();
    checks::require_squeezed(output, [shape.len() as u32])?;
    cx.listing::<Sizes, _, _>(&checks::index_width(output)?, &list_of(&shape)).writes(output)
}

pub(super) fn lower_broadcast_args(cx: &mut Lowering<'_>) -> Lowered {
    let ([left, right], output) = &super::broadcast::operands(cx)?;
    output.require_type(left.element())?;
    let ([left_rank], [right_rank]) = (left.dimensions()?, right.dimensions()?);
    output.require_shape(&[left_rank.max(right_rank)])?;
    cx.step::<BroadcastSizes>(&checks::index_width(output)?).whole(left).whole(right).writes(output)
}
