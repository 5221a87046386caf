//! Operators with weights, windows or state.

use super::spec::{Recipe, Spec, USUAL, absent, bias_type, custom, list, op, random, tensor};
use crate::Builtin as B;
use crate::TensorType::{self, Float32, Int4, Int8, Int16};

const SAME: u8 = 0;
const VALID: u8 = 1;
const RELU: u8 = 1;
const WEIGHT_SCALE: f32 = 0.003;

pub(super) fn recipes() -> Vec<Recipe> {
    let families = [convolutions, dense, pools, lstms];
    let usual = USUAL.into_iter().flat_map(|t| families.map(|family| family(t))).flatten();
    usual.chain(svdfs()).chain(named()).collect()
}

fn weights(t: TensorType, shape: &[i32]) -> Spec {
    match t {
        Float32 => random(t, shape).within(-0.4, 0.4),
        _ => random(Int8, shape).quantized(WEIGHT_SCALE, 0),
    }
}

fn bias(t: TensorType, len: i32) -> Spec {
    let (scale, reach) = match t {
        Int8 => (0.047, 3e3),
        Int16 => (0.000_19, 7e5),
        _ => (1.0, 0.5),
    };
    random(bias_type(t), &[len]).quantized(scale * WEIGHT_SCALE, 0).within(-reach, reach)
}

fn convolutions(t: TensorType) -> Vec<Recipe> {
    let x = |shape: &[i32]| tensor(t, shape);
    let layer = |builtin, filter: Spec, channels, result: &[i32], padding: u8, stride: i32| {
        let inputs = [x(&[1, 5, 4, 4]), filter, bias(t, channels).per_channel(0)];
        op(builtin, inputs, x(result).wider(1.9))
            .option(0, padding)
            .option(1, stride)
            .option(2, stride)
    };
    let filter = |shape: &[i32], axis| weights(t, shape).per_channel(axis);
    let spread = [
        list(&[1, 6, 4, 3]),
        filter(&[3, 3, 3, 2], 0),
        x(&[1, 3, 2, 2]),
        bias(t, 3).per_channel(0),
    ];
    let mut all = vec![
        layer(B::CONV_2D, filter(&[3, 3, 3, 4], 0), 3, &[1, 3, 2, 3], SAME, 2).option(3, RELU),
        layer(B::CONV_2D, filter(&[2, 1, 1, 4], 0), 2, &[1, 5, 4, 2], VALID, 1),
        layer(B::CONV_2D, filter(&[4, 2, 2, 2], 0), 4, &[1, 3, 2, 4], VALID, 1)
            .option(4, 2)
            .option(5, 2),
        layer(B::DEPTHWISE_CONV_2D, filter(&[1, 3, 3, 4], 3), 4, &[1, 3, 2, 4], SAME, 2)
            .option(3, 1),
        layer(B::DEPTHWISE_CONV_2D, filter(&[1, 3, 3, 8], 3), 8, &[1, 3, 2, 8], VALID, 1)
            .option(3, 2),
        op(B::TRANSPOSE_CONV, spread, x(&[1, 6, 4, 3])).option(0, SAME).option(1, 2).option(2, 2),
    ];
    if t == Int8 {
        let narrow = random(Int4, &[3, 3, 3, 4]).quantized(WEIGHT_SCALE, 0).per_channel(0);
        all.push(layer(B::CONV_2D, narrow, 3, &[1, 3, 2, 3], VALID, 1));
    }
    all
}

fn dense(t: TensorType) -> Vec<Recipe> {
    let x = |shape: &[i32]| tensor(t, shape);
    vec![
        op(B::FULLY_CONNECTED, [x(&[2, 9]), weights(t, &[5, 9]), bias(t, 5)], x(&[2, 5]))
            .option(0, RELU),
        op(B::FULLY_CONNECTED, [x(&[1, 3, 2, 3]), weights(t, &[7, 18]), absent()], x(&[1, 7]))
            .option(0, 0u8),
        op(B::BATCH_MATMUL, [x(&[2, 3, 5]), x(&[2, 5, 2])], x(&[2, 3, 2]).wider(9.0))
            .option(0, false),
        op(B::BATCH_MATMUL, [x(&[2, 5, 3]), x(&[2, 5])], x(&[2, 3, 2]).wider(9.0))
            .option(0, true)
            .option(1, true),
    ]
}

fn pools(t: TensorType) -> Vec<Recipe> {
    let mut all = Vec::new();
    let kinds = [B::AVERAGE_POOL_2D, B::MAX_POOL_2D, B::L2_POOL_2D];
    for builtin in kinds.into_iter().take(if t == Float32 { 3 } else { 2 }) {
        for (padding, [height, width], result) in
            [(SAME, [3, 2], [1, 3, 2, 3]), (VALID, [5, 4], [1, 1, 1, 3])]
        {
            let pool =
                op(builtin, [tensor(t, &[1, 5, 4, 3])], tensor(t, &result)).option(0, padding);
            all.push(pool.option(1, 2).option(2, 2).option(3, width).option(4, height));
        }
    }
    all
}

fn lstms(t: TensorType) -> Vec<Recipe> {
    const TANH: u8 = 4;
    // The wide one has more units than any target computes at a time.
    let forms = [(2, 3, 4, false, 0.0f32), (2, 3, 4, true, 0.6), (1, 1, 70, false, 0.0)];
    let recipe = |(batches, frames, units, time_major, clip): (i32, i32, i32, bool, f32)| {
        let [outer, inner] = if time_major { [frames, batches] } else { [batches, frames] };
        let hidden = |shape: &[i32]| tensor(t, shape).wider(0.15);
        let cell = tensor(if t == Float32 { t } else { Int16 }, &[batches, units]);
        let inputs = [
            vec![tensor(t, &[outer, inner, 5])],
            vec![weights(t, &[units, 5]); 4],
            vec![weights(t, &[units, units]); 4],
            vec![absent(); 3],
            vec![bias(t, units); 4],
            vec![absent(); 2],
            vec![hidden(&[batches, units]).variable(), cell.quantized(1.0 / 2048.0, 0).variable()],
            vec![absent(); 4],
        ];
        let lstm =
            op(B::UNIDIRECTIONAL_SEQUENCE_LSTM, inputs.concat(), hidden(&[outer, inner, units]));
        lstm.option(0, TANH).option(1, clip).option(3, time_major).steps(2)
    };
    forms.into_iter().take(if t == Int8 { 3 } else { 2 }).map(recipe).collect()
}

fn svdfs() -> Vec<Recipe> {
    let forms = [(Int8, Int16, 3), (Int8, Int8, 3), (Float32, Float32, 3), (Int8, Int16, 35)];
    let recipe = |(t, state, units): (TensorType, TensorType, i32)| {
        let (state_scale, time_scale) =
            if state == Int16 { (0.001, 0.000_01) } else { (0.06, 0.003) };
        let time =
            if t == Float32 { weights(t, &[2 * units, 3]) } else { random(state, &[2 * units, 3]) };
        let inputs = [
            tensor(t, &[2, 7]),
            weights(t, &[2 * units, 7]),
            time.quantized(time_scale, 0),
            bias(t, units).quantized(state_scale * time_scale, 0),
            tensor(state, &[2, 6 * units]).quantized(state_scale, 0).variable(),
        ];
        op(B::SVDF, inputs, tensor(t, &[2, units]).wider(0.5)).option(0, 2).option(1, RELU).steps(4)
    };
    forms.map(recipe).into()
}

fn named() -> Vec<Recipe> {
    let (frame, history) = (tensor(Int8, &[1, 1, 2, 2]), tensor(Int8, &[1, 3, 2, 2]));
    let mut all =
        vec![custom("CIRCULAR_BUFFER", &[("cycles_max", 1.0)], [frame], history).steps(4)];
    // Only the regular kind may find too few boxes: TFLM leaves the spare places of the other unset.
    for (regular, threshold) in [(0.0, 0.3), (1.0, 0.3), (1.0, 0.93)] {
        let options = [
            ("max_detections", 5.0),
            ("max_classes_per_detection", 1.0),
            ("detections_per_class", 3.0),
            ("use_regular_nms", regular),
            ("nms_score_threshold", threshold),
            ("nms_iou_threshold", 0.375),
            ("num_classes", 2.0),
            ("y_scale", 10.0),
            ("x_scale", 9.0),
            ("h_scale", 5.0),
            ("w_scale", 4.5),
        ];
        let x = |shape: &[i32]| tensor(Float32, shape);
        let inputs = [
            x(&[1, 20, 4]).within(-1.5, 1.5),
            x(&[1, 20, 3]).within(0.0, 1.0),
            random(Float32, &[20, 4]).within(0.2, 0.8),
        ];
        let boxes = custom("TFLite_Detection_PostProcess", &options, inputs, x(&[1, 5, 4]));
        all.push(boxes.also(x(&[1, 5])).also(x(&[1, 5])).also(x(&[1])));
    }
    all
}
