//! Operators that move or select elements.

use super::spec::{Recipe, constant, list, op, random, tensor};
use crate::Builtin as B;
use crate::TensorType::{self, Bool, Float32, Int8, Int16, Int32, Int64};

pub(super) fn recipes() -> Vec<Recipe> {
    let families = [strided, parts, margins, resizes, picks];
    let mut all: Vec<_> = [Int8, Float32]
        .into_iter()
        .flat_map(|t| families.map(|family| family(t)))
        .flatten()
        .collect();
    for t in [Bool, Int16, Int32, Int64] {
        let x = |shape: &[i32]| tensor(t, shape);
        all.push(op(B::REVERSE_V2, [x(&[2, 3, 2]), list(&[2])], x(&[2, 3, 2])));
        all.push(op(B::CONCATENATION, [x(&[2, 3]), x(&[2, 1])], x(&[2, 4])).option(0, 1));
    }
    for t in [Int32, Int64] {
        let sizes = [constant(&[3], &[4, 1, 3]), constant(&[2], &[5, 1])];
        let wide = [constant(&[3], &[4i64, 1, 3]), constant(&[2], &[5i64, 1])];
        all.push(op(B::BROADCAST_ARGS, if t == Int32 { sizes } else { wide }, tensor(t, &[3])));
    }
    all
}

fn strided(t: TensorType) -> Vec<Recipe> {
    let x = |shape: &[i32]| tensor(t, shape);
    let image = || x(&[1, 4, 4, 2]);
    let slice = |[begin, end, strides]: [[i32; 4]; 3], result| {
        op(B::STRIDED_SLICE, [image(), list(&begin), list(&end), list(&strides)], x(result))
    };
    vec![
        op(B::RESHAPE, [image(), list(&[8, -1])], x(&[8, 4])),
        op(B::SQUEEZE, [image()], x(&[4, 4, 2])).option(0, &[0][..]),
        op(B::EXPAND_DIMS, [x(&[2, 3]), constant(&[], &[1])], x(&[2, 1, 3])),
        op(B::TRANSPOSE, [image(), list(&[0, 3, 1, 2])], x(&[1, 2, 4, 4])),
        op(B::TRANSPOSE, [image(), list(&[0, 1, 3, 2])], x(&[1, 4, 2, 4])),
        op(B::TRANSPOSE, [x(&[2, 3, 1, 2, 2]), list(&[3, 0, 2, 4, 1])], x(&[2, 2, 1, 2, 3])),
        op(B::REVERSE_V2, [image(), list(&[1, 2])], image()),
        op(B::BROADCAST_TO, [x(&[3, 1]), list(&[2, 3, 4])], x(&[2, 3, 4])),
        op(B::SPACE_TO_DEPTH, [image()], x(&[1, 2, 2, 8])).option(0, 2),
        op(B::DEPTH_TO_SPACE, [x(&[1, 3, 2, 4])], x(&[1, 6, 4, 1])).option(0, 2),
        op(B::SLICE, [image(), list(&[0, 1, 2, 0]), list(&[1, 2, -1, 1])], x(&[1, 2, 2, 1])),
        op(
            B::SLICE,
            [image(), tensor(Int32, &[4]).within(0.0, 0.0), list(&[1, 2, 3, 1])],
            x(&[1, 2, 3, 1]),
        ),
        slice([[0, 1, 0, 0], [1, 9, 4, 2], [1, 2, 2, 1]], &[1, 2, 2, 2]).option(0, 0),
        slice([[0, -1, 2, 0], [1, -9, 0, 0], [1, -2, -1, 1]], &[1, 2, 2, 2]).option(1, 0b1000),
        slice([[0, -2, 3, 0], [1, -1, 4, 2], [1; 4]], &[1, 4, 2])
            .option(0, 0b0100)
            .option(4, 0b0010),
    ]
}

fn parts(t: TensorType) -> Vec<Recipe> {
    let x = |shape: &[i32]| tensor(t, shape);
    let axis = |number: i32| constant(&[], &[number]);
    vec![
        op(
            B::CONCATENATION,
            [x(&[1, 3, 2, 2]), random(t, &[1, 3, 2, 1]), x(&[1, 3, 2, 3])],
            x(&[1, 3, 2, 6]),
        )
        .option(0, -1),
        op(B::CONCATENATION, [x(&[1, 2, 3]), x(&[1, 4, 3])], x(&[1, 6, 3])).option(0, 1),
        op(B::PACK, [x(&[2, 3]), x(&[2, 3])], x(&[2, 2, 3])).option(0, 2).option(1, 0),
        op(B::PACK, [x(&[2, 3]), x(&[2, 3])], x(&[2, 3, 2])).option(0, 2).option(1, -1),
        op(B::UNPACK, [x(&[3, 2, 2])], x(&[3, 2])).also(x(&[3, 2])).option(0, 2).option(1, 1),
        op(B::SPLIT, [axis(-1), x(&[3, 4])], x(&[3, 2])).also(x(&[3, 2])).option(0, 2),
        op(B::SPLIT_V, [x(&[5, 3]), list(&[-1, 2]), axis(0)], x(&[3, 3]))
            .also(x(&[2, 3]))
            .option(0, 2),
    ]
}

fn margins(t: TensorType) -> Vec<Recipe> {
    let x = |shape: &[i32]| tensor(t, shape);
    let centred = |shape: &[i32]| x(shape).quantized(0.05, 0);
    let pairs = |values: &[i32]| constant(&[values.len() as i32 / 2, 2], values);
    let around = || pairs(&[0, 0, 2, 1, 0, 1, 0, 0]);
    let (blocks, spare) = (|| list(&[2, 3]), || pairs(&[1, 0, 1, 1]));
    vec![
        op(B::PAD, [x(&[1, 3, 2, 2]), around()], x(&[1, 6, 3, 2])),
        op(B::PAD, [x(&[3]), pairs(&[1, 2])], x(&[6])),
        op(B::PADV2, [x(&[2, 2, 2]), pairs(&[0, 1, 1, 0, 1, 1]), random(t, &[])], x(&[3, 3, 4])),
        op(B::MIRROR_PAD, [x(&[1, 3, 2, 2]), around()], x(&[1, 6, 3, 2])).option(0, 0u8),
        op(B::MIRROR_PAD, [x(&[3, 2]), pairs(&[1, 3, 2, 1])], x(&[7, 5])).option(0, 1u8),
        op(B::FILL, [list(&[2, 3]), x(&[])], x(&[2, 3])),
        op(B::ZEROS_LIKE, [centred(&[2, 3])], centred(&[2, 3])),
        op(
            B::SPACE_TO_BATCH_ND,
            [centred(&[1, 3, 4, 2]), blocks(), spare()],
            centred(&[6, 2, 2, 2]),
        ),
        op(B::BATCH_TO_SPACE_ND, [x(&[12, 2, 2, 1]), blocks(), spare()], x(&[2, 3, 4, 1])),
        op(B::BATCH_TO_SPACE_ND, [x(&[3, 2, 2]), list(&[3]), pairs(&[1, 0])], x(&[1, 5, 2])),
    ]
}

fn resizes(t: TensorType) -> Vec<Recipe> {
    let mut all = Vec::new();
    for (builtin, first_flag) in [(B::RESIZE_NEAREST_NEIGHBOR, 0), (B::RESIZE_BILINEAR, 2)] {
        for (corners, centres) in [(false, false), (true, false), (false, true)] {
            for ([batches, height, width, depth], size) in
                [([1, 3, 5, 2], [7, 3]), ([2, 7, 2, 1], [3, 4])]
            {
                let inputs = [tensor(t, &[batches, height, width, depth]), list(&size)];
                let resize = op(builtin, inputs, tensor(t, &[batches, size[0], size[1], depth]));
                all.push(resize.option(first_flag, corners).option(first_flag + 1, centres));
            }
        }
    }
    all
}

fn picks(t: TensorType) -> Vec<Recipe> {
    let x = |shape: &[i32]| tensor(t, shape).quantized(0.05, 0);
    let indices = |shape: &[i32]| tensor(Int32, shape).within(0.0, 2.0);
    vec![
        op(B::GATHER, [x(&[2, 3, 2]), indices(&[2, 2])], x(&[2, 2, 2, 2])).option(0, 1),
        op(B::GATHER, [x(&[2, 2, 3]), indices(&[2, 4])], x(&[2, 2, 4])).option(0, -1).option(1, 1),
        op(B::GATHER_ND, [x(&[3, 4, 2]), indices(&[5, 2])], x(&[5, 2])),
        op(B::EMBEDDING_LOOKUP, [indices(&[4]), x(&[3, 5])], x(&[4, 5])),
        op(
            B::EMBEDDING_LOOKUP,
            [indices(&[4]), random(Int8, &[3, 5]).quantized(0.05, 0)],
            x(&[4, 5]),
        ),
        op(
            B::DYNAMIC_UPDATE_SLICE,
            [x(&[4, 4]), x(&[2, 3]), indices(&[2]).within(-1.0, 3.0)],
            x(&[4, 4]),
        )
        .steps(3),
        op(B::SHAPE, [x(&[2, 3, 1])], tensor(Int32, &[3])).option(0, Int32.code()),
    ]
}
