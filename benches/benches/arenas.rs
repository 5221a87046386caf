//! The arenas beside bumpalo, talc, linked_list_allocator and the system allocator.

use std::hint::black_box;
use std::time::Duration;

use arenite_benches::CpuClock;
use arenite_benches::arenas::{Contender, contenders, record_load, small_layouts};
use criterion::{Criterion, Throughput};

fn compare(
    criterion: &mut Criterion<CpuClock>,
    name: &str,
    elements: usize,
    work: impl Fn(&mut dyn Contender),
) {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(elements as u64));
    for (name, mut contender) in contenders() {
        group.bench_function(name, |bencher| bencher.iter(|| work(&mut *contender)));
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .with_measurement(CpuClock)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let layouts = small_layouts();
    let events = record_load(arenite::include_model!("../../models/shapes/model.tflite"));
    println!("loading and releasing the model makes {} calls", events.len());
    compare(&mut criterion, "small", layouts.len(), |it| it.small(black_box(&layouts)));
    compare(&mut criterion, "scoped", layouts.len(), |it| it.scoped(black_box(&layouts)));
    compare(&mut criterion, "load", events.len(), |it| it.replay(black_box(&events)));
    criterion.final_summary();
}
