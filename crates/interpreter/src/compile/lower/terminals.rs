//! The model's own inputs and outputs, and the tensors that the user keeps.

use super::context::Lowering;
use super::tensor::{Lowered, Slot, Tensor};
use crate::compile::graph::{Action, Source, Storage, Terminal, Value};
use crate::compile::ids::{Id, ValueId};
use crate::compile::slide;
use crate::limits;
use crate::options::Io;
use crate::problem::Refusal;
use crate::program::Origin;

impl<'a> Lowering<'a> {
    fn terminal(&self, index: usize) -> Lowered<Tensor<'a>> {
        let tensor = self.tensor(index).ok_or(Refusal::damaged("an input or output is absent"))?;
        tensor.check_storage()?;
        tensor.wrong_type().unless(tensor.element().bits() != 0)?;
        Ok(tensor)
    }

    /// Whether input 0 is a window over a stream.
    pub(crate) fn slides(&self) -> bool {
        self.job.slide.is_some()
    }

    /// Everything before the first operator.
    #[inline(never)]
    pub(super) fn begin(&mut self) -> Lowered {
        let (inputs, options) = (self.subgraph.inputs(), self.job.options);
        Refusal::limit("it has more than 64 inputs or 128 outputs").unless(
            inputs.len() <= limits::INPUTS && self.subgraph.outputs().len() <= limits::OUTPUTS,
        )?;
        self.declare_tensors()?;
        Refusal::form("its weights are compressed").unless(!self.job.model.is_compressed())?;

        for (position, index) in inputs.iter().enumerate() {
            let input = self.terminal(index as usize)?;
            input.damaged("an input is a constant").unless(input.constant().is_none())?;
            input.form("an input is a variable").unless(!input.file.is_variable())?;
            let is_fed_back = options.feedback.iter().any(|feedback| feedback.input == position);
            let value = if is_fed_back || (position == 0 && self.slides()) {
                self.new_variable(input.bytes(), Some(input.zero_byte()))
            } else {
                self.input_value(&input, position as u8)?
            };
            self.bind(input.index, value)?;
            self.draft.terminals.push(Terminal { tensor: input.index, value });
        }
        Ok(())
    }

    fn input_value(&mut self, tensor: &Tensor<'_>, input: u8) -> Lowered<ValueId> {
        let io = self.job.options.io();
        let storage =
            if io == Io::Arena { Storage::ArenaInput(None) } else { Storage::CallerInput(input) };
        let value = self.draft.new_value(tensor.bytes(), storage);
        if matches!(io, Io::Rows | Io::Streams) {
            // Simplifying gives it the rows of its readers, or drops it if they take none.
            let feed = self.step_that(Action::Feed { input }).labelled(tensor.index);
            feed.finish(value, tensor.bytes(), true)?;
        }
        Ok(value)
    }

    /// Everything after the last operator.
    #[inline(never)]
    pub(super) fn end(&mut self) -> Lowered {
        self.origin = Origin::NONE;
        let (outputs, options) = (self.subgraph.outputs(), self.job.options);
        for (position, index) in outputs.iter().enumerate() {
            let is_fed_back = options.feedback.iter().any(|feedback| feedback.output == position);
            let destination = match options.io() {
                Io::Arena => Destination::Arena,
                Io::Streams if !is_fed_back => Destination::Pieces(position as u8),
                _ => Destination::Buffer(position as u8),
            };
            self.add_result(index as usize, destination)?;
        }
        for &index in options.kept {
            self.add_result(index, Destination::Arena)?;
        }
        let inputs = self.subgraph.inputs();
        for feedback in options.feedback {
            let bytes = self.terminal(inputs.get(feedback.input).unwrap_or(-1) as usize)?.bytes();
            let [output, input] =
                [inputs.len() + feedback.output, feedback.input].map(|position| {
                    let terminal = self.draft.terminals.filled().get(position);
                    Slot::new(Source::Value(terminal.map_or(ValueId::new(0), |it| it.value)), bytes)
                });
            self.assign(output, input)?;
        }
        if self.slides() {
            // Room for what is planned once the graph is simplified.
            self.new_variable(0, Some(0));
            self.draft.data.params.reserve(slide::most_bytes(self.draft.nodes.len()));
        }
        Ok(())
    }

    fn add_result(&mut self, index: usize, destination: Destination) -> Lowered {
        let tensor = self.terminal(index)?;
        let value = self.snapshot(&tensor)?;
        let value = match destination {
            Destination::Arena => self.hold(&tensor, value, None)?,
            Destination::Pieces(position) if tensor.bytes() != 0 => {
                self.send(&tensor, value, position)?
            }
            Destination::Buffer(position) | Destination::Pieces(position) => {
                self.hold(&tensor, value, Some(position))?
            }
        };
        self.draft.value_mut(value).into_iter().for_each(|value| value.is_result = true);
        self.draft.terminals.push(Terminal { tensor: tensor.index, value });
        Ok(())
    }

    /// A value that holds a tensor after the inference: in the arena, or in a buffer of the `caller`'s.
    fn hold(
        &mut self,
        tensor: &Tensor<'_>,
        value: ValueId,
        caller: Option<u8>,
    ) -> Lowered<ValueId> {
        let (mut value, options) = (self.without_concatenation(tensor, value)?, self.job.options);
        let all_in_arena =
            options.io() == Io::Arena && options.feedback.is_empty() && !self.slides();
        let is_usable = |value: &Value| {
            // Pieces may have been taken from it, and those must lie in the arena.
            let is_free = !value.is_result && options.io() != Io::Streams;
            value.is_in_arena()
                && (caller.is_none() || (is_free && value.life.last_write.is_some()))
        };
        if !all_in_arena && tensor.bytes() != 0 && !self.draft.value(value).is_some_and(is_usable) {
            let source = Some(Source::Value(value));
            value = self.copy_to_temporary(Slot { source, ..tensor.into() })?;
        }
        if let Some((value, position)) = self.draft.value_mut(value).zip(caller) {
            value.storage = Storage::CallerOutput(position);
        }
        Ok(value)
    }
}

/// Where the caller finds a result. The numbers are positions among the model's outputs.
#[derive(Clone, Copy)]
enum Destination {
    Arena,
    Buffer(u8),
    Pieces(u8),
}
