//! What a program has to compute: the model's graph before it is ordered, scheduled or placed.

use std::ops::Deref;

use arenite_interpreter::internals::{self, Input, Item, Operation, Summary, Terminal, Value};
use arenite_interpreter::{Builder, Error, OperatorSet};
use arenite_kernels::Backend;

use crate::contents::{Contents, Owner};
use crate::format::{self, NO_TENSOR};

/// It is the specification, so its indices are trusted.
pub(crate) struct Dataflow<'a> {
    pub summary: Summary,
    pub values: Vec<Value>,
    pub nodes: Vec<Node<'a>>,
    pub terminals: Vec<Terminal>,
}

pub(crate) struct Node<'a> {
    pub facts: internals::Node<'a>,
    pub inputs: Vec<Input>,
    /// What its kernel derives, if that follows from constants alone and so may be kept.
    pub constant_derived: Option<Vec<u8>>,
}

impl<'a> Dataflow<'a> {
    pub(crate) fn of<B: Backend, S: OperatorSet>(
        builder: &Builder<'_, '_, B, S>,
        frugal: bool,
        workspace: &'a mut Vec<u8>,
    ) -> Result<Self, Error> {
        let (mut values, mut nodes, mut terminals) = (vec![], Vec::<Node<'a>>::new(), vec![]);
        let room = move |bytes| {
            let workspace = workspace;
            workspace.clear();
            workspace.reserve(bytes);
            workspace.spare_capacity_mut()
        };
        let summary = internals::dataflow(builder, frugal, room, &mut |item| match item {
            Item::Value(value) => values.push(value),
            Item::Node(facts) => nodes.push(Node { facts, inputs: vec![], constant_derived: None }),
            Item::Input(input) => nodes.last_mut().into_iter().for_each(|n| n.inputs.push(input)),
            Item::Terminal(terminal) => terminals.push(terminal),
        })?;
        for node in nodes.iter_mut().filter(|node| node.derived != 0) {
            let mut derived = vec![0; node.derived as usize];
            let outcome = internals::derive(builder, frugal, node, &node.inputs, &mut derived);
            node.constant_derived = outcome.is_ok().then_some(derived);
        }
        Ok(Self { summary, values, nodes, terminals })
    }

    pub(crate) fn value(&self, value: u32) -> &Value {
        &self.values[value as usize]
    }

    /// A value's bytes, from its first.
    pub(crate) fn contents(&self, value: u32) -> Contents {
        let tensor = Some(self.value(value).tensor).filter(|&tensor| tensor != NO_TENSOR);
        Contents::of(Owner::Value { value, tensor })
    }
}

impl Node<'_> {
    /// The number that its step has for a kernel.
    pub(crate) fn kernel(&self) -> u8 {
        match self.operation {
            Operation::Kernel(kernel, _) => kernel,
            Operation::Feed(_) => format::FEED,
            Operation::Send => format::SEND,
            Operation::Jump(_) => format::JUMP,
            Operation::JumpUnless(_) => format::JUMP_UNLESS,
            Operation::JumpAfterFirst(_) => format::JUMP_AFTER_FIRST,
        }
    }

    /// The node that it may jump to.
    pub(crate) fn target(&self) -> Option<usize> {
        match self.operation {
            Operation::Kernel(..) | Operation::Feed(_) | Operation::Send => None,
            Operation::Jump(to) | Operation::JumpUnless(to) | Operation::JumpAfterFirst(to) => {
                Some(to as usize)
            }
        }
    }
}

impl<'a> Deref for Node<'a> {
    type Target = internals::Node<'a>;

    fn deref(&self) -> &Self::Target {
        &self.facts
    }
}
