//! Arenas over bytes that their owner reads again.

use std::alloc::Layout;
use std::mem::MaybeUninit;

use arenite_arena::{Arena, ArenaExt, Buffer, Category, Cause, Request, Single, Slice};

fn room(bytes: usize) -> Request {
    Request::temporary(Layout::array::<u8>(bytes).unwrap())
}

/// Every way to write something that may not be a byte.
fn assert_holds_only_numbers(arena: &mut Single<'_>) {
    let undefined = |_| MaybeUninit::<u8>::uninit();
    let error = arena.slice(Category::Other, 1, undefined).unwrap_err();
    assert_eq!((error.cause(), arena.info().used()), (Cause::NumbersOnly, 0));
    let mut block = arena.allocate(room(8)).unwrap();
    assert!(block.must_stay_initialized() && block.bytes().is_empty());
    assert!(Slice::new(block, 1, undefined).unwrap_err().leak().is_empty());
    assert_eq!(*arena.slice(Category::Other, 2, |i| i as i16).unwrap(), [0, 1]);
}

#[test]
fn an_array_gets_its_numbers_back() {
    let mut array = [9u8; 8];
    let numbers = Single::new(&mut array).slice(Category::Other, 3, |i| i as u8).unwrap();
    assert_eq!(*numbers, [0, 1, 2]);
    assert_eq!(array, [0, 1, 2, 9, 9, 9, 9, 9]);
}

#[test]
fn every_arena_inside_borrowed_bytes_holds_only_numbers() {
    let mut array = [0u8; 256];
    assert_holds_only_numbers(&mut Single::new(&mut array));
    let mut arena = Single::from_bytes(&mut array[1..]);
    assert_holds_only_numbers(&mut arena.scope());
    assert_holds_only_numbers(&mut Single::new(arena.allocate(room(64)).unwrap()));
    arena.scoped(room(64), |inner, _| assert_holds_only_numbers(inner)).unwrap();
}

#[test]
fn a_buffer_that_comes_back_as_borrowed_bytes_holds_only_numbers() {
    let mut buffer = Buffer::<64>::new();
    let mut arena = Single::new(&mut buffer);
    let bytes = arena.bytes(room(64)).unwrap().leak();
    arena.release(Single::from_bytes(bytes).into_block().unwrap()).unwrap();
    assert_holds_only_numbers(&mut arena);
}

#[test]
fn a_scope_has_the_free_bytes_and_the_cost() {
    let mut buffer = Buffer::<64>::new();
    let mut arena = Single::new(&mut buffer).with_cost(8);
    let head = arena.slice(Category::Other, 16, |_| 1u8).unwrap();
    let tail = arena.bytes(room(16)).unwrap();
    for _ in 0..2 {
        let mut scope = arena.scope();
        assert_eq!((scope.info().capacity(), scope.info().cost()), (Some(32), Some(8)));
        scope.slice(Category::Other, 32, |_| 7u8).unwrap().leak();
    }
    assert_eq!((&*head, &*tail), (&[1; 16][..], &[0; 16][..]));
}
