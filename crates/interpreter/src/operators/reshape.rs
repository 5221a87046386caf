//! RESHAPE, SQUEEZE and EXPAND_DIMS: other names for the same bytes.

use crate::compile::{Lowered, Lowering};

/// The output's shape is in the file, so whatever computes the second input is dead.
pub(super) fn lower(cx: &mut Lowering<'_>) -> Lowered {
    cx.arity(1..=2, 1)?;
    let (input, output) = (cx.input(0)?, cx.output(0)?);
    output.require_type(input.element())?;
    output
        .damaged("its size is not that of the input")
        .unless(input.elements() == output.elements())?;
    cx.view(&input, &output)
}
