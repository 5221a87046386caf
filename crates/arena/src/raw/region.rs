use core::alloc::Layout;

use super::{Block, Source};
use crate::Span;

/// A block that is handed out from both ends.
///
/// ```text
/// | persistent blocks |     free      | temporary blocks |
///                     head            tail
/// ```
#[derive(Debug)]
pub(crate) struct Region<'buf> {
    /// Of its bytes, only `head..tail` are the region's.
    source: Source<'buf>,
    head: usize,
    tail: usize,
}

impl<'buf> Region<'buf> {
    #[inline]
    pub(crate) fn new(whole: Block<'buf>) -> Self {
        Self {
            head: whole.address(),
            tail: whole.address() + whole.len,
            source: Source::new(whole),
        }
    }

    pub(crate) const fn capacity(&self) -> usize {
        self.source.whole().len
    }

    pub(crate) const fn free_address(&self) -> usize {
        self.head
    }

    #[inline]
    pub(crate) fn persistent(&self) -> usize {
        self.head - self.source.whole().address()
    }

    #[inline]
    pub(crate) fn temporary(&self) -> usize {
        self.source.whole().address() + self.capacity() - self.tail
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
        // SAFETY: the block and its padding have just left the free middle, and only `give_back`
        // returns them.
        let mut block = unsafe { self.source.cut(address, size) };
        (block.padding, block.span) = (padding, span);
        Ok(block)
    }

    /// Joins one of its own blocks to the free middle, if it lies right beside that.
    #[inline]
    pub(crate) fn give_back(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        let (address, used) = (block.address(), block.used());
        match block.span {
            _ if used == 0 => {}
            _ if !self.source.is_parent_of(&block) => {
                self.source.take_back_whole(block)?;
                (self.head, self.tail) = (address, address + self.capacity());
            }
            Span::Persistent if address + block.len == self.head && used <= self.persistent() => {
                self.head -= used;
            }
            Span::Temporary if address == self.tail && used <= self.temporary() => {
                self.tail += used;
            }
            _ => return Err(block),
        }
        Ok(())
    }

    /// The free middle, for as long as the region is borrowed.
    #[inline]
    pub(crate) fn lend_middle(&mut self) -> Block<'_> {
        // SAFETY: the free middle lies within the source, and is in no block.
        unsafe { self.source.lend(self.head, self.tail - self.head) }
    }

    /// The block that the region was made of, once every byte is back.
    pub(crate) fn into_block(self) -> Result<Block<'buf>, Self> {
        if self.tail - self.head != self.capacity() {
            return Err(self);
        }
        // SAFETY: every byte is in the free middle.
        Ok(unsafe { self.source.into_block() })
    }
}
