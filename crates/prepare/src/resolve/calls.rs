//! Which subgraphs run: composites become their decompositions, and what nothing calls is dropped.

use arenite::model::limits::{OPERATORS, TENSORS};
use arenite::model::slot;
use arenite::{Builtin, limits};

use super::graph::{Graph, Operator};

/// Among a composite's options, the index of its subgraph.
const DECOMPOSITION: u8 = 1;

/// Returns whether there was any. It leaves those that would take the model past its limits.
pub(super) fn inline_composites(graphs: &mut [Graph<'_>]) -> bool {
    let is_composite = |operator: &Operator<'_>| operator.builtin == Builtin::STABLEHLO_COMPOSITE;
    if !graphs.iter().flat_map(|graph| &graph.operators).any(is_composite) {
        return false;
    }
    let (decompositions, mut room) = (graphs.to_vec(), OPERATORS.min(TENSORS));
    for graph in graphs {
        for _ in 0..limits::SUBGRAPH_DEPTH {
            for operator in std::mem::take(&mut graph.operators) {
                let options =
                    operator.source.and_then(|(table, _)| table.table(slot::operator::OPTIONS_2));
                let callee = options
                    .filter(|_| is_composite(&operator))
                    .and_then(|it| decompositions.get(it.get::<u32>(DECOMPOSITION) as usize));
                if callee.and_then(|callee| inline(graph, &operator, callee, &mut room)).is_none() {
                    graph.operators.push(operator);
                }
            }
        }
    }
    true
}

fn inline<'a>(
    graph: &mut Graph<'a>,
    composite: &Operator<'a>,
    callee: &Graph<'a>,
    room: &mut usize,
) -> Option<()> {
    let arguments: Vec<_> = composite.inputs.iter().copied().collect::<Option<_>>()?;
    if (arguments.len(), composite.outputs.len()) != (callee.inputs.len(), callee.outputs.len()) {
        return None;
    }
    // An operator with many operands counts as several.
    let sizes = callee.operators.iter().map(|it| 1 + (it.inputs.len() + it.outputs.len()) / 8);
    *room = room.checked_sub(callee.tensors.len() + sizes.sum::<usize>())?;
    // For each of the callee's tensors, its index in `graph`.
    let mut names = vec![None; callee.tensors.len()];
    callee.inputs.iter().zip(arguments).for_each(|(&inner, outer)| names[inner] = Some(outer));
    // A result that is also a parameter, a constant or another result needs a copy.
    let mut copied = Vec::new();
    for (&inner, &outer) in callee.outputs.iter().zip(&composite.outputs) {
        if names[inner].is_none() && callee.tensors[inner].data.is_empty() {
            names[inner] = Some(outer);
        } else {
            copied.push((inner, outer));
        }
    }
    let names = names.into_iter().zip(&callee.tensors);
    let names: Vec<_> =
        names.map(|(name, it)| name.unwrap_or_else(|| graph.add(it.clone()))).collect();
    graph.operators.extend(callee.operators.iter().map(|operator| Operator {
        inputs: operator.inputs.iter().map(|input| input.map(|inner| names[inner])).collect(),
        outputs: operator.outputs.iter().map(|&inner| names[inner]).collect(),
        ..operator.clone()
    }));
    for (inner, outer) in copied {
        let copy = graph.reshape(names[inner], outer);
        graph.operators.push(copy);
    }
    Some(())
}

/// Empties the subgraphs that the first never reaches, so that firmware links nothing for them.
pub(super) fn drop_uncalled(graphs: &mut [Graph<'_>]) {
    let (mut is_called, mut pending) = (vec![false; graphs.len()], vec![0]);
    while let Some(index) = pending.pop() {
        if is_called.get(index) == Some(&false) {
            is_called[index] = true;
            pending.extend(graphs[index].operators.iter().flat_map(Operator::callees));
        }
    }
    for (graph, _) in graphs.iter_mut().zip(is_called).filter(|(_, is_called)| !is_called) {
        *graph = Graph::default();
    }
}
