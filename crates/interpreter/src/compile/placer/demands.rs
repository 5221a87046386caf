//! Lists the buffers that a schedule needs, each with its lifetime and the bytes moved in it.
//!
//! Node `n` runs at time `2n + 1`. The even times between are the cuts, where tensors are moved.

use core::ops::Range;

use crate::compile::graph::{Graph, KernelMode, Value};
use crate::compile::ids::{BufferId, Id, NodeId, Record, Span, ValueId, numbered};
use crate::compile::layout::{Buffer, Layout, Purpose};
use crate::compile::memories::{MemorySet, Pin, Target, agree};
use crate::compile::schedule::{Output, Overwrite, Schedule, Task};
use crate::compile::scheduler::{Policy, free_overwrite};
use crate::compile::traffic::{self, Constants, Prices};
use crate::cost::{Flow, Run};
use crate::program::padded;

/// What one [`Buffer`] asks of a memory.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Demand {
    /// A multiple of 16.
    pub bytes: u32,
    /// The bytes that would cross the bus if it were far. The count saturates.
    pub traffic: u32,
    pub start: u32,
    pub end: u32,
    pub pin: Pin,
    /// The memories that it is of use in: all, unless it is a copy that may be left out.
    pub suits: MemorySet,
    pub is_optional: bool,
    /// The schedule counts on its being in a near memory.
    pub is_near: bool,
}

impl Record for Demand {
    type Id = BufferId;
}

impl Demand {
    pub(super) const NONE: Self = Self {
        bytes: 0,
        traffic: 0,
        start: 0,
        end: 0,
        pin: None,
        suits: MemorySet::ALL,
        is_optional: false,
        is_near: false,
    };

    pub(super) fn times(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The most buffers that any schedule of a graph has.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BufferCount {
    pub total: usize,
    /// Those among them that are for joint buffers, and then for optional copies.
    pub spare: usize,
}

impl BufferCount {
    pub(crate) fn of(graph: &Graph<'_>) -> Self {
        let mut total = graph.values.iter().filter(|value| value.needs_buffer()).count();
        let (is_pinned, mut spare) = (graph.has_pins(), 0);
        for (id, node) in numbered(graph.nodes) {
            let details = graph.details_of(node);
            let modes =
                [KernelMode::Generous, KernelMode::Rederive].map(|it| details.workspace(it));
            total += usize::from(modes.iter().any(|workspace| workspace.scratch != 0))
                + usize::from(modes.iter().any(|workspace| workspace.held_bytes() != 0))
                + usize::from(details.stage_pin.is_some());
            // With one reader, the input is free in every order of the nodes.
            let has_one_reader = |it: Overwrite| graph.values[it.input].life.readers == 1;
            if node.can_stream() {
                spare += 1;
            } else if !is_pinned && free_overwrite(graph, id).is_some_and(has_one_reader) {
                total -= 1;
            }
        }
        Self { total: total + spare, spare }
    }
}

fn during(nodes: Span) -> Range<u32> {
    2 * nodes.first.index() as u32 + 1..2 * (nodes.last.index() as u32 + 1)
}

pub(super) struct Lister<'l, 'a> {
    pub graph: &'l Graph<'a>,
    pub schedule: &'l Schedule<'a>,
    pub layout: &'l mut Layout<'a>,
    /// As long as the layout's table of buffers.
    pub demands: &'l mut [Demand],
    pub target: &'l Target<'l>,
    pub prices: &'l Prices,
    pub policy: Option<&'l Policy>,
    /// As in [`BufferCount`], less those that are taken.
    pub spare: usize,
}

impl Lister<'_, '_> {
    /// Fills the layout with buffers that have no place yet.
    #[inline(never)]
    pub(super) fn list(&mut self) {
        let (graph, schedule) = (self.graph, self.schedule);
        self.layout.clear();
        self.layout.cache = self.prices.cache;
        // Only a joint buffer that is larger than its output is one buffer more than its values.
        let is_extra = |(node, task): (&_, &Task)| match (task.output, graph.output_of(node)) {
            (Output::Over { input, lead }, Some((_, output))) => {
                padded(graph.values[input].bytes) + u64::from(lead) > padded(output.bytes)
            }
            _ => false,
        };
        let extras = graph.nodes.iter().zip(schedule.tasks.iter()).filter(|&it| is_extra(it));
        self.spare = self.spare.saturating_sub(extras.count());
        for input in numbered(graph.values).filter(|(_, value)| value.is_arena_input()) {
            self.add_whole(NodeId::FIRST, input, 0);
        }
        for segment in schedule.segments() {
            let joint = schedule
                .overwrite_in(segment)
                .and_then(|it| Some((it, self.add_joint(it, segment)?)));
            segment.nodes().for_each(|node| self.add_node(node, segment, joint));
        }
    }

    fn add(
        &mut self,
        owner: NodeId,
        purpose: Purpose,
        bytes: u64,
        times: Range<u32>,
        pin: Pin,
    ) -> BufferId {
        let id = BufferId::new(self.layout.buffers.push(Buffer {
            offset: 0,
            owner,
            purpose,
            memory: None,
        }));
        let (bytes, pin) = (bytes.min(u64::from(u32::MAX - 15)) as u32, self.effective(pin));
        let (Range { start, end }, is_near) = (times, pin.is_none());
        *self.demand(id) = Demand { bytes, start, end, pin, is_near, ..Demand::NONE };
        id
    }

    /// Should there be more buffers than were counted, the placer refuses the layout afterwards.
    #[inline(never)]
    fn demand(&mut self, id: BufferId) -> &mut Demand {
        let last = self.demands.len() - 1;
        &mut self.demands[id.index().min(last)]
    }

    fn effective(&self, pin: Pin) -> Pin {
        self.target.pins.and_then(|pins| pin.or(pins.activations))
    }

    fn add_whole(&mut self, owner: NodeId, whole: (ValueId, &Value), start: u32) -> BufferId {
        let (id, value) = whole;
        let times = start..self.end_of(value);
        let buffer = self.add(owner, Purpose::Value, padded(value.bytes), times, value.pin());
        self.demand(buffer).is_near &= self.policy.is_none_or(|policy| policy.is_near(whole));
        self.layout.set_home(id, buffer);
        buffer
    }

    fn end_of(&self, value: &Value) -> u32 {
        if value.is_result || self.graph.nodes.is_empty() {
            2 * self.graph.nodes.len() as u32 + 1
        } else if value.life.readers == 0 && value.life.first_write.is_none() {
            1
        } else {
            during(self.schedule.rest_of_segment(value.life.last_use)).end
        }
    }

    #[inline(never)]
    fn count(&mut self, id: BufferId, flow: Flow) {
        let bytes = if self.prices.cache.exists() { flow.cold } else { flow.direct };
        let traffic = &mut self.demand(id).traffic;
        *traffic = traffic.saturating_add(bytes);
    }

    fn count_move(&mut self, value: &Value, [from, to]: [BufferId; 2]) {
        self.count(from, Flow::read_once(value.bytes));
        self.count(to, Flow::written_once(value.bytes));
    }

    /// Adds the buffer that an output shares with the input that it overwrites. Wherever it can,
    /// that buffer is also the home of one or both, which saves moving them.
    fn add_joint(&mut self, overwrite: Overwrite, segment: Span) -> Option<BufferId> {
        let (graph, schedule, lead) = (self.graph, self.schedule, overwrite.lead);
        let (input, home) = (&graph.values[overwrite.input], self.layout.home_of(overwrite.input)?);
        let (output_id, output) = graph.output_of(&graph.nodes[overwrite.writer])?;
        let bytes = (u64::from(lead) + padded(input.bytes)).max(padded(output.bytes));
        let (times, pin) = (during(segment), self.effective(input.pin().or(output.pin())));

        let earlier = self.demand(home);
        let stays = lead == 0 && u64::from(earlier.bytes) == bytes && agree(earlier.pin, pin);
        let joint = if segment.first == NodeId::FIRST || stays {
            (earlier.bytes, earlier.end, earlier.pin) =
                (bytes as u32, times.end, pin.or(earlier.pin));
            earlier.is_near &= earlier.pin.is_none();
            home
        } else {
            earlier.end = earlier.end.min(times.start);
            let joint = self.add(segment.first, Purpose::Joint, bytes, times.clone(), pin);
            self.count_move(input, [home, joint]);
            joint
        };

        let next = Some(segment.last.next()).filter(|next| next.index() < graph.nodes.len());
        let later = next.and_then(|next| schedule.overwrite_in(schedule.rest_of_segment(next)));
        self.layout.set_home(output_id, joint);
        if next.is_none() || padded(output.bytes) == bytes {
            self.demand(joint).end = self.end_of(output);
        } else if later.is_none_or(|later| later.input != output_id) {
            let home = self.add_whole(segment.first, (output_id, output), times.end);
            self.count_move(output, [joint, home]);
        }
        Some(joint)
    }

    fn add_node(&mut self, id: NodeId, segment: Span, joint: Option<(Overwrite, BufferId)>) {
        let (graph, task) = (self.graph, &self.schedule.tasks[id]);
        let node = &graph.nodes[id];
        if let Some(output @ (value_id, value)) = graph.output_of(node)
            && value.needs_buffer()
            && self.layout.home_of(value_id).is_none()
        {
            if let Output::Ring { is_transient, bytes } = task.output {
                let nodes = if is_transient {
                    Span { first: id, last: value.life.last_use }
                } else {
                    segment
                };
                let ring = self.add(id, Purpose::Value, padded(bytes), during(nodes), value.pin());
                self.layout.set_home(value_id, ring);
            } else {
                self.add_whole(id, output, during(segment).start);
            }
        }

        let workspace = self.schedule.workspace(graph, node);
        let run =
            &traffic::run_of(graph, node, task.bands(node), task.fetched_rows, self.prices.cache);
        let mut count = |value: Option<ValueId>, flow: Flow| {
            let shares =
                |it: &Overwrite| [Some(it.input), graph.nodes[it.writer].output].contains(&value);
            let joint = joint.filter(|(overwrite, _)| shares(overwrite)).map(|(_, buffer)| buffer);
            if let Some(buffer) = joint.or_else(|| self.layout.home_of(value?)) {
                self.count(buffer, flow);
            }
        };
        count(node.output, run.written(graph.bytes_written(node)));
        for input in graph.inputs_of(node) {
            count(input.value(), traffic::of_input(graph, run, input));
        }

        let [in_scratch, in_held] = traffic::of_workspace(run, &workspace);
        for (purpose, bytes, nodes, traffic) in [
            (Purpose::Scratch, padded(workspace.scratch), Span::of(id), in_scratch),
            (Purpose::Held, workspace.held_bytes(), segment, in_held),
        ] {
            if bytes != 0 {
                let buffer =
                    self.add(id, purpose, bytes, during(nodes), graph.details_of(node).pin);
                self.count(buffer, traffic);
            }
        }
        self.add_stage(id, segment, run);
        if let Some(policy) = self.policy.filter(|_| run.fetched != 0) {
            let (bytes, flow) = (padded(run.fetched), run.rewritten(run.fetched));
            self.add_optional(id, Purpose::Fetch, bytes, segment, policy.near, flow);
        }
    }

    fn add_stage(&mut self, id: NodeId, segment: Span, run: &Run) {
        let (graph, task, memories) = (self.graph, &self.schedule.tasks[id], self.target.memories);
        let node = &graph.nodes[id];
        let pin = graph.details_of(node).stage_pin;
        if pin.is_none() && !task.is_staged {
            return;
        }
        let constants =
            Constants::of(graph, node, run, self.schedule.workspace(graph, node).kept, self.prices);
        if pin.is_some() {
            let buffer = self.add(id, Purpose::Stage, constants.room, during(segment), pin);
            return self.count(buffer, constants.in_copy);
        }
        let pays = |&memory: &_| constants.staged(memories[memory].price).is_some();
        let suits = memories.for_activations().filter(pays).fold(MemorySet::EMPTY, MemorySet::with);
        self.add_optional(id, Purpose::Stage, constants.room, segment, suits, constants.in_copy);
    }

    /// Adds a buffer for a copy, which is left out unless one of the memories that `suits` has room.
    fn add_optional(
        &mut self,
        owner: NodeId,
        purpose: Purpose,
        bytes: u64,
        segment: Span,
        suits: MemorySet,
        flow: Flow,
    ) {
        if suits != MemorySet::EMPTY && self.spare != 0 && self.effective(None).is_none() {
            let buffer = self.add(owner, purpose, bytes, during(segment), None);
            self.count(buffer, flow);
            self.spare -= 1;
            let demand = self.demand(buffer);
            (demand.suits, demand.is_optional) = (suits, true);
        }
    }
}
