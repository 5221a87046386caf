//! Describing one step: its kernel, its rows, what it reads, and last of all what it writes.

use bytemuck::Zeroable;

use super::{Lowered, Lowering, Slot, Tensor};
use crate::compile::graph::{NONE, Node, Value};
use crate::kernel::{Allowance, Duplicate, Kernel};
use crate::problem::{ProblemKind, Refusal};
use crate::program::{Operand, Region, Role, Window};

/// A step under construction. The kernel finds its inputs in the order in which they are added.
#[must_use = "a step is added by naming its output"]
pub(crate) struct StepBuilder<'s, 'a> {
    cx: &'s mut Lowering<'a>,
}

/// What a [`StepBuilder`] has so far. It lies in the lowering, so that no call copies it.
pub(super) struct Pending {
    node: Node,
    /// The first thing that went wrong, which is reported at the end.
    outcome: Lowered,
}

impl Default for Pending {
    fn default() -> Self {
        Self { node: Node::zeroed(), outcome: Ok(()) }
    }
}

impl<'a> Lowering<'a> {
    /// Starts a step of one row.
    #[inline]
    pub(crate) fn step<K: Kernel>(&mut self, params: &K::Params) -> StepBuilder<'_, 'a> {
        self.step_of(K::ID, &[bytemuck::bytes_of(params), &[]])
    }

    /// The same, with parameters that are followed by a list. `needs` must not depend on the list.
    pub(crate) fn step_of(
        &mut self,
        kernel: u8,
        [params, list]: &[&[u8]; 2],
    ) -> StepBuilder<'_, 'a> {
        let outcome = self.count_needs(kernel, params);
        let start = self.draft.params.extend(params) as u32;
        self.draft.params.extend(list);
        let params_len = (params.len() + list.len()) as u16;
        let step = self.bare_step(kernel, start);
        (step.cx.pending.node.params_len, step.cx.pending.outcome) = (params_len, outcome);
        step
    }

    pub(super) fn bare_step(&mut self, kernel: u8, params: u32) -> StepBuilder<'_, 'a> {
        let (first_input, origin) = (self.draft.inputs.len() as u32, self.origin);
        let (output, lookup, overwrites) = (NONE, NONE, NONE);
        self.pending.outcome = Ok(());
        self.pending.node = Node {
            kernel,
            params,
            first_input,
            origin,
            output,
            lookup,
            overwrites,
            rows: 1,
            ..Node::zeroed()
        };
        StepBuilder { cx: self }
    }

    fn count_needs(&mut self, kernel: u8, params: &[u8]) -> Lowered {
        let not_linked = Refusal::new(ProblemKind::NotLinked, "the operator set lacks this type");
        // A kernel that the registry forgot would otherwise be missed only by some firmware.
        if cfg!(debug_assertions) && kernel != Duplicate::ID {
            not_linked.unless(
                self.job.catalog.is_listed(self.subgraph.operator_type(&self.operator), kernel),
            )?;
        }
        let unsure = core::mem::take(&mut self.draft.shapes_may_change);
        let (mut scratch, mut derived) = (unsure, unsure);
        for frugal in [false, true].into_iter().filter(|_| self.draft.is_dry) {
            let allowance = Allowance { frugal, scratch_limit: self.job.options.scratch_limit };
            let needs = self.job.catalog.needs(kernel, params, allowance).ok_or(not_linked)?;
            scratch |= needs.is_ok_and(|needs| needs.scratch != 0);
            derived |= needs.is_ok_and(|needs| needs.derived != 0);
        }
        self.draft.census.scratches += usize::from(scratch);
        self.draft.census.held += usize::from(derived);
        Ok(())
    }

    /// Makes `output` another name for the bytes of `input`, which must be as many.
    pub(crate) fn view(&mut self, input: &Tensor<'_>, output: &Tensor<'_>) -> Lowered {
        let value = self.snapshot(input)?;
        self.bind(output.index, value)
    }

    /// A value with the tensor's present contents, which nothing will change.
    pub(super) fn snapshot(&mut self, tensor: &Tensor<'_>) -> Lowered<u16> {
        if tensor.bytes() == 0 && tensor.element().bits() != 0 {
            Ok(self.empty_value())
        } else if tensor.constant().is_some() || tensor.file.is_variable() {
            Ok(self.duplicate(tensor.into()).writes_temporary(tensor.bytes())?.value)
        } else {
            self.value_of(tensor.into())
        }
    }

    pub(super) fn duplicate(&mut self, input: Slot) -> StepBuilder<'_, 'a> {
        self.step::<Duplicate>(&()).rows(input.rows).in_place(input)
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
        self.step::<Duplicate>(&()).rows(input.rows).same_rows(input).writes_part(
            output,
            offset,
            input.bytes,
        )
    }

    /// Overwrites a value that outlasts the step, at exactly this point of the program.
    pub(crate) fn assign(&mut self, input: impl Into<Slot>, target: Slot) -> Lowered {
        let input = input.into();
        Refusal::damaged("a tensor changes its size").unless(input.bytes == target.bytes)?;
        let step = self.step::<Duplicate>(&()).same_rows(input).flagged(Node::EFFECT);
        step.finish(target.value, input.bytes, true)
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
        self.cx.pending.node.work = per_row.min(u32::MAX.into()) as u32;
        self
    }

    /// Bytes that keep their contents from the first band to the last. They start as junk.
    pub(crate) fn carry(self, bytes: u32) -> Self {
        self.cx.draft.census.held += 1;
        self.cx.pending.node.carry = bytes;
        self
    }

    /// An input of which each row needs only some rows.
    pub(crate) fn window(self, input: impl Into<Slot>, window: Window) -> Self {
        self.input(input.into(), Role::INPUT, Some(window))
    }

    /// An input of which row `j` needs row `j`.
    pub(crate) fn same_rows(self, input: impl Into<Slot>) -> Self {
        let window = Window::same(self.cx.pending.node.rows);
        self.window(input, window)
    }

    /// The same, for a kernel that reads it only through [`Band::each_run`](crate::kernel::Band).
    /// If it has the output's size, the output may then take its very place.
    pub(crate) fn in_place(self, input: impl Into<Slot>) -> Self {
        let window = Window::same(self.cx.pending.node.rows);
        self.input(input.into(), Role::IN_PLACE, Some(window))
    }

    /// A whole input that the kernel can rearrange in place, slowly, when it has all rows at once.
    pub(crate) fn rearranged(self, input: impl Into<Slot>) -> Self {
        self.cx.draft.census.streams = true;
        self.flagged(Node::SLOW_IN_PLACE).input(input.into(), Role::IN_PLACE, None)
    }

    /// An input that every band sees all of.
    pub(crate) fn whole(self, input: impl Into<Slot>) -> Self {
        self.input(input.into(), Role::INPUT, None)
    }

    /// A whole input, which is empty if it is absent.
    pub(crate) fn optional(self, input: Option<&Tensor<'_>>) -> Self {
        self.whole(input.map_or(Slot::of_value(NONE, 0), Slot::from))
    }

    /// An optional whole input that `derive` may read. If it is no constant, `derive` runs at
    /// every inference.
    #[inline(never)]
    pub(crate) fn weights(self, input: Option<&Tensor<'_>>) -> Self {
        if input.is_some_and(|input| input.constant().is_none()) {
            self.cx.pending.node.flags.set(Node::WEIGHTS_VARY, true);
        }
        self.optional(input)
    }

    /// The `f32` scales of a tensor, as an input for `derive`.
    #[inline(never)]
    pub(crate) fn scales(self, of: &Tensor<'_>) -> Self {
        let range = of.quantization().scales().range();
        let slot =
            Slot { constant: Some(range.start as u32), ..Slot::of_value(NONE, range.len() as u32) };
        self.input(slot, Role::SCALES, None)
    }

    /// A variable that the kernel reads and writes, as `band.states[0]` and then `[1]`. It comes
    /// after all inputs, and makes the step a segment of its own.
    pub(crate) fn state(self, variable: impl Into<Slot>) -> Self {
        let slot = variable.into();
        let value = self.cx.value_of(slot).ok().and_then(|value| self.cx.draft.value(value));
        let declared =
            self.cx.tensor(slot.tensor.into()).is_none_or(|tensor| tensor.file.is_variable());
        if !declared || value.is_some_and(|value| value.region != Region::VARIABLES) {
            let refusal = Refusal::damaged("the operator's state is not marked as a variable");
            self.cx.pending.outcome =
                self.cx.pending.outcome.and(Err(Refusal { tensor: slot.tensor, ..refusal }));
        }
        let mentions =
            self.cx.operator.inputs().iter().filter(|&index| index == slot.tensor.into());
        if mentions.count() > 1 {
            let refusal = Refusal::damaged("the operator's state is also another of its inputs");
            self.cx.pending.outcome =
                self.cx.pending.outcome.and(Err(Refusal { tensor: slot.tensor, ..refusal }));
        }
        self.cx.pending.node.flags.set(Node::EFFECT, true);
        self.input(slot, Role::STATE, None)
    }

    pub(super) fn flagged(self, flags: crate::compile::graph::Flags) -> Self {
        self.cx.pending.node.flags.set(flags, true);
        self
    }

    pub(super) fn lookup(self, table: u16) -> Self {
        self.cx.pending.node.lookup = table;
        self
    }

    #[inline(never)]
    fn input(mut self, slot: Slot, role: Role, window: Option<Window>) -> Self {
        let outcome = self.add_input(slot, role, window);
        self.cx.pending.outcome = self.cx.pending.outcome.and(outcome);
        self
    }

    fn add_input(&mut self, slot: Slot, role: Role, window: Option<Window>) -> Lowered {
        let mut operand = match slot.constant {
            _ if slot.bytes == 0 => {
                Operand::absent(if role == Role::IN_PLACE { Role::INPUT } else { role })
            }
            Some(offset) => Operand::new(role, Region::MODEL, offset, slot.bytes),
            None => Operand::new(role, Region::VALUE, self.cx.value_of(slot)?.into(), slot.bytes),
        };
        let draft = &mut self.cx.draft;
        if let Some(window) = window.filter(|_| slot.bytes != 0) {
            let row_bytes =
                slot.bytes.checked_div(window.rows).filter(|n| n * window.rows == slot.bytes);
            let row_bytes = row_bytes
                .ok_or(Refusal::damaged("an input's shape does not match the output's"))?;
            operand.link = draft.windows.push(Window { row_bytes, ..window }) as u16;
            draft.census.streams |= window.rows > 1;
        }
        draft.census.constants += usize::from(slot.constant.is_some() && role == Role::INPUT);
        draft.inputs.push(operand);
        self.cx.pending.node.input_count = self.cx.pending.node.input_count.saturating_add(1);
        Ok(())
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
        let bytes = output.bytes();
        let value =
            if bytes == 0 { self.cx.empty_value() } else { self.cx.new_value(bytes, output.index) };
        self.cx.bind(output.index, value)?;
        self.finish(value, bytes, by_rows)
    }

    /// Ends a step that writes, by rows, bytes that only later steps of this operator read.
    pub(crate) fn writes_temporary(self, bytes: u32) -> Lowered<Slot> {
        let (value, rows) = (self.cx.new_value(bytes, NONE), self.cx.pending.node.rows);
        self.finish(value, bytes, true)?;
        Ok(Slot { rows, ..Slot::of_value(value, bytes) })
    }

    /// Ends a step that writes `bytes` of `output` from `offset`, as [`Lowering::copy_part`] does.
    pub(crate) fn writes_part(self, output: &Tensor<'_>, offset: u32, bytes: u32) -> Lowered {
        let inside = offset.checked_add(bytes).is_some_and(|end| end <= output.bytes());
        output.damaged("it is smaller than its parts").unless(inside)?;
        if bytes == 0 && output.bytes() != 0 {
            return self.cx.pending.outcome;
        } else if bytes == output.bytes() {
            let is_bound = bytes == 0 && self.cx.value_of(output.into()).is_ok();
            return if is_bound { self.cx.pending.outcome } else { self.writes(output) };
        } else if offset == 0 {
            let value = self.cx.new_value(output.bytes(), output.index);
            self.cx.draft.flag(value, Value::SHARED);
            self.cx.bind(output.index, value)?;
        }
        self.cx.pending.node.lead = offset;
        let value = self.cx.value_of(output.into())?;
        self.finish(value, bytes, true)
    }

    /// Ends a step that writes nothing, and returns its number.
    pub(super) fn writes_nothing(self) -> Lowered<u16> {
        self.cx.pending.outcome?;
        Ok(self.cx.draft.nodes.push(self.cx.pending.node) as u16)
    }

    pub(super) fn finish(self, value: u16, bytes: u32, by_rows: bool) -> Lowered {
        let Lowering { draft, pending: Pending { node, outcome }, .. } = self.cx;
        if outcome.is_err() || bytes == 0 {
            return *outcome;
        }
        if by_rows {
            node.row_bytes = bytes / node.rows;
            Refusal::damaged("the output's shape does not match the inputs'")
                .unless(bytes.is_multiple_of(node.rows))?;
        }
        if node.work == 0 {
            node.work = node.row_bytes.max(1);
        }
        for input in draft.inputs.filled_mut().get_mut(node.inputs()).unwrap_or_default() {
            if input.role == Role::IN_PLACE
                && !(by_rows && input.bytes == bytes && input.region == Region::VALUE)
            {
                input.role = Role::INPUT;
            }
        }
        node.output = value;
        let index = draft.nodes.extend(core::slice::from_ref(node));
        if let Some(value) = draft.value_mut(value) {
            value.made = index as u16;
        }
        Ok(())
    }
}
