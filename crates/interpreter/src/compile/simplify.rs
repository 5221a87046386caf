//! Rewrites that make a graph smaller without changing any result.
//!
//! Lowering has already turned reshapes into views, folded padding and composed lookup tables.
//! That leaves nodes which nothing reads, tables which their input's writer can apply, and
//! parameters and windows that are repeated or unused.

use super::carve::{Carver, truncate};
use super::graph::{Action, Constraint, Graph, Input, KernelData, Node, Storage};
use super::ids::{Id, LookupId, NodeId, WindowId};
use super::memories::agree;
use crate::program::padded;

/// What simplifying works in: the new number of each window.
pub(crate) struct Renumbering<'a>(&'a mut [Option<WindowId>]);

impl<'a> Renumbering<'a> {
    pub(crate) fn carve(carver: &mut Carver<'a>, windows: usize) -> Self {
        Self(carver.table(windows, None))
    }
}

pub(crate) fn simplify(graph: &mut Graph<'_>, data: &mut KernelData<'_>, work: Renumbering<'_>) {
    drop_dead(graph);
    fuse_lookups(graph);
    size_feeds(graph);
    drop_dead(graph);
    drop_unused_windows(graph, work);
    share_params(graph, data);
    number_lookups(graph, data);
    lay_out_variables(graph);
}

/// Taking its output away marks a node as dead.
fn is_live(node: &Node) -> bool {
    node.has_effect() || node.output.is_some()
}

/// Drops the nodes that have no effect and whose output nothing needs.
fn drop_dead(graph: &mut Graph<'_>) {
    for value in graph.values.iter_mut() {
        value.life.readers = value.is_result.into();
    }
    for node in graph.nodes.iter_mut().rev() {
        node.output =
            node.output.filter(|&id| node.has_effect() || graph.values[id].life.readers > 0);
        if is_live(node) {
            for id in graph.inputs[node.inputs()].iter().filter_map(Input::value) {
                graph.values[id].life.readers = 1;
            }
        }
    }
    let mut kept = 0;
    for index in 0..graph.nodes.len() {
        let node = graph.nodes[index];
        if is_live(&node) {
            graph.nodes[kept] = node;
            graph.nodes[kept].file_order = NodeId::new(index);
            kept += 1;
        }
    }
    truncate(&mut graph.nodes, kept);
    retarget_jumps(graph);
    for (index, node) in graph.nodes.iter_mut().enumerate() {
        node.file_order = NodeId::new(index);
    }
    graph.trace_lifetimes();
}

/// Each node's `file_order` is where it was before others were dropped.
fn retarget_jumps(graph: &mut Graph<'_>) {
    for index in 0..graph.nodes.len() {
        if let Action::Jump { condition, target } = graph.nodes[index].action {
            let target = graph.nodes.partition_point(|node| node.file_order < target);
            graph.nodes[index].action = Action::Jump { condition, target: NodeId::new(target) };
            if let Some(node) = graph.nodes.get_mut(target).filter(|node| node.can_stream()) {
                node.constrain(Constraint::JumpTarget);
            }
        }
    }
}

/// Hands a lookup table to the node that writes its input, where nothing else needs that input.
fn fuse_lookups(graph: &mut Graph<'_>) {
    for id in (0..graph.nodes.len()).map(NodeId::new) {
        let node = graph.nodes[id];
        let source = graph.inputs_of(&node).first().and_then(|input| graph.source(input));
        let (Some(_), Some((_, &input)), Some(output_id)) = (node.lookup, source, node.output)
        else {
            continue;
        };
        let Some(writer) = input.life.last_write.map(|id| &mut graph.nodes[id]) else { continue };
        let output = &mut graph.values[output_id];
        let is_private = input.is_temporary() && input.life.readers == 1 && !input.is_result;
        let pins_agree =
            agree(input.pin(), output.pin()) && (output.is_in_arena() || input.pin().is_none());
        let is_free = writer.lookup.is_none() && !writer.has_effect() && !writer.is_feed();
        if is_private && pins_agree && is_free && !node.has_effect() && !output.is_shared {
            output.pin_mut().into_iter().for_each(|pin| *pin = pin.or(input.pin()));
            output.life.last_write = input.life.last_write;
            (writer.output, writer.tensor, writer.lookup) = (node.output, node.tensor, node.lookup);
            graph.nodes[id].output = None;
        }
    }
}

/// Gives each pushed input the rows of its readers. One that some reader needs whole stays in the
/// caller's buffer instead.
fn size_feeds(graph: &mut Graph<'_>) {
    for index in 0..graph.nodes.iter().take_while(|node| node.is_feed()).count() {
        let Some(value) = graph.nodes[index].output else { continue };
        let reads = (graph.nodes.iter().filter(|node| is_live(node)))
            .flat_map(|node| graph.inputs_of(node).iter().map(move |input| (node, input)))
            .filter(|(_, input)| input.value() == Some(value));
        let mut windows = reads.map(|(node, input)| {
            graph.window_of(input).filter(|window| window.rows > 1 && node.can_stream())
        });
        let first = windows.next().flatten().copied().filter(|_| windows.all(|it| it.is_some()));
        let feed = &mut graph.nodes[index];
        match first {
            Some(window) => {
                (feed.rows, feed.row_bytes) = (window.rows, window.row_bytes);
                graph.values[value].storage = Storage::Arena(None);
            }
            None => feed.output = None,
        }
    }
}

fn drop_unused_windows(graph: &mut Graph<'_>, Renumbering(numbers): Renumbering<'_>) {
    for node in graph.nodes.iter() {
        for id in graph.inputs[node.inputs()].iter().filter_map(Input::window) {
            numbers[id.index()] = Some(id);
        }
    }
    let mut kept = 0;
    for number in numbers.iter_mut().flatten() {
        graph.windows[kept] = graph.windows[number.index()];
        *number = WindowId::new(kept);
        kept += 1;
    }
    truncate(&mut graph.windows, kept);
    for input in graph.inputs.iter_mut() {
        let window = input.window().and_then(|id| numbers[id.index()]);
        *input = Input::new(input.source(), input.bytes(), input.access(), window);
    }
}

/// Packs the parameters of the nodes that are left, with one copy of those that are equal.
fn share_params(graph: &mut Graph<'_>, data: &mut KernelData<'_>) {
    /// Blocks that repeat are seldom longer, and looking no further back keeps this linear.
    const RECENT: usize = 64;
    let (table, mut end) = (data.params.filled_mut(), 0);
    for index in 0..graph.nodes.len() {
        let (earlier, rest) = graph.nodes.split_at_mut(index);
        let Some(own) = rest[0].params() else { continue };
        let mut recent = earlier.iter().rev().take(RECENT).filter_map(Node::params);
        let shared = recent.find(|known| table[known.clone()] == table[own.clone()]);
        let start = shared.map_or(end, |known| known.start);
        if start == end {
            end += own.len();
            table.copy_within(own, start);
        }
        if let Action::Kernel { params, .. } = &mut rest[0].action {
            *params = start as u32;
        }
    }
    data.params.truncate(end);
}

/// Gives a slot in the program to each lookup table that a node applies.
fn number_lookups(graph: &Graph<'_>, data: &mut KernelData<'_>) {
    let mut slots = (0..).map(LookupId::new);
    for id in graph.nodes.iter().filter_map(|node| node.lookup) {
        let slot = &mut data.lookups.filled_mut()[id].slot;
        *slot = slot.or_else(|| slots.next());
    }
}

fn lay_out_variables(graph: &mut Graph<'_>) {
    let mut end = 0u32;
    for variable in graph.variables.iter_mut() {
        variable.offset = end;
        end = end.saturating_add(padded(graph.values[variable.value].bytes) as u32);
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;
    use crate::compile::carve::leaked;
    use crate::compile::graph::testing::GraphBuilder;
    use crate::compile::ids::{MemoryId, ValueId};

    fn simplified(
        builder: GraphBuilder,
        outputs: &[ValueId],
    ) -> (Graph<'static>, KernelData<'static>) {
        let (mut graph, mut data) = builder.finish_with_data(outputs);
        let windows = graph.windows.len();
        simplify(&mut graph, &mut data, leaked(|carver| Renumbering::carve(carver, windows)));
        (graph, data)
    }

    fn outputs(graph: &Graph<'_>) -> Vec<Option<ValueId>> {
        graph.nodes.iter().map(|node| node.output).collect()
    }

    #[test]
    fn unread_nodes_go_with_their_windows_and_jumps_follow() {
        let mut builder = GraphBuilder::default();
        let x = builder.input(4, 8);
        let unread = builder.conv(x, 2, 8, 10);
        builder.map(unread);
        let y = builder.conv(x, 1, 8, 10);
        builder.jump(1);
        let (graph, _) = simplified(builder, &[y]);
        assert_eq!(outputs(&graph), [Some(y), None]);
        assert!(matches!(graph.nodes[1].action, Action::Jump { target: NodeId::FIRST, .. }));
        assert_eq!(graph.nodes[0].constraint(), Constraint::JumpTarget);
        assert_eq!(graph.windows.len(), 1);
        assert_eq!(
            graph.window_of(&graph.inputs_of(&graph.nodes[0])[0]).unwrap().reads(1..2),
            0..3
        );
    }

    #[test]
    fn a_table_is_fused_only_if_nothing_else_needs_its_input() {
        let mut builder = GraphBuilder::default();
        let x = builder.input(4, 8);
        let private = builder.conv(x, 1, 8, 10);
        let fused = builder.table(private, 1);
        let forked = builder.conv(fused, 1, 8, 10);
        let apart = builder.table(forked, 1);
        let sum = builder.zip(forked, apart);
        let (graph, data) = simplified(builder, &[sum]);
        assert_eq!(outputs(&graph), [fused, forked, apart, sum].map(Some));
        assert_eq!((graph.nodes[0].lookup, data.slots()), (graph.nodes[2].lookup, 1));
    }

    #[test]
    fn a_table_is_not_fused_across_memories() {
        for (memory, nodes) in [(0, 1), (1, 2)] {
            let mut builder = GraphBuilder::default();
            let x = builder.input(4, 8);
            let inner = builder.conv(x, 1, 8, 10);
            let y = builder.table(inner, 1);
            for (value, memory) in [(inner, 0), (y, memory)] {
                builder.values[value.index()].storage = Storage::Arena(Some(MemoryId::new(memory)));
            }
            assert_eq!(simplified(builder, &[y]).0.nodes.len(), nodes);
        }
    }

    #[test]
    fn an_input_is_pushed_only_if_every_reader_takes_rows() {
        let mut builder = GraphBuilder::default();
        let [pushed, whole] = [(); 2].map(|()| builder.pushed_input(6, 8));
        let outputs = [builder.map(pushed), builder.map(whole), builder.dense(whole, 4, 10)];
        let (graph, _) = simplified(builder, &outputs);
        let feeds = graph.nodes.iter().filter(|node| node.is_feed());
        assert!(feeds.map(|feed| (feed.output, feed.rows)).eq([(Some(pushed), 6)]));
        assert_eq!(graph.values[whole].storage, Storage::CallerInput(1));
    }

    #[test]
    fn equal_parameters_are_stored_once() {
        let mut builder = GraphBuilder::default();
        let mut last = builder.input(4, 8);
        for (params, is_read) in
            [(b"dead", false), (b"same", true), (b"else", true), (b"same", true)]
        {
            let output = builder.map(last);
            builder.params(params);
            last = if is_read { output } else { last };
        }
        let (graph, data) = simplified(builder, &[last]);
        assert_eq!(data.params.filled(), b"sameelse");
        assert!(graph.nodes.iter().map(Node::params).eq([0..4, 4..8, 0..4].map(Some)));
    }
}
