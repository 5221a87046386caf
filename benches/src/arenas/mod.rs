//! The same work for arenite's arenas and for other allocators.

mod contender;
#[allow(unsafe_code)]
mod heaps;
mod trace;

use std::alloc::Layout;
use std::hint::black_box;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use arenite_arena::{Arena, ArenaExt, Recording, Request, Single, Split, Tiered};
use bumpalo::Bump;

pub use self::contender::Contender;
use self::contender::{SCOPE, refused};
use self::trace::MEMORY;
pub use self::trace::{Event, record_load};

/// Every contender, by name.
pub fn contenders() -> [(&'static str, Box<dyn Contender>); 8] {
    [
        ("Single", Ours::<OneMemory>::boxed()),
        ("Split", Ours::<BySpan>::boxed()),
        ("Tiered", Ours::<BySize>::boxed()),
        ("Recording", Ours::<Recorded>::boxed()),
        ("bumpalo", Box::new(Bump::with_capacity(MEMORY))),
        ("talc", heaps::talc()),
        ("linked_list_allocator", heaps::linked_list()),
        ("system", heaps::system()),
    ]
}

/// 1,000 seeded layouts of 8 to 256 bytes, aligned to 1 to 16, each a whole number of elements.
pub fn small_layouts() -> Vec<Layout> {
    let mut rng = fastrand::Rng::with_seed(1);
    let layout = |_| Layout::from_size_align(rng.usize(8..=256), 1 << rng.u32(..=4));
    (0..1000).flat_map(layout).map(|layout| layout.pad_to_align()).collect()
}

/// Builds one kind of arena from two memories.
trait Kind: 'static {
    fn build<'buf>(first: Single<'buf>, second: Single<'buf>) -> impl Arena<'buf>;
}

macro_rules! kind {
    ($name:ident, |$first:pat_param, $second:pat_param| $arena:expr) => {
        struct $name;

        impl Kind for $name {
            fn build<'buf>($first: Single<'buf>, $second: Single<'buf>) -> impl Arena<'buf> {
                $arena
            }
        }
    };
}

kind!(OneMemory, |first, _| first);
kind!(BySpan, |first, second| Split::new(first, second));
kind!(BySize, |first, second| Tiered::new([first, second]).with_threshold(128));
kind!(Recorded, |first, _| Recording::new(first));

struct Ours<K> {
    memories: [Box<[MaybeUninit<u8>]>; 2],
    kind: PhantomData<K>,
}

impl<K: Kind> Ours<K> {
    fn boxed() -> Box<dyn Contender> {
        let memories = [(); 2].map(|()| Box::new_uninit_slice(MEMORY));
        Box::new(Self { memories, kind: PhantomData })
    }

    fn arena(&mut self) -> impl Arena<'_> {
        let [first, second] = &mut self.memories;
        K::build(Single::new(&mut **first), Single::new(&mut **second))
    }
}

// An arena passes through `black_box` first, so that its state stays in memory, as a peer's does.
impl<K: Kind> Contender for Ours<K> {
    fn small(&mut self, layouts: &[Layout]) {
        let mut arena = self.arena();
        let arena = black_box(&mut arena);
        for &layout in layouts {
            black_box(
                arena.allocate(Request::persistent(layout)).unwrap_or_else(|_| refused()).as_ptr(),
            );
        }
    }

    fn scoped(&mut self, layouts: &[Layout]) {
        let mut arena = self.arena();
        let arena = black_box(&mut arena);
        let room = Request::temporary(Layout::new::<[[u128; 17]; SCOPE]>());
        for layouts in layouts.chunks(SCOPE) {
            let serve = |scope: &mut Single<'_>, _: &mut _| {
                for &layout in layouts {
                    black_box(
                        scope
                            .allocate(Request::persistent(layout))
                            .unwrap_or_else(|_| refused())
                            .as_ptr(),
                    );
                }
            };
            arena.scoped(room, serve).unwrap_or_else(|_| refused());
        }
    }

    fn replay(&mut self, events: &[Event]) {
        let mut arena = self.arena();
        let arena = black_box(&mut arena);
        trace::replay(
            events,
            arena,
            |arena, request| arena.allocate(request).unwrap_or_else(|_| refused()),
            |arena, block| assert!(arena.release(block).is_ok()),
        );
    }
}

impl Contender for Bump {
    fn small(&mut self, layouts: &[Layout]) {
        for &layout in layouts {
            black_box(self.try_alloc_layout(layout).unwrap_or_else(|_| refused()));
        }
        self.reset();
    }

    fn scoped(&mut self, layouts: &[Layout]) {
        layouts.chunks(SCOPE).for_each(|layouts| self.small(layouts));
    }

    /// A `Bump` cannot free one block, so it needs more memory than the others.
    fn replay(&mut self, events: &[Event]) {
        let allocate = |bump: &mut Self, request: Request| {
            bump.try_alloc_layout(request.layout()).unwrap_or_else(|_| refused())
        };
        trace::replay(events, self, allocate, |_, _| {});
        self.reset();
    }
}
