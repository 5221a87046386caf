//! Finds the write of one row that the converter spells as two slices and a concatenation.
//!
//! ```text
//! rows[..i] ++ row ++ rows[i + 1..]    becomes    DYNAMIC_UPDATE_SLICE(rows, row, [i, 0, …])
//! ```
//!
//! The slices change their sizes with every turn of a loop, and copy all the other rows.

use std::collections::HashMap;

use arenite::{Builtin, TensorType};

use super::graph::{Graph, Operator, Tensor};

/// The operators that make `output` the `rows` with another `row` at `index`. The row has an
/// outermost axis of 1.
pub(super) fn write_row<'a>(
    graph: &mut Graph<'a>,
    [rows, index, row]: [usize; 3],
    output: usize,
) -> Vec<Operator<'a>> {
    let rank = graph.tensors[rows].shape.len().max(1) as u32;
    let [first, starts] = [1, rank].map(|len| graph.add(Tensor::new(TensorType::Int32, vec![len])));
    let margins = graph.add_integers(&[1, 2], &[0, rank - 1]);
    vec![
        graph.reshape(index, first),
        Operator::new(Builtin::PAD, &[first, margins], starts),
        Operator::new(Builtin::DYNAMIC_UPDATE_SLICE, &[rows, row, starts], output),
    ]
}

/// For each tensor of a subgraph, the position of the operator that has made it.
#[derive(Default)]
pub(super) struct Producers(HashMap<usize, usize>);

impl Producers {
    /// Appends `operator` to the graph.
    pub(super) fn append<'a>(&mut self, graph: &mut Graph<'a>, operator: Operator<'a>) {
        self.0.extend(operator.outputs.iter().map(|&output| (output, graph.operators.len())));
        graph.operators.push(operator);
    }

    /// What replaces `operator`, if it is such a concatenation.
    pub(super) fn row_update<'a>(
        &self,
        graph: &mut Graph<'a>,
        operator: &Operator<'_>,
    ) -> Option<Vec<Operator<'a>>> {
        let ([before, row, after], &[output]) = (joined(operator)?, &operator.outputs[..]) else {
            return None;
        };
        let [rows, origin, sizes] = self.operands(graph, before, Builtin::SLICE)?;
        let [same_rows, starts, rest] = self.operands(graph, after, Builtin::SLICE)?;
        let ([index, inner_sizes], [next, inner_starts]) =
            (self.head_and_tail(graph, sizes)?, self.head_and_tail(graph, starts)?);

        let (tensors, values) = (&graph.tensors, |tensor: usize| graph.tensors[tensor].integers());
        let inner = tensors[rows].shape.get(1..)?;
        let is_zero = |tensor| values(tensor).is_some_and(|it| it.iter().all(|&start| start == 0));
        let is_whole = |sizes: &[i64]| {
            let mut pairs = sizes.iter().zip(inner);
            sizes.len() == inner.len()
                && pairs.all(|(&size, &own)| size == -1 || size == i64::from(own))
        };
        let [a, b] = self.operands(graph, next, Builtin::ADD)?;
        let follows =
            [(a, b), (b, a)].iter().any(|&(x, y)| x == index && values(y) == Some(vec![1]));
        let is_update = rows == same_rows
            && follows
            && (is_zero(origin) && is_zero(inner_starts))
            && is_whole(&values(inner_sizes)?)
            && matches!(&values(rest)?[..], [-1, sizes @ ..] if is_whole(sizes))
            && tensors[row].shape.split_first() == Some((&1, inner));
        is_update.then(|| write_row(graph, [rows, index, row], output))
    }

    fn producer<'g, 'a>(&self, graph: &'g Graph<'a>, tensor: usize) -> Option<&'g Operator<'a>> {
        graph.operators.get(*self.0.get(&tensor)?)
    }

    /// The inputs of the `builtin` that has made `tensor`.
    fn operands<const N: usize>(
        &self,
        graph: &Graph<'_>,
        tensor: usize,
        builtin: Builtin,
    ) -> Option<[usize; N]> {
        inputs(self.producer(graph, tensor).filter(|producer| producer.builtin == builtin)?)
    }

    /// The number that a list starts with, and the rest of the list.
    fn head_and_tail(&self, graph: &Graph<'_>, list: usize) -> Option<[usize; 2]> {
        let [head, rest] = joined(self.producer(graph, list)?)?;
        let producer =
            self.producer(graph, head).filter(|_| graph.tensors[head].elements() == 1)?;
        let is_view = matches!(producer.builtin, Builtin::RESHAPE | Builtin::EXPAND_DIMS);
        Some([producer.input(0).filter(|_| is_view)?, rest])
    }
}

fn inputs<const N: usize>(operator: &Operator<'_>) -> Option<[usize; N]> {
    operator.inputs.iter().copied().collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The parts of a concatenation along the outermost axis.
fn joined<const N: usize>(operator: &Operator<'_>) -> Option<[usize; N]> {
    let is_plain = operator.option(0, 0i32) == 0 && operator.option(1, 0u8) == 0;
    inputs(operator).filter(|_| operator.builtin == Builtin::CONCATENATION && is_plain)
}
