//! Expands constants that the file stores sparsely, as pruned models have their weights.
//!
//! The stored values are the leaves of a tree with a level for each axis, in a stated order. A level
//! is dense, or lists the children of each node. An axis that is cut into blocks has two levels.

use std::borrow::Cow;

use arenite::Builtin;
use arenite::model::{RawTable, limits::RANK, slot};

use super::graph::{Graph, Tensor};

/// The slots of the schema's `SparsityParameters`.
const TRAVERSAL_ORDER: u8 = 0;
const BLOCK_MAP: u8 = 1;
const LEVELS: u8 = 2;

/// Those of a level, its `DimensionMetadata`. The last two are the types of unions.
const FORMAT: u8 = 0;
const DENSE_SIZE: u8 = 1;
const SEGMENTS: u8 = 2;
const INDICES: u8 = 4;

/// Of all expanded constants together.
const MOST_BYTES: usize = 1 << 26;

/// Replaces the sparse constants that operators read, and drops each DENSIFY. Returns whether there
/// was any. It leaves those that make no sense or are too large.
pub(super) fn densify(graphs: &mut [Graph<'_>]) -> bool {
    let (mut room, mut has_any) = (MOST_BYTES, false);
    for Graph { tensors, operators, .. } in graphs {
        operators.retain(|operator| {
            for &input in operator.inputs.iter().flatten() {
                let Some(data) = expanded(&tensors[input], &mut room) else { continue };
                (tensors[input].data, has_any) = (data.into(), true);
            }
            let (Builtin::DENSIFY, &[Some(from)], &[to]) =
                (operator.builtin, &operator.inputs[..], &operator.outputs[..])
            else {
                return true;
            };
            let Ok([from, to]) = tensors.get_disjoint_mut([from, to]) else { return true };
            let is_known = matches!(from.data, Cow::Owned(_))
                && (from.element, &from.shape) == (to.element, &to.shape);
            if let (true, Some(source)) = (is_known, from.source) {
                to.data = std::mem::replace(from, Tensor::read(source)).data;
            }
            !is_known
        });
    }
    has_any
}

/// All the values of a tensor that is still sparse. Even a failure takes its `room`, which so
/// limits the time too.
fn expanded(tensor: &Tensor<'_>, room: &mut usize) -> Option<Vec<u8>> {
    let ((table, _), stored) = (tensor.source.filter(|_| tensor.is_sparse())?, &tensor.data);
    let (sparsity, width) = (table.table(slot::tensor::SPARSITY)?, tensor.element.bits() / 8);
    let bytes = Some(tensor.bytes()).filter(|&bytes| bytes != 0)?;
    *room = room.checked_sub(bytes)?;
    let positions = positions(sparsity, &tensor.shape, tensor.elements())?;
    let (mut data, values) = (vec![0; bytes], stored.get(..positions.len() * width)?);
    for (position, value) in positions.into_iter().zip(values.chunks_exact(width)) {
        data.chunks_exact_mut(width).nth(position as usize)?.copy_from_slice(value);
    }
    Some(data)
}

/// Where each stored value lies among the `elements` of a tensor of this `shape`.
fn positions(sparsity: RawTable<'_>, shape: &[u32], elements: usize) -> Option<Vec<u32>> {
    let (order, blocked_axes) =
        (sparsity.list::<u32>(TRAVERSAL_ORDER), sparsity.list::<u32>(BLOCK_MAP));
    let levels: Vec<_> = order.iter().zip(sparsity.tables(LEVELS)).take(2 * RANK).collect();
    if levels.len() != shape.len() + blocked_axes.len() {
        return None;
    }
    // Numbers past the rank name the levels inside the blocks.
    let blocked_axis = |number: u32| blocked_axes.get((number as usize).checked_sub(shape.len())?);
    let block_size = |axis| {
        let inner = levels.iter().find(|(number, _)| blocked_axis(*number) == Some(axis));
        inner.map_or(1, |(_, level)| level.get::<u32>(DENSE_SIZE))
    };
    let mut positions = vec![0u32];
    for &(number, level) in &levels {
        let (axis, step) = blocked_axis(number).map_or((number, block_size(number)), |it| (it, 1));
        let (size, inner) = shape.get(axis as usize..)?.split_first()?;
        let (stride, is_dense) = (inner.iter().product::<u32>(), level.get::<u8>(FORMAT) == 0);
        let mut children = Vec::new();
        for (node, &start) in positions.iter().enumerate() {
            let entries = match is_dense {
                true => 0..level.get(DENSE_SIZE),
                false => number_in(level, SEGMENTS, node)?..number_in(level, SEGMENTS, node + 1)?,
            };
            for entry in entries {
                let index =
                    if is_dense { entry } else { number_in(level, INDICES, entry as usize)? };
                let index = index.checked_mul(step).filter(|index| index < size)?;
                children.push(start.checked_add(index * stride)?);
                if children.len() > elements {
                    return None;
                }
            }
        }
        positions = children;
    }
    Some(positions)
}

/// An entry of the `SparseIndexVector` whose type is in `slot`.
fn number_in(level: RawTable<'_>, slot: u8, index: usize) -> Option<u32> {
    let list = level.table(slot + 1)?;
    match level.get::<u8>(slot) {
        1 => list.list::<u32>(0).get(index),
        2 => list.list::<u16>(0).get(index).map(u32::from),
        3 => list.list::<u8>(0).get(index).map(u32::from),
        _ => None,
    }
}
