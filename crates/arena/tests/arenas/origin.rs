//! An arena reuses bytes through its own pointer, so it must not take back a block that was made from
//! a reference to them: that reference may be an argument, which is exclusive until the call returns.

use std::alloc::Layout;
use std::mem::MaybeUninit;

use arenite_arena::{Arena, Block, Buffer, Request, Single, Span};
use fastrand::Rng;

const SIZE: usize = 64;

fn bytes(span: Span, size: usize) -> Request {
    Request::new(span, Layout::array::<u8>(size).unwrap())
}

#[test]
fn a_block_made_from_leaked_bytes_is_refused() {
    let mut buffer = Buffer::<SIZE>::new();
    let mut arena = Single::new(&mut buffer);
    let leaked = arena.allocate(bytes(Span::Persistent, 16)).unwrap().leak();
    assert_eq!(arena.release(Block::from(leaked)).unwrap_err().len(), 16);
    assert_eq!(arena.info().used(), 16);
}

#[test]
fn a_block_that_another_arena_cut_from_leaked_bytes_is_refused() {
    for span in [Span::Persistent, Span::Temporary] {
        for size in [16, SIZE - 1, SIZE] {
            let mut buffer = Buffer::<SIZE>::new();
            let mut arena = Single::new(&mut buffer);
            let mut inner = Single::new(arena.allocate(bytes(span, size)).unwrap().leak());
            let _older = inner.allocate(bytes(span, size - 8)).unwrap();
            // It lies right where the outer arena expects its newest block.
            let newest = inner.allocate(bytes(span, 8)).unwrap();
            let refused = arena.release(newest).unwrap_err();
            assert_eq!(arena.info().used(), size);
            inner.release(refused).unwrap();
        }
    }
}

#[test]
fn a_block_of_the_whole_buffer_comes_back_through_nested_arenas() {
    for span in [Span::Persistent, Span::Temporary] {
        let mut buffer = Buffer::<SIZE>::new();
        let mut outer = Single::new(&mut buffer);
        let mut inner = Single::new(outer.allocate(bytes(span, SIZE)).unwrap());
        for size in [SIZE, 8, SIZE] {
            let block = inner.allocate(bytes(span, size)).unwrap();
            inner.release(block).unwrap();
        }
        outer.release(inner.into_block().unwrap()).unwrap();
        let part = outer.allocate(bytes(span, 8)).unwrap();
        outer.release(part).unwrap();
        assert_eq!(outer.info().used(), 0);
    }
}

/// An arena or a block, with the number of the reference that its pointer was made from.
struct Tagged<T>(T, usize);

/// Blocks are leaked, nested and offered to any arena. A tag follows each pointer, as in Rust's
/// aliasing models, and no arena may keep a pointer for bytes that came back through another.
#[test]
fn bytes_never_return_through_another_pointer() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let mut buffer = [MaybeUninit::uninit(); 4];
        let (mut arenas, mut blocks) = (vec![Tagged(Single::new(&mut buffer), 0)], Vec::new());
        for new_tag in 1..40 {
            let which = rng.usize(..arenas.len());
            let Tagged(arena, own) = &mut arenas[which];
            if blocks.is_empty() || rng.u8(..3) == 0 {
                let span = if rng.bool() { Span::Persistent } else { Span::Temporary };
                let block = arena.allocate(bytes(span, rng.usize(1..=4)));
                blocks.extend(block.map(|block| Tagged(block, *own)));
                continue;
            }
            let Tagged(block, tag) = blocks.swap_remove(rng.usize(..blocks.len()));
            let is_whole = Some(block.len()) == arena.info().capacity();
            match rng.u8(..5) {
                0 => blocks.push(Tagged(Block::from(block.leak()), new_tag)),
                1 => arenas.push(Tagged(Single::new(block), tag)),
                _ => match arena.release(block) {
                    Ok(()) => {
                        assert!(tag == *own || is_whole, "seed {seed}");
                        (*own, accepted) = (tag, accepted + 1);
                    }
                    Err(block) => {
                        refused += usize::from(tag != *own);
                        blocks.push(Tagged(block, tag));
                    }
                },
            }
        }
    }
    assert!(accepted > 3000 && refused > 3000, "{accepted} {refused}");
}
