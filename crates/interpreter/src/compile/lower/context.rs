//! The state of lowering, and what an operator's lowering asks of it.

use core::ops::RangeInclusive;

use arenite_kernels::{Packing, Shortcut};
use arenite_model::{Operator, Options, Subgraph};

use super::draft::Draft;
use super::tensor::{Lowered, Slot, Tensor};
use crate::compile::graph::{Action, Details, Node, Source, Storage};
use crate::compile::ids::{Id, NodeId, ValueId};
use crate::compile::job::Job;
use crate::custom::CustomOperator;
use crate::limits;
use crate::problem::Refusal;
use crate::program::{NO_TENSOR, Origin};

/// One operator, and the graph that it is added to.
pub(crate) struct Lowering<'a> {
    pub subgraph: Subgraph<'a>,
    pub operator: Operator<'a>,
    pub(super) job: &'a Job<'a>,
    pub(super) draft: Draft<'a>,
    pub(super) pending: Pending,
    pub(super) origin: Origin,
    pub(super) subgraph_index: u16,
    /// Where the present subgraph's tensors start among the bindings.
    pub(super) base: usize,
    /// The calls that lead to the present subgraph. They are kept here, not on the stack.
    pub(super) calls: heapless::Vec<Frame, { limits::SUBGRAPH_DEPTH - 1 }, u8>,
    /// Ends a subgraph. The first call sets it, so firmware without calls does not link it.
    pub(super) leave: fn(&mut Lowering<'_>) -> Lowered,
    pub(super) next_operator: usize,
    /// The last operators that may have become lookup tables, the newest first.
    pub(super) recent_tables: [Tabulated; 4],
    /// The tensors of the subgraph that are views of others.
    pub(super) views: TensorFilter,
    /// The tensors that are written in parts, and those that are maps of such a tensor.
    pub(super) parts: TensorFilter,
    pub(super) mapped_parts: TensorFilter,
    /// The parts of the tensor that is being written, and the most of any.
    pub(super) part_count: usize,
    pub(super) most_parts: usize,
    /// The next step depends on earlier ones, which a dry run cannot see.
    pub(super) looked_back: bool,
    /// Tensors and operands looked at so far. Inlining could otherwise take exponential time.
    pub(super) effort: usize,
}

/// A set of tensors that a dry run can keep. It may hold others too, but never loses one.
#[derive(Clone, Copy)]
pub(super) struct TensorFilter(u64);

impl TensorFilter {
    pub(super) const EMPTY: Self = Self(0);
    pub(super) const ALL: Self = Self(u64::MAX);

    pub(super) fn may_hold(self, tensor: u16) -> bool {
        self.0 >> (tensor % 64) & 1 == 1
    }

    pub(super) fn insert_if(&mut self, condition: bool, tensor: u16) {
        self.0 |= u64::from(condition) << (tensor % 64);
    }
}

/// The tensors of an operator that may have become a lookup table.
#[derive(Clone, Copy)]
pub(super) struct Tabulated {
    pub output: u16,
    pub input: u16,
    /// The input of the first in a chain of such operators.
    pub root: u16,
}

/// The step under construction. It lies in the lowering, so that no call copies it.
pub(super) struct Pending {
    pub node: Node,
    pub details: Details,
    /// A dry run describes it as the real run will.
    pub is_sure: bool,
    /// It reads an input in more than one row.
    pub reads_rows: bool,
    /// A hint may stage its constants.
    pub has_constants: bool,
    /// It maps each element of a tensor that is written in parts.
    pub maps_parts: bool,
    /// The first thing that went wrong, which is reported at the end.
    pub outcome: Lowered,
}

impl Pending {
    pub(super) fn new(node: Node) -> Self {
        let (details, outcome) = (Details::NONE, Ok(()));
        Self {
            node,
            details,
            is_sure: true,
            reads_rows: false,
            has_constants: false,
            maps_parts: false,
            outcome,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Call {
    If,
    While,
    Once,
}

/// A call in progress.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub call: Call,
    pub caller: Origin,
    /// Whether it is in the second of its operator's two subgraphs.
    pub is_second: bool,
    /// The forward jump whose target is not known yet.
    pub jump: Option<NodeId>,
    /// The first node of a loop.
    pub head: NodeId,
    /// The first value that is made inside it.
    pub first_value: ValueId,
}

impl<'a> Lowering<'a> {
    /// A dry run, until its draft is given room.
    #[inline(always)]
    pub(super) fn new(job: &'a Job<'a>) -> Self {
        Self {
            subgraph: job.model.main(),
            operator: Operator::default(),
            job,
            draft: Draft::default(),
            pending: Pending::new(Node::new(Action::Feed { input: 0 }, Origin::NONE)),
            origin: Origin::NONE,
            subgraph_index: 0,
            base: 0,
            calls: heapless::Vec::new(),
            leave: |_| Ok(()),
            next_operator: 0,
            recent_tables: [Tabulated { output: NO_TENSOR, input: NO_TENSOR, root: NO_TENSOR }; 4],
            views: TensorFilter::EMPTY,
            parts: TensorFilter::EMPTY,
            mapped_parts: TensorFilter::EMPTY,
            part_count: 0,
            most_parts: 0,
            looked_back: false,
            effort: 0,
        }
    }

    pub(crate) fn options(&self) -> Options<'a> {
        self.operator.options()
    }

    /// Whether the backend lets a layer take `shortcut`, instead of the layer's own method.
    pub(crate) fn allows(&self, shortcut: Shortcut) -> bool {
        self.job.kernels.allows(shortcut)
    }

    pub(crate) fn packing(&self) -> Option<Packing> {
        self.job.kernels.packing()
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
    /// A value that the compiler will place.
    pub(super) fn new_value(&mut self, bytes: u32) -> ValueId {
        self.draft.new_value(bytes, if bytes == 0 { Storage::Empty } else { Storage::Arena(None) })
    }

    /// The value behind a slot that is no constant. A dry run does not know it, and names any.
    pub(super) fn value_of(&self, slot: Slot) -> Lowered<ValueId> {
        match slot.source {
            Some(Source::Value(value)) => Ok(value),
            _ if self.draft.is_dry() => Ok(ValueId::new(0)),
            _ => self.binding(self.base + usize::from(slot.tensor)).ok_or(Refusal {
                tensor: slot.tensor,
                ..Refusal::damaged("it is read before any operator writes it")
            }),
        }
    }

    pub(super) fn binding(&self, index: usize) -> Option<ValueId> {
        *self.draft.bindings.get(index)?
    }

    pub(super) fn bind(&mut self, tensor: u16, value: ValueId) -> Lowered {
        let binding = self.draft.bindings.get_mut(self.base + usize::from(tensor));
        let is_new = binding.is_none_or(|binding| binding.replace(value).is_none());
        Refusal { tensor, ..Refusal::damaged("it is written twice") }.unless(is_new)
    }
}
