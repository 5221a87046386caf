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
use crate::cost::{Bill, Cost, Flow, Run};
use crate::limits;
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
    /// What the segment reads of its output.
    read: Flow,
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
        read: Flow::NONE,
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
    bill: Bill,
    /// The room for every constant that may be worth staging, and what staging them all adds to the
    /// bill and takes from it.
    stage_bytes: u64,
    staging: [Bill; 2],
    /// As in its [`Task`](crate::compile::schedule::Task), if it is one node that runs whole.
    fetched_rows: u8,
}

/// What a segment does with the near memory that it has to spare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spare {
    Unused,
    /// It stages the constants that so many bytes hold.
    Staging(u64),
    /// Its only node fetches the input of so many rows at a time.
    Fetching(u8),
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
            bill: Bill::default(),
            stage_bytes: 0,
            staging: Default::default(),
            fetched_rows: 0,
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
    fn run_of(&self, id: NodeId) -> Run {
        let (graph, pitch) = (self.cx.graph, self.cx.timing.paces[id].pitch);
        let bands = self.tick.bands(graph.nodes[id].rows, self.member(id).start, pitch);
        traffic::run_of(
            graph,
            &graph.nodes[id],
            bands,
            self.fetched_rows,
            self.cx.policy.prices.cache,
        )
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
        let Context { graph, timing, mode, .. } = *self.cx;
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
        let run = &self.run_of(id);
        self.add_output(id, run);
        self.add_inputs(id, run);
        self.add_own(node, run, &workspace);
        true
    }

    /// Counts what a node costs beside its tensors.
    fn add_own(&mut self, node: &Node, run: &Run, workspace: &Workspace) {
        let Context { graph, policy, .. } = *self.cx;
        self.bill += (run.cycles() + Cost::of_deriving(workspace.rederived)).into();
        self.bill += policy.prices.program.of(run.records());
        for flow in traffic::of_workspace(run, workspace) {
            self.bill += policy.near_price.of(flow);
        }
        let constants = Constants::of(graph, node, run, workspace.kept, &policy.prices);
        self.bill += constants.at_home;
        if let Some(staged) = constants.staged(policy.near_price) {
            self.stage_bytes += constants.room;
            self.staging[0] += staged;
            self.staging[1] += constants.at_home;
        }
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

    fn add_output(&mut self, id: NodeId, run: &Run) {
        let Context { graph, policy, timing, .. } = *self.cx;
        let node = &graph.nodes[id];
        let Some(output @ (_, value)) = graph.output_of(node) else { return };
        let (member, written) = (*self.member(id), run.written(graph.bytes_written(node)));
        if !(value.is_temporary() && value.ends_by(self.nodes.last) && member.grain != 0) {
            let bytes = policy.near_bytes(output);
            if value.life.first_write == Some(id) && !value.is_arena_input() {
                self.wholes += bytes;
            }
            if value.is_temporary() && node.row_bytes != 0 {
                self.largest_output = self.largest_output.max(bytes);
            }
            self.bill += policy.price_of(output).of(written);
            return self.bill += traffic::frame_penalty(node, value.bytes).into();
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
        self.bill -= policy.price_of(output).of(member.read);
        self.bill += policy.near_price.of(member.read);
        self.bill += policy.near_price.of(written);
        self.bill += traffic::frame_penalty(node, bytes).into();
    }

    fn add_inputs(&mut self, id: NodeId, run: &Run) {
        let Context { graph, policy, timing, .. } = *self.cx;
        let (node, start) = (&graph.nodes[id], self.member(id).start);
        let mut lags = timing.lags_from(id).iter();
        for input in graph.inputs_of(node) {
            let read = traffic::of_input(graph, run, input);
            let Some(source @ (_, value)) = graph.source(input) else {
                self.bill += policy.prices.model.of(read);
                continue;
            };
            self.bill += policy.price_of(source).of(read);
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

    /// No more than it can cost, whatever is staged. It must not be one that runs whole.
    pub(super) fn least_cost(&self) -> Cost {
        self.bill.warm.min(self.bill.warm + self.staging[0].warm - self.staging[1].warm)
    }

    /// Its cost with `room` spare bytes, and what it then does with them.
    pub(super) fn cost(&self, room: u64) -> (Cost, Spare) {
        let (mut bill, mut spare) = (self.bill, Spare::Staging(room));
        if self.tick == Tick::WHOLE {
            // In one band, a constant is read once anyway.
            let is_far = self.cx.policy.has_far_memory();
            spare = if is_far { self.fetch(room, &mut bill) } else { Spare::Unused };
        } else if self.stage_bytes <= room {
            bill += self.staging[0];
            bill -= self.staging[1];
        } else {
            self.stage(room, &mut bill, &mut |_| {});
        }
        let [plain, other] = [&self.bill, &bill].map(|it| it.settle(self.cx.policy.prices.cache));
        if other < plain { (other, spare) } else { (plain, Spare::Unused) }
    }

    /// Sets the `bill` to that of a lone node which fetches its input into `room`, if it can.
    #[inline(never)]
    fn fetch(&self, room: u64, bill: &mut Bill) -> Spare {
        let (graph, id) = (self.cx.graph, self.nodes.last);
        let (node, room) = (&graph.nodes[id], room.min(limits::MEMORY_BYTES as u64) as u32);
        let most = traffic::fetchable(graph, node).map_or(0, |it| it.rows_within(room & !15));
        // The passes over the copy count as free.
        if most == 0 || !node.can_stream() || self.cx.policy.near_price.wait != 0 {
            return Spare::Unused;
        }
        // Parts of equal height take the least room for their number.
        let fetched_rows = node.rows.div_ceil(node.rows.div_ceil(most.min(u8::MAX.into()))) as u8;
        let members = &mut [Member::UNREAD];
        let mut twin = Segment { fetched_rows, ..Segment::new(self.cx, members, id, Tick::WHOLE) };
        twin.grow();
        *bill = twin.bill;
        Spare::Fetching(fetched_rows)
    }

    /// Stages the constants that `room` holds. `choose` hears of each node that is staged.
    pub(super) fn stage(&self, mut room: u64, bill: &mut Bill, choose: &mut dyn FnMut(NodeId)) {
        let Context { graph, policy, mode, .. } = self.cx;
        for id in self.nodes.nodes() {
            let node = &graph.nodes[id];
            let kept = graph.details_of(node).workspace(*mode).kept;
            let constants = Constants::of(graph, node, &self.run_of(id), kept, &policy.prices);
            let staged = constants.staged(policy.near_price);
            if let Some((staged, rest)) = staged.zip(room.checked_sub(constants.room)) {
                *bill += staged;
                *bill -= constants.at_home;
                room = rest;
                choose(id);
            }
        }
    }

    /// What a lone node no longer pays if it works in the place of `input`.
    pub(super) fn cost_of_reading(&self, input: ValueId) -> Cost {
        let (Context { graph, policy, .. }, run) = (self.cx, self.run_of(self.nodes.last));
        let mut flow = Flow::NONE;
        for read in graph.inputs_of(&graph.nodes[self.nodes.last]) {
            flow += if read.value() == Some(input) {
                traffic::of_input(graph, &run, read)
            } else {
                Flow::NONE
            };
        }
        policy.price_of((input, &graph.values[input])).of(flow).warm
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
