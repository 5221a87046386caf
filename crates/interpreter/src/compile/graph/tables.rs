//! The graph's tables, and the questions that every stage asks of them.

use super::node::{Access, Details, Input, Node};
use super::value::{Terminal, Value, Variable};
use crate::compile::ids::{Id, NodeId, ValueId};
use crate::limits;
use crate::program::Window;

/// Once it is simplified, only the order of its nodes changes, and the lifetimes with it.
pub(crate) struct Graph<'a> {
    pub nodes: &'a mut [Node],
    pub details: &'a mut [Details],
    pub inputs: &'a mut [Input],
    pub values: &'a mut [Value],
    pub windows: &'a mut [Window],
    pub variables: &'a mut [Variable],
    /// The inputs, then the outputs, then the kept tensors.
    pub terminals: &'a mut [Terminal],
}

#[cfg_attr(target_os = "none", inline(never))]
pub(crate) fn details_of<'d>(details: &'d [Details], node: &Node) -> &'d Details {
    node.details.map_or(&Details::NONE, |id| &details[id])
}

impl Graph<'_> {
    /// The same graph, for a shorter time.
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Graph<'_> {
        let Graph { nodes, details, inputs, values, windows, variables, terminals } = self;
        Graph { nodes, details, inputs, values, windows, variables, terminals }
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn inputs_of(&self, node: &Node) -> &[Input] {
        &self.inputs[node.inputs()]
    }

    pub(crate) fn details_of(&self, node: &Node) -> &Details {
        details_of(self.details, node)
    }

    /// The value that an input reads, unless it is a constant.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn source(&self, input: &Input) -> Option<(ValueId, &Value)> {
        input.value().map(|id| (id, &self.values[id]))
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn output_of(&self, node: &Node) -> Option<(ValueId, &Value)> {
        node.output.map(|id| (id, &self.values[id]))
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn window_of(&self, input: &Input) -> Option<&Window> {
        input.window().map(|id| &self.windows[id.index()])
    }

    /// Whether a node reads a value.
    pub(crate) fn reads(&self, node: &Node, value: ValueId) -> bool {
        self.inputs_of(node).iter().any(|input| input.value() == Some(value))
    }

    /// The node that an input can take rows from as they are made, and the rows that it takes.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn row_source(&self, input: &Input) -> Option<(NodeId, &Window)> {
        let (_, value) = self.source(input).filter(|(_, value)| !value.is_shared)?;
        let (writer, window) = (value.life.last_write?, self.window_of(input)?);
        let node = &self.nodes[writer];
        let streams = window.rows as usize <= limits::STREAMED_ROWS;
        (streams && node.row_bytes != 0 && node.can_stream()).then_some((writer, window))
    }

    /// The constants in the model that every band of a node reads.
    pub(crate) fn weights_of<'s>(&'s self, node: &Node) -> impl Iterator<Item = &'s Input> {
        self.inputs_of(node).iter().filter(|input| input.is_weight())
    }

    /// The bytes of its output that a node writes.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn bytes_written(&self, node: &Node) -> u32 {
        match self.output_of(node) {
            Some((_, output)) if node.row_bytes == 0 => output.bytes,
            _ => node.rows * node.row_bytes,
        }
    }

    /// Whether a node can run in another way than whole and alone, with a buffer for each tensor.
    pub(crate) fn has_choices(&self, node: &Node) -> bool {
        let rearranges = |input: &Input| input.access() == Access::Rearranged;
        node.can_stream() || self.inputs_of(node).iter().any(rearranges)
    }

    /// Whether a hint names any value.
    pub(crate) fn has_pins(&self) -> bool {
        self.values.iter().any(|value| value.pin().is_some())
    }

    /// Whether there is more than one schedule.
    pub(crate) fn has_schedules(&self) -> bool {
        self.nodes.iter().any(|node| self.has_choices(node))
    }
}
