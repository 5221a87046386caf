use arenite_arena::{Arena, Category, Slice, Span, Tier};

use crate::blocks::{allocate, release};
use crate::program::ALIGN;
use crate::{Error, Needs, limits};

/// The blocks in which inferences work, one for each memory.
///
/// Models that never run at once can share one set. Build them [`detached`](crate::Builder::detached),
/// and [`attach`](crate::Interpreter::attach) it to whichever runs next.
#[derive(Default)]
#[must_use = "activations that are dropped are never reused"]
pub struct Activations<'buf> {
    pub(crate) blocks: [Option<Slice<'buf, u8>>; limits::MEMORIES],
}

impl<'buf> Activations<'buf> {
    /// Blocks that are large enough for any one of some models.
    ///
    /// # Errors
    /// If a memory has no room. The arena is then as it was.
    pub fn new(arena: &mut dyn Arena<'buf>, models: &[Needs]) -> Result<Self, Error> {
        let mut activations = Self::default();
        let alignment = models.iter().map(|needs| needs.alignment).fold(ALIGN as u32, u32::max);
        let own = |needs: &Needs, memory| {
            (needs.activations(memory) as u32 + ALIGN as u32)
                .saturating_sub(needs.alignment.max(ALIGN as u32))
        };
        let most = |memory| models.iter().map(|needs| own(needs, memory)).max();
        let sizes = core::array::from_fn(|memory| most(Tier::new(memory as u8)).unwrap_or(0));
        activations
            .fill(arena, &sizes, alignment)
            .inspect_err(|_| _ = activations.give_back(arena))?;
        Ok(activations)
    }

    pub(crate) fn fill(
        &mut self,
        arena: &mut dyn Arena<'buf>,
        sizes: &[u32; limits::MEMORIES],
        alignment: u32,
    ) -> Result<(), Error> {
        let kind = (Span::Temporary, Category::Activations);
        for (memory, (block, &bytes)) in self.blocks.iter_mut().zip(sizes).enumerate() {
            allocate(
                arena,
                kind,
                Some(Tier::new(memory as u8)),
                (bytes.into(), alignment as usize),
                block,
            )?;
        }
        Ok(())
    }

    /// Gives the blocks back to their arena.
    ///
    /// # Errors
    /// Returns those that the arena cannot take yet, because newer blocks have to go first.
    #[expect(clippy::result_large_err, reason = "there is no heap to box it in")]
    pub fn release(mut self, arena: &mut dyn Arena<'buf>) -> Result<(), Self> {
        if self.give_back(arena) { Ok(()) } else { Err(self) }
    }

    pub(crate) fn give_back(&mut self, arena: &mut dyn Arena<'buf>) -> bool {
        self.blocks.iter_mut().rev().all(|block| release(arena, block))
    }

    pub(crate) fn bytes(&self, memory: usize) -> &[u8] {
        self.blocks.get(memory).and_then(Option::as_deref).unwrap_or_default()
    }
}

/// For `release(..)?`. What the arena refused stays in use.
impl From<Activations<'_>> for Error {
    fn from(_refused: Activations<'_>) -> Self {
        Self::NotReleased
    }
}

impl core::fmt::Debug for Activations<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_list()
            .entries((0..limits::MEMORIES).map(|memory| self.bytes(memory).len()))
            .finish()
    }
}
