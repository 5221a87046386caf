//! A graph, and all that has been decided about it.

use super::graph::{Graph, KernelData, KernelMode};
use super::layout::Layout;
use super::schedule::{Schedule, Task};

pub(crate) struct Plan<'a> {
    pub graph: Graph<'a>,
    pub data: &'a KernelData<'a>,
    pub schedule: Schedule<'a>,
    /// It is empty until the schedule is placed.
    pub layout: Layout<'a>,
}

impl<'a> Plan<'a> {
    /// With no room for a layout yet. There must be a task for each node, or more.
    #[inline(always)]
    pub(crate) fn new(graph: Graph<'a>, data: &'a KernelData<'a>, tasks: &'a mut [Task]) -> Self {
        let schedule =
            Schedule { tasks: &mut tasks[..graph.nodes.len()], mode: KernelMode::Generous };
        Self { graph, data, schedule, layout: Layout::default() }
    }
}

#[cfg(test)]
impl Plan<'static> {
    /// With every node whole and alone, and room for any layout.
    pub(crate) fn of((graph, data): (Graph<'static>, KernelData<'static>)) -> Self {
        let (nodes, values) = (graph.nodes.len(), graph.values.len());
        let layout = super::carve::leaked(|it| Layout::carve(it, values + 4 * nodes, values));
        let (data, tasks) = (std::boxed::Box::leak(data.into()), std::vec![Task::WHOLE; nodes]);
        Self { layout, ..Self::new(graph, data, tasks.leak()) }
    }
}
