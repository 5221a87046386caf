use core::alloc::Layout;
use core::ptr::NonNull;

use super::Block;
use crate::Span;

/// A block that is handed out from both ends.
///
/// ```text
/// whole: | persistent blocks |     free      | temporary blocks |
///                            head            tail
/// ```
#[derive(Debug)]
pub(crate) struct Region<'buf> {
    /// Gives the bounds and the provenance. Of its bytes, only `head..tail` are the region's.
    whole: Block<'buf>,
    head: usize,
    tail: usize,
}

impl<'buf> Region<'buf> {
    #[inline]
    pub(crate) fn new(whole: Block<'buf>) -> Self {
        Self { head: whole.address(), tail: whole.address() + whole.len, whole }
    }

    pub(crate) const fn capacity(&self) -> usize {
        self.whole.len
    }

    pub(crate) const fn free_address(&self) -> usize {
        self.head
    }

    #[inline]
    pub(crate) fn persistent(&self) -> usize {
        self.head - self.whole.address()
    }

    #[inline]
    pub(crate) fn temporary(&self) -> usize {
        self.whole.address() + self.whole.len - self.tail
    }

    /// Cuts a block off one end of the free middle, or says how many bytes are missing.
    #[inline]
    pub(crate) fn take(&mut self, span: Span, layout: Layout) -> Result<Block<'buf>, usize> {
        let (size, mask) = (layout.size(), layout.align() - 1);
        let padding = match span {
            Span::Persistent => self.head.wrapping_neg() & mask,
            Span::Temporary => self.tail.wrapping_sub(size) & mask,
        };
        // Neither term exceeds `isize::MAX`.
        let used = size + padding;
        let free = self.tail - self.head;
        if used > free {
            return Err(used - free);
        }
        let address = match span {
            Span::Persistent => {
                self.head += used;
                self.head - size
            }
            Span::Temporary => {
                self.tail -= used;
                self.tail
            }
        };
        // SAFETY: the block and its padding were in the free middle, which is within `whole` and so
        // not at address 0, and they have just left it.
        unsafe {
            let start = NonNull::new_unchecked(self.whole.start.as_ptr().with_addr(address));
            Ok(Block::new(start, size, padding, span))
        }
    }

    /// Joins a block to the free middle, if it lies within the region and right beside the middle.
    ///
    /// Such a block is part of `whole`, whoever cut it, so `whole`'s pointer may reach it again.
    #[inline]
    pub(crate) fn give_back(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        let (address, used) = (block.address(), block.used());
        match block.span {
            Span::Persistent if address + block.len == self.head && used <= self.persistent() => {
                self.head -= used;
            }
            Span::Temporary if address == self.tail && used <= self.temporary() => {
                self.tail += used;
            }
            _ if used == 0 => {}
            _ => return Err(block),
        }
        Ok(())
    }

    /// The block that the region was made of, once every byte is back.
    pub(crate) fn into_block(self) -> Result<Block<'buf>, Self> {
        if self.tail - self.head == self.whole.len { Ok(self.whole) } else { Err(self) }
    }
}
