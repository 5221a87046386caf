//! Takes a model's blocks from its arena, and gives them all back if anything fails.

use core::alloc::Layout;

use arenite_arena::{Arena, ArenaExt, Category, MemoryInfo, Placement, Request, Slice, Span, Tier};

use crate::compile::{Compiled, Job, Room, Rooms, Survey};
use crate::options::{Options, Target};
use crate::program::{ALIGN, Header, PerTable, Table};
use crate::{Error, Goal, HintFault, Needs, audit, limits};

/// A block, unless it would be empty or has been released.
pub(crate) type Held<'buf> = Option<Slice<'buf, u8>>;

/// The `load_memory` of a model that loaded in none of its own.
const ELSEWHERE: u8 = u8::MAX;

#[inline(never)]
pub(crate) fn allocate<'buf>(
    arena: &mut dyn Arena<'buf>,
    span: Span,
    category: Category,
    memory: Option<Tier>,
    bytes: u64,
) -> Result<Held<'buf>, Error> {
    if bytes == 0 {
        return Ok(None);
    }
    let layout =
        usize::try_from(bytes).ok().and_then(|bytes| Layout::from_size_align(bytes, ALIGN).ok());
    let available = limits::MEMORY_BYTES as u64;
    let layout = layout.ok_or(Error::TooSmall {
        memory: memory.map_or(0, Tier::index),
        needed: bytes,
        available,
    })?;
    let placement = memory.map_or(Placement::Any, Placement::Tier);
    Ok(Some(
        arena
            .bytes(Request::new(span, layout).with_category(category).with_placement(placement))?,
    ))
}

/// Whether the block is gone. One that the arena refuses stays, emptied.
pub(crate) fn release<'buf>(arena: &mut dyn Arena<'buf>, held: &mut Held<'buf>) -> bool {
    if let Some(Err(block)) = held.take().map(|slice| arena.release(slice.into_block())) {
        *held = Slice::new(block, 0, |_| 0).ok();
    }
    held.is_none()
}

fn usable(memory: &MemoryInfo) -> u64 {
    memory.usable().unwrap_or(usize::MAX).min(limits::MEMORY_BYTES) as u64
}

/// The memories as the compiler sees them, and the goal that suits them.
pub(crate) fn rooms(arena: &dyn Arena<'_>, options: &Options<'_>) -> Result<(Rooms, Goal), Error> {
    let mut rooms = Rooms::default();
    fill_rooms(arena, options, &mut rooms).map(|goal| (rooms, goal))
}

/// The same in place, which spares the stack a copy.
#[inline(never)]
pub(crate) fn fill_rooms(
    arena: &dyn Arena<'_>,
    options: &Options<'_>,
    rooms: &mut Rooms,
) -> Result<Goal, Error> {
    let mut goal = options.goal.unwrap_or_default();
    for (index, memory) in (0u32..).zip(arena.memories()) {
        let budget = *options.budgets.get(index as usize).ok_or(Error::Memories)?;
        if memory.capacity().is_none() && budget == u32::MAX {
            goal = Goal::Ram;
        }
        rooms.push(Room {
            free: (usable(&memory) as u32).min(budget - budget % ALIGN as u32),
            price: memory
                .cost()
                .unwrap_or(audit::default_cost(Tier::new(index as u8)))
                .clamp(1, limits::COST),
            takes_temporaries: memory.accepts(Span::Temporary),
            takes_persistent: memory.accepts(Span::Persistent),
        });
    }
    let is_complete = rooms.homes().next().is_some() && rooms.for_activations().next().is_some();
    if is_complete { Ok(goal) } else { Err(Error::Memories) }
}

/// Refuses an arena that a prepared program does not fit.
#[inline(never)]
pub(crate) fn require_room(
    arena: &dyn Arena<'_>,
    options: &Options<'_>,
    header: &Header,
) -> Result<(), Error> {
    let needs = Needs::of(header);
    for (memory, &budget) in options.budgets.iter().enumerate().take(needs.memories()) {
        let tier = Tier::new(memory as u8);
        let activations = if options.detached { 0 } else { needs.activations(tier) };
        let needed = needs.persistent(tier) as u64 + activations as u64;
        if needed != 0 {
            let info =
                arena.memory(memory).ok_or(Error::TooFewMemories { needed: needs.memories() })?;
            let available = usable(&info).min(budget.into());
            if needed > available {
                return Err(Error::TooSmall { memory, needed, available });
            }
        }
    }
    Ok(())
}

/// The memory that loading works in: the one that a hint names, or the dearest with room.
#[inline(never)]
pub(crate) fn load_memory(
    arena: &dyn Arena<'_>,
    options: &Options<'_>,
    survey: &Survey,
) -> Result<(Tier, u64), Error> {
    let is_planning = |hint: &crate::Hint<'_>| hint.target == Target::Category(Category::Planning);
    let hint = options.hints.iter().position(is_planning);
    let hinted = hint.and_then(|hint| options.hints.get(hint)).map(|hint| hint.memory.index());
    let mut error =
        hint.map_or(Error::Memories, |hint| Error::Hint { hint, fault: HintFault::NoSuchMemory });
    for memory in
        (0..limits::MEMORIES).rev().filter(|&memory| hinted.is_none_or(|hinted| hinted == memory))
    {
        let Some(info) = arena.memory(memory).filter(|info| info.accepts(Span::Temporary)) else {
            continue;
        };
        let needed = if info.accepts(Span::Persistent) {
            survey.load_bytes()
        } else {
            survey.planning_bytes()
        };
        let available = usable(&info);
        if needed <= available {
            return Ok((Tier::new(memory as u8), needed));
        } else if !matches!(error, Error::TooSmallToLoad { .. }) {
            error = Error::TooSmallToLoad { memory, needed, available };
        }
    }
    Err(error)
}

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
    pub job: &'a Job<'a>,
    pub survey: &'a Survey,
    pub rooms: &'a Rooms,
    pub goal: Goal,
    /// The memory that loading works in and what it holds there, unless there is a planning arena.
    pub borrowed: Option<(Tier, u64)>,
    /// Whether the site's memories are the rooms, so that requests can name them.
    pub is_target: bool,
}

impl Loader<'_> {
    /// Compiles into `header`, and into `tables` if there are any. Those that it allocates
    /// stay allocated even if it fails.
    #[inline(never)]
    pub(crate) fn run<'work, 'buf>(
        &self,
        site: &mut dyn Site<'work, 'buf>,
        header: &mut Header,
        tables: Option<&mut PerTable<Held<'buf>>>,
    ) -> Result<(), Error> {
        let memory = self.borrowed.filter(|_| self.is_target).map(|(memory, _)| memory);
        if memory.is_none() {
            let workspace: &dyn Arena<'_> = site.workspace();
            let memories = (0..limits::MEMORIES).map_while(|index| workspace.memory(index));
            let memories = memories.filter(|memory| memory.accepts(Span::Temporary));
            let available = memories.fold(0, |sum, memory| sum + usable(&memory));
            let needed = self.survey.planning_bytes();
            if needed > available {
                return Err(Error::PlanningTooSmall { needed, available });
            }
        }
        let mut blocks = [None, None, None];
        let allocated = blocks.iter_mut().zip(self.survey.blocks).try_for_each(|(block, bytes)| {
            *block =
                allocate(site.workspace(), Span::Temporary, Category::Planning, memory, bytes)?;
            Ok(())
        });
        let outcome = allocated.and_then(|()| self.compile(site, &mut blocks, header, tables));
        blocks.iter_mut().rev().for_each(|block| _ = release(site.workspace(), block));
        outcome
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
            self.job.compile(self.survey, (self.rooms, self.goal), blocks, header)?;
        let (memory, bytes) =
            self.borrowed.map_or((ELSEWHERE, self.survey.planning_bytes()), |(m, bytes)| {
                (m.index() as u8, bytes)
            });
        header.load_memory = memory;
        header.load_bytes = if self.job.stored { 0 } else { bytes as u32 };
        let Some([params, lookups, steps, tensors, ..]) = tables else { return Ok(()) };

        release(site.workspace(), work);
        *params = allocate_table(site.home(), header, Table::Params, self.is_target)?;
        *lookups = allocate_table(site.home(), header, Table::Lookups, self.is_target)?;
        compiled.write_data(bytes_of(data), bytes_of(params), bytes_of(lookups));
        release(site.workspace(), data);
        *steps = allocate_table(site.home(), header, Table::Steps, self.is_target)?;
        *tensors = allocate_table(site.home(), header, Table::Tensors, self.is_target)?;
        compiled.write_records(bytes_of(steps), bytes_of(tensors));
        Ok(())
    }
}

pub(crate) fn allocate_table<'buf>(
    arena: &mut dyn Arena<'buf>,
    header: &Header,
    table: Table,
    at_home: bool,
) -> Result<Held<'buf>, Error> {
    let (category, memory) =
        (table.category(header.packs_weights != 0), at_home.then(|| header.home(table)));
    allocate(arena, Span::Persistent, category, memory, header.table_bytes[table as usize].into())
}

pub(crate) fn bytes_of<'h>(held: &'h mut Held<'_>) -> &'h mut [u8] {
    held.as_deref_mut().unwrap_or_default()
}
