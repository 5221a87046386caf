//! Finds the node that each step stands for.
//!
//! Effects, and the nodes that jumps land on, cut the dataflow into blocks. The compiler may run the
//! nodes of a block in any order, but moves none out of it, and no segment spans two blocks. So an
//! assignment falls between the same reads in the program as in the model.
//!
//! Within a block a step is known by its labels. A wrong guess can only have a right program
//! refused, since all that the node asks for is then proved of the step.

use std::collections::{BTreeSet, HashMap};

use arenite_interpreter::internals::Source;

use crate::clock::Segment;
use crate::contents::Owner;
use crate::dataflow::{Dataflow, Node};
use crate::error::{Error, Fault, Site};
use crate::format::{NO_TENSOR, Operand, Program, Role, Step};
use crate::place::{Place, Region};
use crate::ports::Interface;

/// What a step and its node say alike.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Label {
    block: usize,
    origin: (u16, u16),
    kernel: u8,
    tensor: u16,
}

/// The node of each step. Every node is there once.
pub(crate) fn nodes_of_steps<'d, 'a>(
    dataflow: &'d Dataflow<'a>,
    program: &Program<'_>,
    segments: &[Segment<'_>],
    interface: &Interface,
) -> Result<Vec<&'d Node<'a>>, Error> {
    let counts = [program.steps.len(), dataflow.nodes.len()].map(|count| count as u64);
    Site::Header.require_equal("number of steps", counts[0], counts[1])?;
    let blocks = blocks(&dataflow.nodes);
    let mut unmatched = Unmatched::new(dataflow, &blocks);
    let mut guesses = Guesses::new(interface);
    let mut nodes = Vec::with_capacity(program.steps.len());
    for segment in segments {
        let steps = &program.steps[segment.steps()];
        steps.iter().for_each(|step| guesses.copy_in(step));
        for (index, step) in segment.steps().zip(steps) {
            let (site, block) = (Site::Step(index), blocks[index]);
            let spans = Fault::Malformed("its segment runs past a jump or an assignment");
            site.require(block == blocks[segment.steps().start], spans)?;
            let Step { origin, kernel, tensor, .. } = *step;
            let input = step.operands.get(1).and_then(|input| guesses.value_at(input.place));
            let node = unmatched.take(Label { block, origin, kernel, tensor }, input);
            let node = &dataflow.nodes[node.ok_or(Fault::NoSuchNode.at(site))?];
            if let (Some(output), Some((value, 0))) = (step.operands.first(), node.output) {
                guesses.set(output.place, Some(value));
            }
            nodes.push(node);
        }
        steps.iter().for_each(|step| guesses.copy_out(step));
    }
    Ok(nodes)
}

/// For each node, the first of its block. An effect is a block of its own.
fn blocks(nodes: &[Node<'_>]) -> Vec<usize> {
    let mut starts = BTreeSet::new();
    for (index, node) in nodes.iter().enumerate().filter(|(_, node)| node.is_effect) {
        starts.extend([index, index + 1].into_iter().chain(node.target()));
    }
    (0..nodes.len()).map(|index| starts.range(..=index).next_back().map_or(0, |&at| at)).collect()
}

/// The nodes that have no step yet, by their label, the value of their first input and their number.
struct Unmatched(BTreeSet<(Label, Option<u32>, usize)>);

impl Unmatched {
    fn new(dataflow: &Dataflow<'_>, blocks: &[usize]) -> Self {
        let entries =
            dataflow.nodes.iter().zip(blocks).enumerate().map(|(index, (node, &block))| {
                let tensor =
                    node.output.map_or(NO_TENSOR, |(value, _)| dataflow.value(value).tensor);
                let input = node.inputs.first().and_then(|input| match input.source {
                    Source::Value(value) => Some(value),
                    Source::Constant(_) => None,
                });
                (Label { block, origin: node.origin, kernel: node.kernel(), tensor }, input, index)
            });
        Self(entries.collect())
    }

    /// Takes the earliest node with the label and the input, or else any with the label.
    fn take(&mut self, label: Label, input: Option<u32>) -> Option<usize> {
        let first = |from, to| self.0.range((label, from, 0)..=(label, to, usize::MAX)).next();
        let entry = *first(input, input).or_else(|| first(None, Some(u32::MAX)))?;
        self.0.remove(&entry);
        Some(entry.2)
    }
}

/// The value that was last put at each address. It tells apart steps with one label, such as the
/// transpositions of both sides of a matrix product.
struct Guesses(HashMap<(Region, u64), Option<u32>>);

impl Guesses {
    fn new(interface: &Interface) -> Self {
        let mut guesses = Self(HashMap::new());
        for buffer in &interface.given {
            if let Owner::Value { value, .. } = buffer.contents.owner {
                guesses.set(buffer.place, Some(value));
            }
        }
        guesses
    }

    fn value_at(&self, place: Place) -> Option<u32> {
        *self.0.get(&(place.region, place.start))?
    }

    fn set(&mut self, place: Place, value: Option<u32>) {
        if place.len != 0 {
            self.0.insert((place.region, place.start), value);
        }
    }

    fn copy_in(&mut self, step: &Step) {
        let is_source = |operand: &&Operand| matches!(operand.role, Role::MoveIn | Role::Stage);
        for source in step.operands.iter().filter(is_source) {
            if let Some(target) = step.operands.get(usize::from(source.link)) {
                self.set(target.place, self.value_at(source.place));
            }
        }
    }

    fn copy_out(&mut self, step: &Step) {
        for target in step.operands.iter().filter(|operand| operand.role == Role::MoveOut) {
            self.set(target.place, self.value_at(step.operands[0].place));
        }
    }
}
