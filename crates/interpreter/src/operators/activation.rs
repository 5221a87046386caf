//! Functions of one tensor, element by element. For int8 they become lookup tables.

use arenite_kernels::ops::elementwise::{self, values};
use arenite_kernels::ops::float;
use arenite_kernels::ops::number::Affine;
use arenite_kernels::ops::sigmoid::{Sigmoid8, Sigmoid16};
use arenite_kernels::ops::unary::{self, HardSwish, InverseRoot, Rectifier};
use arenite_kernels::{Clamp, Fault};
use arenite_model::Builtin;
use arenite_model::TensorType::{Float32, Int8, Int16};

use super::checks::{self, fixed_quantization, symmetric};
use super::declare::{kernels, lower_map, map};
use super::weighted;
use crate::compile::{Lowered, Lowering, Tensor};
use crate::kernel::Kernel;

kernels! {
    RectifierInt16 = 90, [Int16], |p: Rectifier, band| map(band, |x: i16| p.apply(x));
    LogisticInt16 = 91, [Int16], |p: Sigmoid16, band| map(band, |x| p.logistic(x));
    TanhInt16 = 92, [Int16], |p: Sigmoid16, band| map(band, |x| p.tanh(x));
    /// For inputs that can be negative, which a table could not report.
    RsqrtInt8 = 93, [Int8], |p: InverseRoot, band| band.each_run(|[input], output, _| {
        if !values(input).all(|x| p.accepts(x)) {
            return Err(Fault::Domain);
        }
        elementwise::map(input, output, |x| p.apply(x))
    });

    Relu = 94, [Float32], |p: Clamp, band| map(band, |x| p.float(x));
    LeakyRelu = 95, [Float32], |slope: f32, band| map(band, |x| float::leaky_relu(x, *slope));
    Logistic = 96, [Float32], |_: (), band| map(band, float::logistic);
    Tanh = 97, [Float32], |_: (), band| map(band, float::tanhf);
    Swish = 98, [Float32], |_: (), band| map(band, float::hard_swish);
    Elu = 99, [Float32], |_: (), band| map(band, float::elu);
    Abs = 100, [Float32], |_: (), band| map(band, f32::abs);
    Rsqrt = 101, [Float32], |_: (), band| map(band, |x| 1.0 / float::sqrtf(x));
    Sqrt = 102, [], |_: (), band| map(band, float::sqrtf);
    Square = 103, [], |_: (), band| map(band, |x: f32| x * x);
    Neg = 104, [], |_: (), band| map(band, |x: f32| -x);
    Exp = 105, [], |_: (), band| map(band, float::expf);
    Log = 106, [], |_: (), band| map(band, float::logf);
    Sin = 107, [], |_: (), band| map(band, float::sinf);
    Cos = 108, [], |_: (), band| map(band, float::cosf);
    Ceil = 109, [], |_: (), band| map(band, float::ceilf);
    Floor = 110, [], |_: (), band| map(band, float::floorf);
    Round = 111, [], |_: (), band| map(band, float::roundevenf);
}

/// An operator that runs only on `float32`, or the `float32` form of another.
pub(super) fn lower_float<K: Kernel<Params = ()>>(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::alike(cx, 1)?;
    input.require_type(Float32)?;
    lower_map::<K>(cx, &(), input, output)
}

/// The `int8` and `int16` forms of an operator that is a [`Rectifier`].
pub(super) fn lower_rectifier(
    cx: &mut Lowering<'_>,
    (input, output): &(Tensor<'_>, Tensor<'_>),
    rectifier: &dyn Fn(Affine, Affine) -> Rectifier,
) -> Lowered {
    input.wrong_type().unless(matches!(input.element(), Int8 | Int16))?;
    let rectifier = rectifier(input.affine()?, output.affine()?);
    match input.element() {
        Int8 => cx.table((input, output), &rectifier, |it| it.map(|p: Rectifier, x| p.apply(x))),
        _ => lower_map::<RectifierInt16>(cx, &rectifier, input, output),
    }
}

/// RELU or RELU6.
pub(super) fn lower_relu(cx: &mut Lowering<'_>) -> Lowered {
    let tensors @ (input, output) = &checks::alike(cx, 1)?;
    let clamp =
        weighted::clamp(if cx.operator.builtin() == Builtin::RELU { 1 } else { 3 }, output)?;
    match input.element() {
        Float32 => lower_map::<Relu>(cx, &clamp, input, output),
        _ => lower_rectifier(cx, tensors, &|from, to| Rectifier::new(from, to, 0.0, clamp)),
    }
}

pub(super) fn lower_leaky_relu(cx: &mut Lowering<'_>) -> Lowered {
    let tensors @ (input, output) = &checks::alike(cx, 1)?;
    let (slope, clamp) = (cx.options().get(0, 0.0f32), weighted::clamp(0, output)?);
    output.damaged("the operator's slope is not a number").unless(slope.is_finite())?;
    match input.element() {
        Float32 => lower_map::<LeakyRelu>(cx, &slope, input, output),
        _ => lower_rectifier(cx, tensors, &|from, to| Rectifier::new(from, to, slope, clamp)),
    }
}

pub(super) fn lower_abs(cx: &mut Lowering<'_>) -> Lowered {
    let tensors @ (input, output) = &checks::alike(cx, 1)?;
    let plain = !checks::has_scale(input) && !checks::has_scale(output);
    match input.element() {
        Float32 => lower_float::<Abs>(cx),
        Int16 if plain => {
            let unit = Affine { scale: 1.0, zero: 0 };
            lower_map::<RectifierInt16>(cx, &Rectifier::abs(unit, unit, Clamp::NONE), input, output)
        }
        _ => {
            let clamp = weighted::clamp(0, output)?;
            lower_rectifier(cx, tensors, &|from, to| Rectifier::abs(from, to, clamp))
        }
    }
}

/// Scales of `2^-12`, and up to `2^widest`, are taken as exact powers of two.
fn sigmoid_16(input: &Tensor<'_>, output: &Tensor<'_>, widest: i32) -> Lowered<Sigmoid16> {
    fixed_quantization(output, 32768.0, 0)?;
    let scale = symmetric(input)?.scale;
    let exponent =
        Sigmoid16::exponent_of(scale).filter(|exponent| (-12..=widest).contains(exponent));
    Ok(exponent.map_or(Sigmoid16::new(scale), Sigmoid16::power_of_two))
}

pub(super) fn lower_logistic(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::alike(cx, 1)?;
    match input.element() {
        Int8 => {
            let from = input.affine()?;
            fixed_quantization(output, 256.0, -128)?;
            cx.table((input, output), &from, |it| it.map_with(Sigmoid8::new, Sigmoid8::logistic))
        }
        Int16 => lower_map::<LogisticInt16>(cx, &sigmoid_16(input, output, -12)?, input, output),
        _ => lower_float::<Logistic>(cx),
    }
}

pub(super) fn lower_tanh(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::alike(cx, 1)?;
    match input.element() {
        Int8 => {
            let from = input.affine()?;
            fixed_quantization(output, 128.0, 0)?;
            cx.table((input, output), &from, |it| it.map_with(Sigmoid8::new, Sigmoid8::tanh))
        }
        Int16 => lower_map::<TanhInt16>(cx, &sigmoid_16(input, output, -11)?, input, output),
        _ => lower_float::<Tanh>(cx),
    }
}

pub(super) fn lower_hard_swish(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::alike(cx, 1)?;
    if input.element() != Int8 {
        return lower_float::<Swish>(cx);
    }
    cx.table((input, output), &[input.affine()?, output.affine()?], |entries| {
        entries.map_with(|[from, to]: [Affine; 2]| HardSwish::new(from, to), HardSwish::apply);
    })
}

pub(super) fn lower_elu(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::alike(cx, 1)?;
    if input.element() != Int8 {
        return lower_float::<Elu>(cx);
    }
    cx.table((input, output), &[input.affine()?, output.affine()?], |entries| {
        entries.map(|[from, to]: [Affine; 2], x| unary::elu(x, from, to));
    })
}

pub(super) fn lower_rsqrt(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::alike(cx, 1)?;
    if input.element() != Int8 {
        return lower_float::<Rsqrt>(cx);
    }
    let root = InverseRoot::new(input.affine()?, output.affine()?);
    if root.accepts(i8::MIN) {
        cx.table((input, output), &root, |it| it.map(|p: InverseRoot, x| p.apply(x)))
    } else {
        lower_map::<RsqrtInt8>(cx, &root, input, output)
    }
}
