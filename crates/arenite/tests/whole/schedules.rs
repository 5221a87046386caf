//! Every schedule gives the answers of the reference kernels run layer by layer.

use std::ops::Range;

use arenite::audit::Step;
use arenite::{Error, Goal, Input, Interpreter, Io, Model, Observer, Tier};
use arenite_testkit::{Builtin, Graph, Network, Operator, Tensor, TensorType};

use crate::support::*;

#[test]
fn random_graphs_answer_alike_under_random_budgets() {
    let mut streamed = 0;
    for seed in seeds(150) {
        let mut random = fastrand::Rng::with_seed(seed);
        let file = Network::random(seed, random.usize(1..16));
        let model = Model::new(&file).unwrap();
        let inputs = noise(model, seed);
        let expected = expected(model, &inputs);
        for io in [Io::Arena, Io::Caller, Io::Rows, Io::Streams] {
            let builder = Interpreter::builder(model).io(io);
            let [least, most] = [Goal::Ram, Goal::Speed].map(|goal| {
                let needs = needs(&builder.clone().goal(goal));
                needs.persistent(Tier::FASTEST) + needs.activations(Tier::FASTEST)
            });
            for budget in [least, random.usize(least..=most.max(least))] {
                with_memories(&[budget], |arena| {
                    let planning = builder.load_bytes().unwrap();
                    let built = with_memories(&[planning], |planning| {
                        builder.clone().build_checked_with_planning(arena, planning)
                    });
                    let mut loaded = built
                        .unwrap_or_else(|error| panic!("seed {seed}, {io:?}, {budget}: {error}"));
                    streamed += usize::from(
                        loaded.audit().segments().any(|segment| segment.steps().count() > 2),
                    );
                    for work in [u64::MAX, 2 * random.u64(1..1500)] {
                        assert_eq!(
                            infer(&mut loaded, &inputs, work).as_ref(),
                            Ok(&expected),
                            "seed {seed}, {io:?}, {budget}"
                        );
                    }
                });
            }
        }
    }
    assert!(streamed > 100, "only {streamed} schedules streamed");
}

#[test]
fn the_stated_size_is_exact() {
    for seed in seeds(40) {
        let file = Network::random(seed, 8);
        let builder = Interpreter::builder(Model::new(&file).unwrap()).goal(Goal::Ram);
        let (size, load) = (needs(&builder).total(), needs(&builder).load());
        assert!(load <= builder.load_bytes().unwrap(), "seed {seed}");
        assert!(with_memories(&[size], |arena| builder.clone().build_checked(arena).is_ok()));
        let error =
            with_memories(&[size - 1], |arena| builder.clone().build_checked(arena).unwrap_err());
        let stated = match error {
            Error::TooSmall { memory: 0, needed, available, .. } if size > load => {
                [needed, available]
            }
            Error::TooSmallToLoad { memory: 0, needed, available, .. } if size == load => {
                [needed, available]
            }
            _ => panic!("seed {seed}: {error}"),
        };
        assert_eq!(stated, [size as u64, size as u64 - 16], "seed {seed}");
    }
}

#[test]
fn a_transposition_with_long_rows_streams_or_works_in_place() {
    for (shape, order, most) in
        [([1, 60, 50, 7], [0, 3, 1, 2], 21_100), ([1, 3, 20, 480], [0, 1, 3, 2], 39_000)]
    {
        let mut graph = Graph::new();
        let x = graph.input(Tensor::new(TensorType::Int8, &shape));
        let axes = graph.tensor(Tensor::list(&order));
        let y =
            graph.output(Tensor::new(TensorType::Int8, &order.map(|axis| shape[axis as usize])));
        graph.operator(Operator::new(Builtin::TRANSPOSE, &[x, axes], &[y]));
        let file = graph.build();
        let model = Model::new(&file).unwrap();
        let inputs = noise(model, 0);
        let strides = [0, shape[2] * shape[3], shape[3], 1];
        let positions = order.iter().fold(vec![0], |positions, &axis| {
            let along = |start| {
                (0..shape[axis as usize]).map(move |index| start + index * strides[axis as usize])
            };
            positions.into_iter().flat_map(along).collect()
        });
        let expected: Vec<_> =
            positions.into_iter().map(|position| inputs[0][position as usize]).collect();
        with_memories(&[most + 1024], |arena| {
            let mut loaded = Interpreter::builder(model).build_checked(arena).unwrap();
            assert_eq!(infer(&mut loaded, &inputs, 100).unwrap()[0], expected);
        });
    }
}

/// The rows that each step has computed, which must follow one another.
struct Rows(Vec<usize>);

impl Observer for Rows {
    fn begin(&mut self, step: Step<'_>, rows: Range<usize>) {
        assert_eq!(rows.start, self.0[step.index()]);
        self.0[step.index()] = rows.end;
    }
}

#[test]
fn no_row_is_computed_twice() {
    for seed in seeds(40) {
        let file = Network::random(seed, 12);
        let model = Model::new(&file).unwrap();
        let work_of = |goal| {
            let builder = Interpreter::builder(model).goal(goal);
            with_memories(&[needs(&builder).total()], |arena| {
                let mut loaded = builder.build_checked(arena).unwrap();
                let (mut heights, mut work) = (Vec::new(), 0);
                for segment in loaded.audit().segments() {
                    heights.extend(segment.steps().map(|step| step.rows()));
                    work += segment.steps().map(|step| step.work()).sum::<u64>();
                }
                let (inputs, mut rows) = (noise(model, 0), Rows(vec![0; heights.len()]));
                let inputs: Vec<_> = inputs.iter().map(|bytes| Input::bytes(bytes)).collect();
                loaded.start(&inputs, &mut []).unwrap().observed_by(&mut rows).finish().unwrap();
                assert_eq!(rows.0, heights);
                work
            })
        };
        assert_eq!(work_of(Goal::Ram), work_of(Goal::Speed), "seed {seed}");
    }
}

#[test]
fn planning_memory_is_linear_in_the_graph() {
    let [small, large] = [100, 1000].map(|blocks| {
        Interpreter::builder(Model::new(&Network::residual(blocks)).unwrap()).load_bytes().unwrap()
    });
    assert!(large < 14 * small, "{small} and {large}");
}
