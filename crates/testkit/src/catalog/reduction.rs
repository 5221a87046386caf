//! Operators that fold or normalise along axes.

use super::spec::{Recipe, USUAL, constant, list, op, tensor};
use crate::Builtin as B;
use crate::TensorType::{Bool, Float32, Int8, Int16, Int32};

pub(super) fn recipes() -> Vec<Recipe> {
    [reductions(), scans(), normalisations()].concat()
}

fn reductions() -> Vec<Recipe> {
    const IMAGE: &[i32] = &[1, 5, 3, 4];
    let forms: [[&[i32]; 3]; 4] = [
        [IMAGE, &[1, 2], &[1, 1, 1, 4]],
        [IMAGE, &[-1], &[1, 5, 3]],
        [&[2, 3, 4, 3], &[0, 2, -2], &[3, 3]],
        [&[2, 3, 4, 3], &[2, 1], &[2, 3]],
    ];
    let mut all = Vec::new();
    for [shape, axes, result] in forms {
        let reduce = |builtin, input, output| {
            op(builtin, [input, list(axes)], output).option(0, result.len() == 4)
        };
        for t in USUAL {
            let (x, y) = (|| tensor(t, shape), || tensor(t, result));
            all.extend([reduce(B::MEAN, x(), y().wider(0.6)), reduce(B::SUM, x(), y().wider(5.0))]);
            if t != Int16 {
                all.extend([B::REDUCE_MAX, B::REDUCE_MIN].map(|builtin| reduce(builtin, x(), y())));
            }
        }
    }
    all.push(
        op(B::REDUCE_ALL, [tensor(Bool, &[9, 2, 2]), list(&[1])], tensor(Bool, &[9, 2]))
            .option(0, false),
    );
    for t in [Int8, Float32] {
        let term = tensor(t, &[3, 5]).quantized(0.05, 0);
        all.push(op(B::ADD_N, vec![term.clone(); 3], term.wider(2.1)));
    }
    all
}

fn scans() -> Vec<Recipe> {
    let mut all = Vec::new();
    for t in [Int8, Float32] {
        let x = || tensor(t, &[2, 5, 3]).quantized(0.05, 0);
        for builtin in [B::ARG_MAX, B::ARG_MIN] {
            for (axis, result) in [(1, [2, 3]), (-1, [2, 5])] {
                let inputs = [x().within(-2.0, 2.0), constant(&[], &[axis])];
                all.push(op(builtin, inputs, tensor(Int32, &result)).option(0, Int32.code()));
            }
        }
        for (axis, exclusive, reverse) in
            [(1, false, false), (0, true, false), (-1, false, true), (1, true, true)]
        {
            let sums = op(B::CUMSUM, [x(), constant(&[], &[axis])], x().wider(2.3));
            all.push(sums.option(0, exclusive).option(1, reverse));
        }
    }
    all
}

fn normalisations() -> Vec<Recipe> {
    let mut all = Vec::new();
    for (shape, width, beta) in
        [(&[3, 10][..], 1.0, 1.0f32), (&[1, 2, 3, 5], 4.0, 0.3), (&[20, 30], 0.5, 2.5)]
    {
        let (x, y) = (
            |t| tensor(t, shape).wider(width),
            |t, steps: f32, zero| tensor(t, shape).quantized(1.0 / steps, zero),
        );
        all.push(op(B::SOFTMAX, [x(Int8)], y(Int8, 256.0, -128)).option(0, beta));
        // The last shape is there for the table of exponentials, which only int8 has.
        if shape[0] == 20 {
            continue;
        }
        all.extend([
            op(B::SOFTMAX, [x(Int8)], y(Int16, 65536.0, -32768)).option(0, beta),
            op(B::SOFTMAX, [x(Int16)], y(Int16, 32768.0, 0)).option(0, beta),
            op(B::SOFTMAX, [x(Float32)], x(Float32)).option(0, beta),
        ]);
        for t in [Int8, Float32] {
            all.push(op(B::LOG_SOFTMAX, [x(t)], y(t, 16.0, 127)));
            all.push(op(B::L2_NORMALIZATION, [x(t)], y(t, 128.0, 0)).option(0, 0u8));
        }
    }
    all
}
