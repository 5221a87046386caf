//! State that lasts from one inference to the next.

use arenite_model::TensorType;
use bytemuck::{Pod, Zeroable};

use super::{Lowered, Lowering, Slot, Tensor};
use crate::compile::graph::{NONE, Value};
use crate::program::{Origin, Region};

/// A variable that more than one inlined subgraph may mean.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Named {
    /// The VAR_HANDLE that first named it, or the subgraph of a variable tensor.
    origin: Origin,
    /// [`NONE`] for a resource.
    tensor: u16,
    value: u16,
}

impl Lowering<'_> {
    /// New state of an operator's own, which `reset` fills with `fill`.
    pub(crate) fn variable(&mut self, bytes: u32, fill: u8) -> Slot {
        let id = self.new_value(bytes, NONE);
        self.draft.move_value(id, Region::VARIABLES);
        self.draft.flag(id, Value::SHARED);
        self.draft.census.variables += 1;
        if let Some(value) = self.draft.value_mut(id) {
            value.stored = fill.into();
        }
        Slot::of_value(id, bytes)
    }

    /// Starts on the tensors of the subgraph that has just been entered.
    pub(super) fn declare_tensors(&mut self) -> Lowered {
        let tensors = self.base..self.base + self.subgraph.tensor_count();
        self.effort += tensors.len();
        self.draft.census.bindings = self.draft.census.bindings.max(tensors.end);
        self.draft.bindings.get_mut(tensors).unwrap_or_default().fill(NONE);
        for (index, file) in
            (0..).zip(self.subgraph.tensors()).filter(|(_, file)| file.is_variable())
        {
            let tensor = Tensor { index, file };
            let origin = Origin { subgraph: self.subgraph_index, operator: 0 };
            let mut known = self.draft.variables.filled().iter();
            let value = match known.find(|known| known.tensor == index && known.origin == origin) {
                Some(known) => known.value,
                None => {
                    let value = self.variable(tensor.bytes(), tensor.zero_byte()).value;
                    if !self.calls.is_empty() {
                        self.draft.variables.push(Named { origin, tensor: index, value });
                    }
                    value
                }
            };
            self.bind(index, value)?;
        }
        Ok(())
    }

    /// Binds `handle` to the resource that the present VAR_HANDLE names.
    pub(crate) fn name_resource(&mut self, handle: &Tensor<'_>) -> Lowered {
        let name = |origin: Origin| {
            let operator = self
                .job
                .model
                .subgraph(origin.subgraph.into())?
                .operator(origin.operator.into())?;
            Some([0, 1].map(|slot| operator.options().text(slot)))
        };
        let (origin, wanted) = (self.origin, name(self.origin));
        let mut known = self.draft.variables.filled().iter();
        let value = match known.find(|known| known.tensor == NONE && name(known.origin) == wanted) {
            Some(known) => known.value,
            None => {
                let value = self.variable(0, 0).value;
                self.draft.flag(value, Value::UNSIZED);
                self.draft.variables.push(Named { origin, tensor: NONE, value });
                value
            }
        };
        self.bind(handle.index, value)
    }

    /// The variable behind `handle`, which holds what `contents` does. Its first use sizes it.
    pub(crate) fn resource(&mut self, handle: &Tensor<'_>, contents: &Tensor<'_>) -> Lowered<Slot> {
        handle.require_type(TensorType::Resource)?;
        contents.wrong_type().unless(contents.element() != TensorType::Resource)?;
        let (id, bytes) = (self.value_of(handle.into())?, contents.bytes());
        if let Some(value) = self.draft.value_mut(id) {
            if value.flags.has(Value::UNSIZED) {
                value.flags.set(Value::UNSIZED, false);
                (value.bytes, value.stored) = (bytes, contents.zero_byte().into());
            }
            handle.damaged("no VAR_HANDLE made it").unless(value.region == Region::VARIABLES)?;
            contents.form("a variable changes its size").unless(value.bytes == bytes)?;
        }
        Ok(Slot { rows: contents.rows(), ..Slot::of_value(id, bytes) })
    }
}
