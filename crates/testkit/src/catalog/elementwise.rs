//! Operators that work element by element.

use super::spec::{Recipe, USUAL, constant, op, random, tensor};
use crate::Builtin as B;
use crate::TensorType::{Bool, Float32, Int8, Int16, Int32, Int64, Uint8, Uint32};

pub(super) fn recipes() -> Vec<Recipe> {
    [arithmetic(), logic(), activations(), conversions()].concat()
}

/// Two operands and their result: equal, by channel, interleaved, and with a single value.
const SHAPES: [[&[i32]; 3]; 4] = [
    [&[1, 3, 2, 7], &[1, 3, 2, 7], &[1, 3, 2, 7]],
    [&[1, 4, 2, 3], &[3], &[1, 4, 2, 3]],
    [&[2, 1, 3, 1], &[1, 2, 1, 2], &[2, 2, 3, 2]],
    [&[1], &[3, 5], &[3, 5]],
];

fn arithmetic() -> Vec<Recipe> {
    let mut all = Vec::new();
    for (index, [left, right, result]) in SHAPES.into_iter().enumerate() {
        for t in [Int8, Int16, Int32, Float32] {
            let (a, b, y) = (tensor(t, left), tensor(t, right), tensor(t, result));
            // TFLM ignores the activation of an int32 sum.
            let activation = if t == Int32 { 0 } else { [0u8, 3, 0, 1][index] };
            for (builtin, growth) in [(B::ADD, 1.3), (B::SUB, 1.7), (B::MUL, 3.1)] {
                let inputs = [a.clone(), b.clone().wider(0.7)];
                all.push(op(builtin, inputs, y.clone().wider(growth)).option(0, activation));
            }
            if index % 2 == 0 {
                all.push(op(
                    B::SQUARED_DIFFERENCE,
                    [a.clone(), b.clone().wider(0.7)],
                    y.clone().wider(13.0),
                ));
                all.extend(
                    [B::MAXIMUM, B::MINIMUM]
                        .map(|builtin| op(builtin, [a.clone(), b.clone()], y.clone())),
                );
            }
            if index % 2 == 0 && t != Int16 {
                let inputs = [a.clone().within(9.0, 100.0), b.clone().within(-60.0, -9.0)];
                all.push(op(B::DIV, inputs, y.clone()).option(0, 0u8));
            }
            if index == 2 && t == Float32 {
                all.extend(
                    [B::FLOOR_DIV, B::FLOOR_MOD]
                        .map(|builtin| op(builtin, [a.clone(), b.clone()], y.clone())),
                );
            }
        }
    }
    let every = || tensor(Int8, &[2, 128]);
    all.push(op(B::MUL, [every(), constant(&[], &[-77i8])], every().wider(3.0)).option(0, 0u8));
    all.push(op(B::SUB, [constant(&[1], &[40i8]), every()], every().wider(1.2)).option(0, 0u8));
    all.push(op(B::MAXIMUM, [tensor(Int64, &[2, 3]), tensor(Int64, &[3])], tensor(Int64, &[2, 3])));
    for t in USUAL {
        let slopes = random(if t == Float32 { t } else { Int8 }, &[1, 1, 3]).wider(0.1);
        all.push(op(
            B::PRELU,
            [tensor(t, &[1, 3, 4, 3]), slopes],
            tensor(t, &[1, 3, 4, 3]).wider(0.9),
        ));
    }
    all
}

fn logic() -> Vec<Recipe> {
    let mut all = Vec::new();
    let [left, right, result] = SHAPES[2];
    for builtin in [B::EQUAL, B::NOT_EQUAL, B::LESS, B::LESS_EQUAL, B::GREATER, B::GREATER_EQUAL] {
        for t in [Int8, Int32, Int64] {
            let inputs = [left, right].map(|shape| tensor(t, shape).within(-1.0, 1.0));
            all.push(op(builtin, inputs, tensor(Bool, result)));
        }
        let inputs =
            [constant(&[4, 1], &[-1.0f32, 0.0, 2.5, f32::NAN]), constant(&[2], &[0.0f32, 2.5])];
        all.push(op(builtin, inputs, tensor(Bool, &[4, 2])));
    }
    let fine = || tensor(Int8, &[40]).quantized(0.001, 0).within(-4.0, 4.0);
    all.push(op(B::EQUAL, [fine(), fine()], tensor(Bool, &[40])));
    for builtin in [B::EQUAL, B::NOT_EQUAL, B::LOGICAL_AND, B::LOGICAL_OR] {
        all.push(op(builtin, [tensor(Bool, &[6, 4]), tensor(Bool, &[4])], tensor(Bool, &[6, 4])));
    }
    all.push(op(B::LOGICAL_NOT, [tensor(Bool, &[3, 4])], tensor(Bool, &[3, 4])));
    for t in USUAL {
        all.push(op(
            B::SELECT_V2,
            [tensor(Bool, left), tensor(t, right), tensor(t, &[2])],
            tensor(t, result),
        ));
    }
    all
}

fn activations() -> Vec<Recipe> {
    let mut all = Vec::new();
    for t in USUAL {
        let x = || tensor(t, if t == Int8 { &[2, 128] } else { &[3, 13] });
        let fixed = |scale, zero| {
            if t == Int8 { x().quantized(scale, zero) } else { x().quantized(1.0 / 32768.0, 0) }
        };
        all.extend([
            op(B::RELU, [x()], x().wider(0.6)),
            op(B::RELU6, [x().wider(1.5)], x().wider(1.5)),
            op(B::ABS, [x()], x().wider(1.1)),
            op(B::LEAKY_RELU, [x()], x().wider(0.9)).option(0, 0.1f32),
            op(B::LEAKY_RELU, [x()], x().wider(1.3)).option(0, -1.7f32),
        ]);
        for width in [0.3, 2.0, 1.0 / 4096.0 / 0.000_19] {
            all.push(op(B::LOGISTIC, [x().wider(width)], fixed(1.0 / 256.0, -128)));
            all.push(op(B::TANH, [x().wider(width)], fixed(1.0 / 128.0, 0)));
        }
        if t != Int16 {
            all.extend([
                op(B::HARD_SWISH, [x()], x().wider(0.6)),
                op(B::HARD_SWISH, [x().wider(0.1)], x().wider(0.07)),
                op(B::ELU, [x()], x().wider(0.8)),
                op(B::RSQRT, [x().within(0.5, 127.0)], x().quantized(0.01, -128)),
            ]);
        }
    }
    let every = |scale| tensor(Int8, &[256]).quantized(scale, -128);
    all.push(op(B::RSQRT, [every(0.03)], every(0.02)));
    let x = || tensor(Float32, &[2, 9]);
    let anywhere = [B::SQUARE, B::NEG, B::EXP, B::SIN, B::COS, B::CEIL, B::FLOOR];
    all.extend(anywhere.map(|builtin| op(builtin, [x()], x())));
    all.extend([B::SQRT, B::LOG].map(|builtin| op(builtin, [x().within(0.01, 90.0)], x())));
    all.push(op(
        B::ROUND,
        [constant(&[6], &[-2.5f32, -0.5, 0.499_999_97, 1.5, 2.5, 3e9])],
        tensor(Float32, &[6]),
    ));
    all
}

fn conversions() -> Vec<Recipe> {
    let x = |t| {
        if t == Int32 {
            tensor(t, &[3, 9]).quantized(0.0007, 0).within(-9e3, 9e3)
        } else {
            tensor(t, &[3, 9])
        }
    };
    let mut all = Vec::new();
    for (from, targets) in [
        (Float32, &[Int8, Int16][..]),
        (Int8, &[Int8, Uint8, Int16, Int32]),
        (Uint8, &[Int8]),
        (Int16, &[Int8, Int16, Int32]),
        (Int32, &[Int8, Int16]),
    ] {
        all.extend(targets.iter().map(|&to| op(B::QUANTIZE, [x(from)], x(to).wider(0.83))));
    }
    all.extend([Int8, Uint8, Int16].map(|from| op(B::DEQUANTIZE, [x(from)], x(Float32))));
    for from in [Bool, Int8, Int16, Int32, Uint32, Float32] {
        for to in [Int8, Int16, Int32, Uint32, Float32] {
            let least = if from == Bool || from == Uint32 || to == Uint32 { 0.0 } else { -100.0 };
            let input = tensor(from, &[2, 3]).within(least, if from == Bool { 1.0 } else { 100.0 });
            all.push(op(B::CAST, [input], tensor(to, &[2, 3])));
        }
    }
    all
}
