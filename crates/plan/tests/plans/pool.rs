//! A pool, from request to release.

use std::alloc::Layout;

use arenite_arena::{Placement, Single, Span, Tiered};
use arenite_plan::{Buffer, Error, Greedy, Linear, Planner, Pool, PoolError, Search};

type Memory = arenite_arena::Buffer<8192>;

fn bytes(size: usize) -> Layout {
    Layout::array::<u8>(size).unwrap()
}

#[test]
fn every_buffer_keeps_its_contents_while_it_is_live() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut memory = Memory::new();
    let mut arena = Single::new(&mut memory.bytes()[1..]);
    for round in 0..150 {
        let mut pool = Pool::<24>::new();
        let requests: Vec<_> = (0..rng.usize(..=24))
            .map(|_| {
                let layout = Layout::from_size_align(rng.usize(..100), 1 << rng.u32(..7)).unwrap();
                let start = rng.u32(..10);
                let lifetime = start..start + rng.u32(1..6);
                (pool.request(layout, lifetime.clone()).unwrap(), layout, lifetime)
            })
            .collect();
        let search = Search::new().with_effort(100_000);
        let planner = [&Linear as &dyn Planner, &Greedy, &search][round % 3];
        let plan = pool.plan(planner, &mut vec![0; pool.scratch_bytes(planner)]).unwrap();
        let mut backed = plan.back(&mut arena).unwrap();
        for step in 0..16 {
            let live = || requests.iter().filter(|(.., lifetime)| lifetime.contains(&step));
            for &(token, ..) in live().filter(|(.., lifetime)| lifetime.start == step) {
                backed.get_mut(token).unwrap().fill(token.index() as u8);
            }
            for &(token, layout, _) in live() {
                let contents = backed.get(token).unwrap();
                assert_eq!(contents, vec![token.index() as u8; layout.size()]);
                assert_eq!(contents.as_ptr().addr() % layout.align(), 0);
                let others = live().filter(|(other, ..)| *other != token);
                others.for_each(|other| assert!(backed.get_disjoint_mut([token, other.0]).is_ok()));
            }
        }
        backed.release(&mut arena).unwrap();
        assert_eq!(arena.info().used(), 0);
    }
}

#[test]
fn a_plan_reports_and_prints_its_sizes() {
    let mut pool = Pool::<3>::new();
    pool.request_named("state", bytes(10), ..).unwrap();
    pool.request(bytes(30), 0..=0).unwrap();
    let last = pool.request_named("output", bytes(10), 1..2).unwrap();
    let plan = pool.plan(&Linear, &mut [0; 40]).unwrap();
    assert_eq!((plan.size(), plan.minimum(), plan.efficiency()), (50, 40, 0.8));
    assert_eq!(plan.offset(last), Ok(40));
    let table = "\
buffer     offset       size  steps        name
     0          0         10     0..       state
     1         10         30     0..1      -
     2         40         10     1..2      output
50 bytes; every plan needs 40";
    assert_eq!(plan.to_string(), table);
}

#[test]
fn misuse_is_an_error_that_loses_nothing() {
    let (mut pool, mut other) = (Pool::<3>::new(), Pool::<3>::new());
    let foreign = other.request(bytes(8), ..).unwrap();
    let [first, second] = [0..1, 1..2].map(|steps| pool.request(bytes(8), steps).unwrap());
    assert_eq!(pool.request(bytes(8), 4..4), Err(PoolError::EmptyLifetime));
    let short = Error::scratch(36, 8);
    assert_eq!(pool.plan(&Greedy, &mut [0; 8]).unwrap_err(), short.into());
    let plan = pool.plan(&Greedy, &mut [0; 64]).unwrap();
    let late = pool.request(bytes(8), ..).unwrap();
    assert!(matches!(pool.request(bytes(8), ..), Err(PoolError::Full { capacity: 3, .. })));

    let (mut small, mut large) = (arenite_arena::Buffer::<5>::new(), Memory::new());
    let mut small = Single::new(&mut small);
    assert!(matches!(plan.back(&mut small), Err(PoolError::Arena(error)) if error.missing() == 3));
    let mut arena = Tiered::new([small, Single::new(&mut large)]);
    let mut backed = plan.back_in(&mut arena, Span::Persistent, Placement::Slow).unwrap();
    assert_eq!(arena.arenas()[1].info().persistent(), 8);
    assert_eq!(backed.get(foreign), Err(PoolError::ForeignToken));
    assert!(matches!(backed.get(late), Err(PoolError::NotPlanned { buffer: 2, .. })));
    assert_eq!(backed.get_disjoint_mut([first, second]), Err(PoolError::Shared));
    assert_eq!(backed.get_disjoint_mut([first, first]), Err(PoolError::Shared));
    backed.release(&mut arena).unwrap();

    let again = pool.plan(&Greedy, &mut [0; 64]).unwrap().back(&mut arena).unwrap();
    assert_eq!(again.get(late), Ok(&[0; 8][..]));
}

/// Gives these offsets, and claims that they take no room.
struct Fixed([u64; 2]);

impl Planner for Fixed {
    fn scratch_bytes(&self, _: usize) -> usize {
        0
    }

    fn plan(
        &self,
        _: &[Buffer],
        out: &mut [u64],
        _: Option<u64>,
        _: &mut [u8],
    ) -> Result<u64, Error> {
        out.copy_from_slice(&self.0);
        Ok(0)
    }
}

#[test]
fn a_planner_is_not_trusted() {
    let mut pool = Pool::<2>::new();
    for _ in 0..2 {
        pool.request(Layout::new::<[u32; 2]>(), ..).unwrap();
    }
    let size = |offsets| pool.plan(&Fixed(offsets), &mut [0; 28]).map(|plan| plan.size());
    assert_eq!(size([0, 12]), Ok(20));
    assert!(matches!(
        size([0, 4]),
        Err(PoolError::Plan(Error::Overlap { first: 0, second: 1, .. }))
    ));
    assert!(matches!(size([0, 9]), Err(PoolError::Plan(Error::Misaligned { buffer: 1, .. }))));
    assert_eq!(size([0, u64::MAX - 3]), Err(Error::TooLarge.into()));
}
