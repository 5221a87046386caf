//! Describing one step: its kernel, its rows, what it reads, and last of all what it writes.

use super::context::{Lowering, Pending};
use super::tensor::{Lowered, Slot, Tensor};
use crate::compile::graph::{Access, Action, Constraint, Details, Input, Node, Source, Storage};
use crate::compile::ids::{DetailsId, Id, LookupId, NodeId, ValueId};
use crate::cost::Cost;
use crate::kernel::{Duplicate, Kernel, KernelNeeds};
use crate::problem::Refusal;
use crate::program::{Origin, Window};

/// A step under construction. The kernel finds its inputs in the order in which they are added.
#[must_use = "a step is added by naming its output"]
pub(crate) struct StepBuilder<'s, 'a> {
    cx: &'s mut Lowering<'a>,
}

impl<'a> Lowering<'a> {
    /// Starts a step of one row.
    #[inline]
    pub(crate) fn step<K: Kernel>(&mut self, params: &K::Params) -> StepBuilder<'_, 'a> {
        self.step_of(K::ID, &[bytemuck::bytes_of(params), &[]])
    }

    /// The same, with parameters that are followed by a list. `needs` must not depend on the list.
    pub(crate) fn step_of(&mut self, id: u8, [params, list]: &[&[u8]; 2]) -> StepBuilder<'_, 'a> {
        // Whole words, so that every kernel reads its parameters in place and not from the stack.
        let (table, len) = (&mut self.draft.data.params, params.len() + list.len());
        let start = table.extend(params) as u32;
        table.extend(list);
        table.reserve(len.wrapping_neg() % 4);
        debug_assert!(len <= 4 * usize::from(u8::MAX));
        let (constraint, words) = (Constraint::None, len.div_ceil(4) as u8);
        let step = self.step_that(Action::Kernel { id, constraint, words, params: start });
        step.cx.pending.outcome = step.cx.size_kernel(id, params);
        step
    }

    pub(super) fn step_that(&mut self, action: Action) -> StepBuilder<'_, 'a> {
        let first_input = self.draft.inputs.len() as u32;
        self.pending = Pending::new(Node { first_input, ..Node::new(action, self.origin) });
        self.pending.is_sure = !core::mem::take(&mut self.looked_back);
        StepBuilder { cx: self }
    }

    /// Asks the kernel what it needs, if it is sized for time and if it is sized for memory.
    fn size_kernel(&mut self, kernel: u8, params: &[u8]) -> Lowered {
        let not_linked = Refusal::TYPE_NOT_LINKED;
        let (kernels, details) = (self.job.kernels, &mut self.pending.details);
        // A kernel that the registry forgot would otherwise be missed only by some firmware.
        if cfg!(debug_assertions) && kernel != Duplicate::ID {
            let operator = self.subgraph.operator_type(&self.operator);
            not_linked.unless(kernels.is_listed(operator, kernel))?;
        }
        for frugal in [false, true] {
            let allowance = self.job.options.allowance(frugal);
            let needs = kernels.needs(kernel, params, allowance).ok_or(not_linked)?;
            details.exceeds_scratch_limit |= needs.is_err();
            let needs = needs.unwrap_or_else(|scratch| KernelNeeds { scratch, ..<_>::default() });
            let sizing = usize::from(frugal);
            (details.scratch[sizing], details.derived[sizing]) = (needs.scratch, needs.derived);
            (details.packs_weights[sizing], details.profile) = (needs.packs_weights, needs.profile);
            self.draft.cycles[sizing] += Cost(needs.cycles);
        }
        Ok(())
    }

    /// False only if a tensor is neither written in parts, nor a map of one that is.
    pub(super) fn may_come_from_parts(&self, tensor: u16) -> bool {
        self.parts.may_hold(tensor) || self.mapped_parts.may_hold(tensor)
    }

    fn rows_of_step(&self) -> Window {
        Window::same(self.pending.node.rows)
    }

    fn add_input(&mut self, slot: Slot, access: Access, window: Option<Window>) -> Lowered {
        let input = if slot.bytes == 0 {
            let access = if matches!(access, Access::Scales | Access::State) {
                access
            } else {
                Access::Read
            };
            Input::new(Source::Constant(0), 0, access, None)
        } else {
            let source = match slot.source {
                Some(source) => source,
                None => Source::Value(self.value_of(slot)?),
            };
            let window = match window {
                Some(window) => {
                    Refusal::damaged("an input's shape does not match the output's")
                        .unless(slot.bytes.is_multiple_of(window.rows))?;
                    self.pending.reads_rows |= window.rows > 1;
                    let row_bytes = slot.bytes / window.rows;
                    Some(self.draft.window(Window { row_bytes, ..window }, self.pending.is_sure))
                }
                None => None,
            };
            Input::new(source, slot.bytes, access, window)
        };
        self.pending.has_constants |= input.is_weight();
        self.pending.node.input_count = self.pending.node.input_count.saturating_add(1);
        self.draft.inputs.push(input);
        Ok(())
    }

    /// Appends the pending node, with details if it has any or may come to have some.
    fn add_node(&mut self) -> NodeId {
        let Pending { node, details, is_sure, reads_rows, has_constants, .. } = &mut self.pending;
        let may_be_staged = *has_constants && !self.job.options.hints.is_empty();
        if *details != Details::NONE || may_be_staged || (!*is_sure && self.draft.is_dry()) {
            node.details = Some(DetailsId::new(self.draft.details.push(*details)));
        }
        if node.rows == 1 && !*reads_rows && !node.has_effect() {
            node.constrain(Constraint::SingleRow);
        }
        self.draft.streaming += usize::from(node.can_stream() || !*is_sure);
        NodeId::new(self.draft.nodes.push(*node))
    }
}

impl<'a> StepBuilder<'_, 'a> {
    /// For looking at the operator while inputs are added in a loop.
    pub(crate) fn lowering(&self) -> &Lowering<'a> {
        self.cx
    }

    /// Divides the work into `rows` equal parts. Set it before adding inputs.
    pub(crate) fn rows(self, rows: u32) -> Self {
        self.cx.pending.node.rows = rows.max(1);
        self
    }

    /// The multiply-adds of one row. Without it, each byte written counts as one.
    pub(crate) fn work(self, per_row: u64) -> Self {
        self.cx.pending.details.work = per_row.min(u32::MAX.into()) as u32;
        self
    }

    /// Bytes that keep their contents from the first band to the last. They start as junk.
    pub(crate) fn carry(self, bytes: u32) -> Self {
        self.cx.pending.details.carry = bytes;
        self
    }

    /// An input of which each row needs only some rows.
    pub(crate) fn window(self, input: impl Into<Slot>, window: Window) -> Self {
        self.input(input.into(), Access::Read, Some(window))
    }

    /// The same for the first input of a kernel that can [`fetch`](crate::kernel::Band::fetch) it.
    pub(crate) fn fetchable(self, input: impl Into<Slot>, window: Window) -> Self {
        self.input(input.into(), Access::Fetchable, Some(window))
    }

    /// An input of which row `j` needs row `j`.
    pub(crate) fn same_rows(self, input: impl Into<Slot>) -> Self {
        let window = self.cx.rows_of_step();
        self.window(input, window)
    }

    /// The same, for a kernel that reads it only through [`Band::each_run`](crate::kernel::Band).
    /// If it has the output's size, the output may then take its very place.
    pub(crate) fn in_place(self, input: impl Into<Slot>) -> Self {
        let window = self.cx.rows_of_step();
        self.input(input.into(), Access::InPlace, Some(window))
    }

    /// The same for the only input of a kernel that treats every element alike, wherever it lies.
    pub(crate) fn each_element(self, input: impl Into<Slot>) -> Self {
        let (input, window) = (input.into(), self.cx.rows_of_step());
        self.cx.pending.maps_parts = self.cx.may_come_from_parts(input.tensor);
        self.input(input, Access::Map, Some(window))
    }

    /// A whole input that the kernel can rearrange in place, slowly, when it has all rows at once.
    pub(crate) fn rearranged(self, input: impl Into<Slot>) -> Self {
        self.input(input.into(), Access::Rearranged, None)
    }

    /// An input that every band sees all of.
    pub(crate) fn whole(self, input: impl Into<Slot>) -> Self {
        self.input(input.into(), Access::Read, None)
    }

    /// A whole input, which is empty if it is absent.
    pub(crate) fn optional(self, input: Option<&Tensor<'_>>) -> Self {
        self.whole(input.map_or(Slot::new(Source::Constant(0), 0), Slot::from))
    }

    /// An optional whole input that `derive` may read. If it is no constant, `derive` runs at
    /// every inference.
    #[inline(never)]
    pub(crate) fn weights(self, input: Option<&Tensor<'_>>) -> Self {
        self.cx.pending.details.weights_vary |=
            input.is_some_and(|input| input.constant().is_none());
        self.optional(input)
    }

    /// The `f32` scales of a tensor, as an input for `derive`.
    #[inline(never)]
    pub(crate) fn scales(self, of: &Tensor<'_>) -> Self {
        let range = of.quantization().scales().range();
        let scales = Slot::new(Source::Constant(range.start as u32), range.len() as u32);
        self.input(scales, Access::Scales, None)
    }

    /// A variable that the kernel reads and writes, as `band.states[0]` and then `[1]`. It comes
    /// after all inputs, and makes the step a segment of its own.
    pub(crate) fn state(self, variable: impl Into<Slot>) -> Self {
        let (slot, cx) = (variable.into(), &*self.cx);
        let value = cx.value_of(slot).ok().and_then(|value| cx.draft.value(value));
        let is_variable = cx.tensor(slot.tensor.into()).is_none_or(|it| it.file.is_variable())
            && value.is_none_or(|value| value.storage == Storage::Variable);
        let mentions = cx.operator.inputs().iter().filter(|&index| index == slot.tensor.into());
        let damaged = |detail| Refusal { tensor: slot.tensor, ..Refusal::damaged(detail) };
        self.cx.pending.outcome = (cx.pending.outcome)
            .and(damaged("the operator's state is not marked as a variable").unless(is_variable))
            .and(
                damaged("the operator's state is also another of its inputs")
                    .unless(mentions.count() <= 1),
            );
        self.constrained(Constraint::Effect).input(slot, Access::State, None)
    }

    pub(super) fn constrained(self, constraint: Constraint) -> Self {
        self.cx.pending.node.constrain(constraint);
        self
    }

    /// Names the tensor that it writes.
    pub(super) fn labelled(self, tensor: u16) -> Self {
        self.cx.pending.node.tensor = tensor;
        self
    }

    pub(super) fn lookup(self, table: Option<LookupId>) -> Self {
        self.cx.pending.node.lookup = table;
        self
    }

    /// Names another operator than the present one as its origin.
    pub(super) fn from(self, origin: Origin) -> Self {
        self.cx.pending.node.origin = origin;
        self
    }

    /// Makes its rows start so many bytes into its output.
    pub(super) fn at(self, offset: u32) -> Self {
        self.cx.pending.details.part_offset = offset;
        self
    }

    #[inline(never)]
    fn input(self, slot: Slot, access: Access, window: Option<Window>) -> Self {
        let outcome = self.cx.add_input(slot, access, window);
        self.cx.pending.outcome = self.cx.pending.outcome.and(outcome);
        self
    }

    /// Ends a step whose every row writes an equal part of `output`.
    pub(crate) fn writes(self, output: &Tensor<'_>) -> Lowered {
        self.writes_tensor(output, true)
    }

    /// Ends a step that is handed all of `output`, as row 0, and completes it in its last row.
    pub(crate) fn writes_at_end(self, output: &Tensor<'_>) -> Lowered {
        self.writes_tensor(output, false)
    }

    fn writes_tensor(self, output: &Tensor<'_>, by_rows: bool) -> Lowered {
        let value = self.cx.new_value(output.bytes());
        self.cx.bind(output.index, value)?;
        self.cx.mapped_parts.insert_if(self.cx.pending.maps_parts, output.index);
        self.labelled(output.index).finish(value, output.bytes(), by_rows)
    }

    /// Ends a step that writes, by rows, bytes that only later steps of this operator read.
    pub(crate) fn writes_temporary(self, bytes: u32) -> Lowered<Slot> {
        let (value, rows) = (self.cx.new_value(bytes), self.cx.pending.node.rows);
        self.finish(value, bytes, true)?;
        Ok(Slot { rows, ..Slot::new(Source::Value(value), bytes) })
    }

    /// Ends a step that writes `bytes` of `output` from `offset`, as [`Lowering::copy_part`] does.
    pub(crate) fn writes_part(self, output: &Tensor<'_>, offset: u32, bytes: u32) -> Lowered {
        let inside = offset.checked_add(bytes).is_some_and(|end| end <= output.bytes());
        output.damaged("it is smaller than its parts").unless(inside)?;
        if bytes == 0 && output.bytes() != 0 {
            return self.cx.pending.outcome;
        } else if bytes == output.bytes() {
            let binding = self.cx.binding(self.cx.base + usize::from(output.index));
            let is_bound = bytes == 0 && binding.is_some();
            return if is_bound { self.cx.pending.outcome } else { self.writes(output) };
        } else if offset == 0 {
            let value = self.cx.new_value(output.bytes());
            self.cx.draft.share(value);
            self.cx.bind(output.index, value)?;
        }
        let value = self.cx.value_of(output.into())?;
        self.at(offset).labelled(output.index).finish(value, bytes, true)
    }

    /// Ends a step that changes a variable of a loop, as `band.states[0]`, into `output`. See
    /// [`Lowering::renews`].
    pub(crate) fn renews(self, variable: &Tensor<'_>, output: &Tensor<'_>) -> Lowered {
        let value = self.cx.value_of(variable.into())?;
        self.cx.bind(output.index, value)?;
        // Without a writer it stays in the arena, where alone a state can lie.
        self.cx.draft.value_mut(value).into_iter().for_each(|it| it.life.last_write = None);
        let step = self.constrained(Constraint::Effect).input(variable.into(), Access::State, None);
        step.writes_nothing().map(drop)
    }

    pub(super) fn writes_nothing(self) -> Lowered<NodeId> {
        self.cx.pending.outcome?;
        Ok(self.cx.add_node())
    }

    /// Ends a step that writes `bytes` of `value`. A step that would write none is left out.
    pub(super) fn finish(self, value: ValueId, bytes: u32, by_rows: bool) -> Lowered {
        let Lowering { draft, pending: Pending { node, outcome, .. }, .. } = self.cx;
        if outcome.is_err() || bytes == 0 {
            return *outcome;
        }
        if by_rows {
            node.row_bytes = bytes / node.rows;
            Refusal::damaged("the output's shape does not match the inputs'")
                .unless(bytes.is_multiple_of(node.rows))?;
        }
        for input in draft.inputs.filled_mut().get_mut(node.inputs()).unwrap_or_default() {
            let is_alike = by_rows && input.bytes() == bytes && input.value().is_some();
            if input.allows_in_place() && !is_alike {
                let access =
                    if input.access() == Access::Map { Access::Convert } else { Access::Read };
                *input = Input::new(input.source(), input.bytes(), access, input.window());
            }
        }
        node.output = Some(value);
        let writer = self.cx.add_node();
        if let Some(value) = self.cx.draft.value_mut(value) {
            value.life.last_write = Some(writer);
        }
        Ok(())
    }
}
