use core::ptr::NonNull;

use super::Block;

/// A block from which an allocator cuts others, and which knows them again.
///
/// An allocator reuses bytes through its own pointer. That is sound only if the block that brought
/// them back has a copy of the same pointer. Safe code can also make a block from a reference to
/// those bytes, with [`Block::leak`], and a `&mut` argument is exclusive until its function returns.
/// Addresses cannot tell the two blocks apart:
///
/// ```text
/// buffer       |------------------ 64 ------------------|
/// cut from it  |-- 16 --|                                    origin 64: its own
/// leaked       |-- 16 --|                                    origin 16: refused
/// ```
///
/// So each block keeps its *origin*: the length of the reference that its pointer was made from.
/// References split and never join, so one into a part of a buffer is shorter than the buffer. Only
/// a block as long as its origin can lead to an equal one. While such a block is out, the source
/// knows no origin, and it goes on with the pointer that comes back.
#[derive(Debug)]
pub struct Source<'buf>(Block<'buf>);

/// The origin of a source whose every byte is in one block. No block that has bytes shares it.
const LENT_WHOLE: usize = 0;

impl<'buf> Source<'buf> {
    /// A source of all the bytes of `whole`.
    #[inline]
    pub const fn new(whole: Block<'buf>) -> Self {
        Self(whole)
    }

    /// Its bounds and its pointer. The bytes that have been cut are not its own.
    #[inline]
    pub const fn whole(&self) -> &Block<'buf> {
        &self.0
    }

    /// A block of `len` bytes at `address`.
    ///
    /// # Safety
    /// They lie within the source, and nothing else uses them until a block that holds them has
    /// passed [`is_parent_of`](Self::is_parent_of) or [`take_back_whole`](Self::take_back_whole).
    #[inline]
    pub unsafe fn cut(&mut self, address: usize, len: usize) -> Block<'buf> {
        let origin = self.0.origin;
        if len == origin {
            self.0.origin = LENT_WHOLE;
        }
        // SAFETY: the caller gives up bytes within the source, which are not at address 0.
        let mut block = unsafe {
            let start = NonNull::new_unchecked(self.0.start.as_ptr().with_addr(address));
            Block::new(start, len, origin)
        };
        block.initialized = self.0.initialized;
        block
    }

    /// A buffer of its own of `len` bytes at `address`, for as long as the source is borrowed.
    ///
    /// # Safety
    /// They lie within the source, and no block that was cut holds any of them.
    #[inline]
    pub(super) unsafe fn lend(&mut self, address: usize, len: usize) -> Block<'_> {
        // SAFETY: the bytes are the source's own, and it cuts nothing while it is borrowed.
        let mut block = unsafe {
            let start = NonNull::new_unchecked(self.0.start.as_ptr().with_addr(address));
            Block::new(start, len, len)
        };
        block.initialized = self.0.initialized;
        block
    }

    /// Whether a block, if it has bytes within the source, has a copy of the source's pointer.
    #[inline]
    pub const fn is_parent_of(&self, block: &Block<'buf>) -> bool {
        block.origin == self.0.origin
    }

    /// Takes back the one block that has all its bytes, and uses that block's pointer from now on.
    ///
    /// # Errors
    /// Returns any other block.
    #[inline]
    pub fn take_back_whole(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        if self.0.origin != LENT_WHOLE || (block.start, block.len) != (self.0.start, self.0.len) {
            return Err(block);
        }
        (self.0.start, self.0.origin) = (block.start, block.origin);
        self.0.initialized |= block.initialized;
        Ok(())
    }

    /// The block that it was made of.
    ///
    /// # Safety
    /// Every byte that was cut is back.
    pub(super) const unsafe fn into_block(self) -> Block<'buf> {
        self.0
    }
}
