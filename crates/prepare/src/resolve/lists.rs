//! Turns TensorFlow's lists of tensors into tensors with one more axis.
//!
//! A list is reserved before the file says what it holds. So lists are first followed through the
//! model, and replaced once all are known.

use std::collections::HashMap;

use arenite::Builtin;

use super::graph::{Graph, Operator, Tensor};
use super::rules::Shape;
use super::updates;

/// A subgraph, and one of its tensors.
type Place = (usize, usize);

struct List<'a> {
    len: u32,
    /// The first that was put in it.
    item: Option<Tensor<'a>>,
}

#[derive(Default)]
pub(super) struct Lists<'a> {
    lists: Vec<List<'a>>,
    /// The tensors that hold a list, at any stage of its life.
    holders: HashMap<Place, usize>,
}

/// What follows `TensorList` in the name of a Flex operator, or of LiteRT's custom one.
fn action<'a>(operator: &Operator<'a>) -> Option<&'a [u8]> {
    let name = operator.custom_code();
    name.strip_prefix(b"Flex").unwrap_or(name).strip_prefix(b"TensorList")
}

impl<'a> Lists<'a> {
    /// If `from` holds a list, `to` holds the same.
    pub(super) fn share(&mut self, from: Place, to: Place) {
        self.holders.extend(self.holders.get(&from).map(|&list| (to, list)));
    }

    /// Takes note of an operator of subgraph `index`. Returns the shape of a tensor that it makes.
    pub(super) fn follow(
        &mut self,
        index: usize,
        graph: &Graph<'a>,
        operator: &Operator<'_>,
    ) -> Option<Vec<Shape>> {
        let (action, output) = (action(operator)?, (index, *operator.outputs.first()?));
        let new = match action {
            b"Reserve" => {
                let len = *graph.input(operator, 1)?.integers()?.first()?;
                Some(List { len: len.try_into().ok()?, item: None })
            }
            b"FromTensor" => {
                let whole = graph.input(operator, 0)?;
                let (&len, inner) = whole.shape.split_first()?;
                Some(List { len, item: Some(whole.alike(inner.into())) })
            }
            _ => None,
        };
        if let Some(list) = new {
            self.holders.insert(output, self.lists.len());
            self.lists.push(list);
            return None;
        }
        let holder = (index, operator.input(0)?);
        let List { len, item } = &mut self.lists[*self.holders.get(&holder)?];
        let outer = match action {
            b"SetItem" => {
                let given = graph.input(operator, 2)?;
                item.get_or_insert_with(|| given.alike(given.shape.clone()));
                self.share(holder, output);
                return None;
            }
            b"Stack" => Some(*len),
            b"GetItem" => None,
            _ => return None,
        };
        let sizes = outer.iter().chain(&item.as_ref()?.shape);
        Some(vec![sizes.copied().map(i64::from).collect()])
    }

    /// Replaces the lists whose items are known, and their operators. Returns whether there was one.
    pub(super) fn replace(&self, graphs: &mut [Graph<'a>]) -> bool {
        let mut has_any = false;
        for (&(graph, tensor), &list) in &self.holders {
            if let List { len, item: Some(item) } = &self.lists[list] {
                let tensor = &mut graphs[graph].tensors[tensor];
                let whole = item.alike([&[*len], &item.shape[..]].concat());
                (*tensor, has_any) = (Tensor { source: tensor.source, ..whole }, true);
            }
        }
        for (index, graph) in graphs.iter_mut().enumerate().filter(|_| has_any) {
            for operator in std::mem::take(&mut graph.operators) {
                let replacement = self.replacement(index, graph, &operator);
                graph.operators.extend(replacement.unwrap_or(vec![operator]));
            }
        }
        has_any
    }

    fn replacement(
        &self,
        index: usize,
        graph: &mut Graph<'a>,
        operator: &Operator<'_>,
    ) -> Option<Vec<Operator<'a>>> {
        let (action, first, output) =
            (action(operator)?, operator.input(0)?, *operator.outputs.first()?);
        let list = [output, first].iter().find_map(|&tensor| self.holders.get(&(index, tensor)))?;
        let List { len, item } = &self.lists[*list];
        let item = item.as_ref()?;
        let fill = |graph: &mut Graph<'a>, value| {
            let shape = graph.tensors[output].shape.clone();
            let shape = graph.add_integers(&[shape.len() as u32], &shape);
            Operator::new(Builtin::FILL, &[shape, value], output)
        };
        Some(vec![match action {
            b"Reserve" => {
                let zero = item.affine.map_or(0, |(_, zero)| zero).to_le_bytes();
                let data = zero.get(..item.element.bits() / 8)?.to_vec().into();
                let zero = graph.add(Tensor { data, ..item.alike(Vec::new()) });
                fill(graph, zero)
            }
            b"Length" => {
                let len = graph.add_integers(&[], &[*len]);
                fill(graph, len)
            }
            b"FromTensor" | b"Stack" => graph.reshape(first, output),
            b"GetItem" => Operator::new(Builtin::GATHER, &[first, operator.input(1)?], output),
            b"SetItem" => {
                let (position, given) = (operator.input(1)?, operator.input(2)?);
                let row = graph.tensors[given].alike([&[1], &item.shape[..]].concat());
                let row = graph.add(row);
                let mut operators = updates::write_row(graph, [first, position, row], output);
                operators.insert(0, graph.reshape(given, row));
                return Some(operators);
            }
            _ => return None,
        }])
    }
}
