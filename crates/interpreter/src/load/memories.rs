//! Looks at an arena's memories without taking anything from them.

use arenite_arena::{Arena, ArenaExt, Category, MemoryInfo, Span, Tier};

use crate::compile::{Footprint, Id, Memories, Memory, MemoryId, PerMemory};
use crate::cost::{Cache, Price};
use crate::options::{Options, Target};
use crate::program::{ALIGN, Header};
use crate::{Error, Goal, Hint, HintFault, limits};

fn usable(memory: &MemoryInfo) -> u64 {
    memory.usable().unwrap_or(usize::MAX).min(limits::MEMORY_BYTES) as u64
}

/// The bytes that compiling could work in, in all the memories of a planning arena.
#[inline(never)]
pub(super) fn planning_room(arena: &dyn Arena<'_>) -> u64 {
    let all = (0..limits::MEMORIES).map_while(|index| arena.memory(index));
    all.filter(|memory| memory.accepts(Span::Temporary)).map(|memory| usable(&memory)).sum()
}

/// What an arena has to offer, before loading takes anything from it.
#[derive(Default)]
pub(super) struct Offer {
    /// As far as the user's budgets let the model keep them.
    pub memories: Memories,
    /// Loading may borrow beyond the budgets.
    usable: PerMemory<u32>,
    /// The user's, unless the size of a memory is unknown.
    pub goal: Goal,
}

impl Offer {
    #[inline(never)]
    pub(super) fn describe(
        &mut self,
        arena: &dyn Arena<'_>,
        options: &Options<'_>,
    ) -> Result<(), Error> {
        self.goal = options.goal.unwrap_or_default();
        self.memories.cache = Cache::of(options.cache, arena.memories().count());
        for (index, memory) in arena.memories().enumerate() {
            let budget = *options.budgets.get(index).ok_or(Error::Memories)?;
            if memory.capacity().is_none() && budget == u32::MAX {
                self.goal = Goal::Ram;
            }
            let usable = usable(&memory) as u32;
            self.usable[MemoryId::new(index)] = usable;
            self.memories.push(Memory {
                free: usable.min(budget - budget % ALIGN as u32),
                price: Price::of_memory(index, memory.cost(), self.memories.cache),
                takes_temporaries: memory.accepts(Span::Temporary),
                takes_persistent: memory.accepts(Span::Persistent),
            });
        }
        let memories = &self.memories;
        let is_complete =
            memories.homes().next().is_some() && memories.for_activations().next().is_some();
        if is_complete { Ok(()) } else { Err(Error::Memories) }
    }

    /// The memory that loading works in, and the most that it holds there: the one that a hint
    /// names, or the last with room.
    #[inline(never)]
    pub(super) fn load_memory(
        &self,
        options: &Options<'_>,
        footprint: &Footprint,
    ) -> Result<(Tier, u64), Error> {
        let is_planning = |hint: &Hint<'_>| hint.target == Target::Category(Category::Planning);
        let hint = options.hints.iter().position(is_planning);
        let hinted = hint.and_then(|hint| options.hints.get(hint)).map(|hint| hint.memory.index());
        let mut error = hint
            .map_or(Error::Memories, |hint| Error::Hint { hint, fault: HintFault::NoSuchMemory });
        for memory in
            (0..self.memories.len()).rev().filter(|&it| hinted.is_none_or(|hinted| hinted == it))
        {
            let id = MemoryId::new(memory);
            let Memory { takes_temporaries: true, takes_persistent, .. } = self.memories[id] else {
                continue;
            };
            let needed = if takes_persistent { footprint.with_program } else { footprint.planning };
            let available = self.usable[id].into();
            if needed <= available {
                return Ok((Tier::new(memory as u8), needed));
            } else if !matches!(error, Error::TooSmallToLoad { .. }) {
                error = Error::TooSmallToLoad { memory, needed, available };
            }
        }
        Err(error)
    }
}

/// Refuses an arena that a prepared program does not fit.
#[inline(never)]
pub(super) fn require_room(
    arena: &dyn Arena<'_>,
    options: &Options<'_>,
    header: &Header,
) -> Result<(), Error> {
    let memories = header.memories.into();
    for (memory, &budget) in options.budgets.iter().enumerate().take(memories) {
        let activations = if options.detached {
            0
        } else {
            header.activations[memory].saturating_add(header.slack(memory))
        };
        let needed = u64::from(header.persistent(memory)) + u64::from(activations);
        if needed != 0 {
            let info = arena.memory(memory).ok_or(Error::TooFewMemories { needed: memories })?;
            let available = usable(&info).min(budget.into());
            if needed > available {
                return Err(Error::TooSmall { memory, needed, available });
            }
        }
    }
    Ok(())
}
