//! Refuses the sizes that depend on values, for which lowering would take the file's placeholders.

use arenite::Builtin as B;

use super::graph::{Graph, Operator};
use crate::Error;

/// `graphs` have all the shapes that can be inferred, and no dead operators.
pub(super) fn require_known(graphs: &[Graph<'_>]) -> Result<(), Error> {
    for (index, graph) in graphs.iter().enumerate() {
        // The tensors that depend on the values of the model's inputs. A subgraph's parameters may
        // be constants.
        let mut varies = vec![false; graph.tensors.len()];
        graph.inputs.iter().for_each(|&input| varies[input] = index == 0);
        for operator in &graph.operators {
            let is_unknown = operator.builtin == B::SLICE
                || sizes_of(operator).is_some_and(|sizes| varies[sizes]);
            let mut outputs = operator.outputs.iter().map(|&output| &graph.tensors[output]);
            let open = outputs.find(|it| !it.open.is_empty()).and_then(|it| it.source);
            if let Some((_, open)) = open.filter(|_| is_unknown && graph.has_fixed_inputs(operator))
            {
                return Err(Error::Unresolved(format!(
                    "the size of the {} {:?} depends on values that the model computes, and a \
                     device plans for fixed sizes; mask the values instead, and convert the model \
                     again",
                    operator.builtin,
                    open.name()
                )));
            }
            let passes_on = !matches!(operator.builtin, B::SHAPE | B::RANK)
                && operator.inputs.iter().flatten().any(|&input| varies[input]);
            operator.outputs.iter().for_each(|&output| varies[output] = passes_on);
        }
    }
    Ok(())
}

/// The input that has the sizes of the outputs, where no kernel reads it.
fn sizes_of(operator: &Operator<'_>) -> Option<usize> {
    match operator.builtin {
        B::FILL | B::TRANSPOSE_CONV => operator.input(0),
        B::BROADCAST_TO
        | B::RESIZE_BILINEAR
        | B::RESIZE_NEAREST_NEIGHBOR
        | B::SPLIT_V
        | B::TILE => operator.input(1),
        _ => None,
    }
}
