//! An arena of your own, in safe code: one that hands out fixed slots.

use std::mem::MaybeUninit;

use arenite::arena::{Block, MemoryInfo, OutOfMemory, Request};
use arenite::{Arena, Buffer, Error, Interpreter, Model, Tier};
use arenite_examples::{SHAPES, image, plain_answer};

const SLOT: usize = 8_192;

/// Each request takes one slot, and slots come back in any order.
struct Slots<'buf>(Vec<&'buf mut [MaybeUninit<u8>]>);

impl<'buf> Arena<'buf> for Slots<'buf> {
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        let slot = self.0.pop_if(|slot| request.size() <= slot.len());
        slot.map(Block::from).ok_or(OutOfMemory::new(request, Tier::FASTEST, request.size()))
    }

    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        self.0.push(block.leak());
        Ok(())
    }

    /// With no size to plan for, the compiler chooses its smallest schedule.
    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        (index == 0).then(|| MemoryInfo::new(None))
    }
}

fn main() -> Result<(), Error> {
    let mut buffer = Buffer::<{ 8 * SLOT }>::new();
    let mut arena = Slots(buffer.bytes().chunks_mut(SLOT).collect());

    let mut model = Interpreter::builder(Model::new(SHAPES)?).build(&mut arena)?;
    let mut scores = [0i8; 5];
    model.run(image(), &mut scores)?;
    assert_eq!(scores, plain_answer()?);

    assert!(model.release(&mut arena).is_ok());
    assert_eq!(arena.0.len(), 8);
    Ok(())
}
