//! Outputs that are never held twice, and those that are never held at all.
//!
//! A detector ends in a concatenation of its heads, often followed by a QUANTIZE. Here each head
//! goes through that last map by itself, and on into the output or to the caller. The steps that
//! did so for the whole stay, and are dropped later if nothing else reads them.

use core::ops::Range;

use super::context::Lowering;
use super::step::StepBuilder;
use super::tensor::{Lowered, Slot, Tensor};
use crate::compile::graph::{Access, Action, Constraint, Node, Source, Storage};
use crate::compile::ids::{Id, ValueId};
use crate::kernel::{Duplicate, Kernel};

/// The most parameters of a map that is repeated for each part. None has more.
const MAP_WORDS: usize = 8;

/// How an output was made.
struct Origin {
    /// The node that mapped each element of the concatenation, if one did.
    map: Option<Node>,
    /// The nodes that copied its parts.
    parts: Range<usize>,
    /// The bytes of the concatenation, and those of the output.
    sizes: [u32; 2],
}

impl<'a> Lowering<'a> {
    /// A value that holds `tensor`, and that was not made from a concatenation as large.
    pub(super) fn without_concatenation(
        &mut self,
        tensor: &Tensor<'_>,
        value: ValueId,
    ) -> Lowered<ValueId> {
        if !self.mapped_parts.may_hold(tensor.index) {
            return Ok(value);
        }
        let Some(origin) = self.origin_of(tensor, value).filter(|it| it.map.is_some()) else {
            return Ok(value);
        };
        let output = self.new_value(tensor.bytes());
        self.draft.share(output);
        for part in origin.parts.clone() {
            let (input, place) = self.part(&origin, part);
            let step = self.map_like(origin.map, input).at(place.start).labelled(tensor.index);
            step.finish(output, place.len() as u32, true)?;
        }
        Ok(output)
    }

    /// Hands `tensor` to the caller in pieces, as its output number `position`.
    pub(super) fn send(
        &mut self,
        tensor: &Tensor<'_>,
        value: ValueId,
        position: u8,
    ) -> Lowered<ValueId> {
        let output = self.draft.new_value(tensor.bytes(), Storage::CallerOutput(position));
        self.draft.share(output);
        let origin =
            self.origin_of(tensor, value).filter(|_| self.may_come_from_parts(tensor.index));
        for part in origin.as_ref().map_or(0..1, |origin| origin.parts.clone()) {
            let whole = Slot { source: Some(Source::Value(value)), ..tensor.into() };
            let (mut piece, place) =
                origin.as_ref().map_or((whole, 0..whole.bytes), |origin| self.part(origin, part));
            let (map, bytes) = (origin.as_ref().and_then(|origin| origin.map), place.len() as u32);
            // A piece is always lent from the arena.
            let source = self.value_of(piece).ok().filter(|_| !piece.is_constant());
            if map.is_some()
                || !source.and_then(|id| self.draft.value(id)).is_some_and(|it| it.is_in_arena())
            {
                piece = self.map_like(map, piece).writes_temporary(bytes)?;
            }
            self.looked_back = true;
            let step = self.step_that(Action::Send).rows(piece.rows).same_rows(piece);
            step.at(place.start).labelled(tensor.index).finish(output, bytes, true)?;
        }
        Ok(output)
    }

    /// A dry run cannot tell, and makes up the origin that takes most room.
    fn origin_of(&self, tensor: &Tensor<'_>, value: ValueId) -> Option<Origin> {
        let draft = &self.draft;
        if draft.is_dry() {
            let map = Some(Node::new(copy(MAP_WORDS as u8), self.origin));
            return Some(Origin {
                map,
                parts: 0..self.most_parts.max(1),
                sizes: [tensor.bytes(); 2],
            });
        }
        let input_of =
            |node: &Node| draft.inputs.filled().get(node.inputs()).and_then(<[_]>::first);
        let is_map = |node: &&Node| {
            let is_small = node.params().is_some_and(|params| params.len() <= 4 * MAP_WORDS);
            let maps = input_of(node)
                .is_some_and(|it| matches!(it.access(), Access::Map | Access::Convert));
            maps && is_small && node.details.is_none() && !node.has_effect()
        };
        let map = draft.writer_of(value).filter(is_map).copied();
        let joined = map.map_or(Some(value), |map| input_of(&map)?.value())?;
        let (nodes, whole) = (draft.nodes.filled(), draft.value(joined).filter(|it| it.is_shared)?);
        let end = whole.life.last_write?.index() + 1;
        let count =
            nodes[..end].iter().rev().take_while(|node| node.output == Some(joined)).count();
        // A variable may have changed since it was copied.
        let is_steady = |node: &Node| {
            let source = input_of(node).and_then(|input| draft.value(input.value()?));
            !node.has_effect() && source.is_none_or(|value| value.storage != Storage::Variable)
        };
        let (parts, sizes) = (end - count..end, [whole.bytes, tensor.bytes()]);
        nodes[parts.clone()].iter().all(is_steady).then_some(Origin { map, parts, sizes })
    }

    /// What one part was copied from, and its place in the output.
    fn part(&self, origin: &Origin, part: usize) -> (Slot, Range<u32>) {
        let ([from, to], draft) = (origin.sizes, &self.draft);
        let Some(node) = draft.nodes.filled().get(part) else {
            // A part that does not start its output takes more room.
            return (Slot::new(Source::Value(ValueId::new(0)), from), 1..to.saturating_add(1));
        };
        let input = draft.inputs.filled()[node.inputs().start];
        let offset = node.details.map_or(0, |id| draft.details.filled()[id].part_offset);
        let scaled = |bytes: u32| (u64::from(bytes) * u64::from(to) / u64::from(from)) as u32;
        let slot = Slot { rows: node.rows, ..Slot::new(input.source(), input.bytes()) };
        (slot, scaled(offset)..scaled(offset + input.bytes()))
    }

    /// Starts a step that does to `input` what `map` did to its own, or else copies it.
    fn map_like(&mut self, map: Option<Node>, input: Slot) -> StepBuilder<'_, 'a> {
        let Node { mut action, origin, lookup, .. } =
            map.unwrap_or(Node::new(copy(0), self.origin));
        if let Action::Kernel { constraint, words, params, .. } = &mut action {
            let (table, len) = (&mut self.draft.data.params, 4 * usize::from(*words));
            let (from, to) = (*params as usize, table.reserve(len));
            if table.is_whole() {
                table.filled_mut().copy_within(from..from + len, to);
            }
            (*constraint, *params) = (Constraint::None, to as u32);
        }
        self.looked_back = true;
        self.step_that(action).from(origin).lookup(lookup).rows(input.rows).each_element(input)
    }
}

fn copy(words: u8) -> Action {
    Action::Kernel { id: Duplicate::ID, constraint: Constraint::None, words, params: 0 }
}
