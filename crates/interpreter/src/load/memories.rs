//! Looks at an arena's memories without taking anything from them.

use arenite_arena::{Arena, ArenaExt, Category, MemoryInfo, Span, Tier};

use crate::compile::{Room, Rooms, Survey};
use crate::options::{Options, Target};
use crate::program::{ALIGN, Header};
use crate::{Error, Goal, HintFault, cost, limits};

pub(super) fn usable(memory: &MemoryInfo) -> u64 {
    memory.usable().unwrap_or(usize::MAX).min(limits::MEMORY_BYTES) as u64
}

/// Describes the memories to the compiler, and returns the goal that suits them.
#[inline(never)]
pub(super) fn describe(
    arena: &dyn Arena<'_>,
    options: &Options<'_>,
    rooms: &mut Rooms,
) -> Result<Goal, Error> {
    let mut goal = options.goal.unwrap_or_default();
    for (index, memory) in arena.memories().enumerate() {
        let budget = *options.budgets.get(index).ok_or(Error::Memories)?;
        if memory.capacity().is_none() && budget == u32::MAX {
            goal = Goal::Ram;
        }
        rooms.push(Room {
            free: (usable(&memory) as u32).min(budget - budget % ALIGN as u32),
            price: cost::price(index, memory.cost()),
            takes_temporaries: memory.accepts(Span::Temporary),
            takes_persistent: memory.accepts(Span::Persistent),
        });
    }
    let is_complete = rooms.homes().next().is_some() && rooms.for_activations().next().is_some();
    if is_complete { Ok(goal) } else { Err(Error::Memories) }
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
        let activations = if options.detached { 0 } else { header.activations[memory] };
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

/// The memory that loading works in: the one that a hint names, or the dearest with room.
#[inline(never)]
pub(super) fn load_memory(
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
