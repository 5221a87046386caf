//! The planners' time and quality on seeded problems.

use arenite_plan::{Buffer, Greedy, Linear, Planner};
use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut random = fastrand::Rng::with_seed(1);
    let buffers: Vec<_> =
        (0..200).map(|i| Buffer::new(random.u64(1..4096), i..i + random.u32(1..20))).collect();
    for (name, planner) in [("linear", &Linear as &dyn Planner), ("greedy", &Greedy)] {
        let mut offsets = vec![0; buffers.len()];
        let mut scratch = vec![0; planner.scratch_bytes(buffers.len())];
        criterion.bench_function(name, |bencher| {
            bencher.iter(|| planner.plan(&buffers, &mut offsets, None, &mut scratch));
        });
    }
    criterion.final_summary();
}
