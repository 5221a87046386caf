//! The tables that lowering fills, and their sizes.

use super::variables::Named;
use crate::compile::carve::{Carver, Filling};
use crate::compile::graph::{Flags, Graph, Node, Terminal, Value};
use crate::program::{LOOKUP_BYTES, Operand, Port, Region, Step, Window, padded};

/// The most that lowering a model makes of everything.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Census {
    pub nodes: usize,
    pub values: usize,
    pub inputs: usize,
    pub windows: usize,
    pub terminals: usize,
    pub param_bytes: usize,
    pub lookups: usize,
    pub bindings: usize,
    pub named_variables: usize,
    pub variables: usize,
    /// Nodes with scratch, nodes with a carry or derived data, and whole inputs that are constant.
    pub scratches: usize,
    pub held: usize,
    pub constants: usize,
    /// Whether there is more than one schedule, as when a node reads an input by rows.
    pub streams: bool,
    /// Whether hints can ask for copies and moves that no schedule would make.
    pub hinted: bool,
}

impl Census {
    pub(crate) fn fits_in(&self, room: &Self) -> bool {
        let lengths = |c: &Self| {
            [
                c.nodes,
                c.values,
                c.inputs,
                c.windows,
                c.terminals,
                c.param_bytes,
                c.lookups,
                c.named_variables,
            ]
        };
        lengths(self).iter().zip(lengths(room)).all(|(&length, room)| length <= room)
    }

    /// The most buffers that a schedule has.
    pub(crate) fn buffers(&self) -> usize {
        let staged = (self.constants + self.lookups + self.held).min(self.nodes);
        let joints = self.windows.min(self.nodes);
        // Staging is optional unless a hint demands it, so it makes do with what joints leave.
        let copies = if self.hinted { staged + joints } else { staged.max(joints) };
        self.plain_buffers() + if self.may_copy() { copies } else { 0 }
    }

    /// The same without staged copies and joint buffers.
    pub(crate) fn plain_buffers(&self) -> usize {
        self.values + self.scratches + self.held
    }

    fn may_copy(&self) -> bool {
        self.streams || self.hinted
    }

    pub(crate) fn graph_bytes(&self) -> u64 {
        padded(Carver::measure(|carver| {
            _ = Draft::carve(self, carver, &mut Carver::new(&mut []), &mut Carver::new(&mut []))
        }))
    }

    pub(crate) fn data_bytes(&self) -> u64 {
        padded(self.param_bytes as u64) + (self.lookups * LOOKUP_BYTES) as u64
    }

    pub(crate) fn name_bytes(&self) -> u64 {
        Carver::measure(|carver| {
            _ = Draft::carve(self, &mut Carver::new(&mut []), &mut Carver::new(&mut []), carver)
        })
    }

    /// The most that the steps and their operands take in a program.
    pub(crate) fn record_bytes(&self) -> u64 {
        let own = self.held + self.lookups;
        let copies = if self.may_copy() { self.constants + own + 2 * self.nodes } else { 0 };
        let operands = self.nodes + self.inputs + self.scratches + own + copies;
        let bytes = |count: usize, size: usize| count as u64 * size as u64;
        let tensors = bytes(self.terminals + self.variables, size_of::<Port>())
            + bytes(self.windows, size_of::<Window>())
            + bytes(operands, size_of::<Operand>());
        padded(bytes(self.nodes, size_of::<Step>())) + padded(tensors)
    }
}

/// By default it has no room, and only counts.
#[derive(Default)]
pub(crate) struct Draft<'a> {
    pub nodes: Filling<'a, Node>,
    pub values: Filling<'a, Value>,
    pub inputs: Filling<'a, Operand>,
    pub windows: Filling<'a, Window>,
    pub terminals: Filling<'a, Terminal>,
    pub lookups: Filling<'a, [u8; LOOKUP_BYTES]>,
    pub params: Filling<'a, u8>,
    /// The value of each tensor, for the present subgraph and those that called it.
    pub bindings: &'a mut [u16],
    pub(super) variables: Filling<'a, Named>,
    /// The counts that are not the length of a table.
    pub census: Census,
    pub is_dry: bool,
    /// The next step's needs in a dry run may not be those of the real run.
    pub shapes_may_change: bool,
}

impl<'a> Draft<'a> {
    pub(crate) fn carve(
        census: &Census,
        graph: &mut Carver<'a>,
        data: &mut Carver<'a>,
        names: &mut Carver<'a>,
    ) -> Self {
        Self {
            nodes: Filling::new(graph.table(census.nodes)),
            values: Filling::new(graph.table(census.values)),
            inputs: Filling::new(graph.table(census.inputs)),
            windows: Filling::new(graph.table(census.windows)),
            terminals: Filling::new(graph.table(census.terminals)),
            lookups: Filling::new(data.table(census.lookups)),
            params: Filling::new(data.table(census.param_bytes)),
            bindings: names.table(census.bindings),
            variables: Filling::new(names.table(census.named_variables)),
            ..Self::default()
        }
    }

    #[inline(never)]
    pub(crate) fn count(&self) -> Census {
        Census {
            nodes: self.nodes.len(),
            values: self.values.len(),
            inputs: self.inputs.len(),
            windows: self.windows.len(),
            terminals: self.terminals.len(),
            param_bytes: self.params.len(),
            lookups: self.lookups.len(),
            named_variables: self.variables.len(),
            ..self.census
        }
    }

    /// The graph that a finished draft left in `block`, which had `room` and used `filled` of it.
    pub(crate) fn graph(room: &Census, filled: &Census, block: &'a mut [u8]) -> Graph<'a> {
        fn table<'a, T: bytemuck::Pod>(
            carver: &mut Carver<'a>,
            room: usize,
            filled: usize,
        ) -> &'a mut [T] {
            carver.table(room).get_mut(..filled).unwrap_or_default()
        }
        let carver = &mut Carver::new(block);
        Graph {
            nodes: table(carver, room.nodes, filled.nodes),
            values: table(carver, room.values, filled.values),
            inputs: table(carver, room.inputs, filled.inputs),
            windows: table(carver, room.windows, filled.windows),
            terminals: table(carver, room.terminals, filled.terminals),
            streams: room.streams,
        }
    }

    /// `None` in a dry run.
    pub(super) fn value(&self, id: u16) -> Option<&Value> {
        self.values.filled().get(usize::from(id))
    }

    pub(super) fn value_mut(&mut self, id: u16) -> Option<&mut Value> {
        self.values.filled_mut().get_mut(usize::from(id))
    }

    pub(super) fn flag(&mut self, id: u16, flags: Flags) {
        if let Some(value) = self.value_mut(id) {
            value.flags.set(flags, true);
        }
    }

    /// Gives a value a place outside the planned memories.
    pub(super) fn move_value(&mut self, id: u16, region: Region) {
        if let Some(value) = self.value_mut(id) {
            value.flags.set(Value::IN_ARENA, false);
            value.region = region;
        }
    }
}
