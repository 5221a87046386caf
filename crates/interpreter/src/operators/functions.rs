//! GELU, SIGN and the clamps at one, and the quantized forms of EXP, LOG and RSQRT.
//!
//! An integer goes through the float function: once for each entry of a table for `int8`, and for
//! each element for `int16`.

use arenite_kernels::Clamp;
use arenite_kernels::ops::convert::{dequantize, quantize};
use arenite_kernels::ops::float;
use arenite_kernels::ops::number::{Affine, Integer};
use arenite_kernels::ops::unary::Rectifier;
use arenite_model::Builtin;
use arenite_model::TensorType::{Float32, Int8, Int16, Int32};
use bytemuck::{Pod, Zeroable};

use super::activation::{self, Exp, Log, Relu};
use super::declare::{kernels, lower_map, map};
use super::set::OperatorSet;
use super::{checks, weighted};
use crate::compile::{Apply, Lowered, Lowering};
use crate::kernel::Kernel;
use crate::problem::Refusal;

/// The quantizations on both sides of a float function.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Through {
    from: Affine,
    to: Affine,
    /// For GELU.
    is_approximate: u8,
}

impl Through {
    /// What is no number gives the least value.
    fn apply<T: Integer>(self, x: T, function: impl Fn(f32) -> f32) -> T {
        let steps = function(dequantize(x, self.from)) * (1.0 / self.to.scale);
        quantize(steps, Affine { scale: 1.0, ..self.to })
    }

    fn gelu<T: Integer>(self, x: T) -> T {
        self.apply(x, |x| float::gelu(x, self.is_approximate != 0))
    }
}

kernels! {
    /// Its parameter is 1 for the approximation by `tanh`.
    Gelu = 220, [Float32], |p: u8, band| map(band, |x| float::gelu(x, *p != 0));
    GeluInt16 = 221, [Int16], |p: Through, band| map(band, |x: i16| p.gelu(x));
    ExpInt16 = 222, [Int16], |p: Through, band| map(band, |x: i16| p.apply(x, float::expf));
    LogInt16 = 223, [Int16], |p: Through, band| map(band, |x: i16| p.apply(x, float::logf));
    RsqrtInt16 = 224, [Int16], |p: Through, band| {
        map(band, |x: i16| p.apply(x, |x| 1.0 / float::sqrtf(x.max(0.0))))
    };
    Sign = 225, [Float32], |_: (), band| {
        map(band, |x: f32| f32::from(i8::from(x > 0.0) - i8::from(x < 0.0)))
    };
    SignInt32 = 226, [Int32], |_: (), band| map(band, i32::signum);
}

/// The `int8` form of an operator, as a `table`, or its `int16` form.
fn lower_quantized<K: Kernel<Params = Through>>(cx: &mut Lowering<'_>, table: Apply) -> Lowered {
    let (input, output) = &checks::alike(cx, 1)?;
    input.wrong_type().unless(matches!(input.element(), Int8 | Int16))?;
    let is_approximate =
        (cx.operator.builtin() == Builtin::GELU && cx.options().get(0, false)).into();
    let through = Through { from: input.affine()?, to: output.affine()?, is_approximate };
    match input.element() {
        Int8 => cx.table((input, output), &through, table),
        _ => lower_map::<K>(cx, &through, input, output),
    }
}

pub(super) fn lower_gelu(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::alike(cx, 1)?;
    match input.element() {
        Float32 => lower_map::<Gelu>(cx, &cx.options().get(0, false).into(), input, output),
        _ => lower_quantized::<GeluInt16>(cx, |it| it.map(Through::gelu)),
    }
}

/// EXP or LOG. A set that has only floats links no tables.
pub(super) fn lower_exp<S: OperatorSet>(cx: &mut Lowering<'_>) -> Lowered {
    match cx.output(0)?.element() {
        Int8 | Int16 if const { S::CONTENTS.has_operator(&[Builtin::EXP], &[Int8, Int16]) } => {
            lower_quantized::<ExpInt16>(cx, |it| it.map(|p: Through, x| p.apply(x, float::expf)))
        }
        Int8 | Int16 => Err(Refusal::TYPE_NOT_LINKED),
        _ => activation::lower_float::<Exp>(cx),
    }
}

pub(super) fn lower_log<S: OperatorSet>(cx: &mut Lowering<'_>) -> Lowered {
    match cx.output(0)?.element() {
        Int8 | Int16 if const { S::CONTENTS.has_operator(&[Builtin::LOG], &[Int8, Int16]) } => {
            lower_quantized::<LogInt16>(cx, |it| it.map(|p: Through, x| p.apply(x, float::logf)))
        }
        Int8 | Int16 => Err(Refusal::TYPE_NOT_LINKED),
        _ => activation::lower_float::<Log>(cx),
    }
}

pub(super) fn lower_rsqrt<S: OperatorSet>(cx: &mut Lowering<'_>) -> Lowered {
    match cx.output(0)?.element() {
        Int16 if const { S::CONTENTS.has_operator(&[Builtin::RSQRT], &[Int16]) } => {
            lower_quantized::<RsqrtInt16>(cx, |_| {})
        }
        Int16 => Err(Refusal::TYPE_NOT_LINKED),
        _ => activation::lower_rsqrt(cx),
    }
}

pub(super) fn lower_sign(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::alike(cx, 1)?;
    checks::unscaled(input)?;
    match input.element() {
        Int32 => lower_map::<SignInt32>(cx, &(), input, output),
        _ => activation::lower_float::<Sign>(cx),
    }
}

/// RELU_N1_TO_1 or RELU_0_TO_1.
pub(super) fn lower_unit_clamp(cx: &mut Lowering<'_>) -> Lowered {
    let tensors @ (input, output) = &checks::alike(cx, 1)?;
    let bounds = |activation| weighted::clamp(activation, output).map(Clamp::integer_bounds);
    let from_zero = cx.operator.builtin() == Builtin::RELU_0_TO_1;
    let clamp = Clamp::new(bounds(if from_zero { 1 } else { 2 })?.0 as i16, bounds(2)?.1 as i16);
    match input.element() {
        Float32 => lower_map::<Relu>(cx, &clamp, input, output),
        _ => activation::lower_rectifier(cx, tensors, &|from, to| {
            Rectifier::new(from, to, 1.0, clamp)
        }),
    }
}
