//! CONCATENATION and PACK.

use arenite_kernels::ops::copy;
use arenite_model::Builtin;
use bytemuck::{Pod, Zeroable};

use super::checks::{self, MISMATCH};
use super::declare::kernels;
use crate::compile::{Lowered, Lowering};
use crate::problem::Refusal;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Parts {
    /// How often the inputs take turns within a row.
    turns: u32,
    count: u16,
}

kernels! {
    Interleave = 156, [], |p: Parts, band| {
        let mut place = 0;
        for input in 0..p.count {
            let (input, start) = (band.inputs.rows(input.into())?, place);
            for row in band.rows.clone() {
                place = copy::interleave(p.turns, input.row(row)?, band.output.row(row)?, start)?;
            }
        }
        Ok(())
    };
}

pub(super) fn lower(cx: &mut Lowering<'_>) -> Lowered {
    let inputs = cx.input_count();
    cx.arity(1..=inputs, 1)?;
    let (output, packs) = (&cx.output(0)?, cx.operator.builtin() == Builtin::PACK);
    Refusal::form("it takes no fused activation").unless(packs || cx.options().get(1, 0u8) == 0)?;
    let shape = output.shape();
    let axis = checks::axis(cx.options().get(packs.into(), 0i32).into(), shape.len())?;
    let [turns, size, _] = checks::around(&shape, axis);

    let (mut total, mut count) = (0u32, 0);
    for position in 0..inputs {
        let input = &cx.input(position)?;
        checks::same_meaning(input, output)?;
        let len = if packs { 1 } else { checks::around(&input.shape(), axis)[1] };
        checks::require_squeezed(input, checks::replaced(&shape, axis, len))?;
        (total, count) = (total.saturating_add(len), count + u16::from(input.bytes() != 0));
    }
    output.damaged(MISMATCH).unless(total == size)?;

    if inputs == 1 {
        return cx.view(&cx.input(0)?, output);
    } else if turns == 1 && count != 0 {
        // Each input fills a stretch of its own, whenever it is ready.
        let mut offset = 0;
        return (0..inputs).try_for_each(|position| {
            let input = &cx.input(position)?;
            offset += input.bytes();
            cx.copy_part(input, output, offset - input.bytes())
        });
    }
    let rows = checks::rows_of_blocks(output, turns);
    let mut step = cx.step::<Interleave>(&Parts { turns: turns / rows, count }).rows(rows);
    for position in 0..inputs {
        let input = &step.lowering().input(position)?;
        if input.bytes() != 0 {
            step = step.same_rows(input);
        }
    }
    step.writes(output)
}
