//! Carries shapes from the inputs through every subgraph, and folds what then is known.

use arenite::model::limits::RANK;
use arenite::{Builtin, limits};

use super::graph::{Graph, Operator, Tensor};
use super::lists::Lists;
use super::rules::shape_of;
use super::{fold, rules, updates};

/// The parameters of a subgraph that may become constants. Each takes a pass over its operators.
const MOST_SUBSTITUTED: usize = 64;

/// Of all folded constants together.
const MOST_FOLDED_BYTES: usize = 1 << 26;

struct Inference<'g, 'a> {
    graphs: &'g mut [Graph<'a>],
    lists: Lists<'a>,
    /// A subgraph takes its shapes from its first call.
    is_visited: Vec<bool>,
    /// The operators that call each subgraph.
    calls: Vec<usize>,
    /// The bytes that are left for folded constants.
    room: usize,
    outcome: Outcome,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    /// Some tensor has another size than its placeholder said.
    pub has_resized: bool,
    /// Something is other than in the file.
    pub has_changed: bool,
}

/// Starts at the first subgraph, whose inputs have their shapes.
pub(super) fn infer(graphs: &mut [Graph<'_>]) -> Outcome {
    let mut calls = vec![0; graphs.len()];
    for callee in graphs.iter().flat_map(|graph| &graph.operators).flat_map(Operator::callees) {
        calls.get_mut(callee).into_iter().for_each(|count| *count += 1);
    }
    let mut inference = Inference {
        is_visited: vec![false; graphs.len()],
        graphs,
        lists: Lists::default(),
        calls,
        room: MOST_FOLDED_BYTES,
        outcome: Outcome::default(),
    };
    inference.walk(0, 0);
    inference.outcome.has_changed |= inference.lists.replace(inference.graphs);
    inference.outcome
}

impl<'a> Inference<'_, 'a> {
    fn walk(&mut self, index: usize, depth: usize) {
        self.is_visited[index] = true;
        let mut producers = updates::Producers::default();
        for operator in std::mem::take(&mut self.graphs[index].operators) {
            let graph = &mut self.graphs[index];
            let update = producers.row_update(graph, &operator);
            self.outcome.has_changed |= update.is_some();
            for operator in update.unwrap_or(vec![operator]) {
                let graph = &mut self.graphs[index];
                if !graph.has_fixed_inputs(&operator) {
                    producers.append(graph, operator);
                    continue;
                }
                let shapes = match operator.builtin {
                    Builtin::IF | Builtin::WHILE | Builtin::CALL_ONCE => {
                        self.call(index, &operator, depth)
                    }
                    _ => (self.lists.follow(index, graph, &operator))
                        .or_else(|| rules::output_shapes(graph, &operator)),
                };
                for (&output, shape) in operator.outputs.iter().zip(shapes.unwrap_or_default()) {
                    // Exporters give a detector's outputs no shape, but claim that they have a rank.
                    let tensor = &mut self.graphs[index].tensors[output];
                    tensor.has_rank &=
                        operator.custom_code() != rules::DETECTION || !tensor.shape.is_empty();
                    self.settle(index, output, &shape);
                }
                let graph = &mut self.graphs[index];
                if fold::fold(graph, &operator, &mut self.room) {
                    self.outcome.has_changed = true;
                } else {
                    producers.append(graph, operator);
                }
            }
        }
    }

    /// Gives a tensor the sizes that the file has left open. Where the file states another, it is
    /// left to contradict itself.
    fn settle(&mut self, graph: usize, tensor: usize, shape: &[i64]) {
        let tensor = &mut self.graphs[graph].tensors[tensor];
        let sizes = shape.iter().map(|&size| i32::try_from(size).ok()?.try_into().ok());
        let sizes: Option<Vec<u32>> = sizes.collect();
        let is_open = !tensor.open.is_empty() || !tensor.has_rank && !shape.is_empty();
        if !is_open || tensor.element.bits() == 0 || !tensor.data.is_empty() {
            return;
        }
        let agrees = |sizes: &Vec<u32>| {
            let mut axes = sizes.iter().zip(&tensor.shape).zip(&tensor.open);
            (sizes.len() == tensor.shape.len() || !tensor.has_rank && sizes.len() <= RANK)
                && axes.all(|((size, stated), &is_open)| is_open || size == stated)
        };
        if let Some(sizes) = sizes.filter(agrees) {
            self.outcome.has_resized |= tensor.has_rank && sizes != tensor.shape;
            tensor.shape = sizes;
        }
        (tensor.open, tensor.has_rank, self.outcome.has_changed) = (Vec::new(), true, true);
    }

    /// Walks the subgraphs of `operator`, and returns the shapes of its results.
    fn call(
        &mut self,
        caller: usize,
        operator: &Operator<'a>,
        depth: usize,
    ) -> Option<Vec<rules::Shape>> {
        let is_loop = operator.builtin == Builtin::WHILE;
        let arguments = operator.inputs.get(usize::from(operator.builtin == Builtin::IF)..)?;
        let arguments: Vec<_> = arguments.iter().copied().collect::<Option<_>>()?;
        let callees: Vec<_> = operator.callees().collect();
        if callees.iter().any(|&it| it >= self.graphs.len()) || depth >= limits::SUBGRAPH_DEPTH {
            return None;
        }
        let last = *callees.last()?;
        let Graph { inputs, outputs, .. } = &self.graphs[last];
        let is_invariant: Vec<_> =
            (0..arguments.len()).map(|at| !is_loop || inputs.get(at) == outputs.get(at)).collect();
        for callee in callees {
            if self.is_visited[callee] {
                continue;
            }
            for (at, parameter) in self.graphs[callee].inputs.clone().into_iter().enumerate() {
                let shape = shape_of(&self.graphs[caller].tensors[*arguments.get(at)?]);
                self.settle(callee, parameter, &shape);
                self.lists.share((caller, arguments[at]), (callee, parameter));
                let argument = &self.graphs[caller].tensors[arguments[at]];
                if is_invariant[at]
                    && argument.integers().is_some()
                    && self.calls[callee] == 1
                    && at < MOST_SUBSTITUTED
                {
                    let constant = argument.clone();
                    substitute(&mut self.graphs[callee], parameter, constant);
                }
            }
            self.walk(callee, depth + 1);
        }
        let (owner, results) =
            if is_loop { (caller, arguments) } else { (last, self.graphs[last].outputs.clone()) };
        for (&result, &output) in results.iter().zip(&operator.outputs) {
            self.lists.share((owner, result), (caller, output));
        }
        Some(results.iter().map(|&it| shape_of(&self.graphs[owner].tensors[it])).collect())
    }
}

/// Makes the operators of a subgraph read a constant in place of a parameter that always holds it.
fn substitute<'a>(graph: &mut Graph<'a>, parameter: usize, constant: Tensor<'a>) {
    let constant = graph.add(constant);
    let inputs = graph.operators.iter_mut().flat_map(|operator| &mut operator.inputs).flatten();
    inputs.filter(|input| **input == parameter).for_each(|input| *input = constant);
}
