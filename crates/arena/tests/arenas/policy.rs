//! Where requests go, what refusals say, and what a recording prints.

use std::alloc::Layout;

use arenite_arena::{
    Arena, ArenaExt, Buffer, Category, Cause, Placement, Recording, Request, Single, Tier, Tiered,
};

fn bytes(size: usize) -> Request {
    Request::persistent(Layout::array::<u8>(size).unwrap())
}

#[test]
fn tiers_are_tried_in_the_documented_order() {
    let named = Placement::Tier(Tier::new(1));
    for (size, placement, order) in [
        (40, Placement::Any, &[0, 1, 2][..]),
        (41, Placement::Any, &[1, 2, 0]),
        (41, Placement::Fast, &[0, 1, 2]),
        (40, Placement::Slow, &[2, 1, 0]),
        (40, named, &[1]),
    ] {
        let mut buffers = [const { Buffer::<64>::new() }; 3];
        let mut arena = Tiered::new(buffers.each_mut().map(Single::new)).with_threshold(40);
        let request = bytes(size).with_placement(placement);
        let blocks = std::iter::from_fn(|| arena.allocate(request).ok());
        assert_eq!(blocks.map(|block| block.tier().index()).collect::<Vec<_>>(), order);
    }
}

#[test]
fn a_refusal_names_the_closest_memory_and_what_it_lacks() {
    let (mut small, mut large) = (Buffer::<16>::new(), Buffer::<64>::new());
    let mut arena = Tiered::new([Single::new(&mut small), Single::new(&mut large)]);
    assert_eq!(
        arena.allocate(bytes(70).with_category(Category::Variables)).unwrap_err().to_string(),
        "memory 1 has no room for 70 persistent bytes (variables); make it at least 6 bytes larger"
    );
}

#[test]
fn no_tiers_means_no_memory() {
    let mut arena = Tiered::<Single<'_>, 0>::new([]).with_threshold(0);
    for placement in [Placement::Any, Placement::Fast, Placement::Slow] {
        let error = arena.allocate(bytes(1).with_placement(placement)).unwrap_err();
        assert_eq!(error.cause(), Cause::NoSuchMemory);
    }
}

#[test]
fn extreme_requests_are_refused_and_empty_ones_served() {
    let mut buffer = Buffer::<16>::new();
    let mut arena = Single::new(&mut buffer);
    let widest = 1 << (usize::BITS - 2);
    for request in [Request::persistent, Request::temporary] {
        let request = |size, align| request(Layout::from_size_align(size, align).unwrap());
        assert!(arena.allocate(request(isize::MAX as usize, 1)).is_err());
        assert!(arena.allocate(request(widest, widest)).is_err());
        let empty = arena.checked(request(0, widest)).unwrap();
        arena.release(empty).unwrap();
    }
    let error = arena.slice(Category::Other, usize::MAX, |_| 0u32).unwrap_err();
    assert_eq!((error.cause(), arena.info().used()), (Cause::TooLarge, 0));
}

#[test]
fn a_recording_prints_each_category_that_was_used() {
    let (mut small, mut large) = (Buffer::<16>::new(), Buffer::<64>::new());
    let mut arena = Recording::new(Tiered::new([Single::new(&mut small), Single::new(&mut large)]));
    let _flags = arena.slice(Category::Operators, 3, |_| 0u8).unwrap();
    let _scales = arena.slice(Category::Quantization, 2, |_| 0u32).unwrap();
    arena.scoped(bytes(40).with_category(Category::Planning), |_, _| ()).unwrap();
    let table = "\
memory  category             requested       used  count       live       peak
     0  quantization                 8          9      1          9          9
     0  operators                    3          3      1          3          3
     0  total                       11         12      2         12         12
     1  planning                    40         40      1          0         40
     1  total                       40         40      1          0         40";
    assert_eq!(arena.to_string(), table);
}

/// Naming the bound is the test: a logger exists only on a device.
#[cfg(feature = "defmt")]
const _: () = {
    const fn formats<T: defmt::Format>() {}
    formats::<(Recording<Single<'_>>, arenite_arena::Tally, arenite_arena::MemoryInfo)>();
    formats::<arenite_arena::OutOfMemory>();
};
