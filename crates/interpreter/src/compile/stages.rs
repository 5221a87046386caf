//! The stages, as the loader calls them. It owns the memory, which they only borrow.

use arenite_model::Builtin;
use bytemuck::Zeroable;

use super::carve::{Bytes, Carver};
use super::emit::{Counts, table_bytes};
use super::footprint::{Footprint, Size};
use super::graph::{Graph, KernelData};
use super::ids::Id;
use super::job::Job;
use super::lower::{Capacity, dry_run, lower};
use super::memories::{CategoryPins, Memories, Target};
use super::placer::Placement;
use super::plan::Plan;
use super::search::Trials;
use super::simplify::{Renumbering, simplify};
use super::strategy::Toolchain;
use crate::cost::Price;
use crate::error::Error;
use crate::options::Goal;
use crate::problem::Problem;
use crate::program::{Header, Origin, Table};

/// A job whose model and options have been checked, as far as that takes no memory.
pub(crate) struct Compiler<'a> {
    pub job: &'a Job<'a>,
    catalog: &'a dyn Toolchain,
    pub capacity: Capacity,
}

impl<'a> Compiler<'a> {
    /// It has to [`survey`](Self::survey) before anything else. In place, that spares the stack a copy.
    #[inline(always)]
    pub(crate) fn new(job: &'a Job<'a>, catalog: &'a dyn Toolchain) -> Self {
        Self { job, catalog, capacity: Capacity::default() }
    }

    /// Reports every problem that shows without memory.
    pub(crate) fn problems(&mut self, report: &mut dyn FnMut(Problem)) {
        dry_run(self.job, self.catalog, report, &mut self.capacity);
    }

    /// Checks the model and the options, and learns the capacity of the graph's tables.
    #[inline(never)]
    pub(crate) fn survey(&mut self) -> Result<(), Error> {
        self.job.check_options()?;
        self.catalog.strategy().check_options(self.job)?;
        let (mut first, mut count) = (None, 0);
        self.problems(&mut |problem| (first, count) = (first.or(Some(problem)), count + 1));
        first.map_or(Ok(()), |first| Err(Error::Unsupported { first, count }))
    }

    pub(crate) fn footprint(&self, size: &Size) -> Footprint {
        Footprint::new(self.job, &self.capacity, size, self.work_bytes(size))
    }

    /// The bytes that [`decide`](Self::decide) works in.
    pub(crate) fn work_bytes(&self, size: &Size) -> u64 {
        self.catalog.strategy().work_bytes(self.job, &size.work)
    }

    /// No less than the exact one, which only lowering the model gives.
    #[inline(never)]
    pub(crate) fn most_footprint(&self) -> Footprint {
        self.footprint(&Size::at_most(&self.capacity))
    }

    /// Lowers the model into an empty graph, and simplifies it.
    #[inline(always)]
    pub(crate) fn build_graph(
        &self,
        memories: &Memories,
        graph: &mut Graph<'_>,
        data: &mut KernelData<'_>,
        work: &mut Bytes,
    ) -> Result<CategoryPins, Error> {
        self.check_offline_plan(work)?;
        let names = self.capacity.names(&mut Carver::new(work));
        let pins = lower(self.job, self.catalog, memories, graph, data, names)?;
        self.simplify(graph, data, work).map(|()| pins)
    }

    #[inline(never)]
    fn simplify(
        &self,
        graph: &mut Graph<'_>,
        data: &mut KernelData<'_>,
        work: &mut Bytes,
    ) -> Result<(), Error> {
        simplify(graph, data, Renumbering::carve(&mut Carver::new(work), graph.windows.len()));
        self.job.slide.map_or(Ok(()), |plan| plan(self.job, graph, data))?;
        self.check_scratch(graph)
    }

    #[inline(never)]
    fn check_offline_plan(&self, work: &mut Bytes) -> Result<(), Error> {
        if let Err(refusal) = self.catalog.strategy().check_offline_plan(self.job, work) {
            let (origin, builtin) = (Origin::NONE, Builtin::CUSTOM);
            return Err(Error::Unsupported {
                first: Problem { refusal, origin, builtin },
                count: 1,
            });
        }
        Ok(())
    }

    fn check_scratch(&self, graph: &Graph<'_>) -> Result<(), Error> {
        let all = graph.nodes.iter().map(|node| graph.details_of(node));
        let needed = all.filter(|it| it.exceeds_scratch_limit).flat_map(|it| it.scratch).max();
        let limit = self.job.options.scratch_limit as usize;
        needed.map_or(Ok(()), |needed| Err(Error::Scratch { needed: needed as usize, limit }))
    }

    pub(crate) fn target<'t>(&self, memories: &'t Memories, pins: &'t CategoryPins) -> Target<'t> {
        let dearest = memories.cheapest_first().next_back().map(|memory| memories[memory].price);
        let model_price = Price::of_model(
            self.job.options.model_cost,
            dearest.unwrap_or_default(),
            memories.cache,
        );
        Target {
            memories,
            model_price,
            frugal_cost: self.capacity.frugal_cost,
            is_stored: self.job.is_stored,
            pins: Some(pins),
        }
    }

    /// Schedules and places the graph, and writes the program's header.
    #[inline(always)]
    pub(crate) fn decide(
        &self,
        plan: &mut Plan<'_>,
        target: &Target<'_>,
        goal: Goal,
        size: &Size,
        work: &mut Bytes,
        header: &mut Header,
    ) -> Result<(), Error> {
        let strategy = self.catalog.strategy();
        let mut trials = Trials::new(plan, target, strategy.planner(self.job), &size.work, work);
        strategy.decider()(&mut trials, goal)?;
        let (plan, placement) = trials.outcome();
        self.describe(plan, placement, target.memories, header);
        Ok(())
    }

    #[inline(never)]
    fn describe(
        &self,
        plan: &Plan<'_>,
        placement: &Placement,
        memories: &Memories,
        header: &mut Header,
    ) {
        let (Job { model, options, is_stored, .. }, counts) = (self.job, Counts::of(plan));
        let fit = |bytes: u64| u32::try_from(bytes).unwrap_or(u32::MAX);
        let frugal = plan.schedule.mode.is_frugal();
        let packs_weights = |node| plan.graph.details_of(node).packs_weights[usize::from(frugal)];
        *header = Header {
            activations: placement.activations.0.map(fit),
            table_bytes: table_bytes(plan, &counts).map(fit),
            steps: counts.steps as u32,
            operands: counts.operands as u32,
            windows: counts.windows as u16,
            slide_bytes: plan.data.slide_bytes,
            ports: counts.ports as u32,
            kept: options.kept.len() as u32,
            loop_limit: self.job.loop_limit(),
            scratch_limit: options.scratch_limit,
            homes: Table::ALL.map(|table| placement.home(table).index() as u8),
            inputs: model.main().inputs().len() as u8,
            outputs: model.main().outputs().len() as u8,
            frugal: frugal.into(),
            packs_weights: plan.graph.nodes.iter().any(packs_weights).into(),
            memories: memories.len() as u8,
            stored: (*is_stored).into(),
            goal: options.goal.unwrap_or_default() as u8,
            io: options.io() as u8,
            cache: options.allowance(frugal).cache.with_alignment(placement.alignment),
            ..Header::zeroed()
        };
    }
}
