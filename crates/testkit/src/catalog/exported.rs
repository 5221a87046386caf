//! What converters write and TFLM does not run. LiteRT has the answers.

use super::Case;
use super::spec::{Recipe, Spec, absent, constant, list, op, random, steps, tensor};
use crate::TensorType::{self, Bool, Float16, Float32, Int8, Int16, Int32, Int64, Uint8};
use crate::{ABSENT, Builtin as B, Graph, Operator, Tensor};

const SAME: u8 = 0;
const VALID: u8 = 1;
const RELU6: u8 = 3;

pub(super) fn recipes() -> Vec<Recipe> {
    [layers(Float32), layers(Uint8), hybrid(), unsigned(), functions(), others()].concat()
}

fn floats(shape: &[i32]) -> Spec {
    tensor(Float32, shape)
}

fn weights(shape: &[i32]) -> Spec {
    random(Int8, shape).quantized(0.003, 0).within(-127.0, 127.0)
}

/// Hybrid ones for `float32`.
fn layers(t: TensorType) -> Vec<Recipe> {
    let x = |shape: &[i32]| {
        tensor(t, shape)
            .within(if t == Uint8 { 0.0 } else { -2.0 }, if t == Uint8 { 255.0 } else { 6.0 })
    };
    let filter = |shape: &[i32], axis| match t {
        Uint8 => random(Uint8, shape).quantized(0.003, 141),
        _ => weights(shape).per_channel(axis),
    };
    let bias = |len| match t {
        Uint8 => random(Int32, &[len]).quantized(0.047 * 0.003, 0).within(-3e3, 3e3),
        _ => random(Float32, &[len]),
    };
    let y = |shape: &[i32]| x(shape).wider(1.9);
    let layer = |builtin, image: &[i32], filter, result: &[i32], padding: u8, stride: i32| {
        let layer = op(builtin, [x(image), filter, bias(result[3])], y(result));
        layer.option(0, padding).option(1, stride).option(2, stride)
    };
    let (image, depthwise) = (&[1, 5, 4, 4], B::DEPTHWISE_CONV_2D);
    let spread = [list(&[1, 6, 4, 3]), filter(&[3, 3, 3, 2], 0), x(&[1, 3, 2, 2]), bias(3)];
    vec![
        layer(B::CONV_2D, image, filter(&[3, 3, 3, 4], 0), &[1, 3, 2, 3], SAME, 2).option(3, RELU6),
        layer(B::CONV_2D, &[2, 1, 3, 19], filter(&[9, 1, 1, 19], 0), &[2, 1, 3, 9], VALID, 1),
        layer(depthwise, image, filter(&[1, 3, 3, 4], 3), &[1, 3, 2, 4], SAME, 2).option(3, 1),
        layer(depthwise, &[2, 4, 3, 3], filter(&[1, 2, 3, 6], 3), &[2, 4, 3, 6], SAME, 1)
            .option(3, 2),
        op(B::TRANSPOSE_CONV, spread, y(&[1, 6, 4, 3])).option(0, SAME).option(1, 2).option(2, 2),
        op(B::FULLY_CONNECTED, [x(&[3, 21]), filter(&[10, 21], 0), bias(10)], y(&[3, 10]))
            .option(3, true),
    ]
}

fn hybrid() -> Vec<Recipe> {
    const TANH: u8 = 4;
    let lstm = [
        vec![floats(&[2, 3, 5])],
        vec![weights(&[18, 5]); 4],
        vec![weights(&[18, 18]); 4],
        vec![absent(); 3],
        vec![random(Float32, &[18]).within(-0.5, 0.5); 4],
        vec![absent(); 2],
        vec![floats(&[2, 18]).variable(); 2],
        vec![absent(); 4],
    ];
    let svdf = [
        floats(&[2, 7]),
        weights(&[6, 7]),
        weights(&[6, 3]),
        random(Float32, &[3]),
        floats(&[2, 18]).variable(),
    ];
    let conv = [floats(&[1, 4, 3, 2]), weights(&[3, 2, 2, 2]), random(Float32, &[3])];
    let product =
        |right| op(B::BATCH_MATMUL, [floats(&[2, 3, 5]), weights(right)], floats(&[2, 3, 4]));
    let rows = [tensor(Int32, &[3]).within(0.0, 4.0), weights(&[5, 4]).per_channel(0)];
    vec![
        op(B::CONV_2D, conv, floats(&[1, 4, 3, 3])).option(1, 1).option(2, 1),
        op(B::FULLY_CONNECTED, [floats(&[1, 9]), weights(&[5, 9]), absent()], floats(&[1, 5]))
            .option(0, 1u8),
        product(&[5, 4]).option(2, true),
        product(&[2, 4, 5]).option(1, true),
        op(B::EMBEDDING_LOOKUP, rows, floats(&[3, 4])),
        op(B::UNIDIRECTIONAL_SEQUENCE_LSTM, lstm.concat(), floats(&[2, 3, 18]))
            .option(0, TANH)
            .option(4, true)
            .steps(2),
        op(B::SVDF, svdf, floats(&[2, 3])).option(0, 2).option(1, 1u8).steps(4),
    ]
}

fn unsigned() -> Vec<Recipe> {
    let pool = |builtin, padding: u8, [height, width]: [i32; 2], result: &[i32]| {
        let pool =
            op(builtin, [tensor(Uint8, &[1, 9, 4, 3])], tensor(Uint8, result)).option(0, padding);
        pool.option(1, 2).option(2, 2).option(3, width).option(4, height)
    };
    let shares = tensor(Uint8, &[2, 7]).quantized(1.0 / 256.0, 0);
    vec![
        pool(B::AVERAGE_POOL_2D, SAME, [3, 2], &[1, 5, 2, 3]),
        pool(B::AVERAGE_POOL_2D, VALID, [9, 4], &[1, 1, 1, 3]),
        pool(B::MAX_POOL_2D, SAME, [3, 2], &[1, 5, 2, 3]).option(5, 2u8),
        op(B::SOFTMAX, [tensor(Uint8, &[2, 7])], shares).option(0, 0.5f32),
    ]
}

fn functions() -> Vec<Recipe> {
    let map = |builtin, t| {
        let shape = if t == Int8 { [4, 64] } else { [2, 6] };
        op(builtin, [tensor(t, &shape).wider(0.4)], tensor(t, &shape).wider(0.6))
    };
    let mut all =
        vec![map(B::EXP, Int8), map(B::LOG, Int8), map(B::SIGN, Int32), map(B::SIGN, Float32)];
    for t in [Int8, Float32] {
        all.extend([false, true].map(|is_approximate| map(B::GELU, t).option(0, is_approximate)));
        all.extend([map(B::RELU_0_TO_1, t), map(B::RELU_N1_TO_1, t)]);
    }
    all
}

fn others() -> Vec<Recipe> {
    let integers = |shape: &[i32]| tensor(Int32, shape);
    let divisors = || list(&[7, -3, 1]);
    let reduce = |builtin, input: Spec, t| {
        op(builtin, [input, list(&[1])], tensor(t, &[2, 2])).option(0, false)
    };
    let select = |flags: &[i32]| {
        op(
            B::SELECT,
            [tensor(Bool, flags), tensor(Int16, &[3, 3]), tensor(Int16, &[3, 3])],
            tensor(Int16, &[3, 3]),
        )
    };
    vec![
        op(B::FLOOR_DIV, [integers(&[4, 3]), divisors()], integers(&[4, 3])),
        op(B::FLOOR_MOD, [integers(&[4, 3]), divisors()], integers(&[4, 3])),
        op(B::POW, [integers(&[2, 3]), list(&[3, 0, 1])], integers(&[2, 3])),
        op(B::POW, [floats(&[2, 3]).within(0.1, 3.0), floats(&[3])], floats(&[2, 3])),
        op(B::RANGE, [9, -2, -3].map(|bound| constant(&[], &[bound])), integers(&[4])),
        op(B::RANGE, [0.5f32, 2.0, 0.4].map(|bound| constant(&[], &[bound])), floats(&[4])),
        reduce(B::REDUCE_PROD, floats(&[2, 3, 2]), Float32),
        reduce(B::REDUCE_PROD, integers(&[2, 3, 2]), Int32),
        reduce(B::REDUCE_PROD, tensor(Int64, &[2, 6, 2]), Int64),
        reduce(B::REDUCE_ANY, tensor(Bool, &[2, 2, 2]).within(0.0, 0.4), Bool),
        select(&[3, 3]),
        select(&[3]),
        op(B::TILE, [tensor(Int8, &[2, 3, 2]), list(&[2, 1, 3])], tensor(Int8, &[4, 3, 6])),
        op(B::TILE, [floats(&[3, 1, 2]), list(&[1, 2, 1])], floats(&[3, 2, 2])),
    ]
}

/// A convolution and a dense layer, each behind the DEQUANTIZE of its `float16` weights.
pub(super) fn half_weights() -> Case {
    let (mut graph, image) = (Graph::new(), floats(&[1, 4, 3, 2]));
    let mut widened = |shape: &[i32]| {
        // Magnitudes from 1/32 to 1/2, with either sign.
        let bits = |index: i32| (0x2800 + index * 997 % 0x1000 + index % 3 / 2 * 0x8000) as u16;
        let data: Vec<_> =
            (0..shape.iter().product()).map(bits).flat_map(u16::to_le_bytes).collect();
        let ends = [Tensor::new(Float16, shape).data(&data), Tensor::new(Float32, shape)];
        let [stored, wide] = ends.map(|tensor| graph.tensor(tensor));
        graph.operator(Operator::new(B::DEQUANTIZE, &[stored], &[wide]));
        wide
    };
    let [filter, bias, matrix] = [&[9, 2, 2, 2][..], &[9], &[3, 108]].map(&mut widened);
    let (input, features) =
        (graph.input(image.describe()), graph.tensor(Tensor::new(Float32, &[1, 4, 3, 9])));
    let output = graph.output(Tensor::new(Float32, &[1, 3]));
    graph.operator(
        Operator::new(B::CONV_2D, &[input, filter, bias], &[features]).option(1, 1).option(2, 1),
    );
    graph.operator(
        Operator::new(B::FULLY_CONNECTED, &[features, matrix, ABSENT], &[output]).option(0, 0u8),
    );
    Case::new(graph.build(), steps(&[image], 1, &mut 1))
}
