//! State that lasts from one inference to the next.

use arenite_model::TensorType;

use super::context::Lowering;
use super::draft::{Name, Named};
use super::tensor::{Lowered, Slot, Tensor};
use crate::compile::graph::{Source, Storage, Variable};
use crate::compile::ids::ValueId;
use crate::program::Origin;

impl Lowering<'_> {
    /// New state of an operator's own, which `reset` fills with `fill`.
    pub(crate) fn variable(&mut self, bytes: u32, fill: u8) -> Slot {
        Slot::new(Source::Value(self.new_variable(bytes, Some(fill))), bytes)
    }

    pub(super) fn new_variable(&mut self, bytes: u32, fill: Option<u8>) -> ValueId {
        let value = self.draft.new_value(bytes, Storage::Variable);
        self.draft.share(value);
        self.draft.variables.push(Variable { offset: 0, value, fill });
        value
    }

    fn named(&self, matches: impl Fn(Name) -> bool) -> Option<ValueId> {
        self.draft.named.filled().iter().find(|known| matches(known.name)).map(|known| known.value)
    }

    /// Starts on the tensors of the subgraph that has just been entered.
    pub(super) fn declare_tensors(&mut self) -> Lowered {
        let tensors = self.base..self.base + self.subgraph.tensor_count();
        self.effort += tensors.len();
        self.draft.most_bindings = self.draft.most_bindings.max(tensors.end);
        self.draft.bindings.get_mut(tensors).unwrap_or_default().fill(None);
        for (index, file) in
            (0..).zip(self.subgraph.tensors()).filter(|(_, file)| file.is_variable())
        {
            let (tensor, subgraph) = (Tensor { index, file }, self.subgraph_index);
            let name = Name::Tensor { subgraph, index };
            let value = self.named(|known| known == name).unwrap_or_else(|| {
                let value = self.new_variable(tensor.bytes(), Some(tensor.zero_byte()));
                // Only a subgraph that is called can be entered again.
                if !self.calls.is_empty() {
                    self.draft.named.push(Named { name, value });
                }
                value
            });
            self.bind(index, value)?;
        }
        Ok(())
    }

    /// Binds `handle` to the resource that the present VAR_HANDLE names.
    pub(crate) fn name_resource(&mut self, handle: &Tensor<'_>) -> Lowered {
        let model = self.job.model;
        let text = |origin: Origin| {
            let operator =
                model.subgraph(origin.subgraph.into())?.operator(origin.operator.into())?;
            Some([0, 1].map(|slot| operator.options().text(slot)))
        };
        let wanted = text(self.origin);
        let known = self.named(|name| matches!(name, Name::Resource(it) if text(it) == wanted));
        let value = known.unwrap_or_else(|| {
            let value = self.new_variable(0, None);
            self.draft.named.push(Named { name: Name::Resource(self.origin), value });
            value
        });
        self.bind(handle.index, value)
    }

    /// The variable behind `handle`, which holds what `contents` does. Its first use sizes it.
    pub(crate) fn resource(&mut self, handle: &Tensor<'_>, contents: &Tensor<'_>) -> Lowered<Slot> {
        handle.require_type(TensorType::Resource)?;
        contents.wrong_type().unless(contents.element() != TensorType::Resource)?;
        let (id, bytes) = (self.value_of(handle.into())?, contents.bytes());
        if !self.draft.is_dry() {
            let variable = Variable::position(self.draft.variables.filled(), id);
            let variable = variable.ok_or(handle.damaged("no VAR_HANDLE made it"))?;
            let fill = &mut self.draft.variables.filled_mut()[variable].fill;
            let value = &mut self.draft.values.filled_mut()[id];
            if fill.is_none() {
                (value.bytes, *fill) = (bytes, Some(contents.zero_byte()));
            }
            contents.form("a variable changes its size").unless(value.bytes == bytes)?;
        }
        Ok(Slot { rows: contents.rows(), ..Slot::new(Source::Value(id), bytes) })
    }
}
