//! The time to load, against the size of the graph and beside one inference.

use std::hint::black_box;
use std::mem::MaybeUninit;

use arenite::{Builder, Goal, Hint, Interpreter, Model, Single, Tier, Tiered};
use arenite_testkit::Network;
use criterion::{BenchmarkId, Criterion, Throughput};

const PLENTY: usize = 16 << 20;

/// Loads into memories of these sizes, cut from `buffer`.
fn load<const N: usize>(
    builder: &Builder<'_, '_>,
    sizes: [usize; N],
    buffer: &mut [MaybeUninit<u8>],
) {
    let mut parts = buffer.chunks_mut(PLENTY);
    let mut arena = Tiered::new(sizes.map(|size| Single::new(&mut parts.next().unwrap()[..size])));
    black_box(builder.clone().build(&mut arena).unwrap().needs());
}

fn main() {
    let mut criterion = Criterion::default()
        .with_measurement(arenite_benches::CpuClock)
        .sample_size(10)
        .configure_from_args();
    let mut group = criterion.benchmark_group("loading");
    let mut buffer = Box::<[u8]>::new_uninit_slice(8 * PLENTY);
    for operators in [100, 1_000, 10_000] {
        let files = [
            Network::residual(operators / 3),
            Network::skipping(operators, usize::MAX),
            Network::skipping(operators, 3),
        ];
        let [residual, chain, skips] =
            files.each_ref().map(|file| Interpreter::builder(Model::new(file).unwrap()));
        // The input is in the slow memory, and nothing else has to change for that.
        let hints = [Hint::tensor(0, Tier::new(1))];
        let hinted = chain.clone().hints(&hints);
        // Seven memories that each hold one tensor, and one that holds the rest.
        let tight = std::array::from_fn::<_, 8, _>(|memory| if memory < 7 { 256 } else { PLENTY });
        let [small_residual, small_skips] =
            [&residual, &skips].map(|it| it.clone().goal(Goal::Ram));

        group.throughput(Throughput::Elements(operators as u64));
        let mut case = |name: &str, load: &dyn Fn(&mut [MaybeUninit<u8>])| {
            let id = BenchmarkId::new(name, operators);
            group.bench_function(id, |bench| bench.iter(|| load(&mut buffer)));
        };
        case("residual, for speed", &|buffer| load(&residual, [PLENTY], buffer));
        case("residual, for RAM", &|buffer| load(&small_residual, [PLENTY], buffer));
        case("chain", &|buffer| load(&chain, [PLENTY; 2], buffer));
        case("chain, with a hint", &|buffer| load(&hinted, [PLENTY; 2], buffer));
        case("long skips, for RAM", &|buffer| load(&small_skips, [PLENTY], buffer));
        case("residual, eight memories", &|buffer| load(&residual, tight, buffer));

        let mut model = residual.build(&mut Single::new(&mut *buffer)).unwrap();
        println!("{operators} operators load in {} bytes", model.needs().load());
        group.bench_function(BenchmarkId::new("one inference", operators), |bench| {
            bench.iter(|| model.run(black_box(&[1i8; 256]), &mut [0i8; 256]).unwrap());
        });
    }
    group.finish();
    criterion.final_summary();
}
