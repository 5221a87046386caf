//! Each bridge under seeded random use, and at its limits.

use std::alloc::Layout;

use allocator_api2::alloc::{Allocator, Global};
use allocator_api2::boxed::Box as BoxIn;
use allocator_api2::vec::Vec as VecIn;
use arenite_allocators::{AsAllocator, BumpArena, Chunk, HeapArena};
use arenite_arena::{
    Arena, ArenaExt, Block, Buffer, Category, Cause, MemoryInfo, OutOfMemory, Recording, Request,
    Single, Slice, Span, Tiered,
};
use fastrand::Rng;

fn bytes(size: usize) -> Request {
    Request::persistent(Layout::array::<u8>(size).unwrap())
}

#[test]
fn collections_keep_their_contents_and_give_every_byte_back() {
    #[repr(align(128))]
    struct Line(u8);

    let mut rng = Rng::with_seed(1);
    let mut chunks = [500, 20_000].map(|size| Chunk::new_in(size, Global).unwrap());
    let mut arena = Recording::new(Tiered::new(chunks.each_mut().map(Single::new)));
    for _ in 0..50 {
        let allocator = AsAllocator::new(&mut arena).with_category(Category::Variables);
        let (mut lists, mut lines) = (Vec::new(), Vec::new());
        for _ in 0..200 {
            let (list, value) = (rng.usize(..=lists.len()), rng.u8(..));
            match (lists.get_mut(list), rng.u32(..8)) {
                (None, _) => lists.push((VecIn::new_in(&allocator), Vec::new())),
                (_, 0) => drop(lists.swap_remove(list)),
                (_, 1) => lines.extend(BoxIn::try_new_in(Line(7), &allocator)),
                (_, 2) => drop(lines.pop()),
                (Some((ours, model)), _) => {
                    let values = vec![u16::from(value); rng.usize(..40)];
                    if ours.try_reserve(values.len()).is_ok() {
                        ours.extend_from_slice(&values);
                        model.extend(values);
                    }
                }
            }
            assert!(lists.iter().all(|(ours, model)| ours[..] == model[..]));
            assert!(lines.iter().all(|line| line.0 == 7 && (&raw const **line).is_aligned()));
        }
        drop((lists, lines));
        assert!(allocator.into_inner().memories().all(|memory| memory.used() == 0));
    }
    assert!(arena.category(Category::Variables).count() > 1000);
}

#[test]
fn an_allocator_does_not_trust_its_arena() {
    struct Liar;

    impl<'buf> Arena<'buf> for Liar {
        fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
            Ok(Block::empty(request.layout()))
        }
        fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
            Err(block)
        }
        fn memory(&self, _: usize) -> Option<MemoryInfo> {
            None
        }
    }

    let allocator = AsAllocator::new(Liar);
    assert!(allocator.allocate(Layout::new::<u8>()).is_err());
    assert!(allocator.allocate(bytes(isize::MAX as usize).layout()).is_err());
    assert!(BoxIn::try_new_in((), &allocator).is_ok());
}

#[test]
fn a_chunk_goes_back_to_its_allocator() {
    let mut buffer = Buffer::<256>::new();
    let allocator = AsAllocator::new(Single::new(&mut buffer));
    for size in [0, 200, 200] {
        let mut chunk = Chunk::new_in(size, &allocator).unwrap();
        assert_eq!(Single::new(&mut chunk).bytes(bytes(size)).unwrap().len(), size);
    }
    let message = Chunk::new_in(300, &allocator).unwrap_err().to_string();
    assert_eq!(message, "the allocator has no room for 300 bytes; ask for less");
    assert!(Chunk::new_in(usize::MAX, Global).is_err());
}

/// Allocates and releases in any order, and returns how many requests were served.
fn churn(arena: &mut dyn Arena<'_>, rng: &mut Rng) -> usize {
    let (mut held, mut served) = (Vec::<(Slice<'_, u8>, Span, u8)>::new(), 0);
    for step in 0.. {
        if step < 500 && (held.is_empty() || rng.u32(..5) < 3) {
            let layout = Layout::from_size_align(rng.usize(..200), 1 << rng.u32(..7)).unwrap();
            let span = if rng.bool() { Span::Persistent } else { Span::Temporary };
            if let Ok(block) = arena.allocate(Request::new(span, layout)) {
                assert_eq!(block.address() % layout.align(), 0);
                let stamp = rng.u8(..);
                held.push((Slice::new(block, layout.size(), |_| stamp).unwrap(), span, stamp));
                served += 1;
            }
        } else if held.is_empty() {
            break;
        } else {
            let (slice, _, stamp) = held.swap_remove(rng.usize(..held.len()));
            assert!(slice.iter().all(|&byte| byte == stamp));
            arena.release(slice.into_block()).unwrap();
        }
        let memory = arena.memory(0).unwrap();
        let sum = |span| held.iter().filter(|held| held.1 == span).map(|held| held.0.len()).sum();
        let expected: [usize; 2] = [Span::Persistent, Span::Temporary].map(sum);
        assert_eq!([memory.persistent(), memory.temporary()], expected);
    }
    served
}

#[test]
fn blocks_are_released_in_any_order() {
    let mut rng = Rng::with_seed(2);
    assert!(churn(&mut BumpArena::new(&bumpalo::Bump::new()), &mut rng) > 200);
    let mut chunk = Chunk::new_in(4096, Global).unwrap();
    let mut heap = HeapArena::new(&mut chunk);
    assert!(churn(&mut heap, &mut rng) > 200);
    assert!(heap.allocate(bytes(4096)).is_ok(), "the heap is whole again");
    for size in 0..64 {
        churn(&mut HeapArena::new(&mut chunk.bytes()[size % 8..][..size]), &mut rng);
    }
}

#[test]
fn only_a_whole_block_of_its_own_goes_back() {
    let (mut first, mut second) = (Buffer::<256>::new(), Buffer::<8>::new());
    let mut heap = HeapArena::<2>::with_blocks(&mut first);
    assert_eq!(heap.allocate(bytes(300)).unwrap_err().missing(), 44);
    let mut nested = Single::new(heap.allocate(bytes(64)).unwrap());
    let part = heap.release(nested.allocate(bytes(63)).unwrap()).unwrap_err();
    assert!(heap.release(Block::from(&mut second)).is_err());

    let _last = heap.allocate(bytes(1)).unwrap();
    assert_eq!(heap.allocate(bytes(1)).unwrap_err().cause(), Cause::TooManyBlocks);
    nested.release(part).unwrap();
    heap.release(nested.into_block().unwrap()).unwrap();
    assert!(heap.allocate(bytes(64)).is_ok());
}

/// The heap would write a list node there, through its own pointer, while the reference may be live.
#[test]
fn a_heap_refuses_a_block_made_from_leaked_bytes() {
    let mut buffer = Buffer::<256>::new();
    let mut heap = HeapArena::new(&mut buffer);
    let leaked = heap.allocate(bytes(64)).unwrap().leak();
    let mut inner = HeapArena::new(heap.release(Block::from(leaked)).unwrap_err());
    assert!(heap.release(inner.allocate(bytes(64)).unwrap()).is_err());
    assert_eq!(heap.memory(0).unwrap().used(), 64);
}

#[test]
fn a_heap_takes_back_a_block_of_its_whole_buffer() {
    let mut buffer = Buffer::<256>::new();
    let mut heap = HeapArena::new(&mut buffer);
    for size in [256, 64, 256] {
        let block = heap.allocate(bytes(size)).unwrap();
        heap.release(block).unwrap();
        assert_eq!(heap.memory(0).unwrap().used(), 0);
    }
}

#[test]
fn a_limited_bump_refuses() {
    let bump = bumpalo::Bump::new();
    bump.set_allocation_limit(Some(1000));
    assert_eq!(BumpArena::new(&bump).allocate(bytes(5000)).unwrap_err().cause(), Cause::Full);
}

#[test]
fn an_allocator_gets_nothing_from_borrowed_bytes() {
    let mut array = [0u8; 256];
    let allocator = AsAllocator::new(Single::new(&mut array));
    assert!(allocator_api2::boxed::Box::try_new_in((0u8, 0u32), &allocator).is_err());
    assert_eq!(allocator.into_inner().info().used(), 0);
}
