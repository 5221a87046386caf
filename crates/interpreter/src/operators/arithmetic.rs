//! Arithmetic on two tensors, element by element.

use core::cell::Cell;

use arenite_kernels::ops::binary::{Pairing, Prelu, Product, SquaredDifference};
use arenite_kernels::ops::float;
use arenite_kernels::ops::number::{Affine, greater, lesser};
use arenite_kernels::{AddJob, AddSpec, Clamp, Fault, Shortcut};
use arenite_model::Builtin;
use arenite_model::TensorType::{Float32, Int8, Int16, Int32, Int64};

use super::broadcast::{self, Spread, lower, lower_int8, zip};
use super::checks::{self, symmetric};
use super::declare::kernels;
use super::weighted;
use crate::compile::{Lowered, Lowering, Tensor};
use crate::kernel::{Band, Kernel};

kernels! {
    AddInt8 = 50, [Int8], |p: Spread<AddSpec>, band, backend| {
        add(band, p, 1, |job| backend.add_int8(job))
    };
    AddInt16 = 51, [Int16], |p: Spread<AddSpec>, band, backend| {
        add(band, p, 2, |job| backend.add_int16(job))
    };
    AddInt32 = 52, [Int32], |p: Spread<Clamp>, band| {
        zip(band, p, |clamp, a: i32, b| limit(clamp, a.wrapping_add(b)))
    };
    AddFloat = 53, [Float32], |p: Spread<Clamp>, band| {
        zip(band, p, |clamp, a: f32, b: f32| clamp.float(a + b))
    };
    SubInt32 = 54, [Int32], |p: Spread<Clamp>, band| {
        zip(band, p, |clamp, a: i32, b| limit(clamp, a.wrapping_sub(b)))
    };
    SubFloat = 55, [Float32], |p: Spread<Clamp>, band| {
        zip(band, p, |clamp, a: f32, b: f32| clamp.float(a - b))
    };

    MulInt8 = 56, [Int8], |p: Spread<Product>, band, backend| {
        broadcast::run(band, &p.list, ([1, 1], 1), &|inputs, output| {
            backend.combine_int8(Pairing::Mul(p.head), inputs, output)
        })
    };
    MulInt16 = 57, [Int16], |p: Spread<Product>, band| zip(band, p, Product::mul::<i16, i16>);
    MulInt32 = 58, [Int32], |p: Spread<Clamp>, band| {
        zip(band, p, |clamp, a: i32, b| limit(clamp, a.wrapping_mul(b)))
    };
    MulFloat = 59, [Float32], |p: Spread<Clamp>, band| {
        zip(band, p, |clamp, a: f32, b: f32| clamp.float(a * b))
    };

    DivInt8 = 60, [Int8], |p: Spread<Product>, band| divide(band, p, Product::div);
    DivInt32 = 61, [Int32], |p: Spread<Clamp>, band| {
        divide(band, p, |clamp, a: i32, b| (b != 0).then(|| limit(clamp, a.wrapping_div(b))))
    };
    DivFloat = 62, [Float32], |p: Spread<Clamp>, band| {
        zip(band, p, |clamp, a: f32, b: f32| clamp.float(a / b))
    };
    FloorDiv = 63, [], |p: Spread<()>, band| zip(band, p, |(), a, b| float::floor_div(a, b));
    FloorMod = 64, [], |p: Spread<()>, band| zip(band, p, |(), a, b| float::floor_mod(a, b));
    FloorDivInt32 = 230, [Int32], |p: Spread<()>, band| {
        divide(band, p, |(), a, b| floored(a, b).map(|(quotient, _)| quotient))
    };
    FloorModInt32 = 231, [Int32], |p: Spread<()>, band| {
        divide(band, p, |(), a, b| floored(a, b).map(|(_, remainder)| remainder))
    };
    Pow = 232, [Float32], |p: Spread<()>, band| zip(band, p, |(), a, b| float::powf(a, b));
    PowInt32 = 233, [Int32], |p: Spread<()>, band| {
        divide(band, p, |(), a: i32, b| Some(a.wrapping_pow(b.try_into().ok()?)))
    };

    SquaredInt8 = 65, [Int8], |p: Spread<SquaredDifference>, band, backend| {
        broadcast::run(band, &p.list, ([1, 1], 1), &|inputs, output| {
            backend.combine_int8(Pairing::Squared(p.head), inputs, output)
        })
    };
    SquaredInt16 = 66, [Int16], |p: Spread<SquaredDifference>, band| {
        zip(band, p, SquaredDifference::apply::<i16>)
    };
    SquaredInt32 = 67, [Int32], |p: Spread<()>, band| {
        zip(band, p, |(), a: i32, b| a.wrapping_sub(b).wrapping_pow(2))
    };
    SquaredFloat = 68, [Float32], |p: Spread<()>, band| {
        zip(band, p, |(), a: f32, b: f32| (a - b) * (a - b))
    };

    ExtremeInt8 = 69, [Int8], |p: Spread<u8>, band| zip(band, p, extreme::<i8>);
    ExtremeInt16 = 70, [Int16], |p: Spread<u8>, band| zip(band, p, extreme::<i16>);
    ExtremeInt32 = 71, [Int32], |p: Spread<u8>, band| zip(band, p, extreme::<i32>);
    ExtremeInt64 = 72, [Int64], |p: Spread<u8>, band| zip(band, p, extreme::<i64>);
    ExtremeFloat = 73, [Float32], |p: Spread<u8>, band| zip(band, p, extreme::<f32>);

    PreluInt8 = 74, [Int8], |p: Spread<Prelu>, band| zip(band, p, Prelu::apply::<i8>);
    PreluInt16 = 75, [Int16], |p: Spread<Prelu>, band| zip(band, p, Prelu::apply::<i16>);
    PreluFloat = 76, [Float32], |p: Spread<()>, band| {
        zip(band, p, |(), x, slope| float::leaky_relu(x, slope))
    };
}

fn add(
    band: &mut Band<'_>,
    params: &Spread<AddSpec>,
    width: usize,
    kernel: impl Fn(AddJob<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let spec = params.head;
    let add = |[left, right]: [Option<&[u8]>; 2], output: &mut [u8]| {
        let [left, right] =
            [left, right].map(|side| side.map(|side| side.get(..output.len()).unwrap_or(side)));
        kernel(AddJob::new(&spec, left, right, output))
    };
    if params.list.as_slice().is_empty() {
        broadcast::each_run(band, &params.list, &add)
    } else {
        broadcast::run(band, &params.list, ([width; 2], width), &|inputs, output| {
            add(inputs.map(Some), output)
        })
    }
}

/// A fused activation on `int32`.
fn limit(clamp: Clamp, value: i32) -> i32 {
    let (min, max) = clamp.integer_bounds();
    let value = if min == i16::MIN.into() { value } else { value.max(min) };
    if max == i16::MAX.into() { value } else { value.min(max) }
}

/// The quotient that is rounded down, and its remainder.
fn floored(a: i32, b: i32) -> Option<(i32, i32)> {
    let (quotient, remainder) = (b != 0).then(|| (a.wrapping_div(b), a.wrapping_rem(b)))?;
    let went_up = remainder != 0 && (remainder < 0) != (b < 0);
    Some(if went_up { (quotient - 1, remainder + b) } else { (quotient, remainder) })
}

/// As [`zip`], for a function that has no result for some operands, such as a divisor of zero.
fn divide<F: bytemuck::Pod, T: bytemuck::Pod + Default>(
    band: &mut Band<'_>,
    params: &Spread<F>,
    quotient: impl Fn(F, T, T) -> Option<T>,
) -> Result<(), Fault> {
    let outcome = Cell::new(Ok(()));
    zip(band, params, |function, a, b| {
        quotient(function, a, b).unwrap_or_else(|| {
            outcome.set(Err(Fault::Domain));
            T::default()
        })
    })?;
    outcome.get()
}

#[inline(always)]
fn extreme<T: PartialOrd>(is_maximum: u8, a: T, b: T) -> T {
    if is_maximum != 0 { greater(a, b) } else { lesser(a, b) }
}

/// The tensors of an operator whose inputs and output have one type.
fn operands<'a>(cx: &Lowering<'a>) -> Lowered<([Tensor<'a>; 2], Tensor<'a>)> {
    let ([left, right], output) = broadcast::operands(cx)?;
    output.require_type(left.element())?;
    [&left, &right, &output].into_iter().try_for_each(checks::unscaled)?;
    Ok(([left, right], output))
}

fn quantizations(inputs: [&Tensor<'_>; 2], output: &Tensor<'_>) -> Lowered<([Affine; 2], Affine)> {
    Ok(([symmetric(inputs[0])?, symmetric(inputs[1])?], symmetric(output)?))
}

fn activation(cx: &Lowering<'_>, output: &Tensor<'_>) -> Lowered<Clamp> {
    weighted::clamp(cx.options().get(0, 0), output)
}

/// ADD or SUB, with the kernels for `int32` and `float32` that tell them apart.
pub(super) fn lower_add<I, F>(cx: &mut Lowering<'_>) -> Lowered
where
    I: Kernel<Params = Spread<Clamp>>,
    F: Kernel<Params = Spread<Clamp>>,
{
    let (inputs, output) = &operands(cx)?;
    let (inputs, clamp) = (inputs.each_ref(), activation(cx, output)?);
    let make = if cx.operator.builtin() == Builtin::SUB { AddSpec::sub } else { AddSpec::add };
    let spec = || {
        let all = [inputs[0].affine()?, inputs[1].affine()?, output.affine()?];
        let (scales, zeros) = (all.map(|one| one.scale), all.map(|one| one.zero as i16));
        Ok(make(checks::width(output) as usize, scales, zeros, clamp))
    };
    match output.element() {
        Int8 if !cx.allows(Shortcut::AddByTable) => {
            lower::<AddInt8, _, 2>(cx, spec()?, inputs, output)
        }
        Int8 => {
            fn add(spec: AddSpec, a: i8, b: i8) -> i8 {
                spec.apply(a.into(), b.into()) as i8
            }
            lower_int8::<AddInt8, _>(cx, spec()?, |it| it.zip(add), (inputs, output))
        }
        Int16 => lower::<AddInt16, _, 2>(cx, spec()?, inputs, output),
        Int32 => lower::<I, _, 2>(cx, clamp, inputs, output),
        Float32 => lower::<F, _, 2>(cx, clamp, inputs, output),
        _ => Err(output.wrong_type()),
    }
}

pub(super) fn lower_mul(cx: &mut Lowering<'_>) -> Lowered {
    let (inputs, output) = &operands(cx)?;
    let (inputs, clamp) = (inputs.each_ref(), activation(cx, output)?);
    let product =
        || quantizations(inputs, output).map(|(from, to)| Product::for_mul(from, to, clamp));
    match output.element() {
        Int8 => {
            lower_int8::<MulInt8, _>(cx, product()?, |it| it.zip(Product::mul), (inputs, output))
        }
        Int16 => lower::<MulInt16, _, 2>(cx, product()?, inputs, output),
        Int32 => lower::<MulInt32, _, 2>(cx, clamp, inputs, output),
        Float32 => lower::<MulFloat, _, 2>(cx, clamp, inputs, output),
        _ => Err(output.wrong_type()),
    }
}

pub(super) fn lower_div(cx: &mut Lowering<'_>) -> Lowered {
    let (inputs, output) = &operands(cx)?;
    let (inputs, clamp) = (inputs.each_ref(), activation(cx, output)?);
    match output.element() {
        Int8 => {
            let (from, to) = quantizations(inputs, output)?;
            lower::<DivInt8, _, 2>(cx, Product::for_div(from, to, clamp), inputs, output)
        }
        Int32 => lower::<DivInt32, _, 2>(cx, clamp, inputs, output),
        Float32 => lower::<DivFloat, _, 2>(cx, clamp, inputs, output),
        _ => Err(output.wrong_type()),
    }
}

/// FLOOR_DIV, FLOOR_MOD or POW, with its kernels for `int32` and `float32`.
pub(super) fn lower_unquantized<I, F>(cx: &mut Lowering<'_>) -> Lowered
where
    I: Kernel<Params = Spread<()>>,
    F: Kernel<Params = Spread<()>>,
{
    let (inputs, output) = &operands(cx)?;
    match output.element() {
        Int32 => lower::<I, _, 2>(cx, (), inputs.each_ref(), output),
        Float32 => lower::<F, _, 2>(cx, (), inputs.each_ref(), output),
        _ => Err(output.wrong_type()),
    }
}

pub(super) fn lower_squared_difference(cx: &mut Lowering<'_>) -> Lowered {
    let (inputs, output) = &operands(cx)?;
    let (inputs, affines) = (inputs.each_ref(), quantizations(inputs.each_ref(), output));
    match output.element() {
        Int8 => {
            let function = affines.map(|(from, to)| SquaredDifference::new::<i8>(from, to))?;
            lower_int8::<SquaredInt8, _>(
                cx,
                function,
                |it| it.zip(SquaredDifference::apply),
                (inputs, output),
            )
        }
        Int16 => {
            let function = affines.map(|(from, to)| SquaredDifference::new::<i16>(from, to))?;
            lower::<SquaredInt16, _, 2>(cx, function, inputs, output)
        }
        Int32 => lower::<SquaredInt32, _, 2>(cx, (), inputs, output),
        Float32 => lower::<SquaredFloat, _, 2>(cx, (), inputs, output),
        _ => Err(output.wrong_type()),
    }
}

/// MAXIMUM or MINIMUM.
pub(super) fn lower_extreme(cx: &mut Lowering<'_>) -> Lowered {
    let (inputs, output) = &broadcast::operands(cx)?;
    inputs.iter().try_for_each(|input| checks::same_meaning(input, output))?;
    let (inputs, is_maximum) =
        (inputs.each_ref(), u8::from(cx.operator.builtin() == Builtin::MAXIMUM));
    match output.element() {
        Int8 => {
            lower_int8::<ExtremeInt8, _>(cx, is_maximum, |it| it.zip(extreme), (inputs, output))
        }
        Int16 => lower::<ExtremeInt16, _, 2>(cx, is_maximum, inputs, output),
        Int32 => lower::<ExtremeInt32, _, 2>(cx, is_maximum, inputs, output),
        Int64 => lower::<ExtremeInt64, _, 2>(cx, is_maximum, inputs, output),
        Float32 => lower::<ExtremeFloat, _, 2>(cx, is_maximum, inputs, output),
        _ => Err(output.wrong_type()),
    }
}

pub(super) fn lower_prelu(cx: &mut Lowering<'_>) -> Lowered {
    let ((input, output), slope) = (&checks::alike(cx, 2)?, &cx.input(1)?);
    slope.require_type(if input.element() == Float32 { Float32 } else { Int8 })?;
    let inputs = [input, slope];
    match output.element() {
        Int8 => {
            let function = Prelu::new::<i8>([input.affine()?, slope.affine()?], output.affine()?);
            lower_int8::<PreluInt8, _>(cx, function, |it| it.zip(Prelu::apply), (inputs, output))
        }
        Int16 => {
            let function = Prelu::new::<i16>([input.affine()?, slope.affine()?], output.affine()?);
            lower::<PreluInt16, _, 2>(cx, function, inputs, output)
        }
        Float32 => lower::<PreluFloat, _, 2>(cx, (), inputs, output),
        _ => Err(output.wrong_type()),
    }
}
