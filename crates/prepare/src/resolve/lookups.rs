//! Picks rows of a `float16` table before widening them, so that RAM never holds the whole table.
//!
//! ```text
//! GATHER(DEQUANTIZE(table), indices)    becomes    DEQUANTIZE(GATHER(table, indices))
//! ```

use std::collections::HashMap;

use arenite::TensorType::{Float16, Float32};
use arenite::{Builtin, Model};

use super::graph::{Graph, Operator, Tensor};

/// Whether [`widen_last`] could find anything.
pub(super) fn may_apply(model: Model<'_>) -> bool {
    model.subgraphs().any(|graph| {
        graph.operators().any(|operator| operator.builtin() == Builtin::GATHER)
            && graph.tensors().any(|tensor| tensor.element_type() == Float16)
    })
}

/// Returns whether there was such a lookup. The old DEQUANTIZE is left for `drop_dead`.
pub(super) fn widen_last(graph: &mut Graph<'_>) -> bool {
    let (mut tables, mut has_any) = (HashMap::new(), false);
    for mut operator in std::mem::take(&mut graph.operators) {
        let mut widening = None;
        if let (Some(from), &[to]) = (operator.input(0), &operator.outputs[..]) {
            let (input, output) = (&graph.tensors[from], &graph.tensors[to]);
            let is_floats = output.element == Float32 && output.open.is_empty();
            match (operator.builtin, tables.get(&from)) {
                (Builtin::DEQUANTIZE, _) if is_floats && input.element == Float16 => {
                    let is_table = input.is_constant() && input.shape == output.shape;
                    tables.extend(is_table.then_some((to, from)));
                }
                (Builtin::GATHER, Some(&table))
                    if is_floats && output.elements() < input.elements() =>
                {
                    let rows = graph.add(Tensor::new(Float16, output.shape.clone()));
                    (operator.inputs[0], operator.outputs[0]) = (Some(table), rows);
                    widening = Some(Operator::new(Builtin::DEQUANTIZE, &[rows], to));
                }
                _ => {}
            }
        }
        has_any |= widening.is_some();
        graph.operators.extend([operator].into_iter().chain(widening));
    }
    has_any
}
