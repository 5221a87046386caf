//! Lends the compiler its blocks of planning memory, and takes them back as the program's tables
//! are written. [`Footprint`] describes their order.

use arenite_arena::{Arena, Tier};

use super::memories::{Offer, planning_room};
use crate::blocks::{Held, allocate_table, borrow, bytes_of, give_back};
use crate::compile::{
    Bytes, Carver, CategoryPins, Compiler, Footprint, Graph, Job, KernelData, LoweringBytes, Nodes,
    Plan, Size, Task, Toolchain, write_steps, write_tensors,
};
use crate::error::Error;
use crate::program::{Header, PerTable, Program, Table};

/// Where compiling gets its blocks, and where the program's tables go.
pub(crate) trait Site<'work, 'buf> {
    fn workspace(&mut self) -> &mut dyn Arena<'work>;
    fn home(&mut self) -> &mut dyn Arena<'buf>;
}

impl<'buf> Site<'buf, 'buf> for &mut dyn Arena<'buf> {
    fn workspace(&mut self) -> &mut dyn Arena<'buf> {
        *self
    }

    fn home(&mut self) -> &mut dyn Arena<'buf> {
        *self
    }
}

impl<'work, 'buf> Site<'work, 'buf> for (&mut dyn Arena<'work>, &mut dyn Arena<'buf>) {
    fn workspace(&mut self) -> &mut dyn Arena<'work> {
        self.0
    }

    fn home(&mut self) -> &mut dyn Arena<'buf> {
        self.1
    }
}

/// How a site relates to the arena that is compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Setting {
    /// It is that arena, and compiling works in one of its memories.
    InArena,
    /// It is a planning arena and that arena.
    WithPlanning,
    /// It is a workspace, and that arena is only looked at.
    Apart,
}

/// What to do with the finished plan, beside describing it in the header.
pub(crate) enum Product<'p, 'buf> {
    Nothing,
    /// Those that are allocated stay so even if compiling fails.
    Tables(&'p mut PerTable<Held<'buf>>),
    Shown(&'p mut dyn FnMut(&Plan<'_>)),
}

/// What lowering and simplifying leave for the search.
struct Simplified<'s, 'g> {
    graph: &'s mut Graph<'g>,
    data: &'s KernelData<'s>,
    /// Room for the schedule.
    tasks: &'s mut [Task],
}

/// One compilation.
pub(crate) struct Loader<'a> {
    compiler: Compiler<'a>,
    setting: Setting,
    offer: Offer,
    /// A lower limit until the model has been lowered, and then exact.
    footprint: Footprint,
    /// What the site offers to work in, unless it is the arena.
    planning_room: u64,
    /// The memory that the blocks come from, if it is the arena's.
    memory: Option<Tier>,
}

impl<'a> Loader<'a> {
    /// It has to [`survey`](Self::survey) before anything else. In place, that spares the stack a copy.
    #[inline(always)]
    pub(crate) fn new(job: &'a Job<'a>, catalog: &'a dyn Toolchain, setting: Setting) -> Self {
        let (offer, footprint) = (Offer::default(), Footprint::default());
        Self {
            compiler: Compiler::new(job, catalog),
            setting,
            offer,
            footprint,
            planning_room: 0,
            memory: None,
        }
    }

    /// Checks the model, and learns what `arena` has to offer.
    #[inline(never)]
    pub(crate) fn survey(&mut self, arena: &dyn Arena<'_>) -> Result<(), Error> {
        self.compiler.survey()?;
        self.footprint = self.compiler.footprint(&Size::default());
        self.offer.describe(arena, self.compiler.job.options)
    }

    /// The memory of the arena that loading would work in, and the most that it would hold there.
    pub(crate) fn load_memory(&self) -> Result<(Tier, u64), Error> {
        self.offer.load_memory(self.compiler.job.options, &self.footprint)
    }

    /// Compiles into `header`.
    #[inline(never)]
    pub(crate) fn run<'work, 'buf>(
        &mut self,
        site: &mut dyn Site<'work, 'buf>,
        header: &mut Header,
        mut product: Product<'_, 'buf>,
    ) -> Result<(), Error> {
        self.planning_room = planning_room(site.workspace());
        if let Err(Error::PlanningTooSmall { available, .. }) = self.workplace() {
            return Err(Error::PlanningTooSmall {
                needed: self.compiler.most_footprint().planning,
                available,
            });
        }
        // It starts again, once, if the exact footprint needs another memory.
        loop {
            self.memory = self.workplace()?.0;
            if self.compile(site, header, &mut product)? {
                return Ok(());
            }
        }
    }

    /// Where the present footprint has room, and what it takes there.
    #[inline(never)]
    fn workplace(&self) -> Result<(Option<Tier>, u64), Error> {
        let (needed, available) = (self.footprint.planning, self.planning_room);
        match self.setting {
            Setting::InArena => self.load_memory().map(|(memory, bytes)| (Some(memory), bytes)),
            _ if needed > available => Err(Error::PlanningTooSmall { needed, available }),
            _ => Ok((None, needed)),
        }
    }

    /// Returns false, having changed nothing, if the blocks are in the wrong memory.
    fn compile<'buf>(
        &mut self,
        site: &mut dyn Site<'_, 'buf>,
        header: &mut Header,
        product: &mut Product<'_, 'buf>,
    ) -> Result<bool, Error> {
        let bytes = LoweringBytes::of(self.compiler.job, &self.compiler.capacity);
        with_block(site, self.memory, bytes.data, |site, block| {
            let data = &mut self.compiler.capacity.kernel_data(&mut Carver::new(block));
            let is_done = with_block(site, self.memory, bytes.nodes, |site, block| {
                let Nodes { nodes, details, tasks } =
                    Nodes::carve(&mut Carver::new(block), &self.compiler.capacity);
                let is_done = with_block(site, self.memory, bytes.graph, |site, block| {
                    let graph =
                        &mut self.compiler.capacity.graph(&mut Carver::new(block), nodes, details);
                    let pins = with_block(site, self.memory, bytes.work, |_, work| {
                        self.compiler.build_graph(&self.offer.memories, graph, data, work)
                    })?;
                    self.decide(site, Simplified { graph, data, tasks }, &pins, header, product)
                })?;
                if is_done && let Product::Tables(tables) = product {
                    self.allocate(site, header, Table::Steps, tables)?;
                    let [_, _, steps, tensors, ..] = tables;
                    let (.., operands) = Program::split_tensors(header, bytes_of(tensors));
                    write_steps(
                        &nodes[..header.steps as usize],
                        details,
                        tasks,
                        operands,
                        bytes_of(steps),
                    );
                }
                Ok(is_done)
            })?;
            if is_done && let Product::Tables(tables) = product {
                data.write_params(self.allocate(site, header, Table::Params, tables)?);
                data.write_lookups(self.allocate(site, header, Table::Lookups, tables)?);
            }
            Ok(is_done)
        })
    }

    /// Searches, and writes all that needs the layout. Its frame does not lie under lowering's.
    #[inline(never)]
    fn decide<'buf>(
        &mut self,
        site: &mut dyn Site<'_, 'buf>,
        Simplified { graph, data, tasks }: Simplified<'_, '_>,
        pins: &CategoryPins,
        header: &mut Header,
        product: &mut Product<'_, 'buf>,
    ) -> Result<bool, Error> {
        let size = Size::of(graph, data, tasks);
        self.footprint = self.compiler.footprint(&size);
        let (compiler, (memory, load_bytes)) = (&self.compiler, self.workplace()?);
        if memory != self.memory {
            return Ok(false);
        }
        with_block(site, memory, size.layout_bytes(), |site, block| {
            let plan = &mut Plan::new(graph.reborrow(), data, tasks);
            plan.layout = size.layout(&mut Carver::new(block));
            with_block(site, memory, compiler.work_bytes(&size), |_, work| {
                let target = compiler.target(&self.offer.memories, pins);
                compiler.decide(plan, &target, self.offer.goal, &size, work, header)
            })?;
            header.set_load(memory, load_bytes);
            match product {
                Product::Nothing => {}
                Product::Shown(show) => show(plan),
                Product::Tables(tables) => {
                    write_tensors(plan, self.allocate(site, header, Table::Tensors, tables)?)
                }
            }
            Ok(true)
        })
    }

    #[inline(never)]
    fn allocate<'t, 'buf>(
        &self,
        site: &mut dyn Site<'_, 'buf>,
        header: &Header,
        table: Table,
        tables: &'t mut PerTable<Held<'buf>>,
    ) -> Result<&'t mut [u8], Error> {
        let held = &mut tables[table as usize];
        allocate_table(site.home(), header, table, self.setting != Setting::Apart, held)?;
        Ok(bytes_of(held))
    }
}

/// Lends `f` a block of planning memory, and gives it back afterwards.
#[inline(always)]
fn with_block<'work, 'buf, R>(
    site: &mut dyn Site<'work, 'buf>,
    memory: Option<Tier>,
    bytes: u64,
    f: impl FnOnce(&mut dyn Site<'work, 'buf>, &mut Bytes) -> Result<R, Error>,
) -> Result<R, Error> {
    let mut block = borrow(site.workspace(), memory, bytes)?;
    let outcome = block.with_bytes(|bytes| f(site, bytes));
    give_back(site.workspace(), block);
    outcome
}
