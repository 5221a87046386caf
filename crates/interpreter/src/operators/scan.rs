//! ARG_MAX, ARG_MIN and CUMSUM, which each go along one axis.

use arenite_kernels::Fault;
use arenite_kernels::ops::reduce::{Along, Direction, Series};
use arenite_model::Builtin;
use arenite_model::TensorType::{Float32, Int8};
use bytemuck::{Pod, Zeroable};

use super::checks;
use super::declare::kernels;
use crate::compile::{Lowered, Lowering, Tensor};
use crate::kernel::Band;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Search {
    along: Along,
    is_maximum: u8,
    index_width: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Running<F> {
    along: Along,
    direction: Direction,
    function: F,
}

kernels! {
    ArgInt8 = 150, [], |p: Search, band| search::<i8>(band, *p);
    ArgFloat = 151, [], |p: Search, band| search::<f32>(band, *p);
    CumsumInt8 = 152, [Int8], |p: Running<Series>, band| band.each_run(|[input], output, _| {
        let (add, finish) = (|sum, x| p.function.add(sum, x), |sum| p.function.finish(sum));
        p.along.scan(p.direction, (input, output), add, finish)
    });
    CumsumFloat = 153, [Float32], |p: Running<()>, band| band.each_run(|[input], output, _| {
        p.along.scan(p.direction, (input, output), |sum: f32, x: f32| sum + x, |sum| sum)
    });
}

fn search<T: Pod + PartialOrd>(band: &mut Band<'_>, params: Search) -> Result<(), Fault> {
    let beats = |a: T, b: T| if params.is_maximum != 0 { a > b } else { a < b };
    band.each_run(|[input], output, _| {
        params.along.arg_best(input, (output, params.index_width.into()), beats)
    })
}

/// The axis that the second input names, its sizes, and the rows that hold it whole.
fn along(cx: &Lowering<'_>, input: &Tensor<'_>) -> Lowered<(usize, Along, u32)> {
    let shape = input.shape();
    let axis = checks::axis_in(&cx.input(1)?, shape.len())?;
    let [blocks, len, inner] = checks::around(&shape, axis);
    Ok((axis, Along { len, inner }, checks::rows_of_blocks(input, blocks)))
}

/// ARG_MAX or ARG_MIN.
pub(super) fn lower_arg(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::ends(cx, 2)?;
    let (axis, along, rows) = along(cx, input)?;
    input.form("the axis to search is empty").unless(along.len != 0)?;
    checks::require_squeezed(output, checks::replaced(&input.shape(), axis, 1))?;
    let is_maximum = u8::from(cx.operator.builtin() == Builtin::ARG_MAX);
    let params = Search { along, is_maximum, index_width: checks::index_width(output)? };
    let step = match input.element() {
        Int8 => cx.step::<ArgInt8>(&params),
        Float32 => cx.step::<ArgFloat>(&params),
        _ => return Err(input.wrong_type()),
    };
    step.rows(rows).work((input.elements() / rows).into()).same_rows(input).writes(output)
}

pub(super) fn lower_cumsum(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::alike(cx, 2)?;
    let (_, along, rows) = along(cx, input)?;
    let direction =
        Direction { exclusive: cx.options().get(0, 0), reverse: cx.options().get(1, 0) };
    let step = match input.element() {
        Int8 => {
            let function = Series::new(input.affine()?, output.affine()?);
            cx.step::<CumsumInt8>(&Running { along, direction, function })
        }
        Float32 => cx.step::<CumsumFloat>(&Running { along, direction, function: () }),
        _ => return Err(input.wrong_type()),
    };
    step.rows(rows).same_rows(input).writes(output)
}
