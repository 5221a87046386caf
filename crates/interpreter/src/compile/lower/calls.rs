//! Inlines the subgraphs of IF, WHILE and CALL_ONCE.
//!
//! ```text
//! IF         unless c: A;  then;  results = outputs;  jump B;  A: else;  results = outputs;  B:
//! WHILE      results = inputs;  A: condition;  unless it: B;  body;  results = outputs;  jump A;  B:
//! CALL_ONCE  after the first time: A;  subgraph;  A:
//! ```

use arenite_model::{Subgraph, TensorType, Vector};

use super::{Lowered, Lowering, Slot, Tensor};
use crate::compile::graph::{NONE, Node, Value};
use crate::problem::Refusal;
use crate::program::{Origin, control};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Call {
    If,
    While,
    Once,
}

/// A call in progress.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    call: Call,
    caller: Origin,
    /// Whether it is in the second of its operator's two subgraphs.
    second: bool,
    /// The forward jump whose target is not known yet, and the start of a loop.
    jump: u16,
    landing: u16,
}

const MISMATCH: Refusal = Refusal::damaged("its subgraph's inputs or outputs do not match its own");

impl<'a> Lowering<'a> {
    /// Starts to inline the present operator's first subgraph.
    pub(crate) fn call(&mut self, call: Call) -> Lowered {
        Refusal::limit("its subgraphs nest more than 8 deep").unless(!self.calls.is_full())?;
        self.check_signatures(call)?;
        let mut frame =
            Frame { call, caller: self.origin, second: false, jump: NONE, landing: NONE };
        for position in 0..self.output_count() {
            let result = self.output(position)?;
            let value = match (call, result.element()) {
                (Call::While, TensorType::Resource) => {
                    self.value_of((&self.input(position)?).into())?
                }
                (_, TensorType::Resource) => return Err(result.wrong_type()),
                _ if result.bytes() == 0 => self.empty_value(),
                _ => self.new_value(result.bytes(), result.index),
            };
            self.draft.flag(value, Value::SHARED);
            if call == Call::While {
                self.assign(&self.input(position)?, Slot::of_value(value, result.bytes()))?;
            }
            self.bind(result.index, value)?;
        }
        match call {
            Call::If => frame.jump = self.jump_unless(&self.input(0)?)?,
            Call::While => frame.landing = self.draft.nodes.len() as u16,
            Call::Once => {
                let done = self.variable(1, 0);
                frame.jump =
                    self.jump(control::JUMP_AFTER_FIRST, 0).state(done).writes_nothing()?;
            }
        }
        self.enter(frame)
    }

    fn callee(&self, second: bool) -> Lowered<(u16, Subgraph<'a>)> {
        let index = self.options().get(second.into(), 0i32);
        let subgraph = self.job.model.subgraph(index as usize).filter(|_| index != 0);
        Ok((
            index as u16,
            subgraph.ok_or(Refusal::damaged("it calls a subgraph that does not exist"))?,
        ))
    }

    fn check_signatures(&mut self, call: Call) -> Lowered {
        let (inputs, outputs) = (self.operator.inputs(), self.operator.outputs());
        let matches = |own: Vector<'_, i32>,
                       skipped: usize,
                       callee: &Subgraph<'_>,
                       theirs: Vector<'_, i32>| {
            let form = |graph: &Subgraph<'_>, index: i32| {
                graph
                    .tensor(index as usize)
                    .map(|tensor| (tensor.element_type(), tensor.byte_count()))
            };
            let mut pairs = own.iter().skip(skipped).zip(theirs.iter());
            own.len() == theirs.len() + skipped
                && pairs.all(|(a, b)| form(&self.subgraph, a) == form(callee, b))
        };
        for second in [false, true].into_iter().take(if call == Call::Once { 1 } else { 2 }) {
            let (_, callee) = self.callee(second)?;
            MISMATCH.unless(matches(
                inputs,
                (call == Call::If).into(),
                &callee,
                callee.inputs(),
            ))?;
            MISMATCH.unless(match (call, second) {
                (Call::While, false) => {
                    callee.outputs().len() == 1 && matches(outputs, 0, &callee, callee.inputs())
                }
                _ => matches(outputs, 0, &callee, callee.outputs()),
            })?;
        }
        Ok(())
    }

    fn jump(&mut self, kernel: u8, target: u16) -> super::step::StepBuilder<'_, 'a> {
        self.bare_step(kernel, target.into()).flagged(Node::JUMP.and(Node::EFFECT))
    }

    fn jump_unless(&mut self, condition: &Tensor<'_>) -> Lowered<u16> {
        condition.require_type(TensorType::Bool)?;
        condition
            .damaged("a condition must be a single value")
            .unless(condition.elements() == 1)?;
        self.jump(control::JUMP_UNLESS, 0).whole(condition).writes_nothing()
    }

    /// Makes a forward jump land on the next node.
    fn land(&mut self, jump: u16) {
        let target = self.draft.nodes.len() as u32;
        if let Some(node) = self.draft.nodes.filled_mut().get_mut(usize::from(jump)) {
            node.params = target;
        }
    }

    /// Goes from the caller into one of its subgraphs.
    fn enter(&mut self, frame: Frame) -> Lowered {
        let (index, callee) = self.callee(frame.second)?;
        let (caller, caller_base) = (self.subgraph, self.base);
        let base = caller_base + caller.tensor_count();
        let _ = self.calls.push(frame);
        (self.subgraph, self.base, self.subgraph_index) = (callee, base, index);
        let mut outcome = self.declare_tensors();

        let (arguments, skipped) = match frame.call {
            Call::While => (self.operator.outputs(), 0),
            _ => (self.operator.inputs(), 1),
        };
        for (argument, parameter) in arguments.iter().skip(skipped).zip(callee.inputs().iter()) {
            (self.subgraph, self.base) = (caller, caller_base);
            let value =
                self.tensor(argument as usize).ok_or(MISMATCH).and_then(|t| self.snapshot(&t));
            self.base = base;
            outcome = outcome.and(value).and_then(|value| self.bind(parameter as u16, value));
        }
        (self.subgraph, self.base, self.next_operator) = (callee, base, 0);
        outcome.map_err(|refusal| Refusal { tensor: NONE, ..refusal })
    }

    /// Ends the present subgraph, and goes into the operator's next or back to the caller.
    #[inline(never)]
    pub(super) fn leave_subgraph(&mut self) -> Lowered {
        let Some(mut frame) = self.calls.pop() else { return Ok(()) };
        let caller = self.job.model.subgraph(frame.caller.subgraph.into()).ok_or(MISMATCH)?;
        let caller_base = self.base - caller.tensor_count();
        self.operator = caller.operator(frame.caller.operator.into()).ok_or(MISMATCH)?;
        self.origin = frame.caller;

        let is_condition = frame.call == Call::While && !frame.second;
        let outcome = if is_condition {
            self.result(0)
                .and_then(|condition| self.jump_unless(&condition))
                .map(|jump| frame.jump = jump)
        } else {
            self.store_results(frame.call, caller_base)
        };
        (self.subgraph, self.base, self.subgraph_index) =
            (caller, caller_base, frame.caller.subgraph);
        self.next_operator = usize::from(frame.caller.operator) + 1;
        outcome.map_err(|refusal| Refusal { tensor: NONE, ..refusal })?;

        let pending = frame.jump;
        match (frame.call, frame.second) {
            (Call::While, false) => return self.enter(Frame { second: true, ..frame }),
            (Call::While, true) => _ = self.jump(control::JUMP, frame.landing).writes_nothing()?,
            (Call::If, false) => frame.jump = self.jump(control::JUMP, 0).writes_nothing()?,
            (Call::If, true) | (Call::Once, _) => {}
        }
        self.land(pending);
        if frame.call == Call::If && !frame.second {
            self.enter(Frame { second: true, ..frame })
        } else {
            Ok(())
        }
    }

    fn result(&self, position: usize) -> Lowered<Tensor<'a>> {
        self.subgraph
            .outputs()
            .get(position)
            .and_then(|index| self.tensor(index as usize))
            .ok_or(MISMATCH)
    }

    /// Copies the subgraph's outputs to the values of its operator's.
    fn store_results(&mut self, call: Call, caller_base: usize) -> Lowered {
        let results = self.operator.outputs();
        let target = |cx: &Self, position: usize| {
            let binding = results
                .get(position)
                .and_then(|index| cx.draft.bindings.get(caller_base + index as usize));
            binding.copied().unwrap_or(NONE)
        };
        // A loop that permutes its variables must read them all before it writes any.
        for position in (0..results.len()).filter(|_| call == Call::While) {
            let output = Slot::from(&self.result(position)?);
            if output.constant.is_some() || output.bytes == 0 {
                continue;
            }
            let value = self.value_of(output)?;
            let is_shared =
                self.draft.value(value).is_some_and(|value| value.flags.has(Value::SHARED));
            if self.draft.is_dry || (is_shared && value != target(self, position)) {
                let copy = self.duplicate(output).writes_temporary(output.bytes)?.value;
                if let Some(binding) =
                    self.draft.bindings.get_mut(self.base + usize::from(output.tensor))
                {
                    *binding = copy;
                }
            }
        }
        for position in 0..results.len() {
            let output = self.result(position)?;
            let (output, target) = (Slot::from(&output), target(self, position));
            let unchanged = !self.draft.is_dry
                && output.constant.is_none()
                && self.value_of(output) == Ok(target);
            if !unchanged {
                Refusal::form("a loop replaces a resource").unless(
                    self.draft.is_dry || self.result(position)?.element() != TensorType::Resource,
                )?;
                self.assign(output, Slot::of_value(target, output.bytes))?;
            }
        }
        Ok(())
    }
}
