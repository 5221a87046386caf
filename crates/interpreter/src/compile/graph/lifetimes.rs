//! When each value is written and last needed.

use super::node::Action;
use super::tables::Graph;
use super::value::Lifetime;
use crate::compile::ids::{Id, NodeId, numbered};

impl Graph<'_> {
    /// Works the lifetimes out again, for the nodes' present order.
    pub(crate) fn trace_lifetimes(&mut self) {
        for value in self.values.iter_mut() {
            value.life = Lifetime::UNUSED;
        }
        for (now, node) in numbered(self.nodes) {
            for id in self.inputs[node.inputs()].iter().filter_map(|input| input.value()) {
                let life = &mut self.values[id].life;
                (life.last_use, life.readers) = (now, life.readers.saturating_add(1));
            }
            if let Some(id) = node.output {
                let life = &mut self.values[id].life;
                life.first_write.get_or_insert(now);
                (life.last_write, life.last_use) = (Some(now), now);
            }
        }
        for index in 0..self.nodes.len() {
            if let Action::Jump { target, .. } = self.nodes[index].action {
                self.span_loop(target, NodeId::new(index));
            }
        }
    }

    /// What a loop uses from before it is needed again on the next turn.
    fn span_loop(&mut self, head: NodeId, jump: NodeId) {
        for node in self.nodes.get(head.index()..jump.index()).unwrap_or_default() {
            let read = self.inputs[node.inputs()].iter().filter_map(|input| input.value());
            for id in read.chain(node.output) {
                let life = &mut self.values[id].life;
                if life.first_write < Some(head) {
                    life.last_use = life.last_use.max(jump);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::compile::graph::testing::GraphBuilder;
    use crate::compile::ids::Id;

    #[test]
    fn a_value_lasts_from_its_writer_to_its_last_reader() {
        let mut builder = GraphBuilder::default();
        let x = builder.input(4, 8);
        let a = builder.map(x);
        let b = builder.map(a);
        let sum = builder.zip(a, b);
        let life = builder.finish(&[sum]).values[a].life;
        assert_eq!(life.first_write.map(Id::index), Some(0));
        assert_eq!((life.last_use.index(), life.readers), (2, 2));
    }

    #[test]
    fn what_a_loop_reads_from_outside_lasts_until_its_closing_jump() {
        let mut builder = GraphBuilder::default();
        let x = builder.input(4, 8);
        let outer = builder.map(x);
        let inner = builder.map(outer);
        let result = builder.map(inner);
        builder.jump(1);
        let graph = builder.finish(&[result]);
        assert_eq!([outer, inner].map(|id| graph.values[id].life.last_use.index()), [3, 2]);
    }
}
