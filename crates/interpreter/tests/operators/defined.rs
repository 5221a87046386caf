//! Answers from an operator's definition, where TFLM refuses the model or gets it wrong.

use arenite_interpreter::Error;
use arenite_kernels::Fault;
use arenite_testkit::TensorType::{Bool, Float32, Int8, Int16, Int32, Int64, Uint8, Uint32};
use arenite_testkit::catalog::{Recipe, Spec, absent, constant, custom, list, op, tensor};
use arenite_testkit::{Builtin as B, Element, values_of};

fn answer<T: Element>(recipe: Recipe) -> Vec<T> {
    crate::run(recipe).unwrap().iter().flat_map(|bytes| values_of::<T>(bytes)).collect()
}

fn fault(recipe: Recipe) -> Option<Fault> {
    match crate::run(recipe) {
        Err(Error::Kernel { fault, .. }) => Some(fault),
        _ => None,
    }
}

/// Whole numbers, stored with a zero point of 10.
fn numbers(shape: &[i32], values: &[i8]) -> Spec {
    constant(shape, &values.iter().map(|value| value + 10).collect::<Vec<_>>()).quantized(1.0, 10)
}

/// An output that stores whole numbers as they are.
fn plain(shape: &[i32]) -> Spec {
    tensor(Int8, shape).quantized(1.0, 0)
}

fn counting(shape: &[i32]) -> Spec {
    constant(shape, &(0..shape.iter().product()).collect::<Vec<i32>>())
}

#[test]
fn an_int32_sum_has_its_activation() {
    let sum = op(B::ADD, [list(&[-9, 2, 70_000]), list(&[1])], tensor(Int32, &[3]));
    assert_eq!(answer::<i32>(sum.clone().option(0, 1u8)), [0, 3, 70_001]);
    assert_eq!(answer::<i32>(sum.option(0, 3u8)), [0, 3, 6]);
}

#[test]
fn sums_take_the_zero_point_off_each_term_once() {
    let terms = [numbers(&[2], &[1, -7]), numbers(&[2], &[20, 3])];
    assert_eq!(answer::<i8>(op(B::ADD_N, terms, plain(&[2]))), [21, -4]);
    let running = op(B::CUMSUM, [numbers(&[3], &[1, 2, -9]), list(&[0])], plain(&[3]));
    assert_eq!(answer::<i8>(running), [1, 3, -6]);
}

#[test]
fn a_long_running_sum_does_not_overflow() {
    let sums = tensor(Int8, &[100]).quantized(100.0, 0);
    let running = op(B::CUMSUM, [numbers(&[100], &[100; 100]), list(&[0])], sums);
    assert_eq!(answer::<i8>(running), (1..=100).collect::<Vec<_>>());
}

#[test]
fn int16_layers_take_an_int32_bias() {
    let image = || constant(&[1, 1, 2, 1], &[100i16, -200]).quantized(1.0, 0);
    let (filter, bias) =
        (|| constant(&[1, 1, 1, 1], &[3i8]).quantized(1.0, 0), || list(&[5]).quantized(1.0, 0));
    let result = || tensor(Int16, &[1, 1, 2, 1]).quantized(1.0, 0);
    let depthwise = op(B::DEPTHWISE_CONV_2D, [image(), filter(), bias()], result()).option(3, 1);
    let transposed =
        op(B::TRANSPOSE_CONV, [list(&[1, 1, 2, 1]), filter(), image(), bias()], result());
    for layer in [depthwise, transposed] {
        assert_eq!(answer::<i16>(layer.option(1, 1).option(2, 1)), [305, -595]);
    }
}

#[test]
fn a_bias_may_be_left_out() {
    let inputs = [
        numbers(&[1, 1, 2, 1], &[4, -5]),
        constant(&[1, 1, 1, 1], &[3i8]).quantized(1.0, 0),
        absent(),
    ];
    let depthwise = op(B::DEPTHWISE_CONV_2D, inputs, plain(&[1, 1, 2, 1]));
    assert_eq!(answer::<i8>(depthwise.option(1, 1).option(2, 1).option(3, 1)), [12, -15]);

    // Each input gives the feature 11, which weighs 1 when new and then 10.
    let pair = |values: [f32; 2]| constant(&[1, 2], &values);
    let inputs = [
        pair([1.0, 2.0]),
        pair([3.0, 4.0]),
        pair([10.0, 1.0]),
        absent(),
        tensor(Float32, &[1, 2]).variable(),
    ];
    let svdf = op(B::SVDF, inputs, tensor(Float32, &[1, 1])).option(0, 1).steps(2);
    assert_eq!(answer::<f32>(svdf), [11.0, 121.0]);
}

#[test]
fn comparisons_are_of_real_values() {
    let inputs = [
        constant(&[3], &[199i16, 200, 201]).quantized(0.001, 0),
        constant(&[], &[100i16]).quantized(0.002, 0),
    ];
    assert_eq!(answer::<bool>(op(B::GREATER, inputs, tensor(Bool, &[3]))), [false, false, true]);
    let inputs = [
        constant(&[3], &[-127i8, 2, 127]).quantized(1e6, 0),
        constant(&[], &[1i8]).quantized(2e6, 0),
    ];
    assert_eq!(answer::<bool>(op(B::LESS_EQUAL, inputs, tensor(Bool, &[3]))), [true, true, false]);
}

#[test]
fn relu6_rescales() {
    let halves = tensor(Int8, &[3]).quantized(0.5, -100);
    assert_eq!(answer::<i8>(op(B::RELU6, [numbers(&[3], &[-2, 3, 9])], halves)), [-100, -94, -88]);
}

#[test]
fn zero_is_the_zero_point() {
    let like = |shape| tensor(Int8, shape).quantized(1.0, 10);
    assert_eq!(answer::<i8>(op(B::ZEROS_LIKE, [numbers(&[2], &[1, 2])], like(&[2]))), [10, 10]);
    let inputs = [numbers(&[1, 3, 1], &[1, 2, 3]), list(&[2]), constant(&[1, 2], &[1, 0])];
    assert_eq!(answer::<i8>(op(B::SPACE_TO_BATCH_ND, inputs, like(&[2, 2, 1]))), [10, 12, 11, 13]);
}

#[test]
fn a_tiny_quotient_is_zero() {
    let inputs = [numbers(&[3], &[1, -1, 0]), numbers(&[3], &[100, 100, -1])];
    assert_eq!(answer::<i8>(op(B::DIV, inputs, plain(&[3]))), [0, 0, 0]);
}

#[test]
fn strided_slices_take_offsets_an_ellipsis_and_new_axes() {
    let slice = |[begin, end]: [&[i32]; 2], shape| {
        let inputs = [counting(&[2, 2, 3]), list(begin), list(end), list(&vec![1; begin.len()])];
        op(B::STRIDED_SLICE, inputs, tensor(Int32, shape))
    };
    assert_eq!(answer::<i32>(slice([&[1, 0, 1], &[1, 1, 2]], &[1, 1, 2]).option(5, true)), [7, 8]);
    // x[..., 2, None]
    let last = slice([&[0, 2, 0], &[0, 3, 0]], &[2, 2, 1])
        .option(2, 0b001)
        .option(4, 0b010)
        .option(3, 0b100);
    assert_eq!(answer::<i32>(last), [2, 5, 8, 11]);
    // x[None, 1:]
    assert_eq!(
        answer::<i32>(slice([&[0, 1], &[0, 2]], &[1, 1, 2, 3]).option(3, 0b01)),
        [6, 7, 8, 9, 10, 11]
    );
}

#[test]
fn a_slice_starts_where_the_model_says() {
    let slice = |start| {
        let inputs = [counting(&[3, 4]), tensor(Int64, &[2]).within(start, start), list(&[2, 2])];
        op(B::SLICE, inputs, tensor(Int32, &[2, 2]))
    };
    assert_eq!(answer::<i32>(slice(1.0)), [5, 6, 9, 10]);
    assert_eq!([-1.0, 2.0].map(|start| fault(slice(start))), [Some(Fault::Index); 2]);
}

#[test]
fn values_outside_a_domain_are_errors() {
    for index in [-1, 3] {
        let gather = op(B::GATHER, [counting(&[3, 2]), list(&[0, index])], tensor(Int32, &[2, 2]));
        assert_eq!(fault(gather), Some(Fault::Index));
    }
    // Its flat position would lie inside the table.
    let corner = op(B::GATHER_ND, [counting(&[3, 2]), list(&[0, 2])], tensor(Int32, &[]));
    assert_eq!(fault(corner), Some(Fault::Index));
    for undefined in [
        op(B::DIV, [list(&[4, 4]), list(&[2, 0])], tensor(Int32, &[2])),
        op(B::DIV, [numbers(&[1], &[4]), numbers(&[1], &[0])], plain(&[1])),
        op(B::RSQRT, [numbers(&[2], &[4, -1])], plain(&[2])),
        op(B::BROADCAST_ARGS, [list(&[2]), list(&[3])], tensor(Int32, &[1])),
    ] {
        assert_eq!(fault(undefined), Some(Fault::Domain));
    }
}

#[test]
fn types_that_tflm_lacks() {
    let reals = || constant(&[3], &[-1.5f32, 0.0, 300.0]);
    assert_eq!(
        answer::<u8>(op(B::QUANTIZE, [reals()], tensor(Uint8, &[3]).quantized(1.0, 128))),
        [126, 128, 255]
    );
    assert_eq!(answer::<bool>(op(B::CAST, [reals()], tensor(Bool, &[3]))), [true, false, true]);
    assert_eq!(answer::<i64>(op(B::CAST, [reals()], tensor(Int64, &[3]))), [-1, 0, 300]);
    let unsigned = op(B::CAST, [list(&[-1, 7])], tensor(Uint32, &[2]));
    assert_eq!(answer::<u32>(unsigned), [u32::MAX, 7]);
    assert_eq!(answer::<i64>(op(B::ARG_MAX, [reals(), list(&[0])], tensor(Int64, &[]))), [2]);
    let wide = [constant(&[2, 2], &[-5i16, 700, -3, -900]), list(&[0])];
    assert_eq!(answer::<i16>(op(B::REDUCE_MAX, wide, tensor(Int16, &[2]))), [-3, 700]);
    // 1 and -5 in half precision.
    let halves = constant(&[2], &[0x3c00i16, -0x3b00]).as_float16();
    assert_eq!(answer::<f32>(op(B::DEQUANTIZE, [halves], tensor(Float32, &[2]))), [1.0, -5.0]);
}

#[test]
fn a_scale_of_zero_is_none() {
    let sizes = |values| list(values).quantized(0.0, 0);
    let result = || tensor(Int32, &[2]).quantized(0.0, 0);
    assert_eq!(answer::<i32>(op(B::MUL, [sizes(&[2, 3]), sizes(&[4])], result())), [8, 12]);
    assert_eq!(answer::<i32>(op(B::PACK, [sizes(&[2]), sizes(&[4])], result())), [2, 4]);
}

#[test]
fn empty_tensors_pass_through() {
    let parts = [counting(&[2, 0]), counting(&[2, 2])];
    assert_eq!(
        answer::<i32>(op(B::CONCATENATION, parts, tensor(Int32, &[2, 2])).option(0, 1)),
        [0, 1, 2, 3]
    );
    let padded =
        op(B::PAD, [counting(&[0, 2]), constant(&[2, 2], &[1, 1, 0, 0])], tensor(Int32, &[2, 2]));
    assert_eq!(answer::<i32>(padded), [0; 4]);
    let sums = op(B::SUM, [constant::<f32>(&[2, 0], &[]), list(&[1])], tensor(Float32, &[2]));
    assert_eq!(answer::<f32>(sums), [0.0; 2]);
}

#[test]
fn a_detection_can_have_several_classes() {
    let scales = ["y_scale", "x_scale", "h_scale", "w_scale"].map(|key| (key, 1.0));
    let counts = ["max_detections", "max_classes_per_detection"].map(|key| (key, 2.0));
    let rest = [("num_classes", 3.0), ("nms_score_threshold", 0.1), ("nms_iou_threshold", 0.5)];
    // The third box covers the first, and loses to it.
    let inputs = [
        constant(&[1, 3, 4], &[0.0f32; 12]),
        constant(&[1, 3, 3], &[0.25f32, 0.0, 0.75, 0.5, 1.0, 0.0, 0.625, 0.0, 0.0]),
        constant(&[3, 4], &[1.0f32, 1.0, 2.0, 2.0, 5.0, 5.0, 2.0, 2.0, 1.0, 1.25, 2.0, 2.0]),
    ];
    let result = |shape| tensor(Float32, shape);
    let boxes = custom(
        "TFLite_Detection_PostProcess",
        &[&scales[..], &counts, &rest].concat(),
        inputs,
        result(&[1, 4, 4]),
    );
    let found = answer::<f32>(boxes.also(result(&[1, 4])).also(result(&[1, 4])).also(result(&[1])));
    let (far, near) = ([4.0, 4.0, 6.0, 6.0], [0.0, 0.0, 2.0, 2.0]);
    let (classes, scores) = ([1.0, 0.0, 2.0, 0.0], [1.0, 0.5, 0.75, 0.25]);
    assert_eq!(found[..24], [far, far, near, near, classes, scores].concat());
    assert_eq!(found[24..], [2.0]);
}

#[test]
fn int16_functions_are_the_nearest_step_to_the_real_ones() {
    let of = |builtin, values: &[i16]| {
        let steps = constant(&[3], values).quantized(0.001, 0);
        answer::<i16>(op(builtin, [steps], tensor(Int16, &[3]).quantized(0.001, 0)))
    };
    assert_eq!(of(B::EXP, &[1000, -2000, 9000]), [2718, 135, 32767]);
    assert_eq!(of(B::LOG, &[2000, 100, -5]), [693, -2303, -32768]);
    assert_eq!(of(B::GELU, &[1000, -1000, 0]), [841, -159, 0]);
    assert_eq!(of(B::RSQRT, &[4000, 10, 0]), [500, 10000, 32767]);
}

#[test]
fn integers_that_have_no_result_end_the_inference() {
    let pair = |builtin, b| op(builtin, [list(&[4]), list(&[b])], tensor(Int32, &[1]));
    let range = op(B::RANGE, [list(&[0]), list(&[5]), list(&[1])], tensor(Int32, &[4]));
    for recipe in [pair(B::FLOOR_DIV, 0), pair(B::FLOOR_MOD, 0), pair(B::POW, -1), range] {
        assert_eq!(fault(recipe), Some(Fault::Domain));
    }
}

#[test]
fn the_scale_of_zeros_does_not_matter() {
    let layer = |bias| {
        let weights = constant(&[1, 1], &[3i8]).quantized(1.0, 0);
        let inputs = [numbers(&[1, 1], &[5]), weights, list(&[bias]).quantized(40.0, 0)];
        op(B::FULLY_CONNECTED, inputs, plain(&[1, 1]))
    };
    assert_eq!(answer::<i8>(layer(0)), [15]);
    assert!(matches!(crate::run(layer(1)), Err(Error::Unsupported { .. })));
    let sum = |stored: i8| {
        op(B::ADD, [numbers(&[1], &[5]), constant(&[1], &[stored]).quantized(0.0, 0)], plain(&[1]))
    };
    assert_eq!(answer::<i8>(sum(0)), [5]);
    assert!(matches!(crate::run(sum(1)), Err(Error::Unsupported { .. })));
}

#[test]
fn a_transposed_convolution_with_a_huge_stride_is_refused_or_runs() {
    let spread = |width: i32| {
        let (shape, stride) = ([1, 1, (width - 1) * 32_766 + 1, 1], 32_766);
        let weights = constant(&[1; 4], &[3i8]).quantized(1.0, 0);
        let inputs = [list(&shape), weights, numbers(&[1, 1, width, 1], &vec![5; width as usize])];
        op(B::TRANSPOSE_CONV, inputs, plain(&shape)).option(0, 1u8).option(1, stride).option(2, 1)
    };
    assert_eq!(answer::<i8>(spread(1)), [15]);
    crate::refused::assert_refused(
        arenite_interpreter::ProblemKind::Limit,
        [(spread(2), "stride")],
    );
}

#[test]
fn floats_at_their_extremes_saturate() {
    let extremes = || constant(&[4], &[f32::INFINITY, 1e12, -3e38, f32::NAN]);
    assert_eq!(answer::<i8>(op(B::QUANTIZE, [extremes()], plain(&[4]))), [127, 127, -128, -128]);
    let rectified = answer::<f32>(op(B::RELU, [extremes()], tensor(Float32, &[4])));
    assert!(rectified[..3] == [f32::MAX, 1e12, 0.0] && rectified[3].is_nan());
}

#[test]
fn a_long_stretch_ends_at_the_last_pixel() {
    let image = constant(&[1, 1, 7, 1], &[0i8, 0, 0, 0, 0, 0, -63]).quantized(1.0, 0);
    let stretched = op(B::RESIZE_BILINEAR, [image, list(&[1, 300])], plain(&[1, 1, 300, 1]));
    assert_eq!(answer::<i8>(stretched)[298..], [-63, -63]);
}

/// These are LiteRT's answers. With the product of the scales in `f32`, each would be one less.
#[test]
fn a_uint8_layer_multiplies_its_scales_in_double_precision() {
    let (unit, weight) = (0.023_528_477, 0.009_485_664);
    let inputs = [
        constant(&[1; 4], &[0u8]).quantized(unit, 0),
        constant(&[2, 1, 1, 1], &[0u8; 2]).quantized(weight, 0),
        list(&[350_492_489, 397_105_300]).quantized(unit * weight, 0),
    ];
    let layer = op(B::CONV_2D, inputs, tensor(Uint8, &[1, 1, 1, 2]).quantized(400.123, 0));
    assert_eq!(answer::<u8>(layer.option(1, 1).option(2, 1)), [196, 222]);
}
