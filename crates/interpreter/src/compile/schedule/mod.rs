//! Cuts the nodes into segments and chooses each one's tick, by dynamic programming over the cuts.

mod overlap;
mod segment;
mod timing;

use bytemuck::{Pod, Zeroable};

use self::overlap::Overlap;
use self::segment::{Member, Segment};
use self::timing::{FRAME, Timing};
use super::carve::Carver;
use super::cost::Prices;
use super::graph::{Graph, NONE, Node, Value};
use crate::limits;
use crate::program::{Step, padded};

/// The most tensors that are tried one by one in the near memory.
pub(crate) const PROMOTIONS: usize = 8;

/// How the scheduler sees the memories: a near one that it must fit, and a far one of any size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Policy {
    /// Bytes of near memory.
    pub budget: u64,
    /// Bytes that a segment pays to go beyond, so that packing has room to spare where it can.
    pub comfortable: u64,
    /// Whole tensors that are larger than this are far.
    pub threshold: u32,
    /// Values that are near all the same, or [`NONE`].
    pub promoted: [u16; PROMOTIONS],
    /// A bit for each memory that counts as near.
    pub near: u8,
    pub near_price: u64,
    pub far_price: u64,
    pub prices: Prices,
}

impl Policy {
    /// One memory for everything.
    pub(crate) fn within(budget: u64, prices: Prices) -> Self {
        let (near_price, far_price) = (prices.persistent.into(), prices.persistent.into());
        let (comfortable, threshold, near) = (budget, u32::MAX, u8::MAX);
        Self {
            budget,
            comfortable,
            threshold,
            promoted: [NONE; PROMOTIONS],
            near,
            near_price,
            far_price,
            prices,
        }
    }

    pub(crate) fn is_near(&self, value: &Value) -> bool {
        match value.pin.memory() {
            Some(memory) => self.near >> memory & 1 == 1,
            None => value.bytes <= self.threshold || value.flags.has(Value::PROMOTED),
        }
    }

    fn near_bytes(&self, value: &Value) -> u64 {
        if value.is_placed() && self.is_near(value) { padded(value.bytes) } else { 0 }
    }

    fn price_of(&self, value: &Value) -> u64 {
        if self.is_near(value) { self.near_price } else { self.far_price }
    }

    pub(crate) fn has_far_memory(&self) -> bool {
        self.threshold != u32::MAX
    }
}

/// Bytes of whole near tensors, around one node.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Tally {
    /// Those that exist after it.
    outliving: u64,
    /// Those that it is the last to need.
    dying: u64,
}

/// The best way found to run the nodes up to one cut.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Path {
    cost: u64,
    peak: u64,
    /// The last segment's first node, and its tick.
    first: u32,
    tick: u32,
}

const UNREACHED: Path = Path { cost: u64::MAX, peak: u64::MAX, first: 0, tick: 0 };

/// What a byte beyond the comfortable size costs.
const CROWDING_COST: u64 = 1 << 12;

pub(crate) struct Scheduler<'a> {
    timing: Timing<'a>,
    tallies: &'a mut [Tally],
    paths: &'a mut [Path],
    members: &'a mut [Member],
}

impl<'a> Scheduler<'a> {
    pub(crate) fn carve(carver: &mut Carver<'a>, nodes: usize, windows: usize) -> Self {
        Self {
            timing: Timing::carve(carver, nodes, windows),
            tallies: carver.table(nodes),
            paths: carver.table(nodes + 1),
            members: carver.table(nodes.min(limits::SEGMENT_STEPS)),
        }
    }

    /// The least budget for which there is a schedule.
    pub(crate) fn least_budget(&mut self, graph: &mut Graph<'_>, policy: &Policy) -> u64 {
        let finest = self.prepare(graph, policy);
        self.paths[0] = Path::zeroed();
        for last in 0..graph.nodes.len() {
            let mut least = u64::MAX;
            for tick in [Step::WHOLE, finest] {
                let tables = (&self.timing, &*self.tallies, &mut *self.members);
                let mut segment = Segment::new(graph, tables, policy, last, tick);
                while segment.grow() && segment.held + segment.passing < least {
                    let before = self.paths[segment.first].peak;
                    if before < least {
                        let overlap = overlap_for(&segment, before, least - 1);
                        let peak = segment.peak() - overlap.map_or(0, |overlap| overlap.saved);
                        least = least.min(peak.max(before));
                    }
                }
            }
            self.paths[last + 1].peak = least;
        }
        self.paths[graph.nodes.len()].peak
    }

    /// Gives the graph its cheapest schedule within the policy's budget, if there is one.
    pub(crate) fn cheapest(&mut self, graph: &mut Graph<'_>, policy: &Policy) -> bool {
        let finest = self.prepare(graph, policy);
        self.paths[0] = Path::zeroed();
        for last in 0..graph.nodes.len() {
            let mut best = UNREACHED;
            for tick in [Step::WHOLE].into_iter().chain((finest..FRAME).rev()) {
                let tables = (&self.timing, &*self.tallies, &mut *self.members);
                let mut segment = Segment::new(graph, tables, policy, last, tick);
                while segment.grow() {
                    let before = self.paths[segment.first];
                    let to_beat = best.cost.saturating_sub(before.cost);
                    if before.cost != u64::MAX
                        && let Some(fit) = fit(&segment, to_beat)
                    {
                        let cost = before.cost.saturating_add(fit.cost).min(u64::MAX - 1);
                        let peak = before.peak.max(fit.peak);
                        if (cost, peak) < (best.cost, best.peak) {
                            best =
                                Path { cost, peak, first: segment.first as u32, tick: tick.into() };
                        }
                    }
                    if segment.held + segment.passing > policy.budget {
                        break;
                    }
                }
            }
            self.paths[last + 1] = best;
        }
        let found = self.paths[graph.nodes.len()].cost != u64::MAX;
        if found {
            self.apply(graph, policy);
        }
        found
    }

    /// Fills the tables that all segments share. Returns the finest tick that makes a difference.
    fn prepare(&mut self, graph: &mut Graph<'_>, policy: &Policy) -> u8 {
        self.timing.work_out(graph);
        for (id, value) in (0..).zip(graph.values.iter_mut()) {
            value.flags.set(Value::PROMOTED, policy.promoted.contains(&id));
        }
        self.tallies.fill(Tally::zeroed());
        for value in graph.values.iter() {
            let bytes = policy.near_bytes(value);
            let born = if value.flags.has(Value::GIVEN) { 0 } else { value.born };
            if let Some(tally) = self.tallies.get_mut(usize::from(born)) {
                tally.outliving += bytes;
                if !value.flags.has(Value::RESULT) {
                    self.tallies[usize::from(value.dies)].dying += bytes;
                }
            }
        }
        let mut alive = 0;
        for tally in self.tallies.iter_mut() {
            alive = alive + tally.outliving - tally.dying;
            tally.outliving = alive;
        }
        // Finer ticks than this would only split thin rows into more bands.
        const FINEST: u32 = 8;
        let streaming = graph.nodes.iter().filter(|node| !node.is_lone());
        let finest = streaming.map(|node| node.pitch.ilog2()).min();
        finest.unwrap_or(0).clamp(FINEST, u32::from(FRAME) - 1) as u8
    }

    /// Writes the chosen segments into the graph.
    fn apply(&mut self, graph: &mut Graph<'_>, policy: &Policy) {
        layer_by_layer(graph);
        let mut end = graph.nodes.len();
        while end > 0 {
            let (first, tick) = (self.paths[end].first as usize, self.paths[end].tick as u8);
            let tables = (&self.timing, &*self.tallies, &mut *self.members);
            let mut segment = Segment::new(graph, tables, policy, end - 1, tick);
            while segment.first > first && segment.grow() {}
            let fit = fit(&segment, u64::MAX);
            let mut staged = 0u128;
            let room = fit.map_or(0, |fit| fit.spare);
            segment.stage(room, Some(&mut |node| staged |= 1 << (node - first)));

            for (index, member) in (first..end).rev().zip(self.members.iter()) {
                let node = &mut graph.nodes[index];
                node.tick = if index == first { tick } else { Step::CONTINUES };
                (node.start, node.overwrites) = (member.start, NONE);
                node.flags.set(Node::STAGED, staged >> (index - first) & 1 == 1);
                if member.ring != 0 {
                    let value = &mut graph.values[usize::from(node.output)];
                    value.stored = member.ring;
                    value.flags.set(Value::RING, true);
                    value.flags.set(Value::FLEETING, member.fleeting != 0);
                }
            }
            record(graph, fit.and_then(|fit| fit.overlap));
            end = first;
        }
    }
}

/// Gives the graph the schedule in which every node is a segment and runs in one band.
pub(crate) fn layer_by_layer(graph: &mut Graph<'_>) {
    for value in graph.values.iter_mut().filter(|value| value.flags.has(Value::IN_ARENA)) {
        value.stored = value.bytes;
        value.flags.set(Value::RING.and(Value::FLEETING), false);
    }
    for index in 0..graph.nodes.len() {
        let node = &mut graph.nodes[index];
        (node.tick, node.start, node.overwrites) = (Step::WHOLE, 0, NONE);
        node.flags.set(Node::STAGED, false);
        record(graph, overlap::in_place(graph, index).filter(|overlap| overlap.moved == 0));
    }
}

fn record(graph: &mut Graph<'_>, overlap: Option<Overlap>) {
    if let Some(overlap) = overlap {
        let node = &mut graph.nodes[overlap.writer];
        (node.overwrites, node.lead) = (overlap.input, overlap.lead);
    }
}

/// An overlap, if the segment needs more than `enough` without one and may reach `limit` with one.
fn overlap_for(segment: &Segment<'_>, enough: u64, limit: u64) -> Option<Overlap> {
    if segment.tick == Step::WHOLE {
        let overlap = overlap::in_place(segment.graph, segment.last);
        let pays = |overlap: &Overlap| overlap.moved == 0 || segment.peak() > enough;
        return overlap.filter(|overlap| overlap.saved <= segment.largest_output).filter(pays);
    }
    let helps = segment.peak() > enough && segment.peak() - segment.largest_output <= limit;
    helps.then(|| overlap::best(segment)).flatten()
}

#[derive(Clone, Copy)]
struct Fit {
    cost: u64,
    peak: u64,
    /// Room for staging.
    spare: u64,
    overlap: Option<Overlap>,
}

/// How a segment fits the budget, unless it does not or surely costs more than `to_beat`.
fn fit(segment: &Segment<'_>, to_beat: u64) -> Option<Fit> {
    let policy = segment.policy;
    if segment.cost.saturating_sub(segment.stage(u64::MAX, None)) > to_beat {
        return None;
    }
    let overlap = overlap_for(segment, policy.comfortable, policy.budget);
    let peak = segment.peak() - overlap.map_or(0, |overlap| overlap.saved);
    let excess = peak.saturating_sub(policy.budget);
    // A lone node can always run, with its scratch in the far memory.
    let spills = segment.tick == Step::WHOLE && policy.has_far_memory();
    if excess > if spills { segment.held + segment.passing } else { 0 } {
        return None;
    }
    let spare = policy.comfortable.saturating_sub(peak);
    let moved = overlap.map_or(0, |overlap| 2 * overlap.moved);
    let crowding = peak.min(policy.budget).saturating_sub(policy.comfortable) * CROWDING_COST;
    let cost = (segment.cost.saturating_sub(segment.stage(spare, None)))
        .saturating_add(moved * policy.near_price + excess * policy.far_price + crowding);
    Some(Fit { cost, peak, spare, overlap })
}
