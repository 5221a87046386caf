//! The memory and the cost of one segment, kept up to date as it grows backwards.
//!
//! Growing backwards, every reader of a node is timed before the node itself. The node then starts
//! as late as they allow, its ring follows at once, and nothing already sized ever changes.

use arenite_kernels::ops::gcd;

use super::policy::Policy;
use super::timing::{HORIZON, Timing};
use crate::compile::graph::{Constraint, Graph, KernelMode, Node, Value, Workspace};
use crate::compile::ids::{Id, NodeId, Span, ValueId};
use crate::compile::schedule::{Output, Tick};
use crate::compile::traffic::{self, Constants};
use crate::cost::Cost;
use crate::program::padded;

/// What all segments are worked out from.
pub(super) struct Context<'a> {
    pub graph: &'a Graph<'a>,
    pub mode: KernelMode,
    pub policy: &'a Policy,
    pub timing: &'a Timing<'a>,
    /// For each node, the bytes of whole near tensors that exist just before it; then at the end.
    pub alive: &'a [u64],
}

/// What is known about one node of the segment, or one that may join it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Member {
    /// Bytes of its output that the segment reads.
    read: u64,
    /// Scratch and transient rings in use while it runs.
    load: u64,
    pub output: Output,
    /// The latest start that its readers allow; once it has joined, its start.
    pub start: i32,
    /// When its first row may be dropped.
    release: i32,
    /// The same, were the clock to tick at every instant.
    last_use: i32,
    /// A ring must hold a whole number of every reader's rows. 0 until there is a reader.
    grain: u32,
}

impl Member {
    pub(super) const UNREAD: Self = Self {
        read: 0,
        load: 0,
        output: Output::Whole,
        start: i32::MAX,
        release: i32::MIN,
        last_use: i32::MIN,
        grain: 0,
    };
}

pub(super) struct Segment<'a> {
    pub cx: &'a Context<'a>,
    /// From the last node backwards; only the first `known` are valid.
    members: &'a mut [Member],
    known: usize,
    pub tick: Tick,
    /// It starts out empty, with `first` after `last`.
    pub nodes: Span,
    /// No node before this one can join.
    floor: NodeId,
    /// Whole tensors in the near memory, but for those that exist before it.
    wholes: u64,
    /// Rings and other buffers that last as long as the segment.
    held: u64,
    /// The most that scratch and transient rings take at once.
    passing: u64,
    /// Whole tensors that it consumes, and that could become rings if it grew.
    inflow: u64,
    /// The `held` bytes from which it does better to be cut in two.
    most_held: u64,
    /// The largest whole output that could overwrite an input.
    pub largest_output: u64,
    /// If nothing is staged.
    pub cost: Cost,
    /// The room and the saving if every constant that is worth staging is staged.
    stage_bytes: u64,
    pub stage_gain: Cost,
}

impl<'a> Segment<'a> {
    /// An empty segment that will end with node `last`.
    pub(super) fn new(
        cx: &'a Context<'a>,
        members: &'a mut [Member],
        last: NodeId,
        tick: Tick,
    ) -> Self {
        let longest = if tick == Tick::WHOLE { 1 } else { members.len() };
        Self {
            cx,
            members,
            known: 0,
            tick,
            nodes: Span { first: last.next(), last },
            floor: NodeId::new((last.index() + 1).saturating_sub(longest)),
            wholes: 0,
            held: 0,
            passing: 0,
            inflow: 0,
            most_held: u64::MAX,
            largest_output: 0,
            cost: Cost::ZERO,
            stage_bytes: 0,
            stage_gain: Cost::ZERO,
        }
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn member(&self, node: NodeId) -> &Member {
        &self.members[self.nodes.last.index() - node.index()]
    }

    #[cfg_attr(target_os = "none", inline(never))]
    fn member_mut(&mut self, node: NodeId) -> &mut Member {
        let position = self.nodes.last.index() - node.index();
        while self.known <= position {
            self.members[self.known] = Member::UNREAD;
            self.known += 1;
        }
        &mut self.members[position]
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn bands(&self, node: NodeId) -> u64 {
        let (rows, pitch) = (self.cx.graph.nodes[node].rows, self.cx.timing.paces[node].pitch);
        self.tick.bands(rows, self.member(node).start, pitch)
    }

    /// The near memory that it needs beside whole tensors. That only grows.
    pub(super) fn working_bytes(&self) -> u64 {
        self.held + self.passing
    }

    /// All the near memory that it needs, if no output overwrites an input.
    pub(super) fn peak(&self) -> u64 {
        self.cx.alive[self.nodes.first.index()] + self.wholes + self.working_bytes()
    }

    /// No more near memory than it and any longer segment need.
    pub(super) fn least_peak(&self) -> u64 {
        self.cx.alive[self.nodes.last.index() + 1] + self.working_bytes()
    }

    /// Takes in the node before its first, if that can be done and can be of use.
    pub(super) fn grow(&mut self) -> bool {
        // A cut makes the tensors that cross it whole, and spares each side the other's rings. Once
        // the rings on both sides of some cut outweigh those tensors, the two halves need less.
        if self.held > self.most_held {
            return false;
        } else if self.held > self.inflow {
            self.most_held = self.most_held.min(self.held + self.inflow);
        }
        let Some(id) = self.nodes.first.previous().filter(|&id| id >= self.floor) else {
            return false;
        };
        let Context { graph, policy, timing, mode, .. } = *self.cx;
        let (node, member) = (&graph.nodes[id], *self.member_mut(id));
        let start = if member.grain == 0 { timing.paces[id].earliest } else { member.start };
        if (!node.can_stream() && self.tick != Tick::WHOLE) || start.abs() > HORIZON {
            return false;
        }
        if node.constraint() == Constraint::JumpTarget {
            self.floor = id;
        }
        let workspace = graph.details_of(node).workspace(mode);
        self.nodes.first = id;
        self.member_mut(id).start = start;
        self.held += workspace.held_bytes();
        self.pass(Span::of(id), padded(workspace.scratch));
        self.add_output(id, node);
        self.add_inputs(id, &workspace);

        let (bands, constants) =
            (self.bands(id), Constants::of(graph, node, &workspace, &policy.prices));
        self.cost += Cost::of_bands(bands) + constants.cost_at_home(bands, false);
        self.cost += policy.near_price.of(traffic::of_workspace(&workspace, bands).iter().sum());
        if let Some(gain) = constants.staging_gain(bands, policy.near_price) {
            self.stage_bytes += constants.padded_bytes;
            self.stage_gain += gain;
        }
        true
    }

    /// Counts `bytes` as in use while some nodes run, in every tick.
    fn pass(&mut self, nodes: Span, bytes: u64) {
        let last = self.nodes.last.index();
        for member in &mut self.members[last - nodes.last.index()..=last - nodes.first.index()] {
            member.load += bytes;
            self.passing = self.passing.max(member.load);
        }
    }

    /// A far tensor is always worth keeping from a cut, for the traffic that a ring saves.
    fn weight_at_cut(&self, value: (ValueId, &Value)) -> u64 {
        let is_fed =
            value.1.life.last_write.is_some_and(|writer| self.cx.graph.nodes[writer].is_feed());
        if self.cx.policy.is_near(value) && !is_fed {
            value.1.bytes.into()
        } else {
            u32::MAX.into()
        }
    }

    fn add_output(&mut self, id: NodeId, node: &Node) {
        let Context { graph, policy, timing, .. } = *self.cx;
        let Some(output @ (_, value)) = graph.output_of(node) else { return };
        let member = *self.member(id);
        if !(value.is_temporary() && value.ends_by(self.nodes.last) && member.grain != 0) {
            let bytes = policy.near_bytes(output);
            if value.life.first_write == Some(id) && !value.is_arena_input() {
                self.wholes += bytes;
            }
            if value.is_temporary() && node.row_bytes != 0 {
                self.largest_output = self.largest_output.max(bytes);
            }
            self.cost += policy.price_of(output).of(graph.bytes_written(node).into());
            return self.cost += traffic::hoarding_cost(node, value.bytes);
        }

        let (pitch, length) = (timing.paces[id].pitch, self.tick.length().unsigned_abs());
        let waiting = member.release.saturating_sub(member.start).max(0).unsigned_abs();
        let rows = (waiting / pitch + 1).max(length.div_ceil(pitch));
        let grain = common_multiple(member.grain, node.row_bytes);
        let bytes = (u64::from(rows) * u64::from(node.row_bytes)).next_multiple_of(grain.into());
        let bytes = bytes.min(value.bytes.into()) as u32;
        let is_transient = member.last_use <= member.start;
        self.member_mut(id).output = Output::Ring { is_transient, bytes };
        if is_transient {
            self.pass(Span { first: id, last: value.life.last_use }, padded(bytes));
        } else {
            self.held += padded(bytes);
        }
        self.inflow -= self.weight_at_cut(output);
        // Its readers were charged as if it were whole.
        self.cost -= policy.price_of(output).of(member.read);
        self.cost += policy.near_price.of(u64::from(value.bytes) + member.read);
        self.cost += traffic::hoarding_cost(node, bytes);
    }

    fn add_inputs(&mut self, id: NodeId, workspace: &Workspace) {
        let Context { graph, policy, timing, .. } = *self.cx;
        let (node, start) = (&graph.nodes[id], self.member(id).start);
        let mut lags = timing.lags_from(id).iter();
        for (nth, input) in graph.inputs_of(node).iter().enumerate() {
            let read = traffic::of_input(graph, node, workspace, nth);
            let Some(source @ (_, value)) = graph.source(input) else {
                self.cost += policy.prices.model.of(read);
                continue;
            };
            self.cost += policy.price_of(source).of(read);
            match graph.row_source(input).and_then(|edge| Some((edge, lags.next()?))) {
                Some(((writer, window), lag)) if writer >= self.floor => {
                    let delay = longest_delay(start, timing.paces[id].pitch, self.tick);
                    let is_new = self.member_mut(writer).grain == 0;
                    if is_new && value.is_temporary() && value.ends_by(self.nodes.last) {
                        self.inflow += self.weight_at_cut(source);
                    }
                    let member = self.member_mut(writer);
                    member.start = member.start.min(start - lag.ahead);
                    member.last_use = member.last_use.max(start + lag.behind);
                    member.release = member.release.max(start + lag.behind + delay);
                    member.grain = common_multiple(member.grain.max(1), window.row_bytes);
                    member.read += read;
                }
                // It must be complete before this node's first row, so it cannot be made here.
                _ if value.is_made_before(id) => {
                    self.floor =
                        self.floor.max(value.life.last_write.map_or(self.floor, NodeId::next));
                }
                _ => {}
            }
        }
    }

    /// What staging saves with `room` spare bytes. `choose` hears of each node that is staged.
    pub(super) fn stage(&self, mut room: u64, mut choose: Option<&mut dyn FnMut(NodeId)>) -> Cost {
        if self.stage_bytes <= room && choose.is_none() {
            return self.stage_gain;
        }
        let (Context { graph, policy, mode, .. }, mut saved) = (self.cx, Cost::ZERO);
        for id in self.nodes.nodes() {
            let node = &graph.nodes[id];
            let workspace = graph.details_of(node).workspace(*mode);
            let constants = Constants::of(graph, node, &workspace, &policy.prices);
            let gain = constants.staging_gain(self.bands(id), policy.near_price);
            if let Some((gain, rest)) = gain.zip(room.checked_sub(constants.padded_bytes)) {
                (saved, room) = (saved + gain, rest);
                choose.iter_mut().for_each(|choose| choose(id));
            }
        }
        saved
    }

    /// Whether `value` enters the segment whole and is not needed after it.
    pub(super) fn consumes(&self, value: &Value) -> bool {
        value.is_temporary()
            && value.is_made_before(self.nodes.first)
            && value.ends_by(self.nodes.last)
    }
}

/// The least common multiple, or `u32::MAX`, which is larger than any tensor.
fn common_multiple(a: u32, b: u32) -> u32 {
    if a == b || a == 1 { b } else { (a / gcd(a, b).max(1)).saturating_mul(b) }
}

/// The longest that a row waits from the time it is due to the end of that tick.
fn longest_delay(start: i32, pitch: u32, tick: Tick) -> i32 {
    let common = 1 << pitch.trailing_zeros().min(tick.0.into());
    tick.length() - common + (-start & (common - 1))
}
