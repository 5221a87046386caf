//! Seeded random operations on every arena, nested too, against a map of the bytes in use.

use std::alloc::Layout;
use std::mem::MaybeUninit;

use arenite_arena::{
    Arena, ArenaExt, Block, Category, Cause, MemoryInfo, Placement, Recording, Request, Single,
    Slice, Span, Split, Tier, Tiered,
};
use fastrand::Rng;

const MEMORY: usize = 4096;
const SEEDS: u64 = 40;

fn request(rng: &mut Rng) -> Request {
    let largest = *rng.choice(&[1, 20, 100, 500]).unwrap();
    let layout = Layout::from_size_align(rng.usize(..=largest), 1 << rng.u32(..7)).unwrap();
    let named = Placement::Tier(Tier::new(rng.u8(..5)));
    Request::new(if rng.bool() { Span::Persistent } else { Span::Temporary }, layout)
        .with_category(*rng.choice(Category::ALL).unwrap())
        .with_placement(
            rng.choice([Placement::Any, Placement::Fast, Placement::Slow, named]).unwrap(),
        )
}

struct Held<'buf> {
    bytes: Slice<'buf, u8>,
    request: Request,
    stamp: u8,
}

/// Knows which bytes of one allocation are in use, without asking any arena.
struct Shadow {
    rng: Rng,
    base: usize,
    in_use: Vec<bool>,
    /// How often a request was served, a request refused, and a release refused.
    seen: [usize; 3],
}

impl Shadow {
    fn mark(&mut self, block: &Block<'_>, in_use: bool) {
        if !block.is_empty() {
            let bytes = &mut self.in_use[block.address() - self.base..][..block.len()];
            assert!(!bytes.contains(&in_use), "a byte has two owners");
            bytes.fill(in_use);
        }
    }

    fn allocate<'buf>(&mut self, arena: &mut dyn Arena<'buf>) -> Option<Held<'buf>> {
        let request = request(&mut self.rng);
        let before: Vec<MemoryInfo> = arena.memories().collect();
        let mut block = match arena.allocate(request) {
            Ok(block) => block,
            Err(error) => {
                assert!(arena.memories().eq(before.iter().copied()), "a refusal changed the arena");
                assert_eq!(error.request(), request);
                let memory = before.get(error.tier().index());
                match error.cause() {
                    Cause::Full => {
                        let needed = memory.unwrap().free().unwrap() + error.missing();
                        assert!((0..request.align()).contains(&(needed - request.size())));
                    }
                    Cause::WrongSpan => assert!(!memory.unwrap().accepts(request.span())),
                    cause => assert_eq!((cause, memory), (Cause::NoSuchMemory, None)),
                }
                let could_serve = |memory: &MemoryInfo| {
                    let most = request.size() + request.align() - 1;
                    memory.accepts(request.span()) && memory.free().unwrap() >= most
                };
                match request.placement() {
                    Placement::Tier(tier) => assert_eq!(error.tier(), tier),
                    _ => assert!(!before.iter().any(could_serve), "a memory had room"),
                }
                self.seen[1] += 1;
                return None;
            }
        };
        assert_eq!((block.len(), block.address() % request.align()), (request.size(), 0));
        assert!(before[block.tier().index()].accepts(request.span()));
        if let Placement::Tier(tier) = request.placement() {
            assert_eq!(block.tier(), tier);
        }
        self.seen[0] += 1;

        if block.len() > 200 && self.rng.bool() {
            let mut nested = Single::new(block);
            self.exercise_nested(&mut nested);
            block = nested.into_block().unwrap();
        }
        self.mark(&block, true);
        let stamp = self.rng.u8(..);
        Some(Held { bytes: Slice::new(block, request.size(), |_| stamp).unwrap(), request, stamp })
    }

    fn release<'buf>(
        &mut self,
        arena: &mut dyn Arena<'buf>,
        held: &mut Vec<Held<'buf>>,
        at: usize,
    ) {
        let Held { bytes, request, stamp } = held.remove(at);
        assert!(bytes.iter().all(|&byte| byte == stamp), "a block was overwritten");
        let (tier, used) = (bytes.block().tier(), bytes.block().used());
        let is_buried = held[at..].iter().any(|newer| {
            let block = newer.bytes.block();
            block.tier() == tier && newer.request.span() == request.span() && block.used() > 0
        });
        self.mark(bytes.block(), false);
        let outcome = arena.release(bytes.into_block());
        assert_eq!(outcome.is_err(), is_buried && used > 0);
        if let Err(block) = outcome {
            assert_eq!((block.tier(), block.used()), (tier, used));
            self.mark(&block, true);
            let bytes = Slice::new(block, request.size(), |_| stamp).unwrap();
            held.insert(at, Held { bytes, request, stamp });
            self.seen[2] += 1;
        }
    }

    fn exercise_nested(&mut self, arena: &mut Single<'_>) {
        self.exercise(arena, 8, |_, _| {});
    }

    /// Leaves the arena as it found it: empty. `audit` sees it after every operation.
    fn exercise<'buf, A: Arena<'buf>>(
        &mut self,
        arena: &mut A,
        operations: usize,
        mut audit: impl FnMut(&A, &[Held<'buf>]),
    ) {
        let mut held = Vec::new();
        for operation in 0.. {
            let newest = held.len().checked_sub(1);
            match (newest, if operation < operations { self.rng.u32(..10) } else { 0 }) {
                (None, _) if operation >= operations => return,
                (Some(newest), 0..2) => self.release(arena, &mut held, newest),
                (Some(newest), 2..4) => {
                    let any = self.rng.usize(..=newest);
                    self.release(arena, &mut held, any);
                }
                (_, 4) => {
                    let room = request(&mut self.rng);
                    let _ = arena.scoped(room, |scope, _| self.exercise_nested(scope));
                }
                _ => held.extend(self.allocate(arena)),
            }
            for (index, memory) in arena.memories().enumerate() {
                let sum = |span| live(&held, |h| tier(h) == index && h.request.span() == span);
                let expected = [Span::Persistent, Span::Temporary].map(sum);
                assert_eq!([memory.persistent(), memory.temporary()], expected);
            }
            audit(arena, &held);
        }
    }
}

fn tier(held: &Held<'_>) -> usize {
    held.bytes.block().tier().index()
}

fn live(held: &[Held<'_>], filter: impl Fn(&Held<'_>) -> bool) -> usize {
    held.iter().filter(|held| filter(held)).map(|held| held.bytes.block().used()).sum()
}

/// Calls `test` with four adjacent memories of any size and alignment, once for each seed.
fn with_memories(test: impl Fn(&mut Shadow, [Single<'_>; 4])) {
    let mut seen = [0; 3];
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut memory = Box::<[u8]>::new_uninit_slice(MEMORY);
        let base = memory.as_ptr().addr();
        let mut rest: &mut [MaybeUninit<u8>] = &mut memory[rng.usize(..64)..];
        let memories = [(); 4].map(|()| rest.split_off_mut(..rng.usize(..1000)).unwrap());
        let mut shadow = Shadow { rng, base, in_use: vec![false; MEMORY], seen };
        test(&mut shadow, memories.map(Single::new));
        assert!(!shadow.in_use.contains(&true));
        seen = shadow.seen;
    }
    assert!(seen.iter().all(|&count| count > 200), "{seen:?}");
}

#[test]
fn single() {
    with_memories(|shadow, [mut arena, ..]| shadow.exercise(&mut arena, 500, |_, _| {}));
}

#[test]
fn split() {
    with_memories(|shadow, [a, b, ..]| shadow.exercise(&mut Split::new(a, b), 500, |_, _| {}));
}

#[test]
fn tiered() {
    with_memories(|shadow, memories| {
        shadow.exercise(&mut Tiered::new(memories).with_threshold(64), 500, |_, _| {});
    });
}

#[test]
fn split_of_tiered_and_recording() {
    with_memories(|shadow, [a, b, c, d]| {
        let mut arena = Split::new(Recording::new(Tiered::new([a, b])), Tiered::new([c, d]));
        shadow.exercise(&mut arena, 500, |arena, held| {
            assert_eq!(arena.persistent().total().live(), live(held, |held| tier(held) >= 2));
        });
    });
}

#[test]
fn recording_of_mixed_tiers() {
    with_memories(|shadow, [a, b, c, d]| {
        let (mut split, mut tiered) = (Split::new(a, b), Tiered::new([c, d]).with_threshold(16));
        let tiers: [&mut dyn Arena<'_>; 2] = [&mut split, &mut tiered];
        let mut arena = Recording::new(Tiered::new(tiers).with_threshold(100));
        shadow.exercise(&mut arena, 500, |arena, held| {
            for (index, memory) in arena.memories().enumerate() {
                assert_eq!(arena.tier(Tier::new(index as u8)).live(), memory.used());
                for &category in Category::ALL {
                    let expected =
                        live(held, |h| tier(h) == index && h.request.category() == category);
                    assert_eq!(arena.tally(Tier::new(index as u8), category).live(), expected);
                }
            }
        });
    });
}

#[test]
fn recorded_peaks_and_sums_are_exact() {
    let mut rng = Rng::with_seed(1);
    let mut memory = [Box::<[u8]>::new_uninit_slice(300), Box::new_uninit_slice(3000)];
    let mut arena = Recording::new(Tiered::new(memory.each_mut().map(|m| Single::new(&mut **m))));
    let (mut blocks, mut peaks, mut sums) = (Vec::new(), [0; 4], [0; 3]);
    for _ in 0..5000 {
        let request = request(&mut rng);
        if let Some(block) = blocks.pop_if(|_| rng.u32(..5) < 2) {
            arena.release(block).unwrap();
        } else if let Ok(block) = arena.allocate(request) {
            sums = [sums[0] + request.size() as u64, sums[1] + block.used() as u64, sums[2] + 1];
            blocks.push(block);
        }
        let (total, slow, category) = (arena.total(), Tier::new(1), Category::Variables);
        let views =
            [total, arena.tier(slow), arena.category(category), arena.tally(slow, category)];
        for (view, peak) in views.iter().zip(&mut peaks) {
            *peak = view.live().max(*peak);
            assert_eq!(view.peak(), *peak);
        }
        assert_eq!([total.requested(), total.used(), total.count()], sums);
    }
    assert!(!peaks.contains(&0));
}
