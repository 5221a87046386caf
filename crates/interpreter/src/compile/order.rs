//! Orders in which the nodes can run. A file's own is sometimes poor: it may make several wide
//! tensors before it consumes any.

use super::carve::Carver;
use super::graph::{Graph, NONE, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    File,
    /// Each node as late as it can be, its inputs made from first to last.
    FirstInputFirst,
    /// The same, but the input with the longest history is made first.
    DeepestInputFirst,
}

impl Order {
    /// The orders that are worth trying, the file's first.
    pub(crate) fn choices(graph: &Graph<'_>) -> &'static [Self] {
        let is_fork = |value: &Value| value.is_placed() && value.readers > 1;
        let sources = graph.nodes.iter().filter(|node| {
            let made = |input| graph.source(input).is_some_and(|value| value.made != NONE);
            !graph.inputs_of(node).iter().any(made)
        });
        let is_chain = sources.count() <= 1 && !graph.values.iter().any(is_fork);
        if is_chain || graph.has_effects() {
            &[Self::File]
        } else {
            &[Self::File, Self::FirstInputFirst, Self::DeepestInputFirst]
        }
    }
}

pub(crate) struct Sorter<'a> {
    /// Where each node goes, or [`NONE`] until the walk has reached it.
    ranks: &'a mut [u16],
    depths: &'a mut [u16],
    path: &'a mut [u16],
}

impl<'a> Sorter<'a> {
    pub(crate) fn carve(carver: &mut Carver<'a>, nodes: usize) -> Self {
        Self { ranks: carver.table(nodes), depths: carver.table(nodes), path: carver.table(nodes) }
    }

    pub(crate) fn arrange(&mut self, graph: &mut Graph<'_>, order: Order) {
        for (rank, node) in self.ranks.iter_mut().zip(graph.nodes.iter()) {
            *rank = node.ordinal;
        }
        self.permute(graph);
        if order != Order::File {
            self.measure_depths(graph, order);
            self.walk(graph);
            self.permute(graph);
        }
    }

    fn permute(&mut self, graph: &mut Graph<'_>) {
        for index in 0..graph.nodes.len() {
            while usize::from(self.ranks[index]) != index {
                let rank = usize::from(self.ranks[index]);
                graph.nodes.swap(index, rank);
                self.ranks.swap(index, rank);
            }
        }
        graph.trace_lifetimes();
    }

    fn measure_depths(&mut self, graph: &Graph<'_>, order: Order) {
        self.depths.fill(0);
        if order == Order::DeepestInputFirst {
            for (index, node) in graph.nodes.iter().enumerate() {
                let sources = graph.inputs_of(node).iter().filter_map(|input| graph.source(input));
                let depths = sources.filter_map(|value| self.depths.get(usize::from(value.made)));
                self.depths[index] = depths.max().map_or(0, |depth| depth + 1);
            }
        }
    }

    /// Ranks the nodes depth first, from those that nothing reads back to the model's inputs.
    fn walk(&mut self, graph: &Graph<'_>) {
        self.ranks.fill(NONE);
        let mut rank = 0;
        for (root, node) in graph.nodes.iter().enumerate() {
            if graph.output_of(node).is_some_and(|value| value.readers > 0) {
                continue;
            }
            self.path[0] = root as u16;
            let mut length = 1;
            while length > 0 {
                let index = usize::from(self.path[length - 1]);
                if let Some(source) = self.unranked_source(graph, index) {
                    self.path[length] = source;
                    length += 1;
                } else {
                    self.ranks[index] = rank;
                    rank += 1;
                    length -= 1;
                }
            }
        }
    }

    fn unranked_source(&self, graph: &Graph<'_>, index: usize) -> Option<u16> {
        let node = &graph.nodes[index];
        let unranked = |node: &u16| self.ranks.get(usize::from(*node)) == Some(&NONE);
        // The parts of a value are consecutive in the file's order, and stay in that order.
        let earlier_part = graph.output_of(node).filter(|value| usize::from(value.born) < index);
        earlier_part.map(|_| index as u16 - 1).filter(unranked).or_else(|| {
            let sources = graph.inputs_of(node).iter().rev().filter_map(|i| graph.source(i));
            let makers = sources.map(|value| value.made).filter(unranked);
            makers.max_by_key(|&maker| self.depths[usize::from(maker)])
        })
    }
}
