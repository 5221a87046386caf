//! The sizes of a program's tables, and their records.

use bytemuck::Pod;

use super::operands::{Places, derived_start, each_operand};
use crate::compile::carve::Filling;
use crate::compile::graph::{Action, Condition, Details, Node, Terminal, details_of};
use crate::compile::ids::Id;
use crate::compile::plan::Plan;
use crate::compile::schedule::Task;
use crate::program::{
    LOOKUP_BYTES, NO_TENSOR, Operand, PerTable, Port, Region, Role, Step, Table, Window, control,
    padded,
};

/// How many records a program has.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub steps: usize,
    pub ports: usize,
    pub windows: usize,
    pub operands: usize,
    pub param_bytes: usize,
    pub lookups: usize,
}

impl Counts {
    #[inline(never)]
    pub(crate) fn of(plan: &Plan<'_>) -> Self {
        let (graph, mut operands) = (&plan.graph, 0);
        each_operand(plan, &mut |_| operands += 1);
        Self {
            steps: graph.nodes.len(),
            ports: graph.terminals.len() + graph.variables.len(),
            windows: graph.windows.len(),
            operands,
            param_bytes: plan.data.params.len(),
            lookups: plan.data.slots(),
        }
    }

    /// The size of a table that follows from the counts alone, and 0 for the other two.
    pub(crate) fn bytes_of(&self, table: Table) -> u64 {
        let bytes = |count: usize, size: usize| count as u64 * size as u64;
        padded(match table {
            Table::Params => bytes(self.param_bytes, 1),
            Table::Lookups => bytes(self.lookups, LOOKUP_BYTES),
            Table::Steps => bytes(self.steps, size_of::<Step>()),
            Table::Tensors => {
                bytes(self.ports, size_of::<Port>())
                    + bytes(self.windows, size_of::<Window>())
                    + bytes(self.operands, size_of::<Operand>())
            }
            Table::Variables | Table::Derived => 0,
        })
    }
}

#[inline(never)]
pub(crate) fn table_bytes(plan: &Plan<'_>, counts: &Counts) -> PerTable<u64> {
    let graph = &plan.graph;
    let mut sizes = Table::ALL.map(|table| counts.bytes_of(table));
    let variables = graph.variables.iter().map(|it| padded(graph.values[it.value].bytes));
    sizes[Table::Variables as usize] = variables.sum();
    let kept = graph.nodes.iter().map(|node| plan.schedule.workspace(graph, node).kept);
    let derived = kept.fold(0, |end, bytes| derived_start(end, bytes) + u64::from(bytes));
    sizes[Table::Derived as usize] = padded(derived);
    sizes
}

fn records<'a, T: Pod>(bytes: &mut &'a mut [u8], count: usize) -> Filling<'a, T> {
    let split = core::mem::take(bytes).split_at_mut_checked(count * size_of::<T>());
    let (table, rest) = split.unwrap_or_default();
    *bytes = rest;
    Filling::new(bytemuck::try_cast_slice_mut(table).unwrap_or_default())
}

/// Writes the ports, the windows and the operands.
#[inline(never)]
pub(crate) fn write_tensors(plan: &Plan<'_>, mut table: &mut [u8]) {
    let (graph, places) = (&plan.graph, Places::new(plan));
    let mut ports = records(&mut table, graph.terminals.len() + graph.variables.len());
    for (position, terminal) in graph.terminals.iter().enumerate() {
        ports.push(port(plan, &places, position, terminal));
    }
    for variable in graph.variables.iter() {
        let terminal = Terminal { tensor: NO_TENSOR, value: variable.value };
        let fill = variable.fill.unwrap_or(0);
        ports.push(Port { detail: fill, ..port(plan, &places, usize::MAX, &terminal) });
    }
    records(&mut table, graph.windows.len()).extend(graph.windows);
    let count = table.len() / size_of::<Operand>();
    let mut operands = records(&mut table, count);
    each_operand(plan, &mut |operand| _ = operands.push(operand));
}

fn port(plan: &Plan<'_>, places: &Places<'_>, position: usize, terminal: &Terminal) -> Port {
    let value = &plan.graph.values[terminal.value];
    let Operand { offset, region, bytes: stored, .. } = places.home(terminal.value, Role::OUTPUT);
    let (bytes, tensor) = (value.bytes, terminal.tensor.into());
    let port = Port { offset, bytes, region, tensor, row_bytes: 0, detail: 0 };
    match value.life.last_write.map(|writer| &plan.graph.nodes[writer]) {
        Some(&Node { action: Action::Feed { input }, row_bytes, .. })
            if position == input.into() =>
        {
            let (region, detail) = (Region::caller_input(position), (stored < bytes).into());
            Port { offset: 0, region, row_bytes, detail, ..port }
        }
        Some(Node { action: Action::Send, .. }) => Port { detail: 1, ..port },
        _ => port,
    }
}

/// Writes the steps of the `operands` that [`write_tensors`] has written. It needs so little of
/// the plan that the rest can be given back first.
#[inline(never)]
pub(crate) fn write_steps(
    nodes: &[Node],
    details: &[Details],
    tasks: &[Task],
    operands: &[Operand],
    mut table: &mut [u8],
) {
    let mut steps = records(&mut table, nodes.len());
    let (mut lists, mut first_operand) =
        (operands.chunk_by(|_, next| next.role != Role::OUTPUT), 0);
    for (node, task) in nodes.iter().zip(tasks) {
        let operand_count = lists.next().map_or(0, <[_]>::len);
        let (kernel, params) = encode(node.action);
        let stated_work = Some(details_of(details, node).work).filter(|&work| work != 0);
        steps.push(Step {
            kernel,
            tick: if task.starts_segment { task.tick.0 } else { Step::CONTINUES },
            operand_count: operand_count as u16,
            first_operand,
            params,
            rows: node.rows,
            row_bytes: node.row_bytes,
            work: stated_work.unwrap_or(node.row_bytes.max(node.output.is_some().into())),
            start: task.start,
            pitch: task.pitch,
            origin: node.origin,
            tensor: node.tensor,
        });
        first_operand += operand_count as u32;
    }
}

fn encode(action: Action) -> (u8, u32) {
    match action {
        Action::Kernel { id, params, .. } => (id, params),
        Action::Feed { input } => (control::FEED, input.into()),
        Action::Send => (control::SEND, 0),
        Action::Jump { condition, target } => {
            let kernel = match condition {
                Condition::Always => control::JUMP,
                Condition::Unless => control::JUMP_UNLESS,
                Condition::AfterFirst => control::JUMP_AFTER_FIRST,
            };
            (kernel, target.index() as u32)
        }
    }
}

#[cfg(test)]
mod tests;
