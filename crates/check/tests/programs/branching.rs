//! Networks with skips, with nested branches and loops, and with a variable that CALL_ONCE sets.

use arenite_testkit::{Builtin, File, Graph, Id, Operator, Tensor, TensorType};
use fastrand::Rng;

const SHAPE: [i32; 4] = [1, 32, 4, 4];

fn image() -> Tensor {
    Tensor::new(TensorType::Int8, &SHAPE).quantized(0.05, -3)
}

fn flag() -> Tensor {
    Tensor::new(TensorType::Bool, &[1])
}

fn counter() -> Tensor {
    Tensor::new(TensorType::Int32, &[1])
}

/// A seeded file that takes a flag and two images, and gives two images.
pub(crate) fn network(seed: u64) -> Vec<u8> {
    let mut maker = Maker { random: Rng::with_seed(seed), subgraphs: Vec::new() };
    let mut setup = Graph::new();
    let first: Vec<_> = (0..SHAPE.iter().product()).map(|_| maker.random.i8(..)).collect();
    let first = setup.tensor(Tensor::constant(&SHAPE, &first).quantized(0.05, -3));
    let variable = handle(&mut setup);
    setup.operator(Operator::new(Builtin::ASSIGN_VARIABLE, &[variable, first], &[]));

    let mut main = Graph::new();
    main.operator(Operator::new(Builtin::CALL_ONCE, &[], &[]).option(0, maker.add(setup)));
    let flag = main.input(flag());
    maker.fill(&mut main, flag, 2);
    maker.subgraphs.into_iter().fold(File::new(main), File::subgraph).build()
}

/// A skip around some pools. Each of them delays the rows, which the skip waits for in a ring.
pub(crate) fn long_skip(pools: usize) -> Vec<u8> {
    let mut graph = Graph::new();
    let input = graph.input(image());
    let skip = pool(&mut graph, input);
    let late = (0..pools).fold(skip, |input, _| pool(&mut graph, input));
    let output = apply(&mut graph, Builtin::SUB, &[skip, late], image());
    graph.mark_output(output);
    graph.build()
}

fn handle(graph: &mut Graph) -> Id {
    let handle = graph.tensor(Tensor::new(TensorType::Resource, &[]));
    graph.operator(Operator::new(Builtin::VAR_HANDLE, &[], &[handle]).option(1, "state"));
    handle
}

fn apply(graph: &mut Graph, builtin: Builtin, inputs: &[Id], output: Tensor) -> Id {
    let output = graph.tensor(output);
    graph.operator(Operator::new(builtin, inputs, &[output]));
    output
}

fn pool(graph: &mut Graph, input: Id) -> Id {
    let output = graph.tensor(image());
    let pool = Operator::new(Builtin::AVERAGE_POOL_2D, &[input], &[output]);
    graph.operator(pool.option(1, 1).option(2, 1).option(3, 1).option(4, 3));
    output
}

struct Maker {
    random: Rng,
    subgraphs: Vec<Graph>,
}

impl Maker {
    /// Returns the subgraph's number.
    fn add(&mut self, subgraph: Graph) -> i32 {
        self.subgraphs.push(subgraph);
        self.subgraphs.len() as i32
    }

    /// Gives a graph two more inputs, some operators, and two outputs. Calls nest `depth` deep.
    fn fill(&mut self, graph: &mut Graph, flag: Id, depth: u32) {
        let mut images = vec![graph.input(image()), graph.input(image())];
        for _ in 0..self.random.u32(depth..4 + depth) {
            let [a, b] = [images[images.len() - 1], images[self.random.usize(..images.len())]];
            match self.random.u8(..if depth == 0 { 6 } else { 9 }) {
                0 => images.push(apply(graph, Builtin::ADD, &[a, b], image())),
                1 => images.push(apply(graph, Builtin::SUB, &[b, a], image())),
                2..5 => {
                    let pooled = pool(graph, a);
                    images.push(apply(graph, Builtin::SUB, &[b, pooled], image()));
                }
                5 => {
                    let variable = handle(graph);
                    images.push(apply(graph, Builtin::READ_VARIABLE, &[variable], image()));
                    graph.operator(Operator::new(Builtin::ASSIGN_VARIABLE, &[variable, a], &[]));
                }
                6 | 7 => images.extend(self.branch(graph, [flag, a, b], depth - 1)),
                _ => images.extend(self.repeat(graph, [flag, a, b], depth - 1)),
            }
        }
        graph.mark_output(images[images.len() - 1]);
        graph.mark_output(images[self.random.usize(..images.len() - 1)]);
    }

    fn branch(&mut self, graph: &mut Graph, [condition, a, b]: [Id; 3], depth: u32) -> [Id; 2] {
        let [then, otherwise] = [(); 2].map(|()| {
            let mut arm = Graph::new();
            let flag = arm.input(flag());
            self.fill(&mut arm, flag, depth);
            self.add(arm)
        });
        let results = [(); 2].map(|()| graph.tensor(image()));
        let call = Operator::new(Builtin::IF, &[condition, condition, a, b], &results);
        graph.operator(call.option(0, then).option(1, otherwise));
        results
    }

    /// A loop of three turns, each of which flips the flag.
    fn repeat(&mut self, graph: &mut Graph, [first, a, b]: [Id; 3], depth: u32) -> [Id; 2] {
        let variables = || [counter(), flag(), image(), image()];
        let mut test = Graph::new();
        let [count, ..] = variables().map(|tensor| test.input(tensor));
        let turns = test.tensor(Tensor::list(&[3]));
        let goes_on = apply(&mut test, Builtin::LESS, &[count, turns], flag());
        test.mark_output(goes_on);

        let mut body = Graph::new();
        let (count, old_flag) = (body.input(counter()), body.input(flag()));
        let one = body.tensor(Tensor::list(&[1]));
        let count = apply(&mut body, Builtin::ADD, &[count, one], counter());
        let new_flag = apply(&mut body, Builtin::LOGICAL_NOT, &[old_flag], flag());
        [count, new_flag].into_iter().for_each(|id| body.mark_output(id));
        self.fill(&mut body, old_flag, depth);

        let zero = graph.tensor(Tensor::list(&[0]));
        let results = variables().map(|tensor| graph.tensor(tensor));
        let call = Operator::new(Builtin::WHILE, &[zero, first, a, b], &results);
        graph.operator(call.option(0, self.add(test)).option(1, self.add(body)));
        [results[2], results[3]]
    }
}
