//! Inlines the subgraphs of IF, WHILE and CALL_ONCE.
//!
//! ```text
//! IF         unless c: A;  then;  results = outputs;  jump B;  A: else;  results = outputs;  B:
//! WHILE      results = inputs;  A: condition;  unless it: B;  body;  results = outputs;  jump A;  B:
//! CALL_ONCE  after the first time: A;  subgraph;  A:
//! ```

use arenite_model::{Subgraph, TensorType, Vector};

use super::context::{Call, Frame, Lowering, TensorFilter};
use super::step::StepBuilder;
use super::tensor::{Lowered, Slot, Tensor};
use crate::compile::graph::{Action, Condition, Source, Storage};
use crate::compile::ids::{Id, NodeId, ValueId};
use crate::problem::Refusal;
use crate::program::NO_TENSOR;

const MISMATCH: Refusal = Refusal::damaged("its subgraph's inputs or outputs do not match its own");

impl<'a> Lowering<'a> {
    /// Starts to inline the present operator's first subgraph.
    pub(crate) fn call(&mut self, call: Call) -> Lowered {
        Refusal::limit("its subgraphs nest more than 8 deep").unless(!self.calls.is_full())?;
        self.check_signatures(call)?;
        self.leave = |cx| cx.leave_subgraph();
        for position in 0..self.output_count() {
            let result = self.output(position)?;
            let value = match (call, result.element()) {
                (Call::While, TensorType::Resource) => {
                    self.value_of((&self.input(position)?).into())?
                }
                (_, TensorType::Resource) => return Err(result.wrong_type()),
                _ => self.new_value(result.bytes()),
            };
            self.draft.share(value);
            if call == Call::While {
                self.assign(&self.input(position)?, labelled(value, result.index, result.bytes()))?;
            }
            self.bind(result.index, value)?;
        }
        let jump = match call {
            Call::If => Some(self.jump_unless(&self.input(0)?)?),
            Call::While => None,
            Call::Once => {
                let done = self.variable(1, 0);
                Some(self.jump(Condition::AfterFirst, NodeId::FIRST).state(done).writes_nothing()?)
            }
        };
        let (head, first_value) = (self.next_node(), ValueId::new(self.draft.values.len()));
        self.enter(Frame { call, caller: self.origin, is_second: false, jump, head, first_value })
    }

    fn next_node(&self) -> NodeId {
        NodeId::new(self.draft.nodes.len())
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

    /// A forward jump is given any `target`, and later [lands](Self::land).
    fn jump(&mut self, condition: Condition, target: NodeId) -> StepBuilder<'_, 'a> {
        self.step_that(Action::Jump { condition, target })
    }

    fn jump_unless(&mut self, condition: &Tensor<'_>) -> Lowered<NodeId> {
        condition.require_type(TensorType::Bool)?;
        condition
            .damaged("a condition must be a single value")
            .unless(condition.elements() == 1)?;
        self.jump(Condition::Unless, NodeId::FIRST).whole(condition).writes_nothing()
    }

    /// Makes a forward jump land on the next node.
    fn land(&mut self, jump: Option<NodeId>) {
        let next = self.next_node();
        let jump = jump.and_then(|jump| self.draft.nodes.filled_mut().get_mut(jump.index()));
        if let Some(Action::Jump { target, .. }) = jump.map(|node| &mut node.action) {
            *target = next;
        }
    }

    /// Goes from the caller into one of its subgraphs.
    fn enter(&mut self, frame: Frame) -> Lowered {
        let (index, callee) = self.callee(frame.is_second)?;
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
        (self.subgraph, self.base, self.next_operator, self.views) =
            (callee, base, 0, TensorFilter::EMPTY);
        outcome.map_err(|refusal| Refusal { tensor: NO_TENSOR, ..refusal })
    }

    /// Ends the present subgraph, and goes into the operator's next or back to the caller.
    fn leave_subgraph(&mut self) -> Lowered {
        let Some(mut frame) = self.calls.pop() else { return Ok(()) };
        let caller = self.job.model.subgraph(frame.caller.subgraph.into()).ok_or(MISMATCH)?;
        let caller_base = self.base - caller.tensor_count();
        self.operator = caller.operator(frame.caller.operator.into()).ok_or(MISMATCH)?;
        self.origin = frame.caller;

        let is_condition = frame.call == Call::While && !frame.is_second;
        let outcome = if is_condition {
            self.result(0)
                .and_then(|condition| self.jump_unless(&condition))
                .map(|jump| frame.jump = Some(jump))
        } else {
            self.store_results(&frame, caller_base)
        };
        (self.subgraph, self.base, self.subgraph_index) =
            (caller, caller_base, frame.caller.subgraph);
        (self.next_operator, self.views) =
            (usize::from(frame.caller.operator) + 1, TensorFilter::ALL);
        outcome.map_err(|refusal| Refusal { tensor: NO_TENSOR, ..refusal })?;

        let pending = frame.jump;
        match (frame.call, frame.is_second) {
            (Call::While, false) => return self.enter(Frame { is_second: true, ..frame }),
            (Call::While, true) => _ = self.jump(Condition::Always, frame.head).writes_nothing()?,
            (Call::If, false) => {
                frame.jump = Some(self.jump(Condition::Always, NodeId::FIRST).writes_nothing()?);
            }
            (Call::If, true) | (Call::Once, _) => {}
        }
        self.land(pending);
        if frame.call == Call::If && !frame.is_second {
            self.enter(Frame { is_second: true, ..frame })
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
    fn store_results(&mut self, frame: &Frame, caller_base: usize) -> Lowered {
        let (results, is_loop) = (self.operator.outputs(), frame.call == Call::While);
        let target = |cx: &Self, position: usize| {
            let index = results.get(position).unwrap_or(0);
            (cx.binding(caller_base + index as usize).unwrap_or(ValueId::new(0)), index as u16)
        };
        // A loop that permutes its variables must read them all before it writes any.
        for position in (0..results.len()).filter(|_| is_loop) {
            let output = Slot::from(&self.result(position)?);
            let (target, _) = target(self, position);
            if !self.passes_through(position) && self.is_overwritten(output, target, frame)? {
                let copy = self.copy_to_temporary(output)?;
                let binding = self.draft.bindings.get_mut(self.base + usize::from(output.tensor));
                binding.into_iter().for_each(|binding| *binding = Some(copy));
            }
        }
        for position in 0..results.len() {
            let result = self.result(position)?;
            let (output, (target, tensor)) = (Slot::from(&result), target(self, position));
            let is_real = !self.draft.is_dry();
            let is_unchanged = (is_loop && self.passes_through(position))
                || (is_real && !output.is_constant() && self.value_of(output) == Ok(target));
            if !is_unchanged {
                Refusal::form("a loop replaces a resource")
                    .unless(!is_real || result.element() != TensorType::Resource)?;
                self.assign(output, labelled(target, tensor, output.bytes))?;
            }
        }
        Ok(())
    }

    /// Whether the present operator is the only reader of `input`, which is a variable of a loop,
    /// and makes the next turn's as its `output`. It may then change that variable where it lies.
    pub(crate) fn renews(&mut self, input: &Tensor<'_>, output: &Tensor<'_>) -> bool {
        let is_body = self.calls.last().is_some_and(|it| it.call == Call::While && it.is_second);
        let (graph, ends) = (self.subgraph, (input.index.into(), output.index.into()));
        if !is_body || !graph.inputs().iter().zip(graph.outputs().iter()).any(|pair| pair == ends) {
            return false;
        }
        let lists = graph.operators().map(|operator| operator.inputs()).chain([graph.outputs()]);
        let operands = lists.flat_map(Vector::iter).inspect(|_| self.effort += 1);
        operands.filter(|&tensor| tensor == ends.0).count() == 1
    }

    /// Whether a loop's body hands one of its variables back as it came.
    fn passes_through(&self, position: usize) -> bool {
        self.subgraph.inputs().get(position) == self.subgraph.outputs().get(position)
    }

    /// Whether an output of a loop's body is another of the loop's variables than `target`. A dry
    /// run says whether it may be.
    fn is_overwritten(&self, output: Slot, target: ValueId, frame: &Frame) -> Lowered<bool> {
        if output.is_constant() || output.bytes == 0 {
            return Ok(false);
        }
        /// Searching a longer list of variables for each output would take quadratic time.
        const FEW: usize = 64;
        let (id, inputs) = (self.value_of(output)?, self.subgraph.inputs());
        Ok(match self.draft.value(id) {
            Some(value) => {
                id < frame.first_value && id != target && value.storage != Storage::Variable
            }
            None => {
                self.views.may_hold(output.tensor)
                    || inputs.len() > FEW
                    || inputs.iter().any(|input| input == output.tensor.into())
            }
        })
    }
}

/// A value that steps write as a tensor of the calling subgraph.
fn labelled(value: ValueId, tensor: u16, bytes: u32) -> Slot {
    Slot { tensor, ..Slot::new(Source::Value(value), bytes) }
}
