//! Writes a scheduled and placed graph out as a program's tables.

use bytemuck::Pod;

use super::carve::Filling;
use super::graph::{Extra, Graph, NONE, Node, Terminal, Value, is_weight};
use super::place::NOWHERE;
use crate::program::{
    LOOKUP_BYTES, NO_TENSOR, Operand, PerTable, Port, Region, Role, Step, Table, Window, control,
    padded,
};

/// How many records the program has.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub steps: usize,
    pub ports: usize,
    pub windows: usize,
    pub operands: usize,
}

impl Counts {
    pub(crate) fn of(graph: &Graph<'_>) -> Self {
        let (mut operands, mut windows) = (Filling::new(&mut []), Filling::new(&mut []));
        write_steps(graph, &mut Filling::new(&mut []), &mut operands, &mut windows);
        let ports = graph.terminals.len() + variables(graph).count();
        Self { steps: graph.nodes.len(), ports, windows: windows.len(), operands: operands.len() }
    }

    pub(crate) fn step_bytes(&self) -> u64 {
        padded(bytes_of::<Step>(self.steps))
    }

    pub(crate) fn tensor_bytes(&self) -> u64 {
        let ports = bytes_of::<Port>(self.ports);
        padded(ports + bytes_of::<Window>(self.windows) + bytes_of::<Operand>(self.operands))
    }
}

fn bytes_of<T>(count: usize) -> u64 {
    count as u64 * size_of::<T>() as u64
}

#[inline(never)]
pub(crate) fn table_sizes(graph: &Graph<'_>, counts: &Counts) -> PerTable<u64> {
    let sum = |bytes: fn(&Node) -> u64| padded(graph.nodes.iter().map(bytes).sum::<u64>());
    Table::ALL.map(|table| match table {
        Table::Params => sum(|node| stored_params_len(node) as u64),
        Table::Lookups => sum(|node| node.lookup_bytes().into()),
        Table::Steps => counts.step_bytes(),
        Table::Tensors => counts.tensor_bytes(),
        Table::Variables => variables(graph).map(|value| padded(value.bytes)).sum(),
        Table::Derived => {
            let kept = graph.nodes.iter().map(Node::kept_derived);
            padded(kept.fold(0, |end, bytes| derived_start(end, bytes) + u64::from(bytes)))
        }
    })
}

/// Whole words, so that the next kernel reads its parameters in place and not from the stack.
fn stored_params_len(node: &Node) -> usize {
    usize::from(node.params_len).next_multiple_of(4)
}

/// Derived data is as aligned as its length is round, up to 16 bytes, and at least to a word.
fn derived_start(end: u64, bytes: u32) -> u64 {
    if bytes == 0 { end } else { end.next_multiple_of(1 << bytes.trailing_zeros().clamp(2, 4)) }
}

fn variables<'g>(graph: &'g Graph<'_>) -> impl Iterator<Item = &'g Value> {
    graph.values.iter().filter(|value| value.region == Region::VARIABLES)
}

/// Lays the variables out one after another.
pub(crate) fn place_variables(graph: &mut Graph<'_>) {
    let mut offset = 0u32;
    for value in graph.values.iter_mut().filter(|value| value.region == Region::VARIABLES) {
        value.offset = offset;
        offset = offset.saturating_add(padded(value.bytes) as u32);
    }
}

/// Copies the parameters of the nodes that are left, and points the nodes at the copies.
pub(crate) fn write_params(graph: &mut Graph<'_>, lowered: &[u8], table: &mut [u8]) {
    let mut table = Filling::new(table);
    for node in graph.nodes.iter_mut().filter(|node| !control::is_control(node.kernel)) {
        let params = &lowered[node.params as usize..][..node.params_len.into()];
        node.params = table.extend(params) as u32;
        table.extend(&[0; 3][..stored_params_len(node) - params.len()]);
    }
}

/// The same for their lookup tables.
pub(crate) fn write_lookups(
    graph: &mut Graph<'_>,
    lowered: &[[u8; LOOKUP_BYTES]],
    table: &mut [u8],
) {
    let mut table = Filling::new(table);
    for node in graph.nodes.iter_mut().filter(|node| node.lookup != NONE) {
        node.lookup = (table.extend(&lowered[usize::from(node.lookup)]) / LOOKUP_BYTES) as u16;
    }
}

pub(crate) fn write_records(
    graph: &Graph<'_>,
    counts: &Counts,
    steps: &mut [u8],
    tensors: &mut [u8],
) {
    let mut rest = tensors;
    let mut ports = records(&mut rest, counts.ports);
    for (index, terminal) in graph.terminals.iter().enumerate() {
        ports.push(port(graph, index, terminal));
    }
    for value in variables(graph) {
        let Value { offset, bytes, region, stored, .. } = *value;
        ports.push(Port {
            offset,
            bytes,
            region,
            tensor: NO_TENSOR.into(),
            row_bytes: 0,
            detail: stored as u8,
        });
    }
    let mut windows = records(&mut rest, counts.windows);
    let mut operands = records(&mut rest, counts.operands);
    write_steps(graph, &mut records(&mut &mut *steps, counts.steps), &mut operands, &mut windows);
}

fn records<'a, T: Pod>(bytes: &mut &'a mut [u8], count: usize) -> Filling<'a, T> {
    let split = core::mem::take(bytes).split_at_mut_checked(count * size_of::<T>());
    let (table, rest) = split.unwrap_or_default();
    *bytes = rest;
    Filling::new(bytemuck::try_cast_slice_mut(table).unwrap_or_default())
}

fn port(graph: &Graph<'_>, index: usize, terminal: &Terminal) -> Port {
    let value = &graph.values[terminal.value as usize];
    let Value { offset, bytes, region, .. } = *value;
    let port = Port { offset, bytes, region, tensor: terminal.tensor, row_bytes: 0, detail: 0 };
    match graph.nodes.get(usize::from(value.made)) {
        Some(feed) if feed.kernel == control::FEED && feed.params as usize == index => Port {
            offset: 0,
            region: Region::caller_input(index),
            row_bytes: feed.row_bytes,
            detail: (value.stored < bytes).into(),
            ..port
        },
        _ => port,
    }
}

fn write_steps(
    graph: &Graph<'_>,
    steps: &mut Filling<'_, Step>,
    operands: &mut Filling<'_, Operand>,
    windows: &mut Filling<'_, Window>,
) {
    let mut writer =
        Writer { graph, operands, windows, overwriter: None, derived: 0, recent: [None; 4] };
    for (index, node) in graph.nodes.iter().enumerate() {
        if node.tick != Step::CONTINUES {
            let mut segment = graph.nodes[graph.segment_of(index)].iter();
            writer.overwriter = segment.find(|node| node.overwrites != NONE);
        }
        let first_operand = writer.operands.len();
        writer.write_operands(node);
        let Node { kernel, tick, params, rows, row_bytes, work, start, pitch, origin, .. } = *node;
        steps.push(Step {
            kernel,
            tick,
            operand_count: (writer.operands.len() - first_operand) as u16,
            first_operand: first_operand as u32,
            params,
            rows,
            row_bytes,
            work,
            start,
            pitch: if tick == Step::WHOLE { 0 } else { pitch },
            origin,
            tensor: graph.output_of(node).map_or(NO_TENSOR, |value| value.tensor),
        });
    }
}

struct Writer<'w, 'o, 'n> {
    graph: &'w Graph<'w>,
    operands: &'w mut Filling<'o, Operand>,
    windows: &'w mut Filling<'n, Window>,
    /// The node of the present segment whose output overwrites an input.
    overwriter: Option<&'w Node>,
    /// Bytes of kept derived data so far.
    derived: u64,
    /// The last windows written, with their numbers. Neighbouring steps often have the same.
    recent: [Option<(&'w Window, u16)>; 4],
}

fn extra(node: &Node, extra: Extra, role: Role, (offset, bytes): (u64, u32)) -> Option<Operand> {
    let memory = Some(node.extra_memories[extra as usize]).filter(|&memory| memory != NOWHERE)?;
    let offset = node.extra_offsets[extra as usize].wrapping_add(offset as u32);
    Some(Operand::new(role, Region::memory(memory.into()), offset, bytes))
}

impl<'w> Writer<'w, '_, '_> {
    fn number_of(&mut self, window: &'w Window) -> u16 {
        if let Some((_, number)) = self.recent.iter().flatten().find(|(known, _)| *known == window)
        {
            return *number;
        }
        let number = self.windows.push(*window) as u16;
        self.recent.copy_within(..3, 1);
        self.recent[0] = Some((window, number));
        number
    }

    /// Where a value lies between segments.
    fn home(&self, id: u16, role: Role) -> Operand {
        let value = &self.graph.values[usize::from(id)];
        let bytes = if value.flags.has(Value::RING) { value.stored } else { value.bytes };
        Operand::new(role, value.region, value.offset, bytes)
    }

    /// Where it lies during the present segment.
    fn place(&self, id: u16, role: Role) -> Operand {
        let home = self.home(id, role);
        let joint = self.overwriter.filter(|node| id == node.output || id == node.overwrites);
        let joint = joint.and_then(|node| {
            let lead = if id == node.output { 0 } else { node.lead.into() };
            extra(node, Extra::Joint, role, (lead, home.bytes))
        });
        joint.unwrap_or(home)
    }

    fn write_operands(&mut self, node: &Node) {
        self.operands.push(match self.graph.output_of(node) {
            None => Operand::absent(Role::OUTPUT),
            Some(value) if value.flags.has(Value::SHARED) => {
                let whole = self.place(node.output, Role::OUTPUT);
                let offset = whole.offset.wrapping_add(node.lead);
                Operand { offset, bytes: node.bytes_written(value), ..whole }
            }
            Some(_) => self.place(node.output, Role::OUTPUT),
        });

        let inputs = self.graph.inputs_of(node);
        let derived = Some(node.kept_derived()).filter(|&bytes| bytes != 0).map(|bytes| {
            let offset = derived_start(self.derived, bytes);
            self.derived = offset + u64::from(bytes);
            Operand::new(Role::DERIVED, Region::DERIVED, offset as u32, bytes)
        });
        let lookup = (node.lookup != NONE).then(|| {
            let offset = u32::from(node.lookup) * node.lookup_bytes();
            Operand::new(Role::LOOKUP, Region::LOOKUPS, offset, node.lookup_bytes())
        });
        let listed = || inputs.iter().copied().chain(derived).chain(lookup);
        let is_stageable =
            |o: &Operand| is_weight(o) || [Role::DERIVED, Role::LOOKUP].contains(&o.role);

        let mut staged_bytes = 0;
        for operand in listed() {
            let copy = extra(node, Extra::Stage, operand.role, (staged_bytes, operand.bytes));
            let operand = match copy.filter(|_| is_stageable(&operand)) {
                Some(copy) => {
                    staged_bytes += padded(copy.bytes);
                    copy
                }
                None => self.resolve(node, operand),
            };
            self.operands.push(operand);
        }
        if staged_bytes != 0 {
            for (position, source) in (1..).zip(listed()).filter(|(_, o)| is_stageable(o)) {
                self.operands.push(Operand { role: Role::STAGE, link: position, ..source });
            }
        }

        let rederived = node.derived - node.kept_derived();
        for (buffer, role, place) in [
            (Extra::Scratch, Role::SCRATCH, (0, node.scratch)),
            (Extra::Held, Role::CARRY, (0, node.carry)),
            (Extra::Held, Role::REDERIVED, (padded(node.carry), rederived)),
        ] {
            if let Some(operand) = extra(node, buffer, role, place).filter(|o| o.bytes != 0) {
                self.operands.push(operand);
            }
        }
        self.write_moves(node);
    }

    fn resolve(&mut self, node: &Node, operand: Operand) -> Operand {
        let link = match self.graph.window_of(&operand) {
            Some(window) => self.number_of(window),
            None => Operand::ALL_ROWS,
        };
        let in_place = operand.reads_value(node.overwrites.into()) && node.lead == 0;
        let role =
            if operand.role == Role::IN_PLACE && !in_place { Role::INPUT } else { operand.role };
        match operand.region {
            Region::VALUE => Operand { link, ..self.place(operand.offset as u16, role) },
            _ => Operand { link, role, ..operand },
        }
    }

    /// The last reader of an overwritten value brings it in, and the writer takes its output out.
    fn write_moves(&mut self, node: &Node) {
        let Some(overwriter) = self.overwriter else { return };
        let value = &self.graph.values[usize::from(overwriter.overwrites)];
        let is_last_reader = core::ptr::eq(node, &self.graph.nodes[usize::from(value.dies)]);
        if overwriter.flags.has(Node::MOVES_IN) && is_last_reader {
            let reads = |input: &Operand| input.reads_value(overwriter.overwrites.into());
            let position = self.graph.inputs_of(node).iter().position(reads).unwrap_or(0);
            let source = self.home(overwriter.overwrites, Role::MOVE_IN);
            self.operands.push(Operand { link: position as u16 + 1, ..source });
        }
        if overwriter.flags.has(Node::MOVES_OUT) && node.overwrites != NONE {
            self.operands.push(self.home(node.output, Role::MOVE_OUT));
        }
    }
}
