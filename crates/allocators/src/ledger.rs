//! Remembers the blocks that an allocator has handed out.
//!
//! `release` is safe, so it can be given any block: another arena's, or a part of one of its own. Only
//! an exact match may go back to the allocator.

use arenite_arena::{Block, Cause, MemoryInfo, OutOfMemory, Placement, Request, Span, Tier};

#[derive(Debug)]
pub(crate) struct Ledger<const N: usize> {
    /// Addresses, and what was asked for.
    live: heapless::Vec<(usize, Request), N>,
}

impl<const N: usize> Ledger<N> {
    pub(crate) const fn new() -> Self {
        Self { live: heapless::Vec::new() }
    }

    /// Serves a request from `source`, which gives the block or says how many are missing.
    pub(crate) fn issue<'buf>(
        &mut self,
        request: Request,
        source: impl FnOnce() -> Result<Block<'buf>, usize>,
    ) -> Result<Block<'buf>, OutOfMemory> {
        if let Placement::Tier(tier) = request.placement()
            && tier != Tier::FASTEST
        {
            return Err(OutOfMemory::because(Cause::NoSuchMemory, request, tier));
        }
        if request.size() == 0 {
            return Ok(Block::empty(request.layout()));
        }
        if self.live.is_full() {
            return Err(OutOfMemory::because(Cause::TooManyBlocks, request, Tier::FASTEST));
        }
        let block =
            source().map_err(|missing| OutOfMemory::new(request, Tier::FASTEST, missing))?;
        let _has_room = self.live.push((block.address(), request));
        Ok(block)
    }

    /// Forgets a block, and passes it to `sink` with its request unless it is empty. `sink` may
    /// refuse it too.
    pub(crate) fn retire<'buf>(
        &mut self,
        block: Block<'buf>,
        sink: impl FnOnce(Block<'buf>, Request) -> Result<(), Block<'buf>>,
    ) -> Result<(), Block<'buf>> {
        let matches = |&(address, request): &(usize, Request)| {
            (address, request.size(), request.size())
                == (block.address(), block.len(), block.used())
        };
        match self.live.iter().rposition(matches) {
            Some(index) => {
                sink(block, self.live[index].1)?;
                self.live.swap_remove(index);
            }
            None if block.used() == 0 => {}
            None => return Err(block),
        }
        Ok(())
    }

    /// A memory in which the live blocks are in use.
    pub(crate) fn describe(&self, capacity: Option<usize>) -> MemoryInfo {
        let requests = || self.live.iter().map(|(_, request)| request);
        let sum = |span| requests().filter(|r| r.span() == span).map(Request::size).sum();
        MemoryInfo::new(capacity).with_usage(sum(Span::Persistent), sum(Span::Temporary))
    }
}
