//! Convolutions, dense layers, pools and batched products: their refusals, and their ways of
//! dividing the work.

use arenite_interpreter::ProblemKind::{Damaged, Form, Limit, Quantization, Types};
use arenite_interpreter::{Goal, Io};
use arenite_kernels::{AnyBackend, Reference};
use arenite_testkit::Builtin as B;
use arenite_testkit::TensorType::{Float32, Int8, Int16, Int32, Int64};
use arenite_testkit::catalog::{Recipe, Spec, absent, constant, list, op, random, tensor};

use crate::refused::assert_refused;

fn x(shape: &[i32]) -> Spec {
    tensor(Int8, shape)
}

fn weights(shape: &[i32]) -> Spec {
    random(Int8, shape).quantized(0.001, 0)
}

fn strided(recipe: Recipe) -> Recipe {
    recipe.option(1, 1).option(2, 1)
}

fn conv(weights: Spec, bias: Spec) -> Recipe {
    strided(op(B::CONV_2D, [x(&[1, 3, 3, 4]), weights, bias], x(&[1, 3, 3, 2])))
}

fn pool(builtin: B, input: Spec, output: Spec, window: [i32; 2]) -> Recipe {
    strided(op(builtin, [input], output)).option(0, 1u8).option(3, window[1]).option(4, window[0])
}

#[test]
fn quantization_that_a_layer_would_ignore() {
    let filter = || weights(&[2, 1, 1, 4]);
    let bias = |scale, zero_point| random(Int32, &[2]).quantized(scale, zero_point);
    let wide = |zero_point| tensor(Int16, &[1, 2]).quantized(0.1, zero_point);
    let lopsided = weights(&[2, 2]).quantized(0.001, 3);
    assert!(crate::run(conv(filter(), bias(0.000_047, 0))).is_ok());
    assert_refused(
        Quantization,
        [
            (conv(filter().quantized(0.001, 3), absent()), "zero point is not 0"),
            (conv(filter().quantized(-0.001, 0), absent()), "negative"),
            (conv(filter().per_channel(3), absent()), "each output channel"),
            (conv(filter(), bias(0.000_047, 1)), "zero point is not 0"),
            (conv(filter(), bias(0.5, 0)), "times the weights"),
            (op(B::FULLY_CONNECTED, [wide(5), weights(&[2, 2])], wide(0)), "a zero point of 0"),
            (
                op(B::FULLY_CONNECTED, [x(&[1, 2]), lopsided.per_channel(0)], x(&[1, 2])),
                "zero point is not 0",
            ),
            (
                pool(B::MAX_POOL_2D, x(&[1, 2, 2, 1]), x(&[1, 1, 1, 1]).wider(2.0), [2, 2]),
                "as the input",
            ),
        ],
    );
}

#[test]
fn layers_without_a_kernel() {
    let (filter, floats) = (|| weights(&[2, 1, 1, 4]), || tensor(Float32, &[1, 2]));
    assert_refused(
        Types,
        [
            (op(B::FULLY_CONNECTED, [x(&[1, 2]), floats()], x(&[1, 1])), "tensor 1"),
            (conv(filter(), random(Int64, &[2])), "CONV_2D"),
            (pool(B::L2_POOL_2D, x(&[1, 2, 2, 1]), x(&[1, 1, 1, 1]), [2, 2]), "L2_POOL_2D"),
        ],
    );
    assert_refused(
        Form,
        [
            (conv(filter(), absent()).option(3, 4u8), "activation"),
            (
                op(B::FULLY_CONNECTED, [x(&[1, 2]), weights(&[2, 2])], x(&[1, 2])).option(1, 1u8),
                "shuffled",
            ),
            (op(B::BATCH_MATMUL, [x(&[2]), x(&[2])], x(&[1])), "rank"),
        ],
    );
    assert_refused(Limit, [(conv(filter(), absent()).option(4, 70_000), "65,535")]);
}

#[test]
fn layers_that_contradict_themselves() {
    let transposed = [list(&[1, 3, 3, 2]), weights(&[2, 1, 1, 3]), x(&[1, 3, 3, 4])];
    assert_refused(
        Damaged,
        [
            (conv(weights(&[2, 1, 1, 3]), absent()), "channels"),
            (conv(weights(&[3, 1, 1, 4]), absent()), "shape"),
            (conv(weights(&[2, 1, 1, 4]), random(Int32, &[3])), "each channel"),
            (conv(weights(&[2, 1, 1, 4]), absent()).option(5, 0), "not positive"),
            (conv(weights(&[2, 1, 1, 4]), absent()).option(0, 2u8), "SAME"),
            (strided(op(B::TRANSPOSE_CONV, transposed, x(&[1, 3, 3, 2]))), "channels"),
            (op(B::FULLY_CONNECTED, [x(&[1, 3]), weights(&[2, 2])], x(&[1, 2])), "rows"),
            (op(B::BATCH_MATMUL, [x(&[2, 2, 3]), x(&[3, 3, 2])], x(&[3, 2, 2])), "shape"),
        ],
    );
}

/// Each pair holds the same bytes in shapes that are divided differently.
#[test]
fn every_division_of_the_work_gives_one_answer() {
    let noise =
        |count: i32| (0..count).map(|n| (n.wrapping_mul(n) / 7 + n) as i8).collect::<Vec<_>>();
    let fixed =
        |shape: &[i32], scale| constant(shape, &noise(shape.iter().product())).quantized(scale, 0);
    let signal = |shape: &[i32], filter: &[i32], result: &[i32]| {
        strided(op(B::CONV_2D, [fixed(shape, 0.01), fixed(filter, 0.005)], x(result)))
    };
    let dense = |shape: &[i32], units: i32, result: &[i32]| {
        let depth = shape[1..].iter().product();
        op(B::FULLY_CONNECTED, [fixed(shape, 0.01), fixed(&[units, depth], 0.0003)], x(result))
    };
    let mean = |shape: &[i32], result: &[i32]| {
        pool(
            B::AVERAGE_POOL_2D,
            fixed(shape, 0.01),
            x(result).quantized(0.01, 0),
            [shape[1], shape[2]],
        )
    };
    // The second of each has two images or rows, and so takes the plain way. Its first half counts.
    for (special, plain) in [
        (
            signal(&[1, 1, 1100, 4], &[2, 1, 3, 4], &[1, 1, 1100, 2]),
            signal(&[2, 1, 1100, 4], &[2, 1, 3, 4], &[2, 1, 1100, 2]),
        ),
        (dense(&[1, 8, 16, 8], 5, &[1, 5]), dense(&[2, 8, 16, 8], 5, &[2, 5])),
        (dense(&[1, 300], 224, &[1, 224]), dense(&[2, 300], 224, &[2, 224])),
        (mean(&[1, 5, 4, 3], &[1, 1, 1, 3]), mean(&[2, 5, 4, 3], &[2, 1, 1, 3])),
    ] {
        let want =
            crate::run_with(&plain.build(), &Reference, Goal::Ram, Io::Arena).unwrap().remove(0);
        assert!(want.iter().any(|&value| value != want[0]));
        for goal in [Goal::Ram, Goal::Speed] {
            let got = crate::run_with(&special.build(), &AnyBackend::fastest(), goal, Io::Arena);
            assert_eq!(got.unwrap()[0], want[..want.len() / 2]);
        }
    }
}
