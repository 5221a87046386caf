//! Rewrites that remove nodes without changing any result.
//!
//! Lowering has already turned reshapes into views, folded padding and composed lookup tables;
//! that leaves nodes which nothing reads, and tables which their producer can apply.

use core::mem;

use super::graph::{Graph, NONE, Node, Value};
use crate::program::{Region, control};

#[inline(never)]
pub(crate) fn simplify(graph: &mut Graph<'_>) {
    mark_live(graph);
    drop_dead(graph);
    fuse_lookups(graph);
    size_feeds(graph);
    drop_dead(graph);
}

fn mark_live(graph: &mut Graph<'_>) {
    for value in graph.values.iter_mut() {
        value.readers = value.flags.has(Value::RESULT).into();
    }
    for node in graph.nodes.iter_mut().rev() {
        let output = graph.values.get(usize::from(node.output));
        let live = node.flags.has(Node::EFFECT) || output.is_some_and(|value| value.readers > 0);
        node.flags.set(Node::LIVE, live);
        for input in &graph.inputs[node.inputs()] {
            if live && input.region == Region::VALUE {
                graph.values[input.offset as usize].readers = 1;
            }
        }
    }
}

/// Hands a lookup to the node that makes its input, where nothing else needs that input.
fn fuse_lookups(graph: &mut Graph<'_>) {
    for index in 0..graph.nodes.len() {
        let node = graph.nodes[index];
        if node.lookup == NONE || node.flags.has(Node::EFFECT) {
            continue;
        }
        let Some(&input) = graph.inputs_of(&node).first().and_then(|i| graph.source(i)) else {
            continue;
        };
        let Some(producer) = graph.nodes.get_mut(usize::from(input.made)) else { continue };
        let output = &mut graph.values[usize::from(node.output)];
        let private = input.is_plain() && input.readers == 1 && !input.flags.has(Value::RESULT);
        let pins_agree = input.pin.agrees(output.pin)
            && (output.flags.has(Value::IN_ARENA) || input.pin.memory().is_none());
        let free = producer.lookup == NONE && !producer.flags.has(Node::EFFECT);
        if private && pins_agree && free && producer.kernel != control::FEED {
            output.pin = output.pin.or(input.pin);
            output.made = input.made;
            let replaced = mem::replace(&mut producer.output, node.output);
            graph.values[usize::from(replaced)].pin = Default::default();
            producer.lookup = node.lookup;
            graph.nodes[index].flags.set(Node::LIVE, false);
        }
    }
}

/// Gives each pushed input the rows of its readers. One that some reader needs whole stays in the
/// caller's buffer instead.
fn size_feeds(graph: &mut Graph<'_>) {
    for index in 0..graph.nodes.len() {
        let feed = graph.nodes[index];
        if feed.kernel != control::FEED {
            break;
        }
        let reads = graph
            .nodes
            .iter()
            .flat_map(|node| graph.inputs_of(node).iter().map(move |i| (node, i)));
        let mut windows = (reads.filter(|(_, input)| input.reads_value(feed.output.into())))
            .map(|(node, input)| graph.window_of(input).filter(|w| w.rows > 1 && !node.is_lone()));
        let first = windows.next().flatten().copied().filter(|_| windows.all(|w| w.is_some()));
        let (node, value) = (&mut graph.nodes[index], &mut graph.values[usize::from(feed.output)]);
        match first {
            Some(window) => (node.rows, node.row_bytes) = (window.rows, window.row_bytes),
            None => node.flags.set(Node::LIVE, false),
        }
        value.flags.set(Value::IN_ARENA, first.is_some());
    }
}

fn drop_dead(graph: &mut Graph<'_>) {
    let mut kept = 0;
    for index in 0..graph.nodes.len() {
        if graph.nodes[index].flags.has(Node::LIVE) {
            graph.nodes[kept] = Node { ordinal: index as u16, ..graph.nodes[index] };
            kept += 1;
        }
    }
    graph.nodes = &mut mem::take(&mut graph.nodes)[..kept];

    for index in 0..kept {
        let jump = graph.nodes[index];
        if jump.flags.has(Node::JUMP) {
            let landing = graph.nodes.partition_point(|node| u32::from(node.ordinal) < jump.params);
            graph.nodes[index].params = landing as u32;
            if let Some(node) = graph.nodes.get_mut(landing) {
                node.flags.set(Node::LANDING, true);
            }
        }
    }
    for (index, node) in graph.nodes.iter_mut().enumerate() {
        node.ordinal = index as u16;
    }
    graph.trace_lifetimes();
}
