//! A plan as text, for tests and maintainers.
//!
//! Each line is a node: its output, what it does and reads, its rows, when they are due, and its
//! buffers as `memory:offset`. The nodes of a segment are indented under its tick.

use core::fmt::{self, Display, Formatter};

use super::graph::{Access, Action, Input, Source};
use super::ids::{BufferId, Id, NodeId};
use super::layout::Purpose;
use super::plan::Plan;
use super::schedule::{Output, Tick};

impl Display for Plan<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for segment in self.schedule.segments() {
            match self.schedule.tasks[segment.first].tick {
                Tick::WHOLE => {}
                Tick(log) => writeln!(f, "segment, ticks of 2^{log}")?,
            }
            for node in segment.nodes() {
                self.write_node(f, node)?;
                self.write_task(f, node)?;
                writeln!(f)?;
            }
        }
        Ok(())
    }
}

impl Plan<'_> {
    fn write_node(&self, f: &mut Formatter<'_>, id: NodeId) -> fmt::Result {
        let node = &self.graph.nodes[id];
        let indent = if self.schedule.tasks[id].tick == Tick::WHOLE { "" } else { "  " };
        let (subgraph, operator) = node.origin.indices();
        write!(f, "{indent}n{} (operator {subgraph}.{operator}): ", id.index())?;
        node.output.map_or(Ok(()), |value| write!(f, "v{} = ", value.index()))?;
        match node.action {
            Action::Kernel { id, .. } => write!(f, "kernel {id}"),
            Action::Feed { input } => write!(f, "feed {input}"),
            Action::Send => write!(f, "send"),
            Action::Jump { condition, target } => {
                write!(f, "jump {condition:?} to n{}", target.index())
            }
        }?;
        for (nth, input) in self.graph.inputs_of(node).iter().enumerate() {
            f.write_str(if nth == 0 { " of " } else { ", " })?;
            write_input(f, input)?;
        }
        node.lookup.map_or(Ok(()), |lookup| write!(f, " through table {}", lookup.index()))?;
        write!(f, "; {} x {} B", node.rows, node.row_bytes)
    }

    fn write_task(&self, f: &mut Formatter<'_>, id: NodeId) -> fmt::Result {
        let (node, task) = (&self.graph.nodes[id], &self.schedule.tasks[id]);
        if task.tick != Tick::WHOLE {
            write!(f, "; due {} + {} j, in {} bands", task.start, task.pitch, task.bands(node))?;
        }
        match task.output {
            Output::Whole => Ok(()),
            Output::Ring { is_transient: false, bytes } => write!(f, "; ring of {bytes} B"),
            Output::Ring { is_transient: true, bytes } => {
                write!(f, "; transient ring of {bytes} B")
            }
            Output::Over { input, lead } => {
                write!(f, "; over v{} with a lead of {lead} B", input.index())
            }
        }?;
        self.write_place(f, "output", node.output.and_then(|value| self.layout.home_of(value)))?;
        [
            (Purpose::Joint, "joint"),
            (Purpose::Scratch, "scratch"),
            (Purpose::Held, "held"),
            (Purpose::Stage, "staged"),
            (Purpose::Fetch, "fetched"),
        ]
        .into_iter()
        .try_for_each(|(purpose, name)| self.write_place(f, name, self.layout.find(id, purpose)))
    }

    fn write_place(
        &self,
        f: &mut Formatter<'_>,
        name: &str,
        buffer: Option<BufferId>,
    ) -> fmt::Result {
        let Some(buffer) = buffer.map(|id| self.layout.buffer(id)) else { return Ok(()) };
        buffer
            .memory
            .map_or(Ok(()), |memory| write!(f, "; {name} at {}:{}", memory.index(), buffer.offset))
    }
}

fn write_input(f: &mut Formatter<'_>, input: &Input) -> fmt::Result {
    match input.source() {
        Source::Value(value) => write!(f, "v{}", value.index()),
        Source::Constant(_) => write!(f, "{} B", input.bytes()),
    }?;
    f.write_str(match (input.access(), input.window()) {
        (Access::Scales, _) => " of scales",
        (Access::State, _) => " as state",
        (_, Some(_)) => " by rows",
        (_, None) => "",
    })
}
