//! Orders in which the nodes can run. A file's own is sometimes poor: it may make several wide
//! tensors before it consumes any.

use super::carve::Carver;
use super::graph::{Graph, Node, Value};
use super::ids::{Id, NodeId, numbered};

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
        let is_fork = |value: &Value| value.needs_buffer() && value.life.readers > 1;
        let sources = graph.nodes.iter().filter(|node| writers(graph, node).next().is_none());
        let is_chain = sources.count() <= 1 && !graph.values.iter().any(is_fork);
        if is_chain || graph.nodes.iter().any(Node::has_effect) {
            &[Self::File]
        } else {
            &[Self::File, Self::FirstInputFirst, Self::DeepestInputFirst]
        }
    }
}

/// The nodes that complete a node's inputs.
fn writers<'g>(
    graph: &'g Graph<'_>,
    node: &Node,
) -> impl DoubleEndedIterator<Item = NodeId> + use<'g> {
    let (inputs, values) = (graph.inputs_of(node), &*graph.values);
    inputs.iter().filter_map(|input| values[input.value()?].life.last_write)
}

pub(crate) struct Sorter<'a> {
    /// Where each node goes, once the walk has reached it.
    ranks: &'a mut [Option<NodeId>],
    /// The longest chain of nodes that leads to each.
    depths: &'a mut [u16],
    /// The walk's stack.
    path: &'a mut [NodeId],
}

impl<'a> Sorter<'a> {
    pub(crate) fn carve(carver: &mut Carver<'a>, nodes: usize) -> Self {
        Self {
            ranks: carver.table(nodes, None),
            depths: carver.table(nodes, 0),
            path: carver.table(nodes, NodeId::FIRST),
        }
    }

    pub(crate) fn arrange(mut self, graph: &mut Graph<'_>, order: Order) {
        for (rank, node) in self.ranks.iter_mut().zip(graph.nodes.iter()) {
            *rank = Some(node.file_order);
        }
        self.permute(graph);
        if order == Order::DeepestInputFirst {
            for (id, node) in numbered(graph.nodes) {
                let deepest = writers(graph, node).map(|writer| self.depths[writer.index()]).max();
                self.depths[id.index()] = deepest.map_or(0, |depth| depth + 1);
            }
        }
        if order != Order::File {
            self.walk(graph);
            self.permute(graph);
        }
    }

    /// Moves each node to its rank, and leaves none ranked.
    fn permute(&mut self, graph: &mut Graph<'_>) {
        for index in 0..graph.nodes.len() {
            while let Some(rank) = self.ranks[index].take().map(Id::index) {
                graph.nodes.swap(index, rank);
                self.ranks.swap(index, rank);
            }
        }
        graph.trace_lifetimes();
    }

    /// Ranks the nodes depth first, from those that nothing reads back to the model's inputs.
    fn walk(&mut self, graph: &Graph<'_>) {
        let mut rank = NodeId::FIRST;
        for (root, node) in numbered(graph.nodes) {
            if graph.output_of(node).is_some_and(|(_, value)| value.life.readers > 0) {
                continue;
            }
            self.path[0] = root;
            let mut length = 1;
            while length > 0 {
                let node = self.path[length - 1];
                if let Some(source) = self.unranked_source(graph, node) {
                    self.path[length] = source;
                    length += 1;
                } else {
                    self.ranks[node.index()] = Some(rank);
                    rank = rank.next();
                    length -= 1;
                }
            }
        }
    }

    fn unranked_source(&self, graph: &Graph<'_>, id: NodeId) -> Option<NodeId> {
        let node = &graph.nodes[id];
        let is_unranked = |node: &NodeId| self.ranks[node.index()].is_none();
        // The parts of a value are consecutive in the file's order, and stay in that order.
        let has_earlier_part =
            graph.output_of(node).is_some_and(|(_, value)| value.life.first_write < Some(id));
        id.previous().filter(|part| has_earlier_part && is_unranked(part)).or_else(|| {
            let unranked = writers(graph, node).rev().filter(is_unranked);
            unranked.max_by_key(|writer| self.depths[writer.index()])
        })
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;
    use crate::compile::carve::leaked;
    use crate::compile::graph::testing::GraphBuilder;

    fn arranged(graph: &mut Graph<'_>, order: Order) -> Vec<usize> {
        let nodes = graph.nodes.len();
        leaked(|carver| Sorter::carve(carver, nodes)).arrange(graph, order);
        graph.nodes.iter().map(|node| node.file_order.index()).collect()
    }

    #[test]
    fn branches_are_finished_one_at_a_time_and_the_file_can_be_restored() {
        let mut builder = GraphBuilder::default();
        let x = builder.input(4, 8);
        let (long, short) = (builder.map(x), builder.map(x));
        let longer = builder.map(long);
        let sum = builder.zip(short, longer);
        let graph = &mut builder.finish(&[sum]);
        assert_eq!(Order::choices(graph).len(), 3);
        assert_eq!(arranged(graph, Order::FirstInputFirst), [1, 0, 2, 3]);
        assert_eq!(arranged(graph, Order::DeepestInputFirst), [0, 2, 1, 3]);
        assert_eq!(arranged(graph, Order::File), [0, 1, 2, 3]);
    }

    #[test]
    fn every_order_writes_each_value_before_it_is_read() {
        for seed in 0..40 {
            let graph = &mut GraphBuilder::random(seed, 20).0;
            for &order in Order::choices(graph) {
                arranged(graph, order);
                for (id, node) in numbered(graph.nodes) {
                    assert!(writers(graph, node).all(|writer| writer < id), "seed {seed}");
                }
            }
        }
    }
}
