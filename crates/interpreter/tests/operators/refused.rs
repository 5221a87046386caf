//! Operators that must be refused at load, each for the right reason.

use arenite_interpreter::ProblemKind::{self, Damaged, Form, Quantization, Types};
use arenite_interpreter::{Error, Goal, Io};
use arenite_kernels::Portable;
use arenite_testkit::TensorType::{Float32, Int8, Int16, Int32, Uint8};
use arenite_testkit::catalog::{
    Case, Recipe, Spec, absent, constant, custom, list, op, random, tensor,
};
use arenite_testkit::{ABSENT, Builtin as B, Graph, Id, Operator, Tensor, Value};

fn x(shape: &[i32]) -> Spec {
    tensor(Int8, shape)
}

pub(crate) fn assert_refused(
    kind: ProblemKind,
    cases: impl IntoIterator<Item = (Recipe, &'static str)>,
) {
    for (recipe, words) in cases {
        match crate::run(recipe.clone()) {
            Err(Error::Unsupported { first, .. })
                if first.kind() == kind && first.to_string().contains(words) => {}
            other => panic!("expected {kind:?} with {words:?}, got {other:?} for {recipe:?}"),
        }
    }
}

#[test]
fn types_without_a_kernel() {
    let bytes = || tensor(Uint8, &[2]);
    assert_refused(
        Types,
        [
            (op(B::ADD, [bytes(), bytes()], bytes()), "ADD"),
            (op(B::MUL, [x(&[2]), tensor(Float32, &[2])], x(&[2])), "tensor 1"),
            (op(B::SIN, [x(&[2])], x(&[2])), "SIN"),
            (op(B::RELU, [tensor(Int32, &[2])], tensor(Int32, &[2])), "RELU"),
            (op(B::GATHER, [x(&[2]), x(&[2])], x(&[2])), "tensor 1"),
        ],
    );
}

#[test]
fn quantization_that_a_kernel_would_ignore() {
    let scaled = || tensor(Int32, &[2]).quantized(0.5, 0);
    let shifted = || tensor(Int16, &[2]).quantized(0.5, 9);
    assert_refused(
        Quantization,
        [
            (op(B::CONCATENATION, [x(&[2]), x(&[2]).wider(2.0)], x(&[4])), "does not rescale"),
            (op(B::MAXIMUM, [x(&[2]), x(&[2])], x(&[2]).wider(2.0)), "does not rescale"),
            (op(B::SOFTMAX, [x(&[2])], x(&[2])).option(0, 1.0f32), "prescribes"),
            (op(B::TANH, [x(&[2])], x(&[2])), "prescribes"),
            (op(B::ADD, [scaled(), scaled()], scaled()), "ignore its scale"),
            (op(B::MUL, [shifted(), shifted()], shifted()), "zero point of 0"),
            (
                op(B::DEQUANTIZE, [random(Int8, &[2]).per_channel(0)], tensor(Float32, &[2])),
                "each channel",
            ),
        ],
    );
}

#[test]
fn forms_without_a_kernel() {
    let mut peepholes = vec![absent(); 24];
    peepholes[9] = x(&[1]);
    assert_refused(
        Form,
        [
            (op(B::TRANSPOSE, [x(&[2, 3]), tensor(Int32, &[2])], x(&[3, 2])), "must be a constant"),
            (op(B::ADD, [x(&[2]), x(&[2])], x(&[2])).option(0, 4u8), "fused activation"),
            (
                op(B::FULLY_CONNECTED, [x(&[1, 2]), x(&[2, 2])], x(&[1, 2])).option(5, &[1u8][..]),
                "quant_spec",
            ),
            (op(B::UNIDIRECTIONAL_SEQUENCE_LSTM, peepholes, x(&[1, 1, 1])), "peepholes"),
            (
                custom(
                    "CIRCULAR_BUFFER",
                    &[("cycles_max", 2.0)],
                    [x(&[1, 1, 1, 2])],
                    x(&[1, 3, 1, 2]),
                ),
                "cycles_max",
            ),
        ],
    );
}

#[test]
fn shapes_and_constants_that_contradict_each_other() {
    let margins = |values: &[i32]| constant(&[1, 2], values);
    assert_refused(
        Damaged,
        [
            (op(B::ADD, [x(&[2]), x(&[3])], x(&[3])), "shape"),
            (op(B::ADD, [x(&[1]), x(&[1])], x(&[3])), "shape"),
            (op(B::ADD, [x(&[1]), constant(&[1], &[1i8])], x(&[3])), "size"),
            (op(B::TRANSPOSE, [x(&[2, 2]), list(&[1, 1])], x(&[2, 2])), "every axis once"),
            (op(B::TRANSPOSE, [x(&[2, 3]), list(&[1, 0])], x(&[2, 3])), "shape"),
            (op(B::MEAN, [x(&[2, 3]), list(&[2])], x(&[2])), "axis"),
            (op(B::SLICE, [x(&[4]), list(&[3]), list(&[2])], x(&[2])), "inside"),
            (
                op(B::STRIDED_SLICE, [x(&[4]), list(&[0]), list(&[4]), list(&[0])], x(&[4])),
                "stride",
            ),
            (op(B::SPLIT, [list(&[0]), x(&[5])], x(&[2])).also(x(&[2])), "larger than its parts"),
            (op(B::PAD, [x(&[4]), margins(&[-1, 1])], x(&[4])), "negative"),
            (op(B::MIRROR_PAD, [x(&[2]), margins(&[2, 0])], x(&[4])), "too small"),
            (
                op(B::RESIZE_BILINEAR, [x(&[1, 2, 2, 1]), list(&[4, 4])], x(&[1, 4, 3, 1])),
                "another shape",
            ),
            (
                op(B::DEPTH_TO_SPACE, [x(&[1, 2, 2, 4])], x(&[1, 4, 4, 1])).option(0, 0),
                "block size",
            ),
            (op(B::SOFTMAX, [x(&[2]), x(&[2])], x(&[2])), "wrong number"),
        ],
    );
}

#[test]
fn state_that_is_also_another_input() {
    let lstm = |[x, w, state]: [Id; 3]| {
        [&[x][..], &[w; 8], &[ABSENT; 3], &[w + 1; 4], &[ABSENT; 2], &[state; 2]].concat()
    };
    let svdf = |[_, w, state]: [Id; 3]| vec![state, w, w, ABSENT, state];
    let mut graph = Graph::new();
    let ids = [
        graph.input(Tensor::new(Float32, &[1, 1, 1])),
        graph.tensor(Tensor::constant(&[1, 1], &[1.0f32])),
    ];
    graph.tensor(Tensor::list(&[0.0f32]));
    let ids = [ids[0], ids[1], graph.tensor(Tensor::new(Float32, &[1, 1]).variable())];
    for (builtin, inputs, shape, option) in [
        (B::UNIDIRECTIONAL_SEQUENCE_LSTM, lstm(ids), &[1, 1, 1][..], Value::Byte(4)),
        (B::SVDF, svdf(ids), &[1, 1], Value::Int(1)),
    ] {
        let mut graph = graph.clone();
        let output = graph.output(Tensor::new(Float32, shape));
        graph.operator(Operator::new(builtin, &inputs, &[output]).option(0, option));
        let case = Case { name: String::new(), model: graph.build(), steps: Vec::new() };
        let error = crate::run_with(&case, &Portable, Goal::Ram, Io::Arena).unwrap_err();
        assert!(error.to_string().contains("also another of its inputs"), "{error}");
    }
}
