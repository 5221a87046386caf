//! Views, and the steps that only copy.

use super::context::Lowering;
use super::step::StepBuilder;
use super::tensor::{Lowered, Slot, Tensor};
use crate::compile::graph::Constraint;
use crate::compile::ids::ValueId;
use crate::kernel::Duplicate;
use crate::problem::Refusal;

impl<'a> Lowering<'a> {
    /// Makes `output` another name for the bytes of `input`, which must be as many.
    pub(crate) fn view(&mut self, input: &Tensor<'_>, output: &Tensor<'_>) -> Lowered {
        self.views.insert_if(true, output.index);
        for filter in [&mut self.parts, &mut self.mapped_parts] {
            filter.insert_if(filter.may_hold(input.index), output.index);
        }
        let value = self.snapshot(input)?;
        self.bind(output.index, value)
    }

    /// A value with the tensor's present contents, which nothing will change.
    pub(super) fn snapshot(&mut self, tensor: &Tensor<'_>) -> Lowered<ValueId> {
        if tensor.bytes() == 0 && tensor.element().bits() != 0 {
            Ok(self.new_value(0))
        } else if tensor.constant().is_some() || tensor.file.is_variable() {
            self.copy_to_temporary(tensor.into())
        } else {
            self.value_of(tensor.into())
        }
    }

    pub(super) fn duplicate(&mut self, input: Slot) -> StepBuilder<'_, 'a> {
        self.step::<Duplicate>(&()).rows(input.rows).each_element(input)
    }

    pub(super) fn copy_to_temporary(&mut self, input: Slot) -> Lowered<ValueId> {
        let copy = self.duplicate(input).writes_temporary(input.bytes)?;
        self.value_of(copy)
    }

    /// Copies `input` to an output of as many bytes.
    pub(crate) fn copy(&mut self, input: impl Into<Slot>, output: &Tensor<'_>) -> Lowered {
        self.duplicate(input.into()).writes(output)
    }

    /// Copies `input` into `output` at a byte offset. The parts of an output must fill it, and
    /// follow one another with no other step between.
    pub(crate) fn copy_part(
        &mut self,
        input: &Tensor<'_>,
        output: &Tensor<'_>,
        offset: u32,
    ) -> Lowered {
        let input = Slot::from(input);
        self.parts.insert_if(true, output.index);
        self.part_count = if offset == 0 { 1 } else { self.part_count + 1 };
        self.most_parts = self.most_parts.max(self.part_count);
        let step = self.step::<Duplicate>(&()).rows(input.rows).same_rows(input);
        step.writes_part(output, offset, input.bytes)
    }

    /// Overwrites a value that outlasts the step, at exactly this point of the program.
    pub(crate) fn assign(&mut self, input: impl Into<Slot>, target: Slot) -> Lowered {
        let (input, value) = (input.into(), self.value_of(target)?);
        Refusal::damaged("a tensor changes its size").unless(input.bytes == target.bytes)?;
        let step = self.step::<Duplicate>(&()).whole(input).constrained(Constraint::Effect);
        step.labelled(target.tensor).finish(value, input.bytes, true)
    }
}
