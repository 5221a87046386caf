//! The memory and the cost of one segment, kept up to date as it grows backwards.
//!
//! Growing backwards, every reader of a node is timed before the node itself. The node then starts
//! as late as they allow, its ring follows at once, and nothing already sized ever changes.

use bytemuck::{Pod, Zeroable};

use super::timing::{HORIZON, Timing};
use super::{Policy, Tally};
use crate::compile::cost::{Fixed, frame_cost};
use crate::compile::divisors::common_multiple;
use crate::compile::graph::{Graph, Node, Value};
use crate::cost::BAND;
use crate::program::{Step, padded};

/// What is known about one node of the segment, or one that may join it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Member {
    /// Bytes of its output that the segment reads.
    read: u64,
    /// Scratch and fleeting rings in use while it runs.
    load: u64,
    /// The latest start that its readers allow; once it has joined, its start.
    pub start: i32,
    /// When its first row may be dropped.
    release: i32,
    /// The same, were the clock to tick at every instant.
    last_use: i32,
    /// A ring must hold a whole number of every reader's rows. 0 until there is a reader.
    grain: u32,
    /// The bytes of its ring, or 0 if its output leaves the segment.
    pub ring: u32,
    pub fleeting: u32,
}

pub(super) struct Segment<'a> {
    pub graph: &'a Graph<'a>,
    pub policy: &'a Policy,
    timing: &'a Timing<'a>,
    tallies: &'a [Tally],
    /// From the last node backwards; only the first `known` are valid.
    members: &'a mut [Member],
    known: usize,
    pub tick: u8,
    pub first: usize,
    pub last: usize,
    /// No node before this one can join.
    floor: usize,
    /// Whole tensors in the near memory.
    wholes: u64,
    /// Rings and other buffers that last as long as the segment. It only grows.
    pub held: u64,
    /// The most that scratch and fleeting rings take at once. It only grows.
    pub passing: u64,
    /// The largest whole output that could overwrite an input.
    pub largest_output: u64,
    pub cost: u64,
    /// The room and the saving if every constant that is worth staging is staged.
    stage_bytes: u64,
    stage_gain: u64,
}

impl<'a> Segment<'a> {
    /// An empty segment that will end with node `last`.
    pub(super) fn new(
        graph: &'a Graph<'a>,
        (timing, tallies, members): (&'a Timing<'a>, &'a [Tally], &'a mut [Member]),
        policy: &'a Policy,
        last: usize,
        tick: u8,
    ) -> Self {
        let longest = if tick == Step::WHOLE { 1 } else { members.len() };
        Self {
            graph,
            policy,
            timing,
            tallies,
            members,
            known: 0,
            tick,
            first: last + 1,
            last,
            floor: (last + 1).saturating_sub(longest),
            wholes: tallies[last].outliving,
            held: 0,
            passing: 0,
            largest_output: 0,
            cost: 0,
            stage_bytes: 0,
            stage_gain: 0,
        }
    }

    pub(super) fn member(&self, node: usize) -> &Member {
        &self.members[self.last - node]
    }

    fn member_mut(&mut self, node: usize) -> &mut Member {
        let position = self.last - node;
        while self.known <= position {
            let (start, release, last_use) = (i32::MAX, i32::MIN, i32::MIN);
            self.members[self.known] = Member { start, release, last_use, ..Member::zeroed() };
            self.known += 1;
        }
        &mut self.members[position]
    }

    /// The bytes of near memory that it needs, if no output overwrites an input.
    pub(super) fn peak(&self) -> u64 {
        self.wholes + self.held + self.passing
    }

    /// Takes in the node before its first, if that can be done.
    pub(super) fn grow(&mut self) -> bool {
        if self.first <= self.floor {
            return false;
        }
        let index = self.first - 1;
        let node = &self.graph.nodes[index];
        let member = *self.member_mut(index);
        let start = if member.grain == 0 { self.timing.earliest(index) } else { member.start };
        if (node.is_lone() && self.tick != Step::WHOLE) || start.abs() > HORIZON {
            return false;
        }
        if node.flags.has(Node::LANDING) {
            self.floor = index;
        }
        self.first = index;
        self.wholes += self.tallies[index].dying;
        self.held += node.held_bytes();
        self.member_mut(index).start = start;
        self.pass(index, index, padded(node.scratch));
        self.add_output(index, node);
        self.add_inputs(node, start);

        let bands = node.bands(start, self.tick);
        let fixed = Fixed::of(self.graph, node, &self.policy.prices);
        let workspace = u64::from(node.scratch) + node.held_bytes();
        self.spend(bands, BAND + workspace * self.policy.near_price);
        self.spend(bands, fixed.price);
        if let Some(gain) = fixed.staging_gain(bands, self.policy.near_price) {
            self.stage_bytes += self.graph.stage_bytes(node);
            self.stage_gain = self.stage_gain.saturating_add(gain);
        }
        true
    }

    fn spend(&mut self, count: u64, price: u64) {
        self.cost = self.cost.saturating_add(count.saturating_mul(price));
    }

    /// Counts `bytes` as in use from node `from` to node `to` of every tick.
    fn pass(&mut self, from: usize, to: usize, bytes: u64) {
        for member in &mut self.members[self.last - to..=self.last - from] {
            member.load += bytes;
            self.passing = self.passing.max(member.load);
        }
    }

    fn add_output(&mut self, index: usize, node: &Node) {
        let Some(value) = self.graph.output_of(node) else { return };
        let member = *self.member(index);
        let bytes = u64::from(value.bytes);
        if !(value.is_plain() && value.ends_by(self.last) && member.grain != 0) {
            if value.is_plain() && node.row_bytes != 0 {
                self.largest_output = self.largest_output.max(self.policy.near_bytes(value));
            }
            self.spend(1, frame_cost(node, value, value.bytes));
            return self.spend(node.bytes_written(value).into(), self.policy.price_of(value));
        }

        let waiting = member.release.saturating_sub(member.start).max(0).unsigned_abs();
        let rows = (waiting / node.pitch + 1).max((1u32 << self.tick).div_ceil(node.pitch));
        let grain = common_multiple(member.grain, node.row_bytes);
        let ring = (u64::from(rows) * u64::from(node.row_bytes)).next_multiple_of(grain.into());
        let ring = ring.min(bytes) as u32;
        let fleeting = member.last_use <= member.start;
        let member = self.member_mut(index);
        (member.ring, member.fleeting) = (ring, fleeting.into());
        let read = member.read;

        self.wholes -= self.policy.near_bytes(value);
        if fleeting {
            self.pass(index, value.dies.into(), padded(ring));
        } else {
            self.held += padded(ring);
        }
        // Its readers were charged as if it were whole.
        self.cost = self.cost.saturating_sub(read.saturating_mul(self.policy.price_of(value)));
        self.spend(bytes + read, self.policy.near_price);
        self.spend(1, frame_cost(node, value, ring));
    }

    fn add_inputs(&mut self, node: &Node, start: i32) {
        let graph = self.graph;
        for input in graph.inputs_of(node) {
            let Some(value) = graph.source(input) else { continue };
            let read = graph.bytes_read(node, input);
            self.spend(read, self.policy.price_of(value));
            match graph.row_source(input).zip(graph.window_of(input)) {
                Some((source, window)) if source >= self.floor => {
                    let lag = self.timing.lag(input);
                    let delay = longest_delay(start, node.pitch, self.tick);
                    let member = self.member_mut(source);
                    member.start = member.start.min(start - lag.ahead);
                    member.last_use = member.last_use.max(start + lag.behind);
                    member.release = member.release.max(start + lag.behind + delay);
                    member.grain = common_multiple(member.grain.max(1), window.row_bytes);
                    member.read += read;
                }
                // It must be complete before this node's first row, so it cannot be made here.
                _ if !value.made_before(self.floor) && value.made_before(self.first) => {
                    self.floor = usize::from(value.made) + 1;
                }
                _ => {}
            }
        }
    }

    /// What staging saves with `room` spare bytes. `choose` hears of each node that is staged.
    pub(super) fn stage(&self, mut room: u64, mut choose: Option<&mut dyn FnMut(usize)>) -> u64 {
        if self.stage_bytes <= room && choose.is_none() {
            return self.stage_gain;
        }
        let mut saved = 0u64;
        for index in self.first..=self.last {
            let node = &self.graph.nodes[index];
            let bands = node.bands(self.member(index).start, self.tick);
            let fixed = Fixed::of(self.graph, node, &self.policy.prices);
            let gain = fixed.staging_gain(bands, self.policy.near_price);
            if let Some((gain, rest)) = gain.zip(room.checked_sub(self.graph.stage_bytes(node))) {
                (saved, room) = (saved.saturating_add(gain), rest);
                if let Some(choose) = choose.as_mut() {
                    choose(index);
                }
            }
        }
        saved
    }

    /// Whether `value` enters the segment whole and is not needed after it.
    pub(super) fn consumes(&self, value: &Value) -> bool {
        value.is_plain() && value.made_before(self.first) && value.ends_by(self.last)
    }
}

/// The longest that a row waits from the time it is due to the end of that tick.
fn longest_delay(start: i32, pitch: u32, tick: u8) -> i32 {
    let common = 1 << pitch.trailing_zeros().min(tick.into());
    (1 << tick) - common + (-start & (common - 1))
}
