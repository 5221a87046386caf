use crate::route::Member;
use crate::{Arena, Block, Cause, MemoryInfo, OutOfMemory, Placement, Request, Tier};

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

    #[inline]
    fn owner(&mut self, tier: Tier) -> Option<&mut Member<A>> {
        self.members.iter_mut().find(|member| member.owns(tier))
    }

    /// Asks the members in the order that `nth` gives, and keeps the most useful refusal.
    #[inline]
    fn first_with_room(
        &mut self,
        request: Request,
        nth: impl Fn(usize) -> usize,
    ) -> Result<Block<'buf>, OutOfMemory> {
        let distance = |error: &OutOfMemory| (error.cause() != Cause::Full, error.missing());
        let mut closest: Option<OutOfMemory> = None;
        for attempt in 0..N {
            let member = self.members.get_mut(nth(attempt)).filter(|member| member.is_numbered());
            match member.map(|member| member.allocate(request)) {
                Some(Ok(block)) => return Ok(block),
                Some(Err(error)) if closest.is_none_or(|old| distance(&error) < distance(&old)) => {
                    core::hint::cold_path();
                    closest = Some(error);
                }
                _ => core::hint::cold_path(),
            }
        }
        Err(closest.unwrap_or(OutOfMemory::because(Cause::NoSuchMemory, request, Tier::FASTEST)))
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
    #[inline]
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        match request.placement() {
            Placement::Tier(tier) => match self.owner(tier) {
                Some(member) => member.allocate(request),
                None => Err(OutOfMemory::because(Cause::NoSuchMemory, request, tier)),
            },
            Placement::Slow => self.first_with_room(request, |attempt| N - 1 - attempt),
            Placement::Any if request.size() > self.threshold => {
                self.first_with_room(request, |attempt| (attempt + 1) % N)
            }
            Placement::Any | Placement::Fast => self.first_with_room(request, |attempt| attempt),
        }
    }

    #[inline]
    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        match self.owner(block.tier()) {
            Some(member) => member.release(block),
            None => Err(block),
        }
    }

    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        self.members.iter().find_map(|member| member.arena.memory(member.inner(index)?.into()))
    }
}
