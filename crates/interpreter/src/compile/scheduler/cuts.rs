//! The dynamic programs: the best way to run the nodes up to a cut is the best way up to an earlier
//! cut, followed by one segment.

use super::fit::{fit, squeeze};
use super::overlap::free_overwrite;
use super::policy::Policy;
use super::segment::{Context, Member, Segment, Spare};
use super::timing::{Timing, count_edges};
use crate::compile::carve::Carver;
use crate::compile::graph::{Graph, KernelMode};
use crate::compile::ids::{Id, NodeId, numbered};
use crate::compile::schedule::{Output, Overwrite, Schedule, Task, Tick};
use crate::cost::Cost;
use crate::limits;

/// The best way found to run the nodes up to one cut.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Path {
    cost: Cost,
    /// It saturates, at a size that no memory has.
    peak: u32,
    /// The last segment's first node, and its tick.
    first: NodeId,
    tick: Tick,
}

const START: Path = Path { cost: Cost::ZERO, peak: 0, first: NodeId::FIRST, tick: Tick::WHOLE };
const UNREACHED: Path = Path { cost: Cost::MAX, peak: u32::MAX, ..START };

fn saturated(bytes: u64) -> u32 {
    bytes.try_into().unwrap_or(u32::MAX)
}

/// What the scheduler's tables depend on. It is the same in every order of the nodes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Size {
    pub nodes: usize,
    /// The inputs that can take rows as they are made.
    pub edges: usize,
    /// The nodes that can stream.
    pub streaming: usize,
}

impl Size {
    pub(crate) fn of(graph: &Graph<'_>) -> Self {
        let streaming = graph.nodes.iter().filter(|node| node.can_stream()).count();
        Self { nodes: graph.nodes.len(), edges: count_edges(graph), streaming }
    }
}

pub(crate) struct Scheduler<'a> {
    timing: Timing<'a>,
    /// As in [`Context`].
    alive: &'a mut [u64],
    paths: &'a mut [Path],
    members: &'a mut [Member],
}

impl<'a> Scheduler<'a> {
    pub(crate) fn carve(carver: &mut Carver<'a>, size: &Size) -> Self {
        Self {
            timing: Timing::carve(carver, size.nodes, size.edges),
            alive: carver.table(size.nodes + 1, 0),
            paths: carver.table(size.nodes + 1, START),
            members: carver.table(size.streaming.clamp(1, limits::SEGMENT_STEPS), Member::UNREAD),
        }
    }

    /// The least budget for which there is a schedule in one memory.
    pub(crate) fn least_budget(&mut self, graph: &Graph<'_>, mode: KernelMode) -> u64 {
        let policy = const { &Policy::within(0) };
        self.prepare(graph, policy);
        let cx = &Context { graph, mode, policy, timing: &self.timing, alive: self.alive };
        let shortest = self.timing.ticks(graph).next_back();
        for (last, _) in numbered(graph.nodes) {
            let mut least = u64::MAX;
            for tick in [Tick::WHOLE].into_iter().chain(shortest) {
                let mut segment = Segment::new(cx, self.members, last, tick);
                while segment.grow() && segment.least_peak() < least {
                    let before = self.paths[segment.nodes.first.index()].peak.into();
                    if before < least {
                        least = least.min(squeeze(&segment, before, least - 1).0.max(before));
                    }
                }
            }
            self.paths[last.index() + 1].peak = saturated(least);
        }
        self.paths[graph.nodes.len()].peak.into()
    }

    /// Writes the cheapest schedule within the policy's budget, if there is one, and returns its cost.
    pub(crate) fn cheapest(
        &mut self,
        graph: &Graph<'_>,
        policy: &Policy,
        schedule: &mut Schedule<'_>,
    ) -> Option<Cost> {
        self.prepare(graph, policy);
        let (mode, ticks) = (schedule.mode, self.timing.ticks(graph));
        let cx = &Context { graph, mode, policy, timing: &self.timing, alive: self.alive };
        for (last, _) in numbered(graph.nodes) {
            let mut best = UNREACHED;
            for tick in [Tick::WHOLE].into_iter().chain(ticks.clone()) {
                improve(&mut best, Segment::new(cx, self.members, last, tick), self.paths);
            }
            self.paths[last.index() + 1] = best;
        }
        let cost = Some(self.paths[graph.nodes.len()].cost).filter(|&cost| cost != Cost::MAX)?;
        let mut end = NodeId::new(graph.nodes.len());
        while let Some(last) = end.previous() {
            let Path { first, tick, .. } = self.paths[end.index()];
            record(Segment::new(cx, self.members, last, tick), first, schedule);
            end = first;
        }
        Some(cost)
    }

    /// Fills the tables that all segments share.
    fn prepare(&mut self, graph: &Graph<'_>, policy: &Policy) {
        self.timing.work_out(graph);
        // First the change at each cut, then the running sum.
        for (id, value) in numbered(graph.values) {
            let (bytes, life) = (policy.near_bytes((id, value)), value.life);
            let born = life.first_write.filter(|_| !value.is_arena_input());
            let mut change = |cut: usize, by: u64| {
                self.alive.get_mut(cut).into_iter().for_each(|sum| *sum = sum.wrapping_add(by));
            };
            change(born.map_or(0, |writer| writer.index() + 1), bytes);
            if !value.is_result {
                change(life.last_use.index() + 1, bytes.wrapping_neg());
            }
        }
        let mut sum = 0u64;
        for alive in self.alive.iter_mut() {
            sum = sum.wrapping_add(*alive);
            *alive = sum;
        }
    }
}

/// Tries every length of a segment as the end of the `best` path.
fn improve(best: &mut Path, mut segment: Segment<'_>, paths: &[Path]) {
    while segment.grow() {
        let (first, tick) = (segment.nodes.first, segment.tick);
        let before = &paths[first.index()];
        if before.cost != Cost::MAX
            && let Some(fit) = fit(&segment, best.cost - before.cost)
        {
            let cost = (before.cost + fit.cost).min(Cost::MAX - Cost(1));
            let peak = before.peak.max(saturated(fit.peak));
            if (cost, peak) < (best.cost, best.peak) {
                *best = Path { cost, peak, first, tick };
            }
        }
        if segment.least_peak() > segment.cx.policy.budget {
            break;
        }
    }
}

/// Grows a segment back to `first`, and writes it into the schedule.
fn record(mut segment: Segment<'_>, first: NodeId, schedule: &mut Schedule<'_>) {
    while segment.nodes.first > first && segment.grow() {}
    for id in segment.nodes.nodes() {
        let (Member { start, output, .. }, tick) = (*segment.member(id), segment.tick);
        let pitch = if tick == Tick::WHOLE { 0 } else { segment.cx.timing.paces[id].pitch };
        let starts_segment = id == first;
        schedule.tasks[id] = Task { start, pitch, output, tick, starts_segment, ..Task::WHOLE };
    }
    if let Some(fit) = fit(&segment, Cost::MAX) {
        match fit.spare {
            Spare::Unused => {}
            Spare::Staging(room) => segment.stage(room, &mut Default::default(), &mut |id| {
                schedule.tasks[id].is_staged = true;
            }),
            Spare::Fetching(rows) => schedule.tasks[first].fetched_rows = rows,
        }
        overwrite(schedule, fit.overlap.map(|overlap| overlap.overwrite));
    }
}

fn overwrite(schedule: &mut Schedule<'_>, overwrite: Option<Overwrite>) {
    if let Some(Overwrite { writer, input, lead }) = overwrite {
        schedule.tasks[writer].output = Output::Over { input, lead };
    }
}

/// Writes the schedule in which every node is a segment and runs in one band.
pub(crate) fn layer_by_layer(graph: &Graph<'_>, schedule: &mut Schedule<'_>) {
    schedule.tasks.fill(Task::WHOLE);
    numbered(graph.nodes).for_each(|(id, _)| overwrite(schedule, free_overwrite(graph, id)));
}

#[cfg(test)]
mod tests;
