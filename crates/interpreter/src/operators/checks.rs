//! Checks and shape arithmetic that many lowerings share.

use arenite_kernels::ops::number::Affine;
use arenite_model::{TensorType, limits::RANK};

pub(super) use crate::compile::MISMATCH;
use crate::compile::{Lowered, Lowering, Tensor};
use crate::problem::Refusal;
use crate::program::Window;

/// The scale and zero point, for kernels that take no zero point with `int16`.
pub(super) fn symmetric(tensor: &Tensor<'_>) -> Lowered<Affine> {
    let affine = tensor.affine()?;
    let usable = affine.zero == 0 || tensor.element() != TensorType::Int16;
    tensor.misquantized("an int16 tensor must have a zero point of 0").unless(usable)?;
    Ok(affine)
}

/// For an output whose quantization the kernel fixes. Scales may be a thousandth apart.
pub(super) fn fixed_quantization(tensor: &Tensor<'_>, steps_in_one: f32, zero: i32) -> Lowered {
    let affine = tensor.affine()?;
    let matches = affine.zero == zero && (affine.scale * steps_in_one - 1.0).abs() < 1e-3;
    tensor.misquantized("the operator prescribes another scale or zero point").unless(matches)
}

/// Some converters write a scale of 0 for a tensor that has none.
pub(super) fn has_scale(tensor: &Tensor<'_>) -> bool {
    tensor.quantization().scales().get(0).is_some_and(|scale| scale != 0.0)
}

/// For kernels that take wide integers as they are stored.
pub(super) fn unscaled(tensor: &Tensor<'_>) -> Lowered {
    let scaled =
        matches!(tensor.element(), TensorType::Int32 | TensorType::Int64) && has_scale(tensor);
    tensor.misquantized("the operator would ignore its scale").unless(!scaled)
}

/// For operators that pass stored values through: `output` must mean the same by them as `input`.
pub(super) fn same_meaning(input: &Tensor<'_>, output: &Tensor<'_>) -> Lowered {
    output.require_type(input.element())?;
    input.wrong_type().unless(input.element().bits() >= 8)?;
    if input.element() == TensorType::Float32 || !has_scale(input) || !has_scale(output) {
        return Ok(());
    }
    let same = input.elements() == 0 || input.affine()? == output.affine()?;
    output
        .misquantized("it is not quantized as its input is, and the operator does not rescale")
        .unless(same)
}

/// The first input and the one output of an operator that has `inputs` inputs.
pub(super) fn ends<'a>(cx: &Lowering<'a>, inputs: usize) -> Lowered<(Tensor<'a>, Tensor<'a>)> {
    cx.arity(inputs..=inputs, 1)?;
    Ok((cx.input(0)?, cx.output(0)?))
}

/// The same, for an operator that only moves values.
pub(super) fn moved<'a>(cx: &Lowering<'a>, inputs: usize) -> Lowered<(Tensor<'a>, Tensor<'a>)> {
    let (input, output) = ends(cx, inputs)?;
    same_meaning(&input, &output)?;
    Ok((input, output))
}

/// The same, for an operator that keeps the type and the shape.
pub(super) fn alike<'a>(cx: &Lowering<'a>, inputs: usize) -> Lowered<(Tensor<'a>, Tensor<'a>)> {
    let (input, output) = ends(cx, inputs)?;
    output.require_type(input.element())?;
    require_squeezed(&output, input.shape().iter().copied())?;
    Ok((input, output))
}

/// Requires `sizes`, apart from axes of length 1, which converters do not always agree on.
pub(super) fn require_squeezed(
    tensor: &Tensor<'_>,
    sizes: impl IntoIterator<Item = u32>,
) -> Lowered {
    fn compare(tensor: &Tensor<'_>, sizes: &mut dyn Iterator<Item = u32>) -> Lowered {
        let own = tensor.shape();
        let own = own.iter().copied().filter(|&size| size != 1);
        tensor.damaged(MISMATCH).unless(own.eq(sizes.filter(|&size| size != 1)))
    }
    compare(tensor, &mut sizes.into_iter())
}

/// The bytes of one element.
pub(super) fn width(tensor: &Tensor<'_>) -> u32 {
    tensor.element().bits() as u32 / 8
}

/// The bytes of one element of a tensor of positions.
pub(super) fn index_width(tensor: &Tensor<'_>) -> Lowered<u8> {
    tensor
        .wrong_type()
        .unless(matches!(tensor.element(), TensorType::Int32 | TensorType::Int64))?;
    Ok(width(tensor) as u8)
}

/// The number of elements in some of one tensor's axes.
pub(super) fn count(sizes: &[u32]) -> u32 {
    sizes.iter().fold(1, |count, &size| count.wrapping_mul(size))
}

/// The elements before `axis`, along it, and after it.
pub(super) fn around(shape: &[u32], axis: usize) -> [u32; 3] {
    [shape.get(..axis), shape.get(axis..=axis), shape.get(axis + 1..)]
        .map(|sizes| count(sizes.unwrap_or_default()))
}

/// The elements from one step to the next along each axis.
pub(super) fn strides(shape: &[u32]) -> [i32; RANK] {
    core::array::from_fn(|axis| around(shape, axis)[2] as i32)
}

/// An axis of a tensor of `rank`, where a negative one counts from the end.
pub(super) fn axis(number: i64, rank: usize) -> Lowered<usize> {
    let axis = usize::try_from(if number < 0 { number + rank as i64 } else { number }).ok();
    axis.filter(|&axis| axis < rank)
        .ok_or(Refusal::damaged("it names an axis that its tensor lacks"))
}

/// The axis that a constant with one value names.
pub(super) fn axis_in(tensor: &Tensor<'_>, rank: usize) -> Lowered<usize> {
    let [number] = list(tensor, 1)?;
    axis(number, rank)
}

/// The set of axes that a constant names, as bits.
pub(super) fn axes_in(tensor: &Tensor<'_>, rank: usize) -> Lowered<u32> {
    tensor.form("it lists more than 64 axes").unless(tensor.elements() <= 64)?;
    tensor.integers()?.try_fold(0, |set, number| Ok(set | 1 << axis(number, rank)?))
}

/// The values of a constant that has exactly `len`, and then zeros.
pub(super) fn list<const N: usize>(tensor: &Tensor<'_>, len: usize) -> Lowered<[i64; N]> {
    let mut values = tensor.integers()?;
    tensor.damaged("it has the wrong number of values").unless(values.len() == len && len <= N)?;
    Ok(core::array::from_fn(|_| values.next().unwrap_or(0)))
}

/// Where a constant states the sizes of an output again, they must be the same. Sizes that the model
/// computes are taken from the output, as TFLM takes them.
pub(super) fn restates(tensor: &Tensor<'_>, sizes: &[u32]) -> Lowered {
    let agrees = tensor.constant().is_none()
        || tensor.integers()?.eq(sizes.iter().map(|&size| i64::from(size)));
    tensor.damaged("it states another shape than the output has").unless(agrees)
}

/// The most rows, no finer than the tensor's own, that each hold whole `blocks`.
pub(super) fn rows_of_blocks(tensor: &Tensor<'_>, blocks: u32) -> u32 {
    arenite_kernels::ops::gcd(tensor.rows(), blocks)
}

/// The axis whose steps serve as rows: the outermost longer than 1, if it is not the only such.
pub(super) fn row_axis(sizes: impl IntoIterator<Item = u32>) -> Option<usize> {
    let mut long = sizes.into_iter().enumerate().filter(|&(_, size)| size != 1);
    long.next().filter(|_| long.next().is_some()).map(|(axis, _)| axis)
}

/// The narrowest window, moving by `ratio`, that holds the first and last row that each of `rows`
/// reads from an input of `input_rows`.
pub(super) fn fit_window(
    rows: u32,
    input_rows: u32,
    ratio: (u32, u32),
    reads: &dyn Fn(u32) -> [u32; 2],
) -> Window {
    /// Fitting looks at every row, so this keeps loading quick.
    const MOST_ROWS: u32 = 4096;
    let everything = Window::scaled(input_rows, (0, 1), 0, input_rows);
    if rows > MOST_ROWS {
        return everything;
    }
    let (step, unit) = (i64::from(ratio.0), i64::from(ratio.1.max(1)));
    let latest = |row| (i64::from(reads(row)[0]) + 1) * unit - 1 - i64::from(row) * step;
    let shift = (0..rows).map(latest).min().unwrap_or(0);
    let needed =
        |row| i64::from(reads(row)[1]) + 1 - (i64::from(row) * step + shift).div_euclid(unit);
    match (shift.try_into(), (0..rows).map(needed).max().unwrap_or(1).try_into()) {
        (Ok(shift), Ok(extent)) => {
            Window::scaled(input_rows, (ratio.0, unit as u32), shift, extent)
        }
        _ => everything,
    }
}

/// The sizes of `shape`, with `size` along `axis`.
pub(super) fn replaced(shape: &[u32], axis: usize, size: u32) -> impl Iterator<Item = u32> {
    shape.iter().enumerate().map(move |(other, &own)| if other == axis { size } else { own })
}

/// The one scale of weights, whose zero point no kernel applies.
pub(super) fn weight_scale(weights: &Tensor<'_>) -> Lowered<f32> {
    let affine = weights.affine()?;
    weights.misquantized("weights must have a zero point of 0").unless(affine.zero == 0)?;
    Ok(affine.scale)
}

/// Checks the weights of a hybrid layer: one scale, or one for each index of `axis`. The first
/// converters marked their signed bytes as `uint8`.
pub(super) fn hybrid_scales(weights: &Tensor<'_>, axis: usize) -> Lowered {
    weights
        .wrong_type()
        .unless(matches!(weights.element(), TensorType::Int8 | TensorType::Uint8))?;
    let (quantization, channels) = (weights.quantization(), around(&weights.shape(), axis)[1]);
    let (scales, along) = (quantization.scales(), quantization.dimension() as usize == axis);
    weights
        .misquantized("it has neither one scale nor one for each output channel")
        .unless(scales.len() == 1 || scales.len() == channels as usize && along)?;
    weights
        .misquantized("a scale is negative or not finite")
        .unless(scales.iter().all(|scale| scale.to_bits() < f32::INFINITY.to_bits()))?;
    weights
        .misquantized("weights must have a zero point of 0")
        .unless(quantization.zero_points().iter().all(|zero| zero == 0))
}

/// The one scale of such weights.
pub(super) fn hybrid_scale(weights: &Tensor<'_>) -> Lowered<f32> {
    hybrid_scales(weights, 0)?;
    let scales = weights.quantization().scales();
    let scale = scales.get(0).filter(|_| scales.len() == 1);
    scale.ok_or(weights.misquantized("it has a scale for each channel"))
}
