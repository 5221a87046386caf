//! The requests that loading a model makes.

use std::hint::black_box;

use arenite::{Interpreter, Model};
use arenite_arena::{Arena, Block, MemoryInfo, OutOfMemory, Request, Single};

/// The size of each memory that an allocator gets.
pub(super) const MEMORY: usize = 1 << 20;
/// The most blocks that a trace holds at once.
const SLOTS: usize = 16;

/// One call to an arena. The number is the slot that holds the block.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// A request that was served.
    Allocate(usize, Request),
    /// A block that was taken back.
    Release(usize),
}

struct Tracing<'buf> {
    arena: Single<'buf>,
    addresses: [Option<usize>; SLOTS],
    events: Vec<Event>,
}

impl Tracing<'_> {
    fn swap(&mut self, old: Option<usize>, new: Option<usize>) -> usize {
        let slot = self.addresses.iter().position(|&address| address == old).expect("a slot");
        self.addresses[slot] = new;
        slot
    }
}

// Empty blocks are left out, because a heap may not be asked for one.
impl<'buf> Arena<'buf> for Tracing<'buf> {
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        if request.size() == 0 {
            return Ok(Block::empty(request.layout()));
        }
        let block = self.arena.allocate(request)?;
        let slot = self.swap(None, Some(block.address()));
        self.events.push(Event::Allocate(slot, request.with_placement(Default::default())));
        Ok(block)
    }

    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        let address = Some(block.address()).filter(|_| !block.is_empty());
        self.arena.release(block)?;
        if address.is_some() {
            let slot = self.swap(address, None);
            self.events.push(Event::Release(slot));
        }
        Ok(())
    }

    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        self.arena.memory(index)
    }
}

/// Loads a model and releases it again, and returns what the arena was asked.
pub fn record_load(file: &[u8]) -> Vec<Event> {
    let mut memory = Box::new_uninit_slice(MEMORY / 2);
    let arena = Single::new(&mut *memory);
    let mut tracing = Tracing { arena, addresses: [None; SLOTS], events: Vec::new() };
    let builder = Interpreter::builder(Model::new(file).expect("a valid model"));
    let interpreter = builder.build(&mut tracing).expect("a model that loads");
    assert!(interpreter.release(&mut tracing).is_ok() && tracing.addresses == [None; SLOTS]);
    tracing.events
}

#[inline(always)]
pub(super) fn replay<A, Handle>(
    events: &[Event],
    allocator: &mut A,
    allocate: impl Fn(&mut A, Request) -> Handle,
    release: impl Fn(&mut A, Handle),
) {
    let mut slots = [const { None }; SLOTS];
    let slots = black_box(&mut slots);
    for event in events {
        match *event {
            Event::Allocate(slot, request) => slots[slot] = Some(allocate(allocator, request)),
            Event::Release(slot) => release(allocator, slots[slot].take().expect("a block")),
        }
    }
}
