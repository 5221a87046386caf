//! `Reference` itself, against answers worked out on paper.

use arenite_kernels::{AddSpec, Arithmetic, Axis, Backend, Clamp, Constants, ConvJob, ConvSpec};
use arenite_kernels::{
    DenseJob, DenseSpec, PoolJob, PoolSpec, Precision, Reference, Rows, RowsMut,
};
use bytemuck::cast_slice;

#[test]
fn padding_stands_for_the_zero_point() {
    let arithmetic =
        Arithmetic::new(Precision::Int8, false).with_input(1.0, 10).with_output(1.0, -1);
    let spec = ConvSpec::new(Axis::same(1, 1, 1), Axis::same(3, 3, 1), [1, 1], arithmetic);
    let constants = Constants::new(&[1, 2, 3], cast_slice(&[4]), cast_slice(&[0.5f32]));
    let mut output = [0; 3];
    let (from, to) = (Rows::whole(&[11, 12, 13], 1), RowsMut::whole(&mut output, 1));
    Reference.conv_int8(ConvJob::new(&spec, constants, &[], from, to, &mut [])).unwrap();
    // The sums are 12, 18 and 12.
    assert_eq!(output, [5, 8, 5]);
}

#[test]
fn a_transposed_convolution_overlaps_its_taps() {
    let x = Axis::new(2, 5, 3, 2);
    let spec =
        ConvSpec::new(Axis::same(1, 1, 1), x, [1, 1], Arithmetic::new(Precision::Int8, false));
    let (constants, mut output) = (Constants::new(&[1, 2, 3], &[], cast_slice(&[1f32])), [0; 5]);
    let (from, to) = (Rows::whole(&[1, 10], 1), RowsMut::whole(&mut output, 1));
    Reference.transposed_conv_int8(ConvJob::new(&spec, constants, &[], from, to, &mut [])).unwrap();
    assert_eq!(output, [1, 2, 13, 20, 30]);
}

#[test]
fn nibbles_are_signed_and_start_low() {
    let arithmetic = Arithmetic::new(Precision::Int8Weights4, false).with_weight_zero_point(1);
    let spec = DenseSpec::new(1, 3, 1, arithmetic);
    let (constants, mut output) = (Constants::new(&[0xf7, 0x08], &[], cast_slice(&[1f32])), [0]);
    Reference
        .dense_int8(DenseJob::new(&spec, constants, &[], &[10, 2, 1], &mut output, &mut []))
        .unwrap();
    assert_eq!(output, [60 - 4 - 9]);
}

#[test]
fn means_skip_padding_and_round_away_from_zero() {
    let spec = PoolSpec::new(Axis::same(1, 1, 1), Axis::same(5, 2, 2), 1, Clamp::INT8);
    let mut output = [0; 3];
    let (from, to) =
        (Rows::whole(cast_slice(&[1i8, 2, -1, -2, 7]), 1), RowsMut::whole(&mut output, 1));
    Reference.average_pool_int8(PoolJob::new(&spec, from, to)).unwrap();
    assert_eq!(cast_slice::<u8, i8>(&output), [2, -2, 7]);
}

#[test]
fn sums_and_differences_are_rescaled() {
    let (scales, zero_points) = ([0.5, 0.25, 1.0], [1, -2, 3]);
    assert_eq!(AddSpec::add(1, scales, zero_points, Clamp::INT8).apply(11, 4), 3 + 7);
    assert_eq!(AddSpec::sub(1, scales, zero_points, Clamp::INT8).apply(11, 4), 3 + 4);
    assert_eq!((size_of::<ConvSpec>(), size_of::<DenseSpec>()), (56, 28));
}
