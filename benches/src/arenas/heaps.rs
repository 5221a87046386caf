//! General-purpose allocators, without locks of our own. They free each block by itself.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use talc::{DefaultBinning, base::Talc, source::Manual};

use super::contender::{Contender, SCOPE, refused};
use super::trace::{self, Event, MEMORY};

/// A live allocation. It cannot be copied, so it is freed at most once.
struct Allocation(NonNull<u8>, Layout);

/// Two closures around an allocator's own calls.
struct Heap<A, Take, Give> {
    allocator: A,
    take: Take,
    give: Give,
    held: Vec<Allocation>,
}

fn boxed<A: 'static>(
    allocator: A,
    take: impl Fn(&mut A, Layout) -> Option<NonNull<u8>> + 'static,
    give: impl Fn(&mut A, Allocation) + 'static,
) -> Box<dyn Contender> {
    let take = move |allocator: &mut A, layout: Layout| {
        assert!(layout.size() > 0);
        Allocation(black_box(take(allocator, layout).unwrap_or_else(|| refused())), layout)
    };
    Box::new(Heap { allocator, take, give, held: Vec::new() })
}

fn leaked_memory() -> &'static mut [MaybeUninit<u8>] {
    Box::leak(Box::new_uninit_slice(MEMORY))
}

pub(super) fn system() -> Box<dyn Contender> {
    boxed(
        System,
        // SAFETY: `boxed` asks for no empty layout.
        |system, layout| NonNull::new(unsafe { system.alloc(layout) }),
        // SAFETY: an `Allocation` is given back once, to the allocator that made it.
        |system, Allocation(start, layout)| unsafe { system.dealloc(start.as_ptr(), layout) },
    )
}

pub(super) fn talc() -> Box<dyn Contender> {
    let mut talc = Talc::<_, DefaultBinning>::new(Manual);
    // SAFETY: the memory is talc's alone, for good.
    unsafe { talc.claim(leaked_memory().as_mut_ptr().cast(), MEMORY) }.expect("room for its bins");
    boxed(
        talc,
        // SAFETY: as for `system`.
        |talc, layout| unsafe { talc.allocate(layout) },
        // SAFETY: as for `system`.
        |talc, Allocation(start, layout)| unsafe { talc.deallocate(start.as_ptr(), layout) },
    )
}

pub(super) fn linked_list() -> Box<dyn Contender> {
    boxed(
        linked_list_allocator::Heap::from_slice(leaked_memory()),
        |heap, layout| heap.allocate_first_fit(layout).ok(),
        // SAFETY: as for `system`.
        |heap, Allocation(start, layout)| unsafe { heap.deallocate(start, layout) },
    )
}

impl<A, Take, Give> Contender for Heap<A, Take, Give>
where
    Take: Fn(&mut A, Layout) -> Allocation,
    Give: Fn(&mut A, Allocation),
{
    fn small(&mut self, layouts: &[Layout]) {
        self.held.extend(layouts.iter().map(|&layout| (self.take)(&mut self.allocator, layout)));
        self.held.drain(..).rev().for_each(|held| (self.give)(&mut self.allocator, held));
    }

    fn scoped(&mut self, layouts: &[Layout]) {
        layouts.chunks(SCOPE).for_each(|layouts| self.small(layouts));
    }

    fn replay(&mut self, events: &[Event]) {
        let take = |allocator: &mut A, request: arenite_arena::Request| {
            (self.take)(allocator, request.layout())
        };
        trace::replay(events, &mut self.allocator, take, &self.give);
    }
}
