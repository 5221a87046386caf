//! MEAN, SUM, the REDUCE_ operators and ADD_N. All keep their totals in the carry.
//!
//! If the outermost axis is reduced, totals gather over all rows and the input never needs to be
//! whole. Otherwise each row has totals of its own.

use arenite_kernels::Fault;
use arenite_kernels::ops::elementwise;
use arenite_kernels::ops::number::{Integer, greater, lesser};
use arenite_kernels::ops::reduce::{Series, Total, accumulate};
use arenite_kernels::ops::walk::{Axes, Axis};
use arenite_model::Builtin;
use arenite_model::TensorType::{Bool, Float32, Int8, Int16, Int32, Int64};
use bytemuck::{Pod, Zeroable};

use super::broadcast::Spread;
use super::checks;
use super::declare::{Stage, kernels};
use super::weighted;
use crate::compile::{Lowered, Lowering};
use crate::kernel::{Band, Kernel};

type Reduction<F> = Spread<F, 1>;

/// The parameters of ADD_N.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Terms<F> {
    count: u16,
    function: F,
}

kernels! {
    SumInt8 = 140, [Int8], |p: Reduction<Total>, band| sum::<i8>(band, p);
    SumInt16 = 141, [Int16], |p: Reduction<Total>, band| sum::<i16>(band, p);
    /// Its parameter divides the sum.
    SumFloat = 142, [Float32], |p: Reduction<f32>, band| {
        reduce(band, (&p.list, 1), 0.0, |sum: f32, x: f32| sum + x, |sum| sum / p.head)
    };
    ExtremeInt8 = 143, [Int8], |p: Reduction<u8>, band| extreme(band, p, (i8::MIN, i8::MAX));
    ExtremeInt16 = 144, [Int16], |p: Reduction<u8>, band| extreme(band, p, (i16::MIN, i16::MAX));
    ExtremeFloat = 145, [Float32], |p: Reduction<u8>, band| extreme(band, p, (f32::MIN, f32::MAX));
    All = 146, [], |p: Reduction<()>, band| reduce(band, (&p.list, 1), 1, u8::min, |all| all);
    Any = 234, [], |p: Reduction<()>, band| {
        reduce(band, (&p.list, 1), 0, u8::max, |any| any.min(1))
    };
    ProductInt32 = 235, [Int32], |p: Reduction<()>, band| {
        reduce(band, (&p.list, 1), 1, i32::wrapping_mul, |product| product)
    };
    ProductInt64 = 236, [Int64], |p: Reduction<()>, band| {
        reduce(band, (&p.list, 1), 1, i64::wrapping_mul, |product| product)
    };
    ProductFloat = 237, [Float32], |p: Reduction<()>, band| {
        reduce(band, (&p.list, 1), 1.0, |product: f32, x: f32| product * x, |product| product)
    };

    TermsInt8 = 147, [Int8], |p: Terms<Series>, band| {
        let (add, finish) = (|sum, x| p.function.add(sum, x), |sum| p.function.finish(sum));
        reduce(band, (&side_by_side(), p.count), 0, add, finish)
    };
    TermsFloat = 148, [Float32], |p: Terms<()>, band| {
        reduce(band, (&side_by_side(), p.count), 0.0, |sum: f32, x: f32| sum + x, |sum| sum)
    };
}

fn sum<T: Integer>(band: &mut Band<'_>, params: &Reduction<Total>) -> Result<(), Fault> {
    let Total { start, output } = params.head;
    let add = |sum: i32, x: T| sum.wrapping_add(x.into());
    reduce(band, (&params.list, 1), start, add, |sum| output.apply::<T>(sum))
}

fn extreme<T: Pod + PartialOrd>(
    band: &mut Band<'_>,
    params: &Reduction<u8>,
    (least, most): (T, T),
) -> Result<(), Fault> {
    match params.head {
        0 => reduce(band, (&params.list, 1), most, lesser, |total| total),
        _ => reduce(band, (&params.list, 1), least, greater, |total| total),
    }
}

/// The axes of a reduction that gives every element a total of its own.
fn side_by_side() -> Axes<1> {
    let mut axes = Axes::default();
    axes.push(u32::MAX, [1]);
    axes
}

fn spans_rows(axes: &[Axis<1>]) -> bool {
    axes.first().is_some_and(|outer| { outer.strides } == [0])
}

/// Folds the band's rows of the first `inputs` inputs.
#[inline(always)]
fn reduce<T: Pod, A: Pod>(
    band: &mut Band<'_>,
    (axes, inputs): (&Axes<1>, u16),
    start: A,
    fold: impl Fn(A, T) -> A,
    finish: impl Fn(A) -> T,
) -> Result<(), Fault> {
    let axes = axes.as_slice();
    let fold = |input: &[u8], totals: &mut [u8]| accumulate(axes, input, totals, &fold);
    let finish = |totals: &[u8], output: &mut [u8]| elementwise::map(totals, output, &finish);
    fold_rows(band, (spans_rows(axes), inputs), bytemuck::bytes_of(&start), [&fold, &finish])
}

fn fold_rows(
    band: &mut Band<'_>,
    (spans_rows, inputs): (bool, u16),
    start: &[u8],
    [fold, finish]: [Stage<'_>; 2],
) -> Result<(), Fault> {
    for row in band.rows.clone() {
        if !spans_rows || row == 0 {
            elementwise::fill(start, band.carry);
        }
        for input in 0..inputs {
            fold(band.inputs.rows(input.into())?.row(row)?, band.carry)?;
        }
        if !spans_rows || row == band.last_row {
            finish(band.carry, band.output.row(if spans_rows { 0 } else { row })?)?;
        }
    }
    Ok(())
}

/// Adds the step of a reduction whose totals have `total_width` bytes.
#[inline]
fn add<K, F: Pod>(cx: &mut Lowering<'_>, function: F, total_width: u32) -> Lowered
where
    K: Kernel<Params = Reduction<F>>,
{
    add_step(cx, K::ID, bytemuck::bytes_of(&function), total_width)
}

fn add_step(cx: &mut Lowering<'_>, kernel: u8, function: &[u8], total_width: u32) -> Lowered {
    let (input, output) = &checks::ends(cx, 2)?;
    let shape = input.shape();
    let reduced = if shape.is_empty() { 0 } else { checks::axes_in(&cx.input(1)?, shape.len())? };
    let is_kept = |axis: usize| reduced >> axis & 1 == 0;
    let kept = (0..).zip(shape.iter()).map(|(axis, &size)| if is_kept(axis) { size } else { 1 });
    checks::require_squeezed(output, kept)?;

    let (mut axes, mut stride) = (Axes::default(), output.elements());
    for (axis, &size) in shape.iter().enumerate() {
        stride /= if is_kept(axis) { size.max(1) } else { 1 };
        axes.push(size, [if is_kept(axis) { stride as i32 } else { 0 }]);
    }
    let rows = axes.as_slice().first().map_or(1, |outer| checks::rows_of_blocks(input, outer.len));
    let spans_rows = spans_rows(axes.as_slice());
    let totals = output.elements() / if spans_rows { 1 } else { rows };
    let step = cx.step_of(kernel, &[function, axes.used_bytes()]).rows(rows).same_rows(input);
    let step =
        step.work((input.elements() / rows).into()).carry(totals.saturating_mul(total_width));
    if spans_rows { step.writes_at_end(output) } else { step.writes(output) }
}

/// MEAN or SUM.
pub(super) fn lower_sum(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::ends(cx, 2)?;
    output.require_type(input.element())?;
    let is_mean = cx.operator.builtin() == Builtin::MEAN;
    let terms = input.elements() / output.elements().max(1);
    let total = || {
        let sum = Total::sum(input.affine()?, output.affine()?, terms, weighted::clamp(0, output)?);
        Ok(if is_mean { sum.divided_by(terms) } else { sum })
    };
    match input.element() {
        Int8 => add::<SumInt8, _>(cx, total()?, 4),
        Int16 => add::<SumInt16, _>(cx, total()?, 4),
        Float32 => add::<SumFloat, _>(cx, if is_mean { terms.max(1) as f32 } else { 1.0 }, 4),
        _ => Err(input.wrong_type()),
    }
}

/// REDUCE_MAX or REDUCE_MIN.
pub(super) fn lower_extreme(cx: &mut Lowering<'_>) -> Lowered {
    let (input, _) = checks::moved(cx, 2)?;
    let is_maximum = u8::from(cx.operator.builtin() == Builtin::REDUCE_MAX);
    match input.element() {
        Int8 => add::<ExtremeInt8, _>(cx, is_maximum, 1),
        Int16 => add::<ExtremeInt16, _>(cx, is_maximum, 2),
        Float32 => add::<ExtremeFloat, _>(cx, is_maximum, 4),
        _ => Err(input.wrong_type()),
    }
}

pub(super) fn lower_product(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::ends(cx, 2)?;
    output.require_type(input.element())?;
    checks::unscaled(input)?;
    match input.element() {
        Int32 => add::<ProductInt32, _>(cx, (), 4),
        Int64 => add::<ProductInt64, _>(cx, (), 8),
        Float32 => add::<ProductFloat, _>(cx, (), 4),
        _ => Err(input.wrong_type()),
    }
}

/// REDUCE_ALL or REDUCE_ANY.
pub(super) fn lower_flags<K: Kernel<Params = Reduction<()>>>(cx: &mut Lowering<'_>) -> Lowered {
    checks::moved(cx, 2)?.0.require_type(Bool)?;
    add::<K, _>(cx, (), 1)
}

pub(super) fn lower_add_n(cx: &mut Lowering<'_>) -> Lowered {
    let count = cx.input_count().max(1) as u16;
    let (first, output) = &checks::alike(cx, count.into())?;
    let step = match first.element() {
        Int8 => {
            let function = Series::new(first.affine()?, output.affine()?);
            cx.step::<TermsInt8>(&Terms { count, function })
        }
        Float32 => cx.step::<TermsFloat>(&Terms { count, function: () }),
        _ => return Err(first.wrong_type()),
    };
    let mut step =
        step.rows(first.rows()).carry((first.elements() / first.rows()).saturating_mul(4));
    for position in 0..count {
        let term = step.lowering().input(position.into())?;
        checks::same_meaning(first, &term)?;
        term.require_shape(&first.shape())?;
        step = step.same_rows(&term);
    }
    step.writes(output)
}
