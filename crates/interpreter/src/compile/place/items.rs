//! Lists the buffers that a schedule needs, each with its lifetime and the bytes moved in it.
//!
//! Node `n` runs at time `2n + 1`. The even times between are the cuts, where tensors are moved.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::rooms::Rooms;
use crate::compile::carve::Filling;
use crate::compile::cost::{Fixed, Prices};
use crate::compile::graph::{Extra, Graph, NONE, Node, Pin, Value};
use crate::compile::schedule::Policy;
use crate::program::{Region, padded};

pub(super) const NO_ITEM: u32 = u32::MAX;
pub(crate) const NOWHERE: u8 = u8::MAX;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Item {
    /// A multiple of 16.
    pub bytes: u32,
    pub traffic: u32,
    pub start: u32,
    pub end: u32,
    pub offset: u32,
    pub memory: u8,
    pub pin: Pin,
    /// For a staged copy, which may be left out: a bit for each memory in which it pays.
    pub pays_in: u8,
    /// 1 if the scheduler counted on it being in a near memory.
    pub near: u8,
}

impl Item {
    pub(super) fn is_optional(&self) -> bool {
        self.pays_in != 0
    }

    pub(super) fn times(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

pub(super) struct Lister<'i, 'l, 'a> {
    pub items: Filling<'i, Item>,
    pub graph: &'l mut Graph<'a>,
    pub rooms: &'l Rooms,
    pub prices: &'l Prices,
    pub policy: Option<&'l Policy>,
    /// For every buffer that has no pin of its own. Without one, no pin counts.
    pub default_pin: Option<Pin>,
    /// Room for items that are staged copies or joint buffers.
    pub spare: usize,
}

fn during(nodes: Range<usize>) -> Range<u32> {
    2 * nodes.start as u32 + 1..2 * nodes.end as u32
}

impl Lister<'_, '_, '_> {
    /// Lists the items, and leaves each one's number in the value or node that it belongs to.
    #[inline(never)]
    pub(super) fn list(&mut self) {
        // Only a joint buffer that is larger than its output is one item more than its values.
        let is_extra = |node: &&Node| {
            let bytes =
                |id: u16| self.graph.values.get(usize::from(id)).map(|value| padded(value.bytes));
            bytes(node.overwrites).map(|input| input + u64::from(node.lead)) > bytes(node.output)
        };
        self.spare = self.spare.saturating_sub(self.graph.nodes.iter().filter(is_extra).count());
        for id in 0..self.graph.values.len() {
            let value = self.graph.values[id];
            if value.is_placed() {
                let given = value.flags.has(Value::GIVEN);
                let item = if given { self.add_whole(&value, 0) } else { NO_ITEM };
                self.graph.values[id].offset = item;
            }
        }
        let mut first = 0;
        while first < self.graph.nodes.len() {
            let segment = self.graph.segment_of(first);
            first = segment.end;
            let overwriting = segment.clone().find(|&n| self.graph.nodes[n].overwrites != NONE);
            let joint = overwriting.map(|writer| (writer, self.add_joint(writer, &segment)));
            for index in segment.clone() {
                self.add_node(index, &segment, joint);
            }
        }
    }

    fn add(&mut self, bytes: u64, times: Range<u32>, pin: Pin, near: bool) -> u32 {
        let bytes = bytes.min(u64::from(u32::MAX - 15)) as u32;
        let (pin, near) = (self.effective(pin), (near && self.policy.is_some()).into());
        let item = Item { bytes, pin, near, memory: NOWHERE, ..Item::zeroed() };
        self.items.push(Item { start: times.start, end: times.end, ..item }) as u32
    }

    fn effective(&self, pin: Pin) -> Pin {
        self.default_pin.map(|default| pin.or(default)).unwrap_or_default()
    }

    fn add_whole(&mut self, value: &Value, start: u32) -> u32 {
        let near = self.policy.is_some_and(|policy| policy.is_near(value));
        self.add(padded(value.bytes), start..self.end_of(value), value.pin, near)
    }

    fn end_of(&self, value: &Value) -> u32 {
        if value.flags.has(Value::RESULT) || self.graph.nodes.is_empty() {
            2 * self.graph.nodes.len() as u32 + 1
        } else if value.readers == 0 && value.born == NONE {
            1
        } else {
            during(self.graph.segment_of(value.dies.into())).end
        }
    }

    fn item(&mut self, id: u32) -> &mut Item {
        &mut self.items.filled_mut()[id as usize]
    }

    fn count(&mut self, id: u32, bytes: u64) {
        let item = self.item(id);
        item.traffic = u32::try_from(u64::from(item.traffic) + bytes).unwrap_or(u32::MAX);
    }

    /// Adds the buffer that an output shares with the input that it overwrites. Wherever it can,
    /// that buffer is also the home of one or both, which saves moving them.
    fn add_joint(&mut self, writer: usize, segment: &Range<usize>) -> u32 {
        let node = self.graph.nodes[writer];
        let input = self.graph.values[usize::from(node.overwrites)];
        let output = self.graph.values[usize::from(node.output)];
        let bytes = (u64::from(node.lead) + padded(input.bytes)).max(padded(output.bytes));
        let (times, pin) = (during(segment.clone()), self.effective(input.pin.or(output.pin)));

        let home = *self.item(input.offset);
        let written_in_place = segment.start == 0;
        let stays = node.lead == 0 && u64::from(home.bytes) == bytes && home.pin.agrees(pin);
        let joint = if written_in_place || stays {
            let item = self.item(input.offset);
            (item.bytes, item.end, item.pin) = (bytes as u32, times.end, pin.or(item.pin));
            input.offset
        } else {
            self.item(input.offset).end = home.end.min(times.start);
            let joint = self.add(bytes, times.clone(), pin, true);
            self.count(input.offset, input.bytes.into());
            self.count(joint, input.bytes.into());
            joint
        };

        let next =
            (segment.end < self.graph.nodes.len()).then(|| self.graph.segment_of(segment.end));
        let handed_on = next.clone().is_some_and(|next| {
            self.graph.nodes[next].iter().any(|later| later.overwrites == node.output)
        });
        let output_home = if next.is_none() || padded(output.bytes) == bytes {
            self.item(joint).end = self.end_of(&output);
            joint
        } else if handed_on {
            joint
        } else {
            let home = self.add_whole(&output, times.end);
            self.count(joint, output.bytes.into());
            self.count(home, output.bytes.into());
            home
        };
        self.graph.values[usize::from(node.output)].offset = output_home;
        let node = &mut self.graph.nodes[writer];
        node.flags.set(Node::MOVES_IN, joint != input.offset);
        node.flags.set(Node::MOVES_OUT, joint != output_home);
        joint
    }

    fn add_node(&mut self, index: usize, segment: &Range<usize>, joint: Option<(usize, u32)>) {
        let node = self.graph.nodes[index];
        let bands = node.bands(node.start, self.graph.nodes[segment.start].tick);
        let in_joint = joint.map(|(writer, item)| (self.graph.nodes[writer], item));
        let item_of = |id: u32, value: &Value| match in_joint {
            Some((writer, item)) if [writer.output, writer.overwrites].contains(&(id as u16)) => {
                item
            }
            _ => value.offset,
        };

        if let Some(mut value) = self.graph.output_of(&node).copied().filter(Value::is_placed) {
            if value.offset == NO_ITEM {
                value.offset = if value.flags.has(Value::RING) {
                    let fleeting = value.flags.has(Value::FLEETING);
                    let nodes =
                        if fleeting { index..usize::from(value.dies) + 1 } else { segment.clone() };
                    self.add(padded(value.stored), during(nodes), value.pin, true)
                } else {
                    self.add_whole(&value, during(segment.clone()).start)
                };
                self.graph.values[usize::from(node.output)].offset = value.offset;
            }
            self.count(item_of(node.output.into(), &value), node.bytes_written(&value).into());
        }
        for position in node.inputs() {
            let input = self.graph.inputs[position];
            if let Some(value) = self.graph.source(&input).filter(|value| value.is_placed()) {
                self.count(item_of(input.offset, value), self.graph.bytes_read(&node, &input));
            }
        }

        let mut extras = [NO_ITEM; 4];
        for (extra, bytes, nodes) in [
            (Extra::Scratch, padded(node.scratch), index..index + 1),
            (Extra::Held, node.held_bytes(), segment.clone()),
        ] {
            if bytes != 0 {
                extras[extra as usize] = self.add(bytes, during(nodes), node.pin, true);
                self.count(extras[extra as usize], bands * bytes);
            }
        }
        extras[Extra::Stage as usize] = self.add_stage(&node, bands, segment);
        if let Some((_, item)) = joint.filter(|&(writer, _)| writer == index) {
            extras[Extra::Joint as usize] = item;
        }
        let node = &mut self.graph.nodes[index];
        node.extra_offsets = extras;
        node.extra_memories = extras.map(|item| if item == NO_ITEM { NOWHERE } else { 0 });
    }

    fn add_stage(&mut self, node: &Node, bands: u64, segment: &Range<usize>) -> u32 {
        let demanded = node.stage_pin.memory().is_some();
        if !demanded && (!node.flags.has(Node::STAGED) || self.spare == 0) {
            return NO_ITEM;
        }
        let fixed = Fixed::of(self.graph, node, self.prices);
        let pays = |&memory: &usize| fixed.staging_gain(bands, self.rooms.price(memory)).is_some();
        let pays_in = self.rooms.for_activations().filter(pays).fold(0, |bits, m| bits | 1 << m);
        if !demanded && (pays_in == 0 || self.effective(Pin::default()).memory().is_some()) {
            return NO_ITEM;
        }
        let id =
            self.add(self.graph.stage_bytes(node), during(segment.clone()), node.stage_pin, true);
        self.spare = self.spare.saturating_sub(1);
        self.item(id).pays_in = if demanded { 0 } else { pays_in };
        self.count(id, (bands + 1) * fixed.bytes);
        id
    }
}

/// Replaces the item numbers in the graph with the places that the items were given.
#[inline(never)]
pub(super) fn settle(graph: &mut Graph<'_>, items: &[Item]) {
    for value in graph.values.iter_mut().filter(|value| value.is_placed()) {
        let item = &items[value.offset as usize];
        (value.region, value.offset) = (Region::memory(item.memory.into()), item.offset);
    }
    for node in graph.nodes.iter_mut() {
        for (offset, memory) in node.extra_offsets.iter_mut().zip(&mut node.extra_memories) {
            if let Some(item) = items.get(*offset as usize) {
                (*offset, *memory) = (item.offset, item.memory);
            }
        }
        if node.overwrites != NONE && !node.flags.has(Node::MOVES_IN) {
            graph.values[usize::from(node.overwrites)].offset += node.lead;
        }
    }
}
