//! Resource variables: VAR_HANDLE, READ_VARIABLE and ASSIGN_VARIABLE.
//!
//! A handle is resolved at load, so reading and assigning are plain copies.

use arenite_model::TensorType;

use crate::compile::{Lowered, Lowering};

pub(super) fn lower_handle(cx: &mut Lowering<'_>) -> Lowered {
    cx.arity(0..=0, 1)?;
    let handle = cx.output(0)?;
    handle.require_type(TensorType::Resource)?;
    cx.name_resource(&handle)
}

pub(super) fn lower_read(cx: &mut Lowering<'_>) -> Lowered {
    cx.arity(1..=1, 1)?;
    let output = cx.output(0)?;
    let variable = cx.resource(&cx.input(0)?, &output)?;
    cx.copy(variable, &output)
}

pub(super) fn lower_assign(cx: &mut Lowering<'_>) -> Lowered {
    cx.arity(2..=2, 0)?;
    let input = cx.input(1)?;
    let variable = cx.resource(&cx.input(0)?, &input)?;
    cx.assign(&input, variable)
}
