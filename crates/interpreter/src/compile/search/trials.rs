//! Tries one candidate: orders, schedules and places the graph as it says.

use arenite_plan::Planner;

use crate::compile::carve::{Bytes, Carver};
use crate::compile::graph::{Graph, KernelMode};
use crate::compile::ids::MemoryId;
use crate::compile::memories::Target;
use crate::compile::order::{Order, Sorter};
use crate::compile::placer::{Assignment, BufferCount, Choices, Placement, Placer};
use crate::compile::plan::Plan;
use crate::compile::scheduler::{self, Policy, Scheduler};
use crate::error::Error;

/// Everything that decides a schedule and its layout, so that the best can be made again.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub mode: KernelMode,
    /// Without one, layer by layer.
    pub policy: Option<Policy>,
    pub choices: Choices,
}

impl Candidate {
    pub(super) fn layers(mode: KernelMode, home: MemoryId) -> Self {
        Self { mode, policy: None, choices: Choices { home, assignment: Assignment::BusiestFirst } }
    }
}

/// What the tables of a trial's stages depend on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WorkSize {
    pub scheduler: scheduler::Size,
    pub buffers: BufferCount,
    /// There is more than one schedule.
    pub has_schedules: bool,
}

impl WorkSize {
    pub(crate) fn of(graph: &Graph<'_>) -> Self {
        let (scheduler, buffers) = (scheduler::Size::of(graph), BufferCount::of(graph));
        Self { scheduler, buffers, has_schedules: graph.has_schedules() }
    }

    /// The bytes that the stages work in, one after another.
    pub(crate) fn bytes(&self, planner: &dyn Planner) -> u64 {
        let nodes = self.scheduler.nodes;
        let sorter = Carver::measure(|carver| Sorter::carve(carver, nodes));
        let placer = Carver::measure(|carver| Placer::carve(carver, planner, self.buffers, nodes));
        let scheduler = Carver::measure(|carver| Scheduler::carve(carver, &self.scheduler));
        sorter.max(placer).max(if self.has_schedules { scheduler } else { 0 })
    }
}

pub(crate) struct Trials<'t, 'p> {
    pub(super) plan: &'t mut Plan<'p>,
    pub(super) target: &'t Target<'t>,
    pub(super) size: &'t WorkSize,
    planner: &'t dyn Planner,
    pub(super) work: &'t mut Bytes,
    /// The policy whose schedule the plan has, which then need not be found again.
    scheduled: Option<Policy>,
    /// That of the plan as it was last placed.
    pub(super) placement: Placement,
}

impl<'t, 'p> Trials<'t, 'p> {
    #[inline(always)]
    pub(crate) fn new(
        plan: &'t mut Plan<'p>,
        target: &'t Target<'t>,
        planner: &'t dyn Planner,
        size: &'t WorkSize,
        work: &'t mut Bytes,
    ) -> Self {
        Self { plan, target, size, planner, work, scheduled: None, placement: Placement::default() }
    }

    pub(crate) fn outcome(&self) -> (&Plan<'p>, &Placement) {
        (self.plan, &self.placement)
    }

    /// The ways to size kernels, from `first` to the smallest. A stored program's derived data
    /// takes no RAM, so it never derives again.
    pub(super) fn modes(&self, first: KernelMode) -> &'static [KernelMode] {
        let all = &[KernelMode::Generous, KernelMode::Frugal, KernelMode::Rederive];
        &all[first as usize..if self.target.is_stored { 2 } else { 3 }]
    }

    pub(super) fn arrange(&mut self, order: Order) {
        self.scheduled = None;
        let graph = &mut self.plan.graph;
        Sorter::carve(&mut Carver::new(self.work), graph.nodes.len()).arrange(graph, order);
    }

    /// The least budget for which there is a schedule. The graph must have several.
    #[inline(never)]
    pub(super) fn least_budget(&mut self, mode: KernelMode) -> u64 {
        let mut scheduler = Scheduler::carve(&mut Carver::new(self.work), &self.size.scheduler);
        scheduler.least_budget(&self.plan.graph, mode)
    }

    /// Schedules and places the graph, unless the candidate's budget allows no schedule.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        candidate: &Candidate,
        target: &Target<'_>,
    ) -> Result<bool, Error> {
        if !self.schedule(candidate) {
            return Ok(false);
        }
        self.place(candidate, target).map(|()| true)
    }

    /// Runs a candidate that has given a schedule before.
    pub(super) fn repeat(&mut self, candidate: &Candidate) -> Result<(), Error> {
        let is_scheduled = self.run(candidate, self.target)?;
        is_scheduled.then_some(()).ok_or(Error::Internal("a schedule cannot be repeated"))
    }

    #[inline(never)]
    pub(super) fn schedule(&mut self, candidate: &Candidate) -> bool {
        let Plan { graph, schedule, layout, .. } = self.plan;
        let earlier = self.scheduled.take().filter(|_| schedule.mode == candidate.mode);
        schedule.mode = candidate.mode;
        layout.clear();
        let Some(policy) = &candidate.policy else {
            scheduler::layer_by_layer(graph, schedule);
            return true;
        };
        let found = earlier.as_ref() == Some(policy) || {
            let mut scheduler = Scheduler::carve(&mut Carver::new(self.work), &self.size.scheduler);
            scheduler.cheapest(graph, policy, schedule).is_some()
        };
        self.scheduled = found.then_some(*policy);
        found
    }

    /// Places the schedule that the plan has.
    #[inline(never)]
    pub(super) fn place(
        &mut self,
        candidate: &Candidate,
        target: &Target<'_>,
    ) -> Result<(), Error> {
        let (carver, nodes) = (&mut Carver::new(self.work), self.plan.graph.nodes.len());
        let (mut placer, policy) = (
            Placer::carve(carver, self.planner, self.size.buffers, nodes),
            candidate.policy.as_ref(),
        );
        placer.place(self.plan, target, policy, candidate.choices, &mut self.placement)
    }

    /// The first memory that the last placement does not fit, and the bytes that are missing there.
    pub(super) fn shortfall(&self) -> Option<(MemoryId, u64)> {
        self.placement.shortfall(self.target.memories)
    }
}
