//! Turns a model's operators into nodes.
//!
//! Lowering is a pure function that runs twice. The dry run has no memory: it counts what the real
//! run will write, which gives the size of loading beforehand, and finds every unsupported operator.

mod calls;
mod draft;
mod fold;
mod hints;
mod offline;
mod step;
mod tensor;
mod terminals;
mod variables;

use core::ops::RangeInclusive;

use arenite_kernels::Shortcut;
use arenite_model::{Operator, Options, Subgraph};
use bytemuck::Zeroable;

pub(crate) use self::calls::Call;
pub(crate) use self::draft::{Census, Draft};
pub(crate) use self::offline::OfflinePlan;
pub(crate) use self::step::StepBuilder;
pub(crate) use self::tensor::{MISMATCH, Slot, Tensor};
use super::Job;
use super::carve::Carver;
use super::graph::{NONE, Value};
use crate::problem::{Problem, ProblemKind, Refusal};
use crate::program::{Origin, Region};
use crate::{CustomOperator, limits};

pub(crate) type Lowered<T = ()> = Result<T, Refusal>;

/// One operator, and the graph that it is added to.
pub(crate) struct Lowering<'a> {
    pub subgraph: Subgraph<'a>,
    pub operator: Operator<'a>,
    job: &'a Job<'a>,
    draft: Draft<'a>,
    pending: step::Pending,
    origin: Origin,
    subgraph_index: u16,
    /// Where the present subgraph's tensors start among the bindings.
    base: usize,
    /// The calls that lead to the present subgraph. They are kept here, not on the stack.
    calls: heapless::Vec<calls::Frame, { limits::SUBGRAPH_DEPTH - 1 }, u8>,
    next_operator: usize,
    /// The outputs of the last operators that became tables.
    recent_tables: [u16; 4],
    /// Tensors and operands looked at so far. Inlining could otherwise take exponential time.
    effort: usize,
}

/// What an operator's lowering uses.
impl<'a> Lowering<'a> {
    pub(crate) fn options(&self) -> Options<'a> {
        self.operator.options()
    }

    /// Whether the backend lets a layer take `shortcut`, instead of the layer's own method.
    pub(crate) fn allows(&self, shortcut: Shortcut) -> bool {
        self.job.catalog.allows(shortcut)
    }

    pub(crate) fn input_count(&self) -> usize {
        self.operator.inputs().len()
    }

    pub(crate) fn output_count(&self) -> usize {
        self.operator.outputs().len()
    }

    pub(crate) fn arity(&self, inputs: RangeInclusive<usize>, outputs: usize) -> Lowered {
        Refusal::damaged("it has the wrong number of inputs or outputs")
            .unless(inputs.contains(&self.input_count()) && self.output_count() == outputs)
    }

    pub(crate) fn input(&self, position: usize) -> Lowered<Tensor<'a>> {
        self.optional_input(position).ok_or(Refusal::damaged("an input that it needs is absent"))
    }

    pub(crate) fn optional_input(&self, position: usize) -> Option<Tensor<'a>> {
        self.tensor(self.operator.inputs().get(position)? as usize)
    }

    pub(crate) fn output(&self, position: usize) -> Lowered<Tensor<'a>> {
        let index = self.operator.outputs().get(position);
        index
            .and_then(|index| self.tensor(index as usize))
            .ok_or(Refusal::damaged("an output is absent"))
    }

    /// Any tensor of the subgraph.
    pub(crate) fn tensor(&self, index: usize) -> Option<Tensor<'a>> {
        Some(Tensor { index: index as u16, file: self.subgraph.tensor(index)? })
    }

    pub(crate) fn custom_operators(&self) -> &'a [&'a dyn CustomOperator] {
        self.job.custom_operators
    }
}

/// Values, and the tensors that name them.
impl Lowering<'_> {
    fn new_value(&mut self, bytes: u32, tensor: u16) -> u16 {
        let (flags, born, made) = (Value::IN_ARENA, NONE, NONE);
        self.draft.values.push(Value {
            bytes,
            stored: bytes,
            tensor,
            flags,
            born,
            made,
            ..Value::zeroed()
        }) as u16
    }

    fn empty_value(&mut self) -> u16 {
        let id = self.new_value(0, NONE);
        self.draft.move_value(id, Region::MODEL);
        id
    }

    fn value_of(&self, slot: Slot) -> Lowered<u16> {
        if slot.value != NONE || self.draft.is_dry {
            return Ok(slot.value);
        }
        let bound = self.draft.bindings.get(self.base + usize::from(slot.tensor));
        let refusal = Refusal::damaged("it is read before any operator writes it");
        bound
            .copied()
            .filter(|&value| value != NONE)
            .ok_or(Refusal { tensor: slot.tensor, ..refusal })
    }

    fn bind(&mut self, tensor: u16, value: u16) -> Lowered {
        let binding = self.draft.bindings.get_mut(self.base + usize::from(tensor));
        let is_new = binding.is_none_or(|binding| core::mem::replace(binding, value) == NONE);
        Refusal { tensor, ..Refusal::damaged("it is written twice") }.unless(is_new)
    }
}

/// The walk over the model.
impl<'a> Lowering<'a> {
    /// A dry run, unless it is given [`room`](Self::room).
    #[inline(always)]
    pub(super) fn new(job: &'a Job<'a>) -> Self {
        let (subgraph, operator, calls) =
            (job.model.main(), Operator::default(), heapless::Vec::new());
        Self {
            subgraph,
            operator,
            job,
            draft: Draft { is_dry: true, ..Draft::default() },
            pending: step::Pending::default(),
            origin: Origin::NONE,
            subgraph_index: 0,
            base: 0,
            calls,
            next_operator: 0,
            recent_tables: [NONE; 4],
            effort: 0,
        }
    }

    /// Gives it the blocks for the graph, the data and the names.
    #[inline(never)]
    pub(super) fn room(&mut self, census: &Census, blocks: [&'a mut [u8]; 3]) {
        let [mut graph, mut data, mut names] = blocks.map(Carver::new);
        self.draft = Draft::carve(census, &mut graph, &mut data, &mut names);
    }

    pub(super) fn draft(&self) -> &Draft<'a> {
        &self.draft
    }

    /// Lowers the whole model. A dry run goes on after a problem, and a real run does not.
    pub(super) fn run(&mut self, report: &mut dyn FnMut(Problem)) {
        let mut outcome = self.begin();
        loop {
            if let Err(refusal) = outcome.and_then(|()| self.check_limits()) {
                report(Problem { refusal, origin: self.origin, builtin: self.operator.builtin() });
                if !self.draft.is_dry || refusal.kind == ProblemKind::Limit {
                    return;
                }
            }
            let index = self.next_operator;
            self.next_operator += 1;
            outcome = match self.subgraph.operator(index) {
                Some(operator) => {
                    self.operator = operator;
                    self.origin = Origin { subgraph: self.subgraph_index, operator: index as u16 };
                    self.lower_operator()
                }
                None if !self.calls.is_empty() => self.leave_subgraph(),
                None if index == self.subgraph.operator_count() => self.end(),
                None => return,
            };
        }
    }

    #[inline(never)]
    fn lower_operator(&mut self) -> Lowered {
        let builtin = self.operator.builtin();
        let lower =
            self.job.catalog.lowering(builtin).ok_or(if self.job.catalog.is_known(builtin) {
                Refusal::new(ProblemKind::NotLinked, "the operator set lacks it")
            } else {
                Refusal::new(ProblemKind::Operator, "this operator is not supported")
            })?;
        self.effort += 1 + self.input_count() + self.output_count();
        for position in 0..self.input_count() {
            self.optional_input(position).map_or(Ok(()), |input| input.check_storage())?;
        }
        for position in 0..self.output_count() {
            let output = self.output(position)?;
            output.check_storage()?;
            output
                .damaged("the operator would overwrite a constant")
                .unless(output.constant().is_none())?;
            output
                .form("a variable cannot be an operator's output")
                .unless(!output.file.is_variable())?;
        }
        // An operator of several steps names its outputs before it has read all its inputs.
        let (base, named) = (self.base, self.named_inputs(self.base));
        lower(self)?;
        Refusal::damaged("it reads its own output").unless(self.named_inputs(base) == named)
    }

    /// How many of the operator's inputs have a value, among the tensors that start at `base`.
    #[inline(never)]
    fn named_inputs(&self, base: usize) -> usize {
        let bindings = self.draft.bindings.get(base..).unwrap_or_default();
        let is_named = |&index: &i32| bindings.get(index as usize).is_some_and(|&id| id != NONE);
        self.operator.inputs().iter().filter(is_named).count()
    }

    fn check_limits(&self) -> Lowered {
        let draft = &self.draft;
        Refusal::limit("it takes more than 60,000 steps").unless(
            draft.nodes.len().max(draft.lookups.len()) <= limits::STEPS
                && draft.values.len().max(draft.windows.len()) < usize::from(NONE),
        )?;
        Refusal::limit("it has more than 1,024 variables")
            .unless(draft.variables.len() <= limits::VARIABLES)?;
        Refusal::limit("its subgraphs, once inlined, name more than 2,000,000 tensors")
            .unless(self.effort <= limits::INLINED_OPERANDS)
    }
}
