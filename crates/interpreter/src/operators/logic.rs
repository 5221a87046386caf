//! Comparisons, logical operators and selections. Any byte other than 0 is true.

use arenite_kernels::ops::binary::{Compare, Relation};
use arenite_kernels::ops::elementwise;
use arenite_kernels::ops::walk::Axes;
use arenite_model::Builtin;
use arenite_model::TensorType::{Bool, Float32, Int8, Int16, Int32, Int64};

use super::broadcast::{self, Spread, lower, zip};
use super::checks;
use super::declare::{kernels, lower_map, map};
use crate::compile::{Lowered, Lowering};

kernels! {
    CompareInt8 = 80, [], |p: Spread<Compare>, band| zip(band, p, Compare::test::<i8>);
    CompareInt16 = 81, [], |p: Spread<Compare>, band| zip(band, p, Compare::test::<i16>);
    CompareInt32 = 82, [], |p: Spread<Relation>, band| zip(band, p, Relation::test::<i32>);
    CompareInt64 = 83, [], |p: Spread<Relation>, band| zip(band, p, Relation::test::<i64>);
    CompareFloat = 84, [], |p: Spread<Relation>, band| zip(band, p, Relation::test::<f32>);
    CompareBool = 85, [], |p: Spread<Relation>, band| {
        zip(band, p, |relation, a: u8, b: u8| relation.test(a != 0, b != 0))
    };
    /// Its parameter is how many of the two inputs must be true.
    AtLeast = 86, [], |p: Spread<u8>, band| {
        zip(band, p, |least, a: u8, b: u8| u8::from(a.min(1) + b.min(1) >= least))
    };
    Not = 87, [], |_: (), band| map(band, |flag: u8| u8::from(flag == 0));
    /// Its parameter is the bytes of an element.
    Select = 88, [], |p: Spread<u8, 3>, band| {
        let width = p.head.into();
        let line = |inputs: [&[u8]; 3], output: &mut [u8]| elementwise::select(inputs, output, width);
        broadcast::run(band, &p.list, ([1, width, width], width), &line)
    };
}

pub(super) fn lower_comparison(cx: &mut Lowering<'_>) -> Lowered {
    let (inputs, output) = &broadcast::operands(cx)?;
    output.require_type(Bool)?;
    inputs.iter().try_for_each(checks::unscaled)?;
    let relation = match cx.operator.builtin() {
        Builtin::EQUAL => Relation::EQUAL,
        Builtin::NOT_EQUAL => Relation::NOT_EQUAL,
        Builtin::LESS => Relation::LESS,
        Builtin::LESS_EQUAL => Relation::LESS_EQUAL,
        Builtin::GREATER => Relation::GREATER,
        _ => Relation::GREATER_EQUAL,
    };
    let inputs @ [left, right] = inputs.each_ref();
    let affines = || Ok([left.affine()?, right.affine()?]);
    match left.element() {
        Int8 => {
            lower::<CompareInt8, _, 2>(cx, Compare::new::<i8>(affines()?, relation), inputs, output)
        }
        Int16 => lower::<CompareInt16, _, 2>(
            cx,
            Compare::new::<i16>(affines()?, relation),
            inputs,
            output,
        ),
        Int32 => lower::<CompareInt32, _, 2>(cx, relation, inputs, output),
        Int64 => lower::<CompareInt64, _, 2>(cx, relation, inputs, output),
        Float32 => lower::<CompareFloat, _, 2>(cx, relation, inputs, output),
        Bool => lower::<CompareBool, _, 2>(cx, relation, inputs, output),
        _ => Err(left.wrong_type()),
    }
}

/// LOGICAL_AND or LOGICAL_OR.
pub(super) fn lower_connective(cx: &mut Lowering<'_>) -> Lowered {
    let (inputs, output) = &broadcast::operands(cx)?;
    inputs[0].require_type(Bool)?;
    output.require_type(Bool)?;
    let least = if cx.operator.builtin() == Builtin::LOGICAL_AND { 2 } else { 1 };
    lower::<AtLeast, _, 2>(cx, least, inputs.each_ref(), output)
}

pub(super) fn lower_not(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::alike(cx, 1)?;
    input.require_type(Bool)?;
    lower_map::<Not>(cx, &(), input, output)
}

pub(super) fn lower_select(cx: &mut Lowering<'_>) -> Lowered {
    let ((flags, output), yes, no) = (&checks::ends(cx, 3)?, &cx.input(1)?, &cx.input(2)?);
    flags.require_type(Bool)?;
    checks::same_meaning(yes, output)?;
    checks::same_meaning(no, output)?;
    lower::<Select, _, 3>(cx, checks::width(output) as u8, [flags, yes, no], output)
}

/// SELECT, whose flags may also be a list with one for each index of the outermost axis.
pub(super) fn lower_first_select(cx: &mut Lowering<'_>) -> Lowered {
    let ((flags, output), yes, no) = (&checks::ends(cx, 3)?, &cx.input(1)?, &cx.input(2)?);
    let (shape, &[count]) = (output.shape(), &*flags.shape()) else { return lower_select(cx) };
    flags.require_type(Bool)?;
    flags.damaged(checks::MISMATCH).unless(shape.first().is_none_or(|&outer| outer == count))?;
    for values in [yes, no] {
        checks::same_meaning(values, output)?;
        checks::require_squeezed(values, shape.iter().copied())?;
    }
    let (mut axes, inner) = (Axes::default(), checks::around(&shape, 0)[2]);
    if count <= 1 || inner == 1 {
        return lower_select(cx);
    }
    axes.push(count, [1, inner as i32, inner as i32]);
    axes.push(inner, [0, 1, 1]);
    let step = cx.listing::<Select, _, _>(&(checks::width(output) as u8), &axes).rows(count);
    step.same_rows(flags).same_rows(yes).same_rows(no).writes(output)
}
