//! Models that call subgraphs or keep variables.

use super::Case;
use super::spec::{steps, tensor};
use crate::TensorType::{Bool, Float32, Int32, Resource};
use crate::{Builtin as B, File, Graph, Id, Operator, Tensor};

pub(super) fn cases() -> [Case; 3] {
    [branch(), repeated_squaring(), running_total()]
}

fn values() -> Tensor {
    Tensor::new(Float32, &[2, 3])
}

/// Adds an operator that has no options but a fused activation, and returns its output.
fn apply(graph: &mut Graph, builtin: B, inputs: [Id; 2], output: Tensor) -> Id {
    let output = graph.tensor(output);
    let operator = Operator::new(builtin, &inputs, &[output]);
    graph.operator(if builtin == B::LESS { operator } else { operator.option(0, 0u8) });
    output
}

fn branch() -> Case {
    let arm = |builtin| {
        let mut graph = Graph::new();
        let inputs = [graph.input(values()), graph.input(values())];
        let result = apply(&mut graph, builtin, inputs, values());
        graph.mark_output(result);
        graph
    };
    let specs = [tensor(Bool, &[1]), tensor(Float32, &[2, 3]), tensor(Float32, &[2, 3])];
    let mut main = Graph::new();
    let (inputs, output) =
        (specs.each_ref().map(|spec| main.input(spec.describe())), main.output(values()));
    main.operator(Operator::new(B::IF, &inputs, &[output]).option(0, 1).option(1, 2));
    let mut steps = steps(&specs, 2, &mut 1);
    (steps[0][0], steps[1][0]) = (vec![0], vec![1]);
    Case::new(File::new(main).subgraph(arm(B::ADD)).subgraph(arm(B::SUB)).build(), steps)
}

/// Squares its values until a counter reaches 3.
fn repeated_squaring() -> Case {
    let counter = || Tensor::new(Int32, &[1]);
    let [mut main, mut test, mut body] = [(); 3].map(|()| Graph::new());
    let [outer, [tested, _], [count, x]] = [&mut main, &mut test, &mut body]
        .map(|graph| [graph.input(counter()), graph.input(values())]);

    let limit = test.tensor(Tensor::list(&[3]));
    let more = apply(&mut test, B::LESS, [tested, limit], Tensor::new(Bool, &[1]));
    test.mark_output(more);
    let one = body.tensor(Tensor::list(&[1]));
    let results = [
        apply(&mut body, B::ADD, [count, one], counter()),
        apply(&mut body, B::MUL, [x, x], values()),
    ];
    results.into_iter().for_each(|result| body.mark_output(result));
    let outputs = [main.output(counter()), main.output(values())];
    main.operator(Operator::new(B::WHILE, &outer, &outputs).option(0, 1).option(1, 2));

    let specs = [tensor(Int32, &[1]).within(0.0, 3.0), tensor(Float32, &[2, 3]).within(-1.2, 1.2)];
    Case::new(File::new(main).subgraph(test).subgraph(body).build(), steps(&specs, 4, &mut 1))
}

/// Adds each input to a variable that another subgraph sets once.
fn running_total() -> Case {
    let handle = |graph: &mut Graph| {
        let handle = graph.tensor(Tensor::new(Resource, &[]));
        graph.operator(
            Operator::new(B::VAR_HANDLE, &[], &[handle]).option(0, "").option(1, "total"),
        );
        handle
    };
    let (mut main, mut setup) = (Graph::new(), Graph::new());
    let first = [handle(&mut setup), setup.tensor(Tensor::constant(&[2, 3], &[1.5f32; 6]))];
    setup.operator(Operator::new(B::ASSIGN_VARIABLE, &first, &[]));

    main.operator(Operator::new(B::CALL_ONCE, &[], &[]).option(0, 1));
    let (total, input, before) = (handle(&mut main), main.input(values()), main.tensor(values()));
    main.operator(Operator::new(B::READ_VARIABLE, &[total], &[before]));
    let after = apply(&mut main, B::ADD, [before, input], values());
    main.operator(Operator::new(B::ASSIGN_VARIABLE, &[total, after], &[]));
    main.mark_output(after);
    Case::new(
        File::new(main).subgraph(setup).build(),
        steps(&[tensor(Float32, &[2, 3])], 3, &mut 1),
    )
}
