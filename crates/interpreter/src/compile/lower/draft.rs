//! The tables that lowering fills, and their sizes.

use crate::compile::carve::{Carver, Filling, truncate};
use crate::compile::graph::{
    Action, Details, Graph, Input, KernelData, Lookup, Node, Storage, Terminal, Value, Variable,
};
use crate::compile::ids::{Id, ValueId, WindowId};
use crate::cost::Cost;
use crate::program::{Origin, Window};

/// A variable that more than one inlined subgraph may mean.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Named {
    pub name: Name,
    pub value: ValueId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u16)]
pub(super) enum Name {
    /// The VAR_HANDLE that first named it.
    Resource(Origin),
    Tensor {
        subgraph: u16,
        index: u16,
    },
}

/// The rows of each table, and what else a run of lowering adds up.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Capacity {
    pub nodes: usize,
    /// The nodes that may stream.
    pub streaming: usize,
    pub details: usize,
    pub inputs: usize,
    pub values: usize,
    pub windows: usize,
    pub variables: usize,
    pub terminals: usize,
    pub param_bytes: usize,
    pub lookups: usize,
    lookup_param_bytes: usize,
    bindings: usize,
    named: usize,
    /// The time that the layers lose if their kernels are frugal.
    pub frugal_cost: Cost,
}

/// The tables that only lowering needs.
pub(crate) struct Names<'a> {
    bindings: &'a mut [Option<ValueId>],
    named: &'a mut [Named],
}

impl Capacity {
    #[inline(never)]
    pub(crate) fn kernel_data<'a>(&self, carver: &mut Carver<'a>) -> KernelData<'a> {
        KernelData {
            params: Filling::new(carver.table(self.param_bytes, 0)),
            lookups: Filling::new(carver.table(self.lookups, Lookup::BLANK)),
            lookup_params: Filling::new(carver.table(self.lookup_param_bytes, 0)),
            slide_bytes: 0,
        }
    }

    /// The two tables of a graph that outlast its others.
    pub(crate) fn nodes<'a>(&self, carver: &mut Carver<'a>) -> (&'a mut [Node], &'a mut [Details]) {
        let blank = Node::new(Action::Feed { input: 0 }, Origin::NONE);
        (carver.table(self.nodes, blank), carver.table(self.details, Details::NONE))
    }

    /// A graph of those two and all its other tables.
    #[inline(never)]
    pub(crate) fn graph<'a>(
        &self,
        carver: &mut Carver<'a>,
        nodes: &'a mut [Node],
        details: &'a mut [Details],
    ) -> Graph<'a> {
        let value = ValueId::new(0);
        Graph {
            nodes,
            details,
            inputs: carver.table(self.inputs, Input::ABSENT),
            values: carver.table(self.values, Value::new(0, Storage::Empty)),
            windows: carver.table(self.windows, Window::same(1)),
            variables: carver.table(self.variables, Variable { offset: 0, value, fill: None }),
            terminals: carver.table(self.terminals, Terminal { tensor: 0, value }),
        }
    }

    #[inline(never)]
    pub(crate) fn names<'a>(&self, carver: &mut Carver<'a>) -> Names<'a> {
        let blank = Named { name: Name::Resource(Origin::NONE), value: ValueId::new(0) };
        Names {
            bindings: carver.table(self.bindings, None),
            named: carver.table(self.named, blank),
        }
    }

    /// Cuts the tables that a draft has filled down to these lengths.
    pub(super) fn trim(&self, graph: &mut Graph<'_>, data: &mut KernelData<'_>) {
        truncate(&mut graph.nodes, self.nodes);
        truncate(&mut graph.details, self.details);
        truncate(&mut graph.inputs, self.inputs);
        truncate(&mut graph.values, self.values);
        truncate(&mut graph.windows, self.windows);
        truncate(&mut graph.variables, self.variables);
        truncate(&mut graph.terminals, self.terminals);
        data.params.reserve(self.param_bytes);
        data.lookups.reserve(self.lookups);
        data.lookup_params.reserve(self.lookup_param_bytes);
    }
}

/// By default it has no room, and only counts.
#[derive(Default)]
pub(super) struct Draft<'a> {
    pub nodes: Filling<'a, Node>,
    pub details: Filling<'a, Details>,
    pub inputs: Filling<'a, Input>,
    pub values: Filling<'a, Value>,
    pub windows: Filling<'a, Window>,
    pub variables: Filling<'a, Variable>,
    pub terminals: Filling<'a, Terminal>,
    pub data: KernelData<'a>,
    pub named: Filling<'a, Named>,
    /// The value of each tensor, for the present subgraph and those that called it.
    pub bindings: &'a mut [Option<ValueId>],
    /// The most bindings in use at once.
    pub most_bindings: usize,
    /// The nodes that may stream.
    pub streaming: usize,
    /// Those of the layers, with generous kernels and with frugal ones.
    pub cycles: [Cost; 2],
    has_room: bool,
    /// What a dry run knows of the newest windows: the rows and row bytes of those that are plain.
    newest_windows: [[u32; 2]; 4],
}

impl<'a> Draft<'a> {
    #[inline(never)]
    pub(super) fn give_room(
        &mut self,
        graph: &'a mut Graph<'_>,
        data: &'a mut KernelData<'_>,
        names: Names<'a>,
    ) {
        self.nodes = Filling::new(graph.nodes);
        self.details = Filling::new(graph.details);
        self.inputs = Filling::new(graph.inputs);
        self.values = Filling::new(graph.values);
        self.windows = Filling::new(graph.windows);
        self.variables = Filling::new(graph.variables);
        self.terminals = Filling::new(graph.terminals);
        self.data.params = data.params.reborrow();
        self.data.lookups = data.lookups.reborrow();
        self.data.lookup_params = data.lookup_params.reborrow();
        (self.named, self.bindings) = (Filling::new(names.named), names.bindings);
        self.has_room = true;
    }

    pub(super) fn is_dry(&self) -> bool {
        !self.has_room
    }

    #[inline(never)]
    pub(super) fn count(&self) -> Capacity {
        Capacity {
            nodes: self.nodes.len(),
            streaming: self.streaming,
            details: self.details.len(),
            inputs: self.inputs.len(),
            values: self.values.len(),
            windows: self.windows.len(),
            variables: self.variables.len(),
            terminals: self.terminals.len(),
            param_bytes: self.data.params.len(),
            lookups: self.data.lookups.len(),
            lookup_param_bytes: self.data.lookup_params.len(),
            bindings: self.most_bindings,
            named: self.named.len(),
            frugal_cost: self.cycles[1] - self.cycles[0],
        }
    }

    /// Whether every row found room.
    pub(super) fn is_whole(&self) -> bool {
        let KernelData { params, lookups, lookup_params, .. } = &self.data;
        (self.nodes.is_whole() && self.details.is_whole() && self.inputs.is_whole())
            && (self.values.is_whole() && self.windows.is_whole() && self.variables.is_whole())
            && (self.terminals.is_whole() && self.named.is_whole())
            && (params.is_whole() && lookups.is_whole() && lookup_params.is_whole())
    }

    pub(super) fn new_value(&mut self, bytes: u32, storage: Storage) -> ValueId {
        ValueId::new(self.values.push(Value::new(bytes, storage)))
    }

    /// `None` in a dry run.
    pub(super) fn value(&self, id: ValueId) -> Option<&Value> {
        self.values.filled().get(id.index())
    }

    pub(super) fn value_mut(&mut self, id: ValueId) -> Option<&mut Value> {
        self.values.filled_mut().get_mut(id.index())
    }

    /// Marks a value that several nodes write.
    pub(super) fn share(&mut self, id: ValueId) {
        if let Some(value) = self.value_mut(id) {
            value.is_shared = true;
        }
    }

    /// The last node that wrote a value.
    pub(super) fn writer_of(&self, id: ValueId) -> Option<&Node> {
        self.nodes.filled().get(self.value(id)?.life.last_write?.index())
    }

    /// Shares an equal window if there is a recent one. A dry run remembers fewer than the real
    /// one, and none that it is not `sure` of, so it never counts too few.
    pub(super) fn window(&mut self, window: Window, sure: bool) -> WindowId {
        /// Looking no further back keeps lowering linear.
        const RECENT: usize = 64;
        if let Some(known) = self.windows.find_recent(RECENT, |known| *known == window) {
            return WindowId::new(known);
        } else if self.is_dry() {
            let Window { rows, row_bytes, .. } = window;
            let is_plain = sure && window == Window { row_bytes, ..Window::same(rows) };
            if is_plain && self.newest_windows.contains(&[rows, row_bytes]) {
                return WindowId::new(0);
            }
            self.newest_windows.copy_within(..3, 1);
            self.newest_windows[0] = if is_plain { [rows, row_bytes] } else { [0; 2] };
        }
        WindowId::new(self.windows.push(window))
    }
}
