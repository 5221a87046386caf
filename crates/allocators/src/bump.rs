use core::mem::MaybeUninit;

use arenite_arena::{Arena, Block, MemoryInfo, OutOfMemory, Request};
use bumpalo::Bump;

use crate::ledger::Ledger;

/// An arena of unknown capacity that takes each block from a [`Bump`], up to `N` at a time.
///
/// Released bytes stop counting as used, but the `Bump` reuses them only after its own reset. When
/// the `Bump` refuses, the whole request is reported as missing.
///
/// ```
/// use arenite_allocators::BumpArena;
/// use arenite_arena::{ArenaExt, Category};
///
/// let bump = bumpalo::Bump::new();
/// let table = BumpArena::new(&bump).slice(Category::Other, 100_000, |i| i)?;
/// assert_eq!(table[99_999], 99_999);
/// # Ok::<(), arenite_arena::OutOfMemory>(())
/// ```
#[derive(Debug)]
pub struct BumpArena<'buf, const N: usize = 64> {
    bump: &'buf Bump,
    ledger: Ledger<N>,
}

impl<'buf> BumpArena<'buf> {
    /// An arena for up to 64 blocks at a time.
    pub const fn new(bump: &'buf Bump) -> Self {
        Self::with_blocks(bump)
    }
}

impl<'buf, const N: usize> BumpArena<'buf, N> {
    /// An arena for up to `N` blocks at a time: `BumpArena::<500>::with_blocks(&bump)`.
    pub const fn with_blocks(bump: &'buf Bump) -> Self {
        Self { bump, ledger: Ledger::new() }
    }
}

impl<'buf, const N: usize> Arena<'buf> for BumpArena<'buf, N> {
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        self.ledger.issue(request, || {
            let start = self.bump.try_alloc_layout(request.layout()).map_err(|_| request.size())?;
            // SAFETY: the bytes are new, and the `Bump` cannot be reset or dropped during `'buf`.
            let bytes: &mut [MaybeUninit<u8>] =
                unsafe { core::slice::from_raw_parts_mut(start.cast().as_ptr(), request.size()) };
            Ok(bytes.into())
        })
    }

    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        self.ledger.retire(block, |_, _| Ok(()))
    }

    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        (index == 0).then(|| self.ledger.describe(None))
    }
}
