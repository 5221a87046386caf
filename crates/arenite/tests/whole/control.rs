//! State, control flow and custom operators.

use arenite::{
    Builtin, CustomCall, CustomNeeds, CustomOperator, Error, Feedback, Input, Interpreter, Io,
    Model, ProblemKind, Progress, Signature, TensorType,
};
use arenite_testkit::{File, Graph, Id, Operator, Tensor, bytes_of, values_of};

use crate::support::*;

fn number() -> Tensor {
    Tensor::new(TensorType::Int32, &[1])
}

fn binary(graph: &mut Graph, builtin: Builtin, a: Id, b: Id) -> Id {
    let result = graph.tensor(if builtin == Builtin::GREATER {
        Tensor::new(TensorType::Bool, &[1])
    } else {
        number()
    });
    graph.operator(Operator::new(builtin, &[a, b], &[result]));
    result
}

fn handle(graph: &mut Graph) -> Id {
    let handle = graph.tensor(Tensor::new(TensorType::Resource, &[]));
    graph.operator(Operator::new(Builtin::VAR_HANDLE, &[], &[handle]).option(1, "total"));
    handle
}

/// Answers with 100 plus the sum of all inputs so far.
pub(crate) fn running_total() -> Vec<u8> {
    let (mut main, mut start) = (Graph::new(), Graph::new());
    let (variable, hundred) = (handle(&mut start), start.tensor(Tensor::list(&[100])));
    start.operator(Operator::new(Builtin::ASSIGN_VARIABLE, &[variable, hundred], &[]));

    main.operator(Operator::new(Builtin::CALL_ONCE, &[], &[]).option(0, 1));
    let (x, variable, before) = (main.input(number()), handle(&mut main), main.tensor(number()));
    main.operator(Operator::new(Builtin::READ_VARIABLE, &[variable], &[before]));
    let total = binary(&mut main, Builtin::ADD, before, x);
    main.operator(Operator::new(Builtin::ASSIGN_VARIABLE, &[variable, total], &[]));
    main.mark_output(total);
    File::new(main).subgraph(start).build()
}

/// `(n, a, b)` becomes `(n - 1, b, a + b)`, or `(n - 1, b, a)`, while `n > 0`.
fn looping(adds: bool) -> Vec<u8> {
    let mut graphs = [(); 3].map(|()| Graph::new());
    let [inputs, [n, ..], [count, a, b]] =
        graphs.each_mut().map(|graph| [(); 3].map(|()| graph.input(number())));
    let [mut main, mut condition, mut body] = graphs;
    let outputs = [(); 3].map(|()| main.output(number()));
    main.operator(Operator::new(Builtin::WHILE, &inputs, &outputs).option(0, 1).option(1, 2));
    let zero = condition.tensor(Tensor::list(&[0]));
    let goes_on = binary(&mut condition, Builtin::GREATER, n, zero);
    condition.mark_output(goes_on);
    let one = body.tensor(Tensor::list(&[1]));
    let next = [
        binary(&mut body, Builtin::SUB, count, one),
        b,
        if adds { binary(&mut body, Builtin::ADD, a, b) } else { a },
    ];
    next.into_iter().for_each(|id| body.mark_output(id));
    File::new(main).subgraph(condition).subgraph(body).build()
}

fn answer(model: &mut Interpreter<'_, '_>, inputs: &[i32]) -> Result<Vec<i32>, Error> {
    let inputs = inputs.iter().map(|&value| bytes_of(&[value])).collect();
    Ok(infer(model, &inputs, 1)?.iter().flat_map(|bytes| values_of::<i32>(bytes)).collect())
}

#[test]
fn an_operator_may_not_read_its_own_output() {
    let mut main = Graph::new();
    let (condition, result) =
        (main.input(Tensor::new(TensorType::Bool, &[1])), main.output(number()));
    main.operator(
        Operator::new(Builtin::IF, &[condition, result], &[result]).option(0, 1).option(1, 1),
    );
    let mut branch = Graph::new();
    let argument = branch.input(number());
    branch.mark_output(argument);
    let file = File::new(main).subgraph(branch).build();
    with_memories(&[8192], |arena| {
        let error =
            Interpreter::builder(Model::new(&file).unwrap()).build_checked(arena).unwrap_err();
        assert!(error.to_string().contains("reads its own output"), "{error}");
    });
}

#[test]
fn loops_carry_and_permute_their_variables() {
    for io in [Io::Arena, Io::Caller, Io::Rows] {
        for (adds, turns, expected) in
            [(true, 10, [0, 55, 89]), (true, 0, [0, 0, 1]), (false, 3, [0, 1, 0])]
        {
            let file = looping(adds);
            with_memories(&[8192], |arena| {
                let mut model = Interpreter::builder(Model::new(&file).unwrap())
                    .io(io)
                    .loop_limit(10)
                    .build_checked(arena)
                    .unwrap();
                assert_eq!(answer(&mut model, &[turns, 0, 1]).unwrap(), expected);
                assert!(matches!(
                    answer(&mut model, &[11, 0, 1]),
                    Err(Error::LoopLimit { limit: 10, .. })
                ));
            });
        }
    }
}

#[test]
fn a_prepared_model_keeps_its_loop_limit_unless_given_another() {
    let prepared =
        arenite_prepare::Preparation::new(&looping(true)).loop_limit(3).prepare().unwrap();
    let builder = Interpreter::builder(Model::new(prepared.bytes()).unwrap());
    let answers = [builder.clone(), builder.loop_limit(4)].map(|builder| {
        with_memories(&[4096], |arena| answer(&mut builder.build_checked(arena)?, &[4, 0, 1]))
    });
    assert!(matches!(answers[0], Err(Error::LoopLimit { limit: 3, .. })));
    assert_eq!(answers[1], Ok(vec![0, 3, 5]));
}

#[test]
fn a_subgraph_that_calls_itself_is_refused() {
    let calling = || {
        let mut graph = Graph::new();
        graph.operator(Operator::new(Builtin::CALL_ONCE, &[], &[]).option(0, 1));
        graph
    };
    let file = File::new(calling()).subgraph(calling()).build();
    let error = Interpreter::builder(Model::new(&file).unwrap()).load_bytes().unwrap_err();
    assert!(
        matches!(error, Error::Unsupported { first, .. } if first.kind() == ProblemKind::Limit)
    );
}

#[test]
fn state_lasts_until_a_reset_and_a_cancel_demands_one() {
    let file = running_total();
    with_memories(&[8192], |arena| {
        let mut model =
            Interpreter::builder(Model::new(&file).unwrap()).build_checked(arena).unwrap();
        assert_eq!([1, 2].map(|x| answer(&mut model, &[x]).unwrap()[0]), [101, 103]);
        let inputs = [Input::new(&[5])];
        let mut inference = model.start(&inputs, &mut []).unwrap();
        assert_eq!(inference.step(1), Ok(Progress::Paused));
        inference.cancel();
        assert_eq!(
            (model.output::<i32>(0).unwrap_err(), answer(&mut model, &[1])),
            (Error::NoResult, Err(Error::NeedsReset))
        );
        model.reset();
        assert_eq!(answer(&mut model, &[7]).unwrap(), [107]);
    });
}

#[test]
fn outputs_feed_back_even_when_they_swap() {
    let mut graph = Graph::new();
    let [x, a, b] = [(); 3].map(|()| graph.input(number()));
    let sum = binary(&mut graph, Builtin::ADD, x, b);
    [sum, a].into_iter().for_each(|id| graph.mark_output(id));
    let (file, feedback) = (graph.build(), [Feedback::new(0, 1), Feedback::new(1, 2)]);
    for io in [Io::Arena, Io::Caller] {
        with_memories(&[8192], |arena| {
            let mut model = Interpreter::builder(Model::new(&file).unwrap())
                .io(io)
                .feedback(&feedback)
                .build_checked(arena)
                .unwrap();
            let answers = [1, 10, 100, 1000].map(|x| {
                let (mut sum, mut delayed) = ([0], [0]);
                let outputs =
                    &mut [arenite::Output::new(&mut sum), arenite::Output::new(&mut delayed)];
                model
                    .start(&[Input::new(&[x]), Input::none(), Input::none()], outputs)
                    .unwrap()
                    .finish()
                    .unwrap();
                [sum[0], delayed[0]]
            });
            assert_eq!(answers, [[1, 0], [10, 1], [101, 10], [1010, 101]]);
        });
    }
    let wrong = Interpreter::builder(Model::new(&file).unwrap())
        .feedback(&[const { Feedback::new(2, 0) }])
        .load_bytes();
    assert!(matches!(wrong, Err(Error::Feedback { index: 0, .. })));
}

/// Answers with its input's bytes reversed, and with the number of its runs, from its first option.
pub(crate) struct Mirror(pub usize);

impl CustomOperator for Mirror {
    fn name(&self) -> &str {
        "Mirror"
    }
    fn prepare(&self, _: &Signature<'_>) -> Result<CustomNeeds, &'static str> {
        Ok(CustomNeeds::new().with_state(self.0).with_scratch(4))
    }
    fn reset(&self, signature: &Signature<'_>, state: &mut [u8]) {
        state[0] = signature.options()[0];
    }
    fn run(&self, mut call: CustomCall<'_>) -> Result<(), &'static str> {
        let (state, scratch) = (call.take_state(), call.take_scratch());
        state[0] = state[0].checked_add(1).ok_or("it has run too often")?;
        scratch.copy_from_slice(call.input(0));
        scratch.reverse();
        call.output(0).copy_from_slice(scratch);
        call.output(1).copy_from_slice(&i32::from(state[0]).to_le_bytes());
        Ok(())
    }
}

pub(crate) fn mirroring() -> Vec<u8> {
    let mut graph = Graph::new();
    let (x, outputs) = (graph.input(number()), [(); 2].map(|()| graph.output(number())));
    graph.operator(Operator::custom("Mirror", &[253], &[x], &outputs));
    graph.build()
}

#[test]
fn a_custom_operator_has_state_scratch_and_several_outputs() {
    let file = mirroring();
    with_memories(&[8192], |arena| {
        let mut model = Interpreter::builder(Model::new(&file).unwrap())
            .custom_operators(&[&Mirror(1)])
            .build_checked(arena)
            .unwrap();
        assert_eq!(
            [1, 2].map(|x| answer(&mut model, &[x]).unwrap()),
            [[1 << 24, 254], [2 << 24, 255]]
        );
        assert!(matches!(
            answer(&mut model, &[3]),
            Err(Error::Custom { subgraph: 0, operator: 0, message: "it has run too often", .. })
        ));
        model.reset();
        assert_eq!(answer(&mut model, &[0]).unwrap(), [0, 254]);
    });
}
