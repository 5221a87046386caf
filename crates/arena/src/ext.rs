use core::alloc::Layout;

use crate::memory::MAX_MEMORIES;
use crate::{Arena, Block, Category, Cause, MemoryInfo, OutOfMemory, Request, Single, Slice, Tier};

/// Typed and scoped allocation for every [`Arena`], `dyn` ones included.
///
/// Each method checks the block that the arena gives. One that is short or misaligned is handed
/// back, and reported as [`Cause::BadBlock`].
pub trait ArenaExt<'buf>: Arena<'buf> {
    /// A block that is known to be as long and as aligned as requested.
    ///
    /// # Errors
    /// The arena refused, or gave a bad block.
    #[inline]
    fn checked(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        let block = self.allocate(request)?;
        if block.len() < request.size() || block.address() & (request.align() - 1) != 0 {
            return Err(reject(self, Cause::BadBlock, request, block));
        }
        Ok(block)
    }

    /// Exactly the requested number of bytes, all zero.
    ///
    /// # Errors
    /// The arena refused, or gave a bad block.
    fn bytes(&mut self, request: Request) -> Result<Slice<'buf, u8>, OutOfMemory> {
        let block = self.checked(request)?;
        Slice::new(block, request.size(), |_| 0)
            .map_err(|block| reject(self, Cause::BadBlock, request, block))
    }

    /// `len` persistent values, each made by `fill` from its index.
    ///
    /// For another span or a placement, give [`Slice::new`] a [`checked`](Self::checked) block.
    ///
    /// # Errors
    /// The arena refused, gave a bad block, or holds only numbers.
    fn slice<T>(
        &mut self,
        category: Category,
        len: usize,
        fill: impl FnMut(usize) -> T,
    ) -> Result<Slice<'buf, T>, OutOfMemory> {
        let request_for = |layout| Request::persistent(layout).with_category(category);
        let request = Layout::array::<T>(len).map(request_for).map_err(|_| {
            OutOfMemory::because(Cause::TooLarge, request_for(Layout::new::<T>()), Tier::FASTEST)
        })?;
        let block = self.allocate(request)?;
        let cause = if block.may_hold::<T>() { Cause::BadBlock } else { Cause::NumbersOnly };
        Slice::new(block, len, fill).map_err(|block| reject(self, cause, request, block))
    }

    /// Lends one block to `f` as an arena of its own, and releases it whole afterwards.
    ///
    /// `f` also gets this arena, for what has to outlive the scope. If it keeps a block of the
    /// same span and memory as the scope's, the scope's bytes are buried under it and stay in use.
    ///
    /// # Errors
    /// The arena refused, or gave a bad block; `f` has then not run.
    #[inline]
    fn scoped<R>(
        &mut self,
        request: Request,
        f: impl FnOnce(&mut Single<'_>, &mut Self) -> R,
    ) -> Result<R, OutOfMemory> {
        let mut block = self.checked(request)?;
        let result = f(&mut Single::new(block.reborrow()), self);
        let _buried = self.release(block);
        Ok(result)
    }

    /// Every memory, in order.
    fn memories(&self) -> impl Iterator<Item = MemoryInfo> {
        (0..MAX_MEMORIES).map_while(|index| self.memory(index))
    }
}

impl<'buf, A: Arena<'buf> + ?Sized> ArenaExt<'buf> for A {}

#[cold]
fn reject<'buf, A>(arena: &mut A, cause: Cause, request: Request, block: Block<'buf>) -> OutOfMemory
where
    A: Arena<'buf> + ?Sized,
{
    let tier = block.tier();
    // An arena that refuses its own newest block can only be left short of it.
    let _refused = arena.release(block);
    OutOfMemory::because(cause, request, tier)
}
