//! An arena that the firmware implements.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use arenite::Arena;
use arenite::arena::{Block, MemoryInfo, OutOfMemory, Request, Span};

use crate::category;
use crate::memories::tier_of;
use crate::pointers::slice_mut;

/// What an allocator is asked for.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_request {
    /// Never 0.
    pub bytes: usize,
    /// A power of two.
    pub alignment: usize,
    /// The memory that the block must lie in.
    pub memory: usize,
    /// An `ARENITE_CATEGORY_` value.
    pub category: u32,
    /// Whether it lasts as long as its model. In each memory, the persistent blocks are released
    /// newest first, and so are the others.
    pub persistent: bool,
}

/// The state of one memory of an arena.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct arenite_memory_info {
    /// In bytes; or `SIZE_MAX` if it is not known, and then models take the least that they can.
    pub size: usize,
    /// The bytes that blocks hold.
    pub used: usize,
    /// As in `arenite_memory`.
    pub cost: u32,
}

/// An allocator of your own. Its blocks are the library's alone until they are released, which
/// nothing checks.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_allocator {
    /// Returns a block, or null. One that is misaligned is released, and is an error.
    pub allocate: Option<
        unsafe extern "C" fn(context: *mut c_void, request: *const arenite_request) -> *mut c_void,
    >,
    /// Takes a block back, and returns whether it could. Null for an allocator that never frees.
    pub release: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            block: *mut c_void,
            bytes: usize,
            memory: usize,
        ) -> bool,
    >,
    /// Describes a memory, and returns whether there is one of that number. They are numbered from 0,
    /// the fastest. Null for one memory of unknown size.
    pub describe: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            memory: usize,
            info: *mut arenite_memory_info,
        ) -> bool,
    >,
    /// Passed to each.
    pub context: *mut c_void,
}

/// An allocator that keeps the header's contract.
pub(crate) struct Callbacks(pub arenite_allocator);

impl Arena<'static> for Callbacks {
    fn allocate(&mut self, request: Request) -> Result<Block<'static>, OutOfMemory> {
        let (tier, bytes) = (tier_of(request), request.size());
        if bytes == 0 {
            return Ok(Block::empty(request.layout()));
        }
        let asked = arenite_request {
            bytes,
            alignment: request.align(),
            memory: tier.index(),
            category: category::number_of(request.category()),
            persistent: request.span() == Span::Persistent,
        };
        // SAFETY: the header's contract, by which the bytes are ours until they are released.
        let block = self.0.allocate.and_then(|allocate| unsafe {
            slice_mut(allocate(self.0.context, &asked).cast::<MaybeUninit<u8>>(), bytes).ok()
        });
        Ok(Block::from(block.ok_or(OutOfMemory::new(request, tier, bytes))?).in_tier(tier))
    }

    fn release(&mut self, block: Block<'static>) -> Result<(), Block<'static>> {
        let (start, memory) = (block.as_ptr().as_ptr().cast(), block.tier().index());
        match self.0.release.filter(|_| !block.is_empty()) {
            // SAFETY: the header's contract.
            Some(release) if !unsafe { release(self.0.context, start, block.len(), memory) } => {
                Err(block)
            }
            _ => Ok(()),
        }
    }

    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        let mut info = arenite_memory_info { size: usize::MAX, ..Default::default() };
        let exists = match self.0.describe {
            // SAFETY: the header's contract.
            Some(describe) => unsafe { describe(self.0.context, index, &mut info) },
            None => index == 0,
        };
        let memory = MemoryInfo::new(Some(info.size).filter(|&size| size != usize::MAX));
        let cost = Some(info.cost).filter(|&cost| cost != 0);
        exists.then_some(memory.with_usage(info.used, 0).with_cost(cost))
    }
}
