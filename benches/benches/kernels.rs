//! The backends side by side, chunked im2col beside whole-image im2col, and each `Gemm` beside the
//! processor's peak.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::time::Duration;

use arenite::kernels::{
    AnyBackend, Arithmetic, Axis, Backend, Budget, Constants, ConvJob, ConvSpec,
};
use arenite::kernels::{Fault, FloatProduct, Gemm, Layer, Matrix, Precision, Product, Rows};
use arenite::kernels::{RowsMut, Unaligned, WithGemm};
use arenite::{Interpreter, Model, Single};
use arenite_benches::peak::{self, best_rate};
use criterion::{BenchmarkId, Criterion, Throughput};

/// A square convolution with its data.
struct Convolution {
    spec: ConvSpec,
    depthwise: bool,
    weights: Vec<u8>,
    input: Vec<u8>,
}

fn noise(count: usize, precision: Precision) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(1);
    match precision {
        Precision::Float32 => (0..count).flat_map(|_| (rng.f32() - 0.5).to_ne_bytes()).collect(),
        _ => (0..count).map(|_| rng.u8(..)).collect(),
    }
}

impl Convolution {
    fn new(
        precision: Precision,
        size: u32,
        filter: u16,
        channels: [u16; 2],
        depthwise: bool,
    ) -> Self {
        let (axis, mut arithmetic) =
            (Axis::same(size, filter, 1), Arithmetic::new(precision, false));
        arithmetic = arithmetic.with_output(1500.0, 0);
        let spec = ConvSpec::new(axis, axis, channels, arithmetic).grouped(if depthwise {
            channels[0]
        } else {
            1
        });
        let weights = noise(spec.patch_len() * usize::from(channels[1]), precision);
        Self {
            spec,
            depthwise,
            weights,
            input: noise((size * size) as usize * usize::from(channels[0]), precision),
        }
    }

    fn outputs(&self) -> usize {
        self.spec.y().output().pow(2) * self.spec.output_channels()
    }

    fn multiply_adds(&self) -> usize {
        self.outputs() * self.spec.patch_len()
    }

    /// A call that runs the layer, and the scratch that it takes.
    fn prepare<'a>(&'a self, backend: &'a dyn Backend, budget: Budget) -> (impl FnMut(), usize) {
        let (spec, value_bytes) = (&self.spec, self.spec.arithmetic().precision().value_bytes());
        let layer = if self.depthwise { Layer::Depthwise(spec) } else { Layer::Conv(spec) };
        let constants = Constants::new(&self.weights, &[], const { &1f32.to_ne_bytes() });
        let needs = backend.needs(layer, budget);
        let (mut derived, mut scratch) = (vec![0; needs.derived], vec![0; needs.scratch]);
        backend.derive(layer, constants, &mut derived).unwrap();
        let (mut output, rows) = (vec![0; self.outputs() * value_bytes], spec.y().input());
        let run = move || {
            let (from, to) = (Rows::whole(&self.input, rows), RowsMut::whole(&mut output, rows));
            let job = ConvJob::new(spec, constants, &derived, from, to, &mut scratch);
            match (self.depthwise, value_bytes) {
                (false, 1) => backend.conv_int8(job),
                (false, _) => backend.conv_float(job),
                (true, 1) => backend.depthwise_int8(job),
                (true, _) => backend.depthwise_float(job),
            }
            .unwrap();
        };
        (run, needs.scratch)
    }
}

fn native() -> impl Iterator<Item = AnyBackend> {
    AnyBackend::all().filter(AnyBackend::is_native)
}

fn is_vector(name: &str) -> bool {
    !["reference", "portable"].contains(&name)
}

fn backends(criterion: &mut Criterion) {
    use Precision::{Float32, Int8};
    for (name, layer) in [
        ("conv_3x3_int8", Convolution::new(Int8, 16, 3, [32, 32], false)),
        ("pointwise_int8", Convolution::new(Int8, 24, 1, [64, 64], false)),
        ("depthwise_int8", Convolution::new(Int8, 24, 3, [64, 64], true)),
        ("conv_3x3_float", Convolution::new(Float32, 16, 3, [32, 32], false)),
    ] {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(layer.multiply_adds() as u64));
        for backend in native() {
            let (mut run, _) = layer.prepare(&backend, Budget::GENEROUS);
            group.bench_function(backend.name(), |bencher| bencher.iter(&mut run));
        }
    }
    let model = Model::new(arenite::include_model!("../../models/shapes/model.tflite")).unwrap();
    for backend in native() {
        let (mut memory, image, mut scores) =
            (vec![MaybeUninit::uninit(); 1 << 20], [3i8; 48 * 48], [0i8; 5]);
        let mut arena = Single::new(&mut memory[..]);
        let mut shapes = Interpreter::builder(model).backend(backend).build(&mut arena).unwrap();
        criterion.benchmark_group("shapes").bench_function(
            BenchmarkId::from_parameter(backend.name()),
            |bencher| {
                bencher.iter(|| shapes.run(black_box(&image), &mut scores).unwrap());
            },
        );
    }
}

/// A `Gemm` that takes all the scratch it is allowed, so the limit alone sets the chunk.
struct Greedy<'a>(&'a dyn Gemm);

impl Gemm for Greedy<'_> {
    fn multiply_int8(&self, product: Product<'_, i8, i32>, offset: i16) -> Result<(), Fault> {
        self.0.multiply_int8(product, offset)
    }

    fn multiply_float(&self, product: FloatProduct<'_>) -> Result<(), Fault> {
        self.0.multiply_float(product)
    }

    fn preferred_scratch(&self) -> usize {
        usize::MAX
    }
}

fn gemms() -> Vec<(&'static str, Box<dyn Gemm>)> {
    let mut all: Vec<(_, Box<dyn Gemm>)> =
        vec![("matrixmultiply", Box::new(arenite_gemm::MatrixMultiply))];
    #[cfg(feature = "openblas")]
    all.push(("openblas", Box::new(arenite_gemm::Blas)));
    all.extend(native().map(|backend| (backend.name(), Box::new(backend) as _)));
    all
}

fn chunks() {
    const LIMIT: usize = 128 << 10;
    let fastest = AnyBackend::fastest();
    println!(
        "\n| Layer | Gemm | Whole image | Chunked | Gain | Scratch, whole | Scratch, chunked |\n|---|---|--:|--:|--:|--:|--:|"
    );
    for precision in [Precision::Int8, Precision::Float32] {
        for (size, channels) in [(320, [16, 16]), (160, [64, 64])] {
            let layer = Convolution::new(precision, size, 3, channels, false);
            for (name, gemm) in gemms().iter().filter(|(name, _)| is_vector(name)) {
                if precision == Precision::Int8 && AnyBackend::named(name).is_none() {
                    continue;
                }
                let backend = WithGemm::new("im2col", fastest, Greedy(&**gemm));
                let (mut whole, whole_bytes) = layer.prepare(&backend, Budget::GENEROUS);
                let (mut chunked, bytes) =
                    layer.prepare(&backend, Budget::GENEROUS.with_scratch_limit(LIMIT));
                assert!(bytes <= LIMIT);
                let [whole, chunked] = best_rate([&mut whole, &mut chunked]).map(|rate| 1e3 / rate);
                let gain = 100.0 * (whole / chunked - 1.0);
                println!(
                    "| {precision:?} {size}x{size} {channels:?} | {name} | {whole:.1} ms | {chunked:.1} ms | {gain:.0}% \
                     | {whole_bytes} | {bytes} |"
                );
            }
        }
    }
}

fn shares_of_peak() {
    const SIZE: [usize; 3] = [256, 128, 576];
    let [rows, columns, depth] = SIZE;
    println!("\n| Type | Kernel | G multiply-adds/s | Share of peak |\n|---|---|--:|--:|");
    for precision in [Precision::Int8, Precision::Float32] {
        let report = |name: &str, run: &mut dyn FnMut()| {
            let mut peak = || peak::multiply(precision == Precision::Float32);
            let [rate, peak_rate] = best_rate([run, &mut peak]);
            let rate = rate * (rows * columns * depth) as f64;
            let share = peak::multiply_adds(precision == Precision::Float32)
                .map(|count| rate / (count * peak_rate));
            let share = share.map_or("unknown".into(), |share| format!("{:.0}%", 100.0 * share));
            println!("| {precision:?} | {name} | {:.1} | {share} |", rate / 1e9);
        };
        let [a, b] = [rows, columns].map(|height| noise(height * depth, precision));
        let mut sums = vec![0i32; rows * columns];
        for (name, gemm) in gemms() {
            if precision == Precision::Float32 {
                let [a, b] = [(&a, rows), (&b, columns)]
                    .map(|(m, n)| Matrix::new(Unaligned::slice(m), n, depth, depth).unwrap());
                report(name, &mut || {
                    let sums = bytemuck::cast_slice_mut(&mut sums);
                    gemm.multiply_float(Product::new(a, b, sums, columns).unwrap()).unwrap();
                });
            } else if AnyBackend::named(name).is_some() {
                let [a, b] = [(&a, rows), (&b, columns)]
                    .map(|(m, n)| Matrix::new(bytemuck::cast_slice(m), n, depth, depth).unwrap());
                report(name, &mut || {
                    gemm.multiply_int8(Product::new(a, b, &mut sums, columns).unwrap(), 3).unwrap()
                });
            }
        }
        let layer = Convolution::new(
            precision,
            rows.isqrt() as u32,
            1,
            [depth as u16, columns as u16],
            false,
        );
        for backend in native().filter(|backend| is_vector(backend.name())) {
            let name = format!("{}, packed", backend.name());
            report(&name, &mut layer.prepare(&backend, Budget::GENEROUS).0);
        }
    }
}

fn main() {
    // `cargo bench --bench kernels -- tables` prints only the tables, and any other filter skips them.
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .sample_size(20)
        .configure_from_args();
    backends(&mut criterion);
    criterion.final_summary();
    let benchmarking = std::env::args().any(|argument| argument == "--bench");
    if benchmarking && filter.is_none_or(|filter| filter == "tables") {
        chunks();
        shares_of_peak();
    }
}
