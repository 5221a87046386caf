use crate::route::Member;
use crate::{Arena, Block, Cause, MemoryInfo, OutOfMemory, Placement, Request, Span};

/// Persistent blocks from one arena, temporary ones from another.
///
/// The temporary arena's memories are numbered first, since they are the ones worth making fast.
///
/// ```
/// use arenite_arena::{ArenaExt, Buffer, Category, Single, Split};
///
/// let (mut retained, mut sram) = (Buffer::<64>::new(), Buffer::<1024>::new());
/// let mut arena = Split::new(Single::new(&mut retained), Single::new(&mut sram));
/// let state = arena.slice(Category::Variables, 4, |_| 0i32)?;
/// assert_eq!((state.block().tier().index(), arena.persistent().info().used()), (1, 16));
/// # Ok::<(), arenite_arena::OutOfMemory>(())
/// ```
#[derive(Debug)]
pub struct Split<P, T> {
    persistent: Member<P>,
    temporary: Member<T>,
}

impl<'buf, P: Arena<'buf>, T: Arena<'buf>> Split<P, T> {
    /// Joins two arenas.
    pub fn new(persistent: P, temporary: T) -> Self {
        let mut next = 0;
        let temporary = Member::new(temporary, &mut next);
        Self { persistent: Member::new(persistent, &mut next), temporary }
    }
}

impl<P, T> Split<P, T> {
    /// The arena of persistent blocks.
    pub const fn persistent(&self) -> &P {
        &self.persistent.arena
    }

    /// The arena of temporary blocks.
    pub const fn temporary(&self) -> &T {
        &self.temporary.arena
    }

    /// The persistent arena and the temporary one.
    pub fn into_inner(self) -> (P, T) {
        (self.persistent.arena, self.temporary.arena)
    }
}

impl<'buf, P: Arena<'buf>, T: Arena<'buf>> Arena<'buf> for Split<P, T> {
    // With two arenas inside, it is too long for a hint, and a call triples the cost of a request.
    #[inline(always)]
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        if let Placement::Tier(tier) = request.placement() {
            let home = if self.temporary.owns(tier) {
                Span::Temporary
            } else if self.persistent.owns(tier) {
                Span::Persistent
            } else {
                return Err(OutOfMemory::because(Cause::NoSuchMemory, request, tier));
            };
            if home != request.span() {
                return Err(OutOfMemory::because(Cause::WrongSpan, request, tier));
            }
        }
        match request.span() {
            Span::Persistent => self.persistent.allocate(request),
            Span::Temporary => self.temporary.allocate(request),
        }
    }

    #[inline]
    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        if self.temporary.owns(block.tier()) {
            self.temporary.release(block)
        } else if self.persistent.owns(block.tier()) {
            self.persistent.release(block)
        } else {
            Err(block)
        }
    }

    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        if let Some(inner) = self.temporary.inner(index) {
            return Some(self.temporary.arena.memory(inner.into())?.only(Span::Temporary));
        }
        let inner = self.persistent.inner(index)?;
        Some(self.persistent.arena.memory(inner.into())?.only(Span::Persistent))
    }
}
