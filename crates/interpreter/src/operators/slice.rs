//! SLICE, STRIDED_SLICE, SPLIT, SPLIT_V and UNPACK.

use arenite_model::{Builtin, limits::RANK};

use super::checks::{self, MISMATCH};
use super::gather;
use super::strided::View;
use crate::compile::{Lowered, Lowering, Tensor};
use crate::problem::Refusal;

pub(super) fn lower_slice(cx: &mut Lowering<'_>) -> Lowered {
    let ((input, output), starts, sizes) = (&checks::moved(cx, 3)?, &cx.input(1)?, &cx.input(2)?);
    let (shape, lens) = (input.shape(), output.shape());
    output.damaged(MISMATCH).unless(lens.len() == shape.len())?;
    if starts.constant().is_none() && !shape.is_empty() {
        return gather::lower_moving_slice(cx, input, starts, output);
    }
    sliced(&shape, starts, sizes, output)?.lower(cx, input, output)
}

// Its frame is gone before the step is added.
#[inline(never)]
fn sliced(
    shape: &[u32],
    starts: &Tensor<'_>,
    sizes: &Tensor<'_>,
    output: &Tensor<'_>,
) -> Lowered<View> {
    let stated = sizes.constant().map(|_| checks::list::<RANK>(sizes, shape.len())).transpose()?;
    let (mut view, firsts) = (View::of(shape), checks::list::<RANK>(starts, shape.len())?);
    for (axis, ((&size, &len), first)) in shape.iter().zip(&*output.shape()).zip(firsts).enumerate()
    {
        let spare = i64::from(size) - i64::from(len);
        starts
            .damaged("the slice does not lie inside its input")
            .unless((0..=spare).contains(&first))?;
        let stated = stated.and_then(|stated| stated.get(axis).copied()).unwrap_or(len.into());
        output.damaged(MISMATCH).unless(stated == len.into() || stated == -1 && first == spare)?;
        view.slice(axis, first as u32, len, 1);
    }
    Ok(view)
}

pub(super) fn lower_strided_slice(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::ends(cx, 4)?;
    let (shape, options, entries) = (input.shape(), cx.options(), cx.input(1)?.elements() as usize);
    let [from_start, to_end, ellipsis, new_axis, shrink] =
        [0, 1, 2, 3, 4].map(|slot| options.get(slot, 0u32));
    let lists = [cx.input(1)?, cx.input(2)?, cx.input(3)?];
    Refusal::damaged("its bounds differ in number")
        .unless(entries <= 16 && lists.iter().all(|list| list.elements() as usize == entries))?;
    let bounds = lists[0].integers()?.zip(lists[1].integers()?).zip(lists[2].integers()?);

    let (mut view, mut axis) = (View::of(&shape), 0);
    for (entry, ((begin, end), step)) in bounds.enumerate() {
        let has = |mask: u32| mask >> entry & 1 == 1;
        if has(ellipsis) {
            // It stands for every axis that the later entries leave.
            let later = (entry + 1..entries).filter(|later| new_axis >> later & 1 == 0).count();
            axis = shape.len().saturating_sub(later).max(axis);
            continue;
        } else if has(new_axis) {
            continue;
        }
        let size =
            i64::from(*shape.get(axis).ok_or(input.damaged("it has fewer axes than are sliced"))?);
        let step = i32::try_from(step)
            .ok()
            .filter(|&step| step != 0)
            .ok_or(lists[2].damaged("a stride is zero or too large"))?;
        // The first position in the direction of travel, and the one past the last.
        let (first, past) = if step > 0 { (0, size) } else { (size - 1, -1) };
        let place = |at: i64| {
            (if at < 0 { at + size } else { at }).max(first.min(past)).min(first.max(past))
        };
        let begin = if has(from_start) { first } else { place(begin) };
        let end = if options.get(5, false) { end.saturating_add(begin) } else { end };
        let len = match if has(to_end) { past } else { place(end) } {
            _ if has(shrink) => u32::from((0..size).contains(&begin)),
            end => (((end - begin) * i64::from(step.signum())).max(0) as u32)
                .div_ceil(step.unsigned_abs()),
        };
        view.slice(axis, begin as u32, len, step);
        axis += 1;
    }
    view.lower(cx, input, output)
}

/// SPLIT, SPLIT_V or UNPACK: a step for each output.
pub(super) fn lower_split(cx: &mut Lowering<'_>) -> Lowered {
    let (builtin, parts) = (cx.operator.builtin(), cx.output_count());
    let (inputs, data) = match builtin {
        Builtin::SPLIT => (2, 1),
        Builtin::SPLIT_V => (3, 0),
        _ => (1, 0),
    };
    cx.arity(inputs..=inputs, parts.max(1))?;
    let input = &cx.input(data)?;
    let shape = input.shape();
    let axis = match builtin {
        Builtin::SPLIT => checks::axis_in(&cx.input(0)?, shape.len())?,
        Builtin::SPLIT_V => checks::axis_in(&cx.input(2)?, shape.len())?,
        _ => checks::axis(cx.options().get(1, 0i32).into(), shape.len())?,
    };
    let [_, size, _] = checks::around(&shape, axis);
    let stated = cx
        .optional_input(1)
        .filter(|sizes| builtin == Builtin::SPLIT_V && sizes.constant().is_some());
    let mut stated = stated.map(|sizes| sizes.integers()).transpose()?;

    let mut start = 0;
    for position in 0..parts {
        let output = &cx.output(position)?;
        let len = match builtin {
            Builtin::SPLIT => size / parts as u32,
            Builtin::SPLIT_V => checks::around(&output.shape(), axis)[1],
            _ => 1,
        };
        let agrees = stated
            .as_mut()
            .is_none_or(|sizes| sizes.next().is_some_and(|n| n == -1 || n == len.into()));
        output.damaged(MISMATCH).unless(agrees && len <= size - start)?;
        let mut view = View::of(&shape);
        view.slice(axis, start, len, 1);
        view.lower(cx, input, output)?;
        start += len;
    }
    input.damaged("it is larger than its parts").unless(start == size)
}
