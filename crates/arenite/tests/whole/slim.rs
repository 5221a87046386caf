//! Slim files give the answers of their originals.

use arenite::kernels::{CortexMDsp, CortexMMve, Esp32S3, Portable};
use arenite::{Backend, Builtin, Error, Goal, Interpreter, Io, Model, ProblemKind};
use arenite_prepare::{Preparation, Prepared, Savings};
use arenite_testkit::TensorType::Int8;
use arenite_testkit::{Graph, Id, Network, Operator, Tensor, catalog};
use fastrand::Rng;

use crate::support::*;

fn slim(file: &[u8], backend: &dyn Backend) -> Prepared {
    Preparation::new(file).backend(backend).slim().prepare().unwrap()
}

fn answers(file: &[u8], backend: &dyn Backend, steps: &[Tensors]) -> Vec<Result<Tensors, Error>> {
    let builder = Interpreter::builder(Model::new(file).unwrap()).backend(backend);
    with_memories(&[needs(&builder).total()], |arena| {
        let mut model = builder.build(arena).unwrap();
        steps.iter().map(|inputs| infer(&mut model, inputs, u64::MAX)).collect()
    })
}

/// Noise, and inputs that hold only the ends of `i8`.
fn extremes(model: Model<'_>, seed: u64) -> Vec<Tensors> {
    let kinds: [fn(u8) -> u8; 5] =
        [|it| it, |_| 0x7f, |_| 0x80, |it| 0x7f + it % 2, |it| 0x7f + it / 230];
    let apply = |kind: fn(u8) -> u8| {
        noise(model, seed).into_iter().map(|input| input.into_iter().map(kind).collect()).collect()
    };
    kinds.map(apply).into()
}

/// A chain of layers in which many filters are dead, or only just alive.
struct Fading {
    graph: Graph,
    random: Rng,
    last: Id,
    shape: [i32; 3],
    zero_point: i64,
}

impl Fading {
    fn network(seed: u64) -> Vec<u8> {
        let (mut graph, mut random) = (Graph::new(), Rng::with_seed(seed));
        let shape = [random.i32(1..6), random.i32(1..6), random.i32(1..4)];
        let last = graph.input(Self::image(shape, 0));
        let mut it = Self { graph, random, last, shape, zero_point: 0 };
        it.layer(Builtin::CONV_2D);
        for _ in 0..it.random.usize(..5) {
            let [height, width, channels] = it.shape;
            match it.random.u8(..8) {
                0 | 1 => it.layer(Builtin::DEPTHWISE_CONV_2D),
                2 => {
                    let pools = [Builtin::MAX_POOL_2D, Builtin::AVERAGE_POOL_2D];
                    let (pool, relu) = (pools[it.random.usize(..2)], it.random.i32(0..2));
                    it.add(pool, &[], it.shape, &[0, 1, 1, 2, 2, relu]);
                }
                3 => {
                    let sizes =
                        it.graph.tensor(Tensor::constant(&[4, 2], &[0, 0, 1, 0, 0, 1, 0, 0]));
                    it.add(Builtin::PAD, &[sizes], [height + 1, width + 1, channels], &[]);
                }
                4 => {
                    let shape = it.graph.tensor(Tensor::list(&[1, height, 1, width * channels]));
                    it.add(Builtin::RESHAPE, &[shape], [height, 1, width * channels], &[]);
                }
                5 if it.random.u8(..3) == 0 => it.graph.mark_output(it.last),
                _ => it.layer(Builtin::CONV_2D),
            }
        }
        let head = [Builtin::CONV_2D, Builtin::FULLY_CONNECTED][it.random.usize(..2)];
        it.layer(head);
        it.graph.mark_output(it.last);
        it.graph.build()
    }

    fn image([height, width, channels]: [i32; 3], zero_point: i64) -> Tensor {
        Tensor::new(Int8, &[1, height, width, channels]).quantized(1.0, zero_point)
    }

    fn add(&mut self, builtin: Builtin, others: &[Id], shape: [i32; 3], options: &[i32]) {
        let output = self.graph.tensor(Self::image(shape, self.zero_point));
        let operator = Operator::new(builtin, &[&[self.last], others].concat(), &[output]);
        let options = (0..).zip(options);
        self.graph.operator(options.fold(operator, |it, (slot, &value)| it.option(slot, value)));
        (self.last, self.shape) = (output, shape);
    }

    fn layer(&mut self, builtin: Builtin) {
        let ([height, width, depth], random) = (self.shape, &mut self.random);
        let (side, relu, filters) =
            (1 + 2 * random.i32(0..2), random.i32(0..2), 2 * random.i32(1..9));
        let (weights, axis, output, options): (&[_], _, _, &[_]) = match builtin {
            Builtin::CONV_2D => {
                (&[filters, side, side, depth], 0, [height, width, filters], &[0, 1, 1, relu])
            }
            Builtin::DEPTHWISE_CONV_2D => {
                (&[1, side, side, depth], 3, self.shape, &[0, 1, 1, 1, relu])
            }
            _ => (&[filters, height * width * depth], 0, [1, 1, filters], &[relu]),
        };
        let (count, filters) = (weights.iter().product::<i32>() as usize, output[2] as usize);
        let terms = count / filters;
        let lively = 1.0 / (70.0 * (terms as f32).sqrt());
        // For each filter, its largest weight, its bias and its scale.
        let kinds = (0..filters).map(|_| match random.u8(..8) {
            0 => (0, random.i32(-9000..9000), lively),
            // Only the ends of the input's range reach the next value.
            1 => (1, random.i32(-200..200), (0.2 + random.f32()) / 200.0 / terms as f32),
            2 => (127, [-1, 1][random.usize(..2)] * random.i32(0..20_000) * terms as i32, lively),
            3 => (127, [i32::MIN, i32::MAX][random.usize(..2)], 1e-8),
            _ => (127, random.i32(-900..900), lively),
        });
        let (largest, bias, scales): (Vec<i8>, Vec<_>, Vec<_>) = kinds.collect();
        let of = |at| largest[if axis == 0 { at / terms } else { at % filters }];
        let values: Vec<_> = (0..count).map(|at| random.i8(-of(at)..=of(at))).collect();
        let operands = [
            self.graph.tensor(Tensor::constant(weights, &values).per_channel(&scales, axis)),
            self.graph.tensor(Tensor::list(&bias).per_channel(&scales, 0)),
        ];
        self.zero_point = [-128, -3, 40][random.usize(..3)];
        let given = if random.u8(..6) == 0 { 1 } else { 2 };
        self.add(builtin, &operands[..given], output, options);
    }
}

#[test]
fn folded_networks_answer_as_unfolded_ones_on_extreme_inputs() {
    let (mut folded, mut packed) = (0, 0);
    for seed in seeds(225) {
        let file = Fading::network(seed);
        let model = Model::new(&file).unwrap();
        let backend = [&CortexMDsp as &dyn Backend, &Portable, &Esp32S3][seed as usize % 3];
        let (slim, steps) = (slim(&file, backend), extremes(model, seed));
        let wanted: Vec<_> = steps.iter().map(|inputs| Ok(expected(model, inputs))).collect();
        assert_eq!(answers(slim.bytes(), backend, &steps), wanted, "seed {seed}");
        let Savings { channels, packed_layers, .. } = slim.savings().unwrap();
        (folded, packed) =
            (folded + u32::from(channels > 0), packed + u32::from(packed_layers > 0));
    }
    assert!(folded >= 45 && packed >= 80, "{folded} were folded, and {packed} packed");
}

/// One input times eight filters, of which the last four have `bias`, and then the sum of those.
fn threshold(bias: i32) -> Vec<u8> {
    let mut graph = Graph::new();
    let mut last = graph.input(Tensor::new(Int8, &[1, 1]).quantized(1.0, 0));
    for (shape, biases) in [([8, 1], &[0, 0, 0, 0, bias, bias, bias, bias][..]), ([1, 8], &[-600])]
    {
        let weights = graph.tensor(Tensor::constant(&shape, &[1i8; 8]).quantized(1.0, 0));
        let biases = graph.tensor(Tensor::list(biases).quantized(1.0, 0));
        let output = graph.tensor(Tensor::new(Int8, &[1, shape[0]]).quantized(1.0, -128));
        graph.operator(Operator::new(
            Builtin::FULLY_CONNECTED,
            &[last, weights, biases],
            &[output],
        ));
        last = output;
    }
    graph.mark_output(last);
    graph.build()
}

#[test]
fn a_channel_that_one_input_in_all_can_move_is_kept() {
    let every: Vec<_> = (0..=255).map(|input| vec![vec![input]]).collect();
    for (bias, channels) in [(-127, 4), (-126, 0), (382, 0), (383, 4)] {
        let file = threshold(bias);
        let slim = slim(&file, &Portable);
        assert_eq!(slim.savings().unwrap().channels, channels, "{bias}");
        assert_eq!(answers(slim.bytes(), &Portable, &every), answers(&file, &Portable, &every));
    }
}

#[test]
fn every_operator_answers_when_slim() {
    for case in catalog::cases() {
        let slim = Preparation::new(&case.model).backend(&CortexMDsp).slim().prepare();
        let slim = slim.unwrap_or_else(|error| panic!("{}: {error}", case.name));
        let [got, wanted] =
            [slim.bytes(), &case.model].map(|it| answers(it, &CortexMDsp, &case.steps));
        assert_eq!(got, wanted, "{}", case.name);
    }
}

#[test]
fn packed_layers_stream_and_are_staged() {
    for seed in seeds(48) {
        let backend = [&CortexMDsp as &dyn Backend, &Esp32S3][seed as usize / 2 % 2];
        let file = Network::random(seed, 9);
        let preparation = Preparation::new(&file).backend(backend).slim();
        let preparation = match seed % 2 {
            0 => preparation.goal(Goal::Ram).io(Io::Rows),
            _ => preparation.memory("fast", 2500, None).memory("slow", 1 << 17, None),
        };
        let (slim, model) = (preparation.prepare().unwrap(), Model::new(&file).unwrap());
        let builder = Interpreter::builder(Model::new(slim.bytes()).unwrap()).backend(backend);
        let inputs = noise(model, seed);
        let got = with_memories(&[1 << 17; 2], |arena| {
            infer(&mut builder.build_prepared(arena)?, &inputs, 1000)
        });
        assert_eq!(got, Ok(expected(model, &inputs)), "seed {seed}");
    }
}

#[test]
fn a_slim_file_is_prepared_again_for_any_backend_and_loses_nothing() {
    let (first, steps) = (slim(SHAPES, &CortexMDsp), [noise(Model::new(SHAPES).unwrap(), 1)]);
    let (mut file, wanted) = (first.bytes().to_vec(), answers(SHAPES, &Portable, &steps));
    for backend in [&CortexMMve as &dyn Backend, &Esp32S3, &Portable, &Esp32S3, &CortexMDsp] {
        file = Preparation::new(&file).backend(backend).prepare().unwrap().bytes().to_vec();
        assert_eq!(answers(&file, backend, &steps), wanted, "{}", backend.name());
    }
    assert!(file == first.bytes());
}

#[test]
fn another_backend_never_reads_packed_weights() {
    let slim = slim(SHAPES, &CortexMDsp);
    for backend in [&Portable as &dyn Backend, &Esp32S3] {
        let builder = Interpreter::builder(Model::new(slim.bytes()).unwrap()).backend(backend);
        let builder = builder.recompile_if_stale();
        let error = with_memories(&[1 << 16], |arena| builder.build(arena).unwrap_err());
        let Error::Unsupported { first, .. } = error else { panic!("{error}") };
        assert_eq!(first.kind(), ProblemKind::Packing);
    }
}
