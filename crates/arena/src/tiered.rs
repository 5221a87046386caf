use crate::route::Member;
use crate::{Arena, Block, Cause, MemoryInfo, OutOfMemory, Placement, Request};

/// Any number of arenas, fastest first. Use `&mut dyn Arena` for a mix of types.
///
/// | Placement | Arenas tried |
/// |---|---|
/// | `Fast`, or `Any` up to the threshold | first to last |
/// | `Any` above the threshold | second to last, then the first |
/// | `Slow` | last to first |
/// | `Tier(n)` | only the one that has memory `n` |
///
/// ```
/// use arenite_arena::{ArenaExt, Buffer, Category, Single, Tiered};
///
/// let (mut sram, mut psram) = (Buffer::<256>::new(), Buffer::<4096>::new());
/// let tiers = [Single::new(&mut sram), Single::new(&mut psram).with_cost(8)];
/// let mut arena = Tiered::new(tiers).with_threshold(64);
/// let small = arena.slice(Category::Other, 64, |_| 0u8)?;
/// let large = arena.slice(Category::Other, 65, |_| 0u8)?;
/// assert_eq!((small.block().tier().index(), large.block().tier().index()), (0, 1));
/// # Ok::<(), arenite_arena::OutOfMemory>(())
/// ```
#[derive(Debug)]
pub struct Tiered<A, const N: usize> {
    members: [Member<A>; N],
    threshold: usize,
}

impl<'buf, A: Arena<'buf>, const N: usize> Tiered<A, N> {
    /// Joins arenas, with no threshold: a request spills only when the faster ones are full.
    pub fn new(arenas: [A; N]) -> Self {
        let mut next = 0;
        Self { members: arenas.map(|arena| Member::new(arena, &mut next)), threshold: usize::MAX }
    }

    /// The member that is asked at an attempt, counted from 0. Past the end if there is none.
    #[inline]
    fn nth(&self, attempt: usize, request: Request) -> usize {
        match request.placement() {
            Placement::Any => (attempt + usize::from(request.size() > self.threshold)) % N.max(1),
            Placement::Fast => attempt,
            Placement::Slow => N.wrapping_sub(attempt + 1),
            Placement::Tier(_) if attempt > 0 => N,
            Placement::Tier(tier) => self.members.iter().take_while(|m| !m.owns(tier)).count(),
        }
    }

    #[inline(always)]
    fn ask(&mut self, attempt: usize, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        let index = self.nth(attempt, request);
        match self.members.get_mut(index).filter(|member| member.is_numbered()) {
            Some(member) => member.allocate(request),
            None => Err(OutOfMemory::no_such_memory(request)),
        }
    }

    /// Goes on after the first member has refused, and keeps the most useful refusal.
    #[cold]
    fn spill(
        &mut self,
        request: Request,
        mut closest: OutOfMemory,
    ) -> Result<Block<'buf>, OutOfMemory> {
        let distance = |error: &OutOfMemory| (error.cause() != Cause::Full, error.missing());
        for attempt in 1..N {
            match self.ask(attempt, request) {
                Ok(block) => return Ok(block),
                Err(error) if distance(&error) < distance(&closest) => closest = error,
                Err(_) => {}
            }
        }
        Err(closest)
    }
}

impl<A, const N: usize> Tiered<A, N> {
    /// Keeps requests of more than `bytes` that name no placement out of the first arena, for as
    /// long as another has room.
    #[must_use]
    pub fn with_threshold(self, bytes: usize) -> Self {
        Self { threshold: bytes, ..self }
    }

    /// The arenas, fastest first.
    pub fn arenas(&self) -> [&A; N] {
        self.members.each_ref().map(|member| &member.arena)
    }

    /// Takes the arenas apart again.
    pub fn into_inner(self) -> [A; N] {
        self.members.map(|member| member.arena)
    }
}

impl<'buf, A: Arena<'buf>, const N: usize> Arena<'buf> for Tiered<A, N> {
    // Once inlined, all but the request's own placement folds away.
    #[inline(always)]
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        match self.ask(0, request) {
            Ok(block) => Ok(block),
            Err(refusal) => self.spill(request, refusal),
        }
    }

    #[inline]
    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        match self.members.iter_mut().find(|member| member.owns(block.tier())) {
            Some(member) => member.release(block),
            None => Err(block),
        }
    }

    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        self.members.iter().find_map(|member| member.arena.memory(member.inner(index)?.into()))
    }
}
