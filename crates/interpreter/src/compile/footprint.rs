//! The memory that compiling takes.
//!
//! It works in five blocks, which it takes in this order and gives back in the opposite one, as the
//! program's tables take their place. So they and the whole program never exist together.
//!
//! ```text
//!            lower   search   write tensors   write steps   write the rest
//! Data       ─────────────────────────────────────────────────────────────
//! Nodes      ────────────────────────────────────────────
//! Graph      ──────────────────────────────
//! Layout             ──────────────────────
//! Work       ─────   ──────
//! ```
//!
//! A dry run of lowering sizes the first three. The simplified graph sizes the others, exactly.

use super::carve::Carver;
use super::emit::Counts;
use super::graph::{Details, Graph, KernelData, KernelMode, Node};
use super::job::Job;
use super::layout::Layout;
use super::lower::{Capacity, OfflinePlan};
use super::placer::BufferCount;
use super::plan::Plan;
use super::schedule::Task;
use super::scheduler;
use super::search::WorkSize;
use super::simplify::Renumbering;
use crate::program::Table;

/// The tables of the block of nodes.
pub(crate) struct Nodes<'a> {
    pub nodes: &'a mut [Node],
    pub details: &'a mut [Details],
    pub tasks: &'a mut [Task],
}

impl<'a> Nodes<'a> {
    #[inline(never)]
    pub(crate) fn carve(carver: &mut Carver<'a>, capacity: &Capacity) -> Self {
        let (nodes, details) = capacity.nodes(carver);
        Self { nodes, details, tasks: carver.table(capacity.nodes, Task::WHOLE) }
    }
}

/// The bytes of the blocks that lowering needs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LoweringBytes {
    pub data: u64,
    pub nodes: u64,
    pub graph: u64,
    pub work: u64,
}

impl LoweringBytes {
    #[inline(never)]
    pub(crate) fn of(job: &Job<'_>, capacity: &Capacity) -> Self {
        let offline = OfflinePlan::of(job.model).map_or(0, |plan| plan.work_bytes());
        let names = Carver::measure(|carver| capacity.names(carver));
        let numbers = Carver::measure(|carver| Renumbering::carve(carver, capacity.windows));
        Self {
            data: Carver::measure(|carver| capacity.kernel_data(carver)),
            nodes: Carver::measure(|carver| Nodes::carve(carver, capacity)),
            graph: Carver::measure(|carver| capacity.graph(carver, &mut [], &mut [])),
            work: offline.max(names).max(numbers),
        }
    }
}

/// What the rest of compiling depends on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Size {
    pub work: WorkSize,
    values: usize,
    /// The most in any schedule.
    records: Counts,
}

impl Size {
    /// It is the same for every schedule and every memory.
    #[inline(never)]
    pub(crate) fn of(graph: &mut Graph<'_>, data: &KernelData<'_>, tasks: &mut [Task]) -> Self {
        let (plan, mut records) =
            (&mut Plan::new(graph.reborrow(), data, tasks), Counts::default());
        for mode in [KernelMode::Generous, KernelMode::Frugal] {
            plan.schedule.mode = mode;
            let counts = Counts::of(plan);
            records = Counts { operands: counts.operands.max(records.operands), ..counts };
        }
        let graph = &plan.graph;
        let copies = graph.nodes.iter().map(|node| most_copies(graph, node));
        // A lone node's input is moved only out of another's joint buffer, or for a pin.
        records.operands +=
            copies.sum::<usize>() + if graph.has_pins() { graph.nodes.len() } else { 0 };
        Self { work: WorkSize::of(graph), values: graph.values.len(), records }
    }

    /// No less than that of any graph of this capacity.
    pub(crate) fn at_most(capacity: &Capacity) -> Self {
        let Capacity { nodes, streaming, details, inputs, values, .. } = *capacity;
        // Details allow for scratch, for a carry and derived data, and for a hint to stage.
        let buffers = BufferCount { total: values + 3 * details + streaming, spare: streaming };
        let scheduler = scheduler::Size { nodes, edges: inputs, streaming };
        let sources = inputs + details + capacity.lookups;
        let records = Counts {
            steps: nodes,
            ports: capacity.terminals + capacity.variables,
            windows: capacity.windows,
            operands: nodes + 2 * sources + 2 * details + nodes + 3 * streaming,
            param_bytes: capacity.param_bytes,
            lookups: capacity.lookups,
        };
        Self { work: WorkSize { scheduler, buffers, has_schedules: true }, values, records }
    }

    pub(crate) fn layout<'a>(&self, carver: &mut Carver<'a>) -> Layout<'a> {
        Layout::carve(carver, self.work.buffers.total, self.values)
    }

    pub(crate) fn layout_bytes(&self) -> u64 {
        Carver::measure(|carver| self.layout(carver))
    }
}

/// The most operands that a schedule adds to a node, to stage its constants and to move tensors.
fn most_copies(graph: &Graph<'_>, node: &Node) -> usize {
    let details = graph.details_of(node);
    let own = usize::from(details.derived != [0; 2]) + usize::from(node.lookup.is_some());
    let is_stageable = node.can_stream() || details.stage_pin.is_some();
    // Into its joint buffer, out of it, and from there into the next node's.
    let moves = if node.can_stream() { 3 } else { 0 };
    moves + if is_stageable { graph.weights_of(node).count() + own } else { 0 }
}

/// The most that compiling holds at once.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Footprint {
    /// Of the blocks alone.
    pub planning: u64,
    /// Of the blocks and the program's tables.
    pub with_program: u64,
}

impl Footprint {
    /// With the default [`Size`], a lower limit. The strategy works in `deciding` bytes.
    #[inline(never)]
    pub(crate) fn new(job: &Job<'_>, capacity: &Capacity, size: &Size, deciding: u64) -> Self {
        let LoweringBytes { data, nodes, graph, work } = LoweringBytes::of(job, capacity);
        let layout = size.layout_bytes();
        let planning = data + nodes + graph + work.max(layout + deciding);
        let [tensors, steps, params, lookups] =
            [Table::Tensors, Table::Steps, Table::Params, Table::Lookups]
                .map(|it| size.records.bytes_of(it));
        let writing = (nodes + graph + layout).max(steps + nodes.max(params + lookups));
        Self { planning, with_program: planning.max(data + tensors + writing) }
    }
}
