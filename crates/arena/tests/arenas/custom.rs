//! Arenas from other crates are not trusted.

use std::alloc::Layout;

use arenite_arena::{
    Arena, ArenaExt, Block, Buffer, Category, Cause, MemoryInfo, OutOfMemory, Recording, Request,
    Single, Split, Tier, Tiered,
};

const WORDS: Request = Request::temporary(Layout::new::<[u64; 4]>());

#[derive(Clone, Copy, Debug)]
enum Fault {
    Short,
    Misaligned,
    Empty,
    Refuses,
    KeepsNothing,
    WrongTier,
    EndlessMemories,
}

struct Faulty<'buf>(Single<'buf>, Fault);

impl<'buf> Faulty<'buf> {
    fn new(buffer: &'buf mut Buffer<256>, fault: Fault) -> Self {
        // Both ends are odd, so a request that drops its alignment is misaligned.
        Self(Single::new(&mut buffer.bytes()[1..255]), fault)
    }
}

impl<'buf> Arena<'buf> for Faulty<'buf> {
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        let other = |size, align| {
            Request::new(request.span(), Layout::from_size_align(size, align).unwrap())
        };
        match self.1 {
            Fault::Short => self.0.allocate(other(request.size() - 1, request.align())),
            Fault::Misaligned => self.0.allocate(other(request.size(), 1)),
            Fault::Empty => Ok(Block::empty(request.layout())),
            Fault::Refuses => Err(OutOfMemory::new(request, Tier::FASTEST, usize::MAX)),
            Fault::WrongTier => Ok(self.0.allocate(request)?.in_tier(Tier::new(255))),
            Fault::KeepsNothing | Fault::EndlessMemories => self.0.allocate(request),
        }
    }

    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        match self.1 {
            Fault::KeepsNothing => Err(block),
            _ => self.0.release(block),
        }
    }

    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        match self.1 {
            Fault::EndlessMemories => Some(MemoryInfo::new(Some(0)).with_usage(usize::MAX, 9)),
            _ => self.0.memory(index),
        }
    }
}

/// Calls `test` with the faulty arena alone, and inside each wrapper.
fn alone_and_wrapped(fault: Fault, test: impl Fn(&mut dyn Arena<'_>)) {
    let [mut first, mut second] = [const { Buffer::new() }; 2];
    test(&mut Faulty::new(&mut first, fault));
    test(&mut Recording::new(Faulty::new(&mut first, fault)));
    test(&mut Split::new(Faulty::new(&mut first, fault), Faulty::new(&mut second, fault)));
    let tiers = [Faulty::new(&mut first, fault), Faulty::new(&mut second, fault)];
    test(&mut Recording::new(Tiered::new(tiers)));
}

#[test]
fn a_bad_block_or_a_refusal_is_an_error_and_costs_nothing() {
    for fault in [Fault::Short, Fault::Misaligned, Fault::Empty, Fault::Refuses] {
        let cause = if matches!(fault, Fault::Refuses) { Cause::Full } else { Cause::BadBlock };
        alone_and_wrapped(fault, |arena| {
            let errors = [
                arena.checked(WORDS).unwrap_err(),
                arena.bytes(WORDS).unwrap_err(),
                arena.slice(Category::Other, 4, |_| -> u64 { panic!("filled") }).unwrap_err(),
                arena.scoped(WORDS, |_, _| panic!("entered")).unwrap_err(),
            ];
            assert_eq!(errors.map(|error| error.cause()), [cause; 4], "{fault:?}");
            assert!(arena.memories().all(|memory| memory.used() == 0), "{fault:?}");
        });
    }
}

#[test]
fn wrong_bookkeeping_never_harms_the_data() {
    for fault in [Fault::KeepsNothing, Fault::WrongTier, Fault::EndlessMemories] {
        alone_and_wrapped(fault, |arena| {
            let kept = arena.bytes(WORDS).unwrap();
            arena.scoped(WORDS, |scope, _| scope.bytes(WORDS).unwrap().fill(0xFF)).unwrap();
            assert_eq!(*kept, [0; 32]);
            assert!(arena.memories().filter_map(|memory| memory.usable()).count() <= 256);
            let _ = arena.release(kept.into_block());
        });
    }
}

#[test]
fn a_block_of_an_adjacent_arena_is_handed_back() {
    let mut buffer = Buffer::<64>::new();
    let (low, high) = buffer.bytes().split_at_mut(32);
    let (mut low, mut high) = (Single::new(low), Single::new(high));
    let ends_at_high = low.allocate(Request::persistent(WORDS.layout())).unwrap();
    low.release(high.release(ends_at_high).unwrap_err()).unwrap();
    let starts_after_low = high.allocate(WORDS).unwrap();
    high.release(low.release(starts_after_low).unwrap_err()).unwrap();
    assert_eq!([low.info().free(), high.info().free()], [Some(32); 2]);
}
