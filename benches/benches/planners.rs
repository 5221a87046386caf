//! The planners' time and quality on seeded problems.

use std::ops::Range;
use std::time::Duration;

use arenite_benches::CpuClock;
use arenite_plan::{
    Buffer, Greedy, Linear, Planner, Search, check, check_scratch_bytes, lower_bound,
};
use criterion::{Criterion, SamplingMode};
use fastrand::Rng;

/// One buffer for each step, as a network makes them. One in five is a skip connection.
fn network(rng: &mut Rng, count: u32) -> Vec<Buffer> {
    let buffer = |step| {
        let length = if rng.u32(..5) == 0 { rng.u32(3..20) } else { 2 };
        Buffer::new(16 * rng.u64(1..4096), step..step + length)
    };
    (0..count).map(buffer).collect()
}

/// Lifetimes anywhere within `count` steps, and sizes of every magnitude.
fn scattered(rng: &mut Rng, count: u32, longest: u32) -> Vec<Buffer> {
    let buffer = |_| {
        let (start, largest) = (rng.u32(..count), 16 << rng.u32(..16));
        Buffer::new(rng.u64(1..largest), start..start + rng.u32(1..longest))
    };
    (0..count).map(buffer).collect()
}

/// Cuts a full rectangle into pieces, so that the lower bound can be met but leaves no slack.
fn cut(rng: &mut Rng, size: u64, steps: Range<u32>, pieces: u32, into: &mut Vec<Buffer>) {
    if pieces < 2 || size < 2 || steps.len() < 2 {
        into.push(Buffer::new(size, steps));
    } else if rng.bool() {
        let lower = rng.u64(size.div_ceil(4)..=size / 2);
        cut(rng, lower, steps.clone(), pieces / 2, into);
        cut(rng, size - lower, steps, pieces / 2, into);
    } else {
        let middle = rng.u32(steps.start + 1..steps.end);
        cut(rng, size, steps.start..middle, pieces / 2, into);
        cut(rng, size, middle..steps.end, pieces / 2, into);
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .with_measurement(CpuClock)
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let rng = &mut Rng::with_seed(1);
    let mut jigsaw = Vec::new();
    cut(rng, 1 << 20, 0..1000, 256, &mut jigsaw);
    let problems = [
        ("network", network(rng, 200)),
        ("jigsaw", jigsaw),
        ("sparse", scattered(rng, 10_000, 100)),
        ("sparse", scattered(rng, 100_000, 100)),
        ("dense", scattered(rng, 10_000, 5_000)),
        ("dense", scattered(rng, 100_000, 50_000)),
    ];
    let search = Search::new().with_effort(100_000_000);
    let planners = [("linear", &Linear as &dyn Planner), ("greedy", &Greedy), ("search", &search)];

    for (shape, buffers) in problems {
        let count = buffers.len();
        let mut group = criterion.benchmark_group(format!("{shape} of {count}"));
        group.sampling_mode(SamplingMode::Flat);
        for (name, planner) in planners {
            let mut offsets = vec![0; count];
            let mut scratch = vec![0; planner.scratch_bytes(count).max(check_scratch_bytes(count))];
            let mut has_run = false;
            group.bench_function(name, |bencher| {
                bencher.iter(|| planner.plan(&buffers, &mut offsets, None, &mut scratch));
                has_run = true;
            });
            if has_run {
                let height = check(&buffers, &offsets, &mut scratch).expect("a valid layout");
                let bound = lower_bound(&buffers, &mut scratch).expect("enough scratch");
                let excess = 100.0 * (height - bound) as f64 / bound as f64;
                println!("{:24}height: {height}, {excess:.2}% above the lower bound\n", "");
            }
        }
    }
    criterion.final_summary();
}
