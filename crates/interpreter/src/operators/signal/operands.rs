//! Reading a signal operator's tensors and options.

use core::ops::RangeInclusive;

use arenite_model::TensorType;

use crate::compile::{Lowered, Lowering, MISMATCH, Tensor};
use crate::operators::flex::Map;
use crate::problem::Refusal;

/// The ranges of options.
pub(super) const ANY: RangeInclusive<u32> = 0..=i32::MAX as u32;
pub(super) const POSITIVE: RangeInclusive<u32> = 1..=i32::MAX as u32;
pub(super) const FLAG: RangeInclusive<u32> = 0..=1;
pub(super) const SHIFT: RangeInclusive<u32> = 0..=31;
pub(super) const WIDE_SHIFT: RangeInclusive<u32> = 0..=63;

pub(super) fn option(cx: &Lowering<'_>, key: &str, range: RangeInclusive<u32>) -> Lowered<u32> {
    let value = Map::new(cx.operator.custom_options().bytes()).integer(key);
    let value = value.ok_or(Refusal::damaged("one of its options is missing"))?;
    let value = u32::try_from(value).ok().filter(|value| range.contains(value));
    value.ok_or(Refusal::form("one of its options is out of range"))
}

/// The inputs and the outputs, which must have these types.
pub(super) fn typed<'a, const INPUTS: usize, const OUTPUTS: usize>(
    cx: &Lowering<'a>,
    input_types: [TensorType; INPUTS],
    output_types: [TensorType; OUTPUTS],
) -> Lowered<([Tensor<'a>; INPUTS], [Tensor<'a>; OUTPUTS])> {
    cx.arity(INPUTS..=INPUTS, OUTPUTS)?;
    let (mut inputs, mut outputs) = ([cx.input(0)?; INPUTS], [cx.output(0)?; OUTPUTS]);
    for (position, (tensor, element)) in inputs.iter_mut().zip(input_types).enumerate() {
        *tensor = cx.input(position)?;
        tensor.require_type(element)?;
    }
    for (position, (tensor, element)) in outputs.iter_mut().zip(output_types).enumerate() {
        *tensor = cx.output(position)?;
        tensor.require_type(element)?;
    }
    Ok((inputs, outputs))
}

/// The number of lines along the last axis, and their length. Neither is 0.
pub(super) fn lines(tensor: &Tensor<'_>) -> Lowered<(u32, u32)> {
    tensor.form("it is empty").unless(tensor.elements() != 0)?;
    let len = tensor.shape().last().copied().unwrap_or(1);
    Ok((tensor.elements() / len.max(1), len))
}

pub(super) fn require_elements(tensor: &Tensor<'_>, count: impl Into<u64>) -> Lowered {
    tensor.damaged(MISMATCH).unless(u64::from(tensor.elements()) == count.into())
}
