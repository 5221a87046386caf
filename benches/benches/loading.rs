//! The time to load, against the size of the graph and beside one inference.

use std::hint::black_box;

use arenite::{Goal, Interpreter, Model, Single};
use arenite_testkit::Network;
use criterion::{BenchmarkId, Criterion, Throughput};

fn main() {
    let mut criterion = Criterion::default()
        .with_measurement(arenite_benches::CpuClock)
        .sample_size(10)
        .configure_from_args();
    let mut group = criterion.benchmark_group("loading");
    let mut memory = Box::<[u8]>::new_uninit_slice(16 << 20);
    for operators in [1_000, 10_000] {
        let file = Network::residual(operators / 3);
        let builder = Interpreter::builder(Model::new(&file).unwrap());
        println!("{operators} operators load in {} bytes", builder.load_bytes().unwrap());
        group.throughput(Throughput::Elements(operators as u64));
        for goal in [Goal::Speed, Goal::Ram] {
            group.bench_function(BenchmarkId::new(format!("{goal:?}"), operators), |bench| {
                bench.iter(|| {
                    builder
                        .clone()
                        .goal(goal)
                        .build(&mut Single::new(&mut *memory))
                        .unwrap()
                        .needs()
                });
            });
        }
        let mut model = builder.build(&mut Single::new(&mut *memory)).unwrap();
        group.bench_function(BenchmarkId::new("one inference", operators), |bench| {
            bench.iter(|| model.run(black_box(&[1i8; 256]), &mut [0i8; 256]).unwrap());
        });
    }
    group.finish();
    criterion.final_summary();
}
