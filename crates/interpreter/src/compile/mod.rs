//! Decides everything about a model, as data: lower, simplify, schedule, place, emit.
//!
//! It works in three blocks of planning memory, whose sizes a dry run of lowering gives.

mod carve;
mod cost;
mod dataflow;
mod divisors;
mod emit;
mod graph;
mod lower;
mod order;
mod place;
mod schedule;
mod search;
mod simplify;

use arenite_kernels::Shortcut;
use arenite_model::{Model, TensorType};
use arenite_plan::{Greedy, Planner};
use bytemuck::Zeroable;

pub(crate) use self::divisors::common_divisor;
use self::emit::Counts;
use self::graph::{Graph, Node};
pub(crate) use self::lower::{Call, Lowered, Lowering, MISMATCH, Slot, StepBuilder, Tensor};
use self::lower::{Census, Draft, OfflinePlan};
use self::place::{CategoryPins, Placement, Terms};
pub(crate) use self::place::{Room, Rooms};
use self::search::{Search, Thrift};
use crate::kernel::{Allowance, KernelNeeds};
use crate::options::Options;
use crate::program::{Header, LOOKUP_BYTES, Origin, control, padded};
use crate::{Builtin, CustomOperator, Error, Goal, Problem};

/// Enough for any real loop, and few enough that a small endless one ends within seconds.
const DEFAULT_LOOP_LIMIT: u32 = 100_000;

pub(crate) type Lower = fn(&mut Lowering<'_>) -> Lowered;

/// The operators and the backend, as far as compiling needs them.
pub(crate) trait Catalog {
    fn lowering(&self, builtin: Builtin) -> Option<Lower>;

    /// Whether some operator set has it.
    fn is_known(&self, builtin: Builtin) -> bool;

    /// Whether a set with only this operator links the kernel. Only debug builds look it up.
    fn is_listed(&self, operator: (Builtin, TensorType), kernel: u8) -> bool;

    /// Whether the backend lets layers take it.
    fn allows(&self, shortcut: Shortcut) -> bool;

    /// `None` if the kernel is not linked.
    fn needs(
        &self,
        kernel: u8,
        params: &[u8],
        allowance: Allowance,
    ) -> Option<Result<KernelNeeds, u32>>;
}

/// What is to be compiled.
pub(crate) struct Job<'a> {
    pub model: Model<'a>,
    pub options: &'a Options<'a>,
    pub custom_operators: &'a [&'a dyn CustomOperator],
    pub catalog: &'a dyn Catalog,
    /// The program will lie in the model's file.
    pub stored: bool,
}

/// The sizes of compiling, known before it starts.
#[derive(Default)]
pub(crate) struct Survey {
    census: Census,
    /// The graph, the parameters and lookup tables, and what each stage works in.
    pub blocks: [u64; 3],
}

impl Survey {
    pub(crate) fn planning_bytes(&self) -> u64 {
        self.blocks.iter().sum()
    }

    /// The same with the program, whose tables are written as the blocks are given back.
    pub(crate) fn load_bytes(&self) -> u64 {
        let [graph, data, work] = self.blocks;
        graph + data + work.max(data).max(self.census.record_bytes())
    }
}

impl<'a> Job<'a> {
    fn planner(&self) -> &'a dyn Planner {
        self.options.planner.unwrap_or(&Greedy)
    }

    #[inline(never)]
    pub(crate) fn dry_run(&self, report: &mut dyn FnMut(Problem)) -> Census {
        let mut lowering = Lowering::new(self);
        lowering.run(report);
        lowering.draft().count()
    }

    /// Checks the model and the options, and fills in `survey`.
    #[inline(never)]
    pub(crate) fn survey(&self, survey: &mut Survey) -> Result<(), Error> {
        self.check_options()?;
        let (mut first, mut count) = (None, 0);
        let census = &mut survey.census;
        *census =
            self.dry_run(&mut |problem| (first, count) = (first.or(Some(problem)), count + 1));
        if let Some(first) = first {
            return Err(Error::Unsupported { first, count });
        }
        survey.blocks = self.block_sizes(census);
        Ok(())
    }

    #[inline(never)]
    fn block_sizes(&self, census: &Census) -> [u64; 3] {
        let offline = OfflinePlan::of(self.model).map_or(0, |plan| plan.work_bytes());
        let work = search::work_bytes(census, self.planner()).max(census.name_bytes()).max(offline);
        [census.graph_bytes(), census.data_bytes(), padded(work)]
    }

    #[inline(never)]
    fn check_options(&self) -> Result<(), Error> {
        let main = self.model.main();
        if let Some(&index) = self.options.kept.iter().find(|&&index| index >= main.tensor_count())
        {
            return Err(Error::NoSuchTensor { index });
        }
        let form = |index: Option<i32>| {
            main.tensor(index? as usize).map(|t| (t.element_type(), t.byte_count()))
        };
        for (index, feedback) in self.options.feedback.iter().enumerate() {
            let input = form(main.inputs().get(feedback.input));
            let first =
                self.options.feedback.iter().position(|other| other.input == feedback.input);
            if input.is_none()
                || input != form(main.outputs().get(feedback.output))
                || first != Some(index)
            {
                return Err(Error::Feedback { index });
            }
        }
        Ok(())
    }

    /// Compiles the model, leaving all that the program needs in `graph` and `data`.
    pub(crate) fn compile<'g>(
        &self,
        survey: &Survey,
        (rooms, goal): (&Rooms, Goal),
        (graph, data, work): (&'g mut [u8], &mut [u8], &mut [u8]),
        header: &mut Header,
    ) -> Result<Compiled<'g>, Error> {
        let census = &survey.census;
        self.check_offline_plan(work)?;
        let (mut graph, pins) = self.lower(census, rooms, (graph, data, work))?;
        simplify::simplify(&mut graph);
        emit::place_variables(&mut graph);

        let lookup_bytes = census.lookups * LOOKUP_BYTES;
        let params = data.get(lookup_bytes..).unwrap_or_default();
        self.check_scratch(&graph, params)?;
        let counts =
            self.search(&mut graph, (census, &pins), (rooms, goal), (params, work), header)?;
        Ok(Compiled { graph, counts, lookup_bytes })
    }

    /// Schedules and places the graph, and writes its header.
    #[inline(never)]
    fn search(
        &self,
        graph: &mut Graph<'_>,
        (census, pins): (&Census, &CategoryPins),
        (rooms, goal): (&Rooms, Goal),
        (params, work): (&[u8], &mut [u8]),
        header: &mut Header,
    ) -> Result<Counts, Error> {
        let dearest =
            rooms.cheapest_first().next_back().map_or(1, |memory| rooms.get(memory).price);
        let model_price = crate::cost::model_price(self.options.model_cost, dearest);
        let mut search = Search {
            graph,
            census,
            work,
            planner: self.planner(),
            terms: &Terms { rooms, model_price, stored: self.stored, pins: Some(pins) },
            size_kernels: &|graph, frugal| self.size_kernels(graph, params, frugal),
            thrift: None,
            scheduled: None,
            placement: Placement::default(),
        };
        search.run(goal)?;
        let Search { placement, thrift, .. } = &search;
        let frugal = *thrift != Some(Thrift::Generous);
        Ok(self.describe(search.graph, (placement, rooms), (params, frugal), header))
    }

    #[inline(never)]
    fn check_offline_plan(&self, work: &mut [u8]) -> Result<(), Error> {
        if let Some(Err(refusal)) = OfflinePlan::of(self.model).map(|plan| plan.check(work)) {
            let first = Problem { refusal, origin: Origin::NONE, builtin: Builtin::CUSTOM };
            return Err(Error::Unsupported { first, count: 1 });
        }
        Ok(())
    }

    /// Writes the header of a graph that is scheduled and placed.
    #[inline(never)]
    fn describe(
        &self,
        graph: &Graph<'_>,
        (placement, rooms): (&Placement, &Rooms),
        (params, frugal): (&[u8], bool),
        header: &mut Header,
    ) -> Counts {
        let counts = Counts::of(graph);
        let fit = |bytes: u64| u32::try_from(bytes).unwrap_or(u32::MAX);
        let (main, packs) = (self.model.main(), |node| {
            self.needs_of(node, params, frugal).is_ok_and(|n| n.packs_weights)
        });
        *header = Header {
            activations: placement.activations.map(fit),
            table_bytes: emit::table_sizes(graph, &counts).map(fit),
            steps: counts.steps as u32,
            operands: counts.operands as u32,
            windows: counts.windows as u32,
            ports: counts.ports as u32,
            kept: self.options.kept.len() as u32,
            loop_limit: self.options.loop_limit.unwrap_or(DEFAULT_LOOP_LIMIT),
            scratch_limit: self.options.scratch_limit,
            homes: placement.homes,
            inputs: main.inputs().len() as u8,
            outputs: main.outputs().len() as u8,
            frugal: frugal.into(),
            packs_weights: graph.nodes.iter().any(packs).into(),
            memories: rooms.len() as u8,
            stored: self.stored.into(),
            goal: self.options.goal.unwrap_or_default() as u8,
            io: self.options.io() as u8,
            ..Header::zeroed()
        };
        counts
    }

    #[inline(never)]
    fn lower<'g>(
        &self,
        census: &Census,
        rooms: &Rooms,
        (graph, data, work): (&'g mut [u8], &mut [u8], &mut [u8]),
    ) -> Result<(Graph<'g>, CategoryPins), Error> {
        let mut lowering = Lowering::new(self);
        lowering.room(census, [&mut *graph, data, work]);
        let mut problem = None;
        lowering.run(&mut |found| problem = Some(found));
        if let Some(first) = problem {
            return Err(Error::Unsupported { first, count: 1 });
        }
        let filled = lowering.draft().count();
        if !filled.fits_in(census) {
            return Err(Error::Internal("lowering made more than its dry run counted"));
        }
        let pins = lowering.apply_hints(rooms)?;
        drop(lowering);
        Ok((Draft::graph(census, &filled, graph), pins))
    }

    fn needs_of(&self, node: &Node, params: &[u8], frugal: bool) -> Result<KernelNeeds, u32> {
        let allowance = Allowance { frugal, scratch_limit: self.options.scratch_limit };
        let params =
            params.get(node.params as usize..).filter(|_| !control::is_control(node.kernel));
        let needs = params.and_then(|params| self.catalog.needs(node.kernel, params, allowance));
        needs.unwrap_or(Ok(KernelNeeds::default()))
    }

    #[inline(never)]
    fn check_scratch(&self, graph: &Graph<'_>, params: &[u8]) -> Result<(), Error> {
        let limit = self.options.scratch_limit as usize;
        let refusals = graph
            .nodes
            .iter()
            .flat_map(|node| [false, true].map(|frugal| self.needs_of(node, params, frugal).err()));
        refusals
            .flatten()
            .max()
            .map_or(Ok(()), |needed| Err(Error::Scratch { needed: needed as usize, limit }))
    }

    fn size_kernels(&self, graph: &mut Graph<'_>, params: &[u8], frugal: bool) {
        for node in graph.nodes.iter_mut() {
            let needs = self.needs_of(node, params, frugal).unwrap_or_default();
            (node.scratch, node.derived) = (needs.scratch, needs.derived);
        }
    }
}

/// A program that only has to be written out.
pub(crate) struct Compiled<'g> {
    graph: Graph<'g>,
    counts: Counts,
    lookup_bytes: usize,
}

impl Compiled<'_> {
    /// Writes the two tables that are made from the planning block of `data`.
    #[inline(never)]
    pub(crate) fn write_data(&mut self, data: &[u8], params: &mut [u8], lookups: &mut [u8]) {
        let (lowered_lookups, lowered_params) =
            data.split_at_checked(self.lookup_bytes).unwrap_or_default();
        emit::write_params(&mut self.graph, lowered_params, params);
        emit::write_lookups(&mut self.graph, lowered_lookups.as_chunks().0, lookups);
    }

    /// Then the other two.
    #[inline(never)]
    pub(crate) fn write_records(&self, steps: &mut [u8], tensors: &mut [u8]) {
        emit::write_records(&self.graph, &self.counts, steps, tensors);
    }
}
