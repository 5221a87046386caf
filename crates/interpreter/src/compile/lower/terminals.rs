//! The model's own inputs and outputs, and the tensors that the user keeps.

use super::{Lowered, Lowering, Slot, Tensor};
use crate::compile::graph::{NONE, Terminal, Value};
use crate::problem::Refusal;
use crate::program::{Origin, Region, control};
use crate::{Io, limits};

impl<'a> Lowering<'a> {
    fn terminal(&self, index: usize) -> Lowered<Tensor<'a>> {
        let tensor = self.tensor(index).ok_or(Refusal::damaged("an input or output is absent"))?;
        tensor.check_storage()?;
        tensor.wrong_type().unless(tensor.element().bits() != 0)?;
        Ok(tensor)
    }

    fn add_terminal(&mut self, tensor: &Tensor<'_>, value: u16) {
        self.draft.terminals.push(Terminal { tensor: tensor.index.into(), value: value.into() });
    }

    /// Everything before the first operator.
    #[inline(never)]
    pub(super) fn begin(&mut self) -> Lowered {
        let (inputs, options) = (self.subgraph.inputs(), self.job.options);
        self.draft.census.hinted = !options.hints.is_empty();
        Refusal::limit("it has more than 64 inputs or 128 outputs").unless(
            inputs.len() <= limits::INPUTS && self.subgraph.outputs().len() <= limits::OUTPUTS,
        )?;
        self.declare_tensors()?;
        Refusal::form("its weights are compressed").unless(!self.job.model.is_compressed())?;

        for (position, index) in inputs.iter().enumerate() {
            let input = self.terminal(index as usize)?;
            input.damaged("an input is a constant").unless(input.constant().is_none())?;
            input.form("an input is a variable").unless(!input.file.is_variable())?;
            let value = if options.feedback.iter().any(|feedback| feedback.input == position) {
                self.variable(input.bytes(), input.zero_byte()).value
            } else {
                self.add_input(&input, position)?
            };
            self.bind(input.index, value)?;
            self.add_terminal(&input, value);
        }
        Ok(())
    }

    fn add_input(&mut self, input: &Tensor<'_>, position: usize) -> Lowered<u16> {
        let (io, value) = (self.job.options.io(), self.new_value(input.bytes(), input.index));
        if io == Io::Arena {
            self.draft.flag(value, Value::GIVEN);
            return Ok(value);
        }
        self.draft.move_value(value, Region::caller_input(position));
        if io == Io::Rows {
            // Simplifying gives it the rows of its readers, or drops it if they take none.
            self.bare_step(control::FEED, position as u32).finish(value, input.bytes(), true)?;
        }
        Ok(value)
    }

    /// Everything after the last operator.
    #[inline(never)]
    pub(super) fn end(&mut self) -> Lowered {
        self.origin = Origin::NONE;
        let (outputs, options) = (self.subgraph.outputs(), self.job.options);
        for (position, index) in outputs.iter().enumerate() {
            let output = self.terminal(index as usize)?;
            let value = self.own_value(&output, options.io() != Io::Arena)?;
            if options.io() != Io::Arena {
                self.draft.move_value(value, Region::caller_output(position));
            }
            self.add_terminal(&output, value);
        }
        for &index in options.kept {
            let tensor = self.terminal(index)?;
            let value = self.own_value(&tensor, false)?;
            self.add_terminal(&tensor, value);
        }
        let inputs = self.subgraph.inputs();
        for feedback in options.feedback {
            let value = |cx: &Self, at: usize| {
                cx.draft.terminals.filled().get(at).map_or(NONE, |t| t.value as u16)
            };
            let bytes = self.terminal(inputs.get(feedback.input).unwrap_or(-1) as usize)?.bytes();
            let [output, input] = [inputs.len() + feedback.output, feedback.input]
                .map(|at| Slot::of_value(value(self, at), bytes));
            self.assign(output, input)?;
        }
        Ok(())
    }

    /// A value that holds a tensor after the inference. If it is to move to a buffer of the
    /// caller's, it must be `exclusive`; otherwise it must lie in the arena.
    fn own_value(&mut self, tensor: &Tensor<'_>, exclusive: bool) -> Lowered<u16> {
        let mut value = self.snapshot(tensor)?;
        let options = self.job.options;
        let all_in_arena = options.io() == Io::Arena && options.feedback.is_empty();
        let is_usable = |value: &Value| {
            let is_made_here = self.draft.nodes.filled().get(usize::from(value.made));
            value.flags.has(Value::IN_ARENA)
                && !(exclusive && (value.flags.has(Value::RESULT) || is_made_here.is_none()))
        };
        if !all_in_arena && tensor.bytes() != 0 && !self.draft.value(value).is_some_and(is_usable) {
            let source = Slot { value, constant: None, ..tensor.into() };
            value = self.duplicate(source).writes_temporary(source.bytes)?.value;
        }
        self.draft.flag(value, Value::RESULT);
        Ok(value)
    }
}
