//! Runs the compiler in planning memory, and gives that back as the program's tables are written.

use arenite_arena::{Arena, Category, Span, Tier};

use super::memories;
use crate::blocks::{Held, allocate, allocate_table, bytes_of, release};
use crate::compile::{Compiled, Job, Rooms, Survey};
use crate::program::{Header, PerTable, Table};
use crate::{Error, Goal, limits};

/// The `load_memory` of a model that loaded in none of its own.
const ELSEWHERE: u8 = u8::MAX;

/// Where compiling gets its three blocks, and where the program's tables go.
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

/// One compilation.
pub(crate) struct Loader<'a> {
    job: &'a Job<'a>,
    survey: Survey,
    rooms: Rooms,
    goal: Goal,
    /// The memory that loading works in and what it holds there, unless there is a planning arena.
    borrowed: Option<(Tier, u64)>,
    /// Whether the site's memories are the rooms, so that requests can name them.
    is_target: bool,
}

impl<'a> Loader<'a> {
    /// It has to [`survey`](Self::survey) before anything else. In place, that spares the stack a copy.
    #[inline(always)]
    pub(crate) fn new(job: &'a Job<'a>, is_target: bool) -> Self {
        Self {
            job,
            survey: Survey::default(),
            rooms: Rooms::default(),
            goal: Goal::Speed,
            borrowed: None,
            is_target,
        }
    }

    /// Learns what compiling will take, and what `arena` has to offer.
    #[inline(always)]
    pub(crate) fn survey(&mut self, arena: &dyn Arena<'_>) -> Result<(), Error> {
        self.job.survey(&mut self.survey)?;
        self.goal = memories::describe(arena, self.job.options, &mut self.rooms)?;
        Ok(())
    }

    /// Chooses the memory of `arena` that loading works in.
    #[inline(never)]
    pub(crate) fn borrow(&mut self, arena: &dyn Arena<'_>) -> Result<(), Error> {
        self.borrowed = Some(memories::load_memory(arena, self.job.options, &self.survey)?);
        Ok(())
    }

    /// Compiles into `header`, and into `tables` if there are any. Those that it allocates
    /// stay allocated even if it fails.
    #[inline(never)]
    pub(crate) fn run<'work, 'buf>(
        &self,
        site: &mut dyn Site<'work, 'buf>,
        header: &mut Header,
        tables: Option<&mut PerTable<Held<'buf>>>,
    ) -> Result<(), Error> {
        let mut blocks = [None, None, None];
        let outcome = (self.allocate(site.workspace(), &mut blocks))
            .and_then(|()| self.compile(site, &mut blocks, header, tables));
        blocks.iter_mut().rev().for_each(|block| _ = release(site.workspace(), block));
        outcome
    }

    #[inline(never)]
    fn allocate<'work>(
        &self,
        workspace: &mut dyn Arena<'work>,
        blocks: &mut [Held<'work>; 3],
    ) -> Result<(), Error> {
        let memory = self.borrowed.filter(|_| self.is_target).map(|(memory, _)| memory);
        if memory.is_none() {
            let all = (0..limits::MEMORIES).map_while(|index| workspace.memory(index));
            let usable = all.filter(|memory| memory.accepts(Span::Temporary));
            let available = usable.fold(0, |sum, memory| sum + memories::usable(&memory));
            let needed = self.survey.planning_bytes();
            if needed > available {
                return Err(Error::PlanningTooSmall { needed, available });
            }
        }
        blocks.iter_mut().zip(&self.survey.blocks).try_for_each(|(block, &bytes)| {
            allocate(workspace, (Span::Temporary, Category::Planning), memory, bytes, block)
        })
    }

    fn compile<'work, 'buf>(
        &self,
        site: &mut dyn Site<'work, 'buf>,
        [graph, data, work]: &mut [Held<'work>; 3],
        header: &mut Header,
        tables: Option<&mut PerTable<Held<'buf>>>,
    ) -> Result<(), Error> {
        let blocks = (bytes_of(graph), bytes_of(data), bytes_of(work));
        let mut compiled: Compiled<'_> =
            self.job.compile(&self.survey, (&self.rooms, self.goal), blocks, header)?;
        let (memory, bytes) = match self.borrowed {
            Some((memory, bytes)) => (memory.index() as u8, bytes),
            None => (ELSEWHERE, self.survey.planning_bytes()),
        };
        header.load_memory = memory;
        header.load_bytes = if self.job.stored { 0 } else { bytes as u32 };
        tables
            .map_or(Ok(()), |tables| self.write(site, &mut compiled, [data, work], header, tables))
    }

    // Its frame does not lie under the compiler's.
    #[inline(never)]
    fn write<'work, 'buf>(
        &self,
        site: &mut dyn Site<'work, 'buf>,
        compiled: &mut Compiled<'_>,
        [data, work]: [&mut Held<'work>; 2],
        header: &Header,
        [params, lookups, steps, tensors, ..]: &mut PerTable<Held<'buf>>,
    ) -> Result<(), Error> {
        release(site.workspace(), work);
        allocate_table(site.home(), header, Table::Params, self.is_target, params)?;
        allocate_table(site.home(), header, Table::Lookups, self.is_target, lookups)?;
        compiled.write_data(bytes_of(data), bytes_of(params), bytes_of(lookups));
        release(site.workspace(), data);
        allocate_table(site.home(), header, Table::Steps, self.is_target, steps)?;
        allocate_table(site.home(), header, Table::Tensors, self.is_target, tensors)?;
        compiled.write_records(bytes_of(steps), bytes_of(tensors));
        Ok(())
    }
}
