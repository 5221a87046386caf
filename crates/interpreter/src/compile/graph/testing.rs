//! Builds small graphs, so that each stage can be tested without a model.

use std::vec::Vec;

use super::data::{Argument, KernelData, Lookup};
use super::node::{Access, Action, Condition, Constraint, Details, Input, Node, Source};
use super::tables::Graph;
use super::value::{Storage, Terminal, Value};
use crate::compile::carve::Filling;
use crate::compile::ids::{DetailsId, Id, NodeId, ValueId, WindowId};
use crate::program::{Origin, Window};

/// Room for the data of any graph in a test.
pub(crate) fn kernel_data() -> KernelData<'static> {
    KernelData {
        slide_bytes: 0,
        params: Filling::new(std::vec![0; 1024].leak()),
        lookups: Filling::new(std::vec![Lookup::BLANK; 64].leak()),
        lookup_params: Filling::new(std::vec![0; 64].leak()),
    }
}

pub(crate) struct GraphBuilder {
    pub data: KernelData<'static>,
    pub nodes: Vec<Node>,
    pub values: Vec<Value>,
    details: Vec<Details>,
    inputs: Vec<Input>,
    windows: Vec<Window>,
    terminals: Vec<Terminal>,
    /// Those of each value.
    rows: Vec<u32>,
    /// The bytes of the model's file that constants have taken.
    constants: u32,
}

impl Default for GraphBuilder {
    fn default() -> Self {
        Self {
            data: kernel_data(),
            nodes: Vec::new(),
            values: Vec::new(),
            details: Vec::new(),
            inputs: Vec::new(),
            windows: Vec::new(),
            terminals: Vec::new(),
            rows: Vec::new(),
            constants: 0,
        }
    }
}

impl GraphBuilder {
    /// An input of the model, in the arena.
    pub(crate) fn input(&mut self, rows: u32, row_bytes: u32) -> ValueId {
        let value = self.value(rows, row_bytes, Storage::ArenaInput(None));
        self.terminals.push(Terminal { tensor: value.index() as u16, value });
        value
    }

    /// An input of the model that the caller would push, as lowering leaves it.
    pub(crate) fn pushed_input(&mut self, rows: u32, row_bytes: u32) -> ValueId {
        let (input, value) = (self.terminals.len() as u8, self.input(rows, row_bytes));
        self.values[value.index()].storage = Storage::CallerInput(input);
        let feed = Node::new(Action::Feed { input }, Origin::NONE);
        self.nodes.push(Node { output: Some(value), row_bytes: rows * row_bytes, ..feed });
        value
    }

    /// A function of each element, which can work in place.
    pub(crate) fn map(&mut self, x: ValueId) -> ValueId {
        let input = self.by_rows(x, Access::InPlace, Window::same(self.rows[x.index()]));
        self.node(&[input], self.rows[x.index()], self.row_bytes(x))
    }

    /// The same as a lookup table, which `params` tell from others.
    pub(crate) fn table(&mut self, x: ValueId, params: u8) -> ValueId {
        let (output, function) = (self.map(x), arenite_model::Builtin::RELU);
        let apply: super::Apply = |entries| entries.map(|bias: u8, x| x.wrapping_add(bias as i8));
        let lookup = self.data.lookup((function, apply), &[params], [Argument::Byte; 2]);
        self.last().lookup = Some(lookup);
        output
    }

    /// A function of the elements of two values.
    pub(crate) fn zip(&mut self, a: ValueId, b: ValueId) -> ValueId {
        let rows = self.rows[a.index()];
        let inputs = [a, b].map(|x| self.by_rows(x, Access::InPlace, Window::same(rows)));
        self.node(&inputs, rows, self.row_bytes(a))
    }

    /// A convolution three rows high, with padding.
    pub(crate) fn conv(
        &mut self,
        x: ValueId,
        stride: u32,
        row_bytes: u32,
        weights: u32,
    ) -> ValueId {
        let rows = self.rows[x.index()];
        let inputs = [
            self.by_rows(x, Access::Read, Window::sliding(rows, stride, -1, 3)),
            self.constant(weights),
        ];
        self.node(&inputs, rows.div_ceil(stride), row_bytes)
    }

    /// A node of one row that needs all of `x`.
    pub(crate) fn dense(&mut self, x: ValueId, bytes: u32, weights: u32) -> ValueId {
        let whole = Input::new(Source::Value(x), self.values[x.index()].bytes, Access::Read, None);
        let inputs = [whole, self.constant(weights)];
        let output = self.node(&inputs, 1, bytes);
        self.last().constrain(Constraint::SingleRow);
        output
    }

    pub(crate) fn jump(&mut self, target: usize) {
        let action = Action::Jump { condition: Condition::Always, target: NodeId::new(target) };
        self.nodes.push(Node::new(action, Origin::NONE));
    }

    /// Gives the last node details.
    pub(crate) fn detail(&mut self, details: Details) {
        self.last().details = Some(DetailsId::new(self.details.len()));
        self.details.push(details);
    }

    /// Gives the last node parameters, a whole number of words.
    pub(crate) fn params(&mut self, bytes: &[u8]) {
        let (params, words) = (self.data.params.extend(bytes) as u32, bytes.len() as u8 / 4);
        self.last().action = Action::Kernel { id: 1, constraint: Constraint::None, words, params };
    }

    pub(crate) fn last(&mut self) -> &mut Node {
        self.nodes.last_mut().unwrap()
    }

    pub(crate) fn finish(self, outputs: &[ValueId]) -> Graph<'static> {
        self.finish_with_data(outputs).0
    }

    pub(crate) fn finish_with_data(
        mut self,
        outputs: &[ValueId],
    ) -> (Graph<'static>, KernelData<'static>) {
        for &value in outputs {
            self.values[value.index()].is_result = true;
            self.terminals.push(Terminal { tensor: value.index() as u16, value });
        }
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.file_order = NodeId::new(index);
        }
        let mut graph = Graph {
            nodes: self.nodes.leak(),
            details: self.details.leak(),
            inputs: self.inputs.leak(),
            values: self.values.leak(),
            windows: self.windows.leak(),
            variables: &mut [],
            terminals: self.terminals.leak(),
        };
        graph.trace_lifetimes();
        (graph, self.data)
    }

    /// A graph of every kind of node above, with forks and skips.
    pub(crate) fn random(seed: u64, nodes: usize) -> (Graph<'static>, KernelData<'static>) {
        let (mut random, mut builder) = (fastrand::Rng::with_seed(seed), Self::default());
        let mut last = builder.input(random.u32(8..40), 16 * random.u32(1..20));
        for _ in 0..nodes {
            let form = |id: &ValueId| (builder.rows[id.index()], builder.row_bytes(*id));
            let alike = (0..last.index()).map(ValueId::new).filter(|id| form(id) == form(&last));
            let skip = random.choice(alike.collect::<Vec<_>>());
            last = match (random.u8(..8), skip) {
                (0 | 1, Some(skip)) => builder.zip(last, skip),
                (2, _) => builder.map(last),
                (3, _) if random.u8(..4) == 0 => builder.dense(last, 48, 1000),
                (choice, _) => {
                    let stride = if choice == 4 { 2 } else { 1 };
                    let row_bytes =
                        [builder.row_bytes(last), random.u32(1..400)][random.usize(..2)];
                    let output = builder.conv(last, stride, row_bytes, random.u32(1..3000));
                    let (scratch, derived) = (random.u32(..200), random.u32(..200));
                    let (scratch, derived) = ([2 * scratch, scratch], [derived; 2]);
                    builder.detail(Details { scratch, derived, ..Details::NONE });
                    output
                }
            };
        }
        builder.finish_with_data(&[last])
    }

    fn row_bytes(&self, value: ValueId) -> u32 {
        self.values[value.index()].bytes / self.rows[value.index()]
    }

    fn value(&mut self, rows: u32, row_bytes: u32, storage: Storage) -> ValueId {
        self.values.push(Value::new(rows * row_bytes, storage));
        self.rows.push(rows);
        ValueId::new(self.values.len() - 1)
    }

    fn constant(&mut self, bytes: u32) -> Input {
        self.constants += bytes;
        Input::new(Source::Constant(self.constants - bytes), bytes, Access::Read, None)
    }

    fn by_rows(&mut self, x: ValueId, access: Access, window: Window) -> Input {
        self.windows.push(Window { row_bytes: self.row_bytes(x), ..window });
        let window = Some(WindowId::new(self.windows.len() - 1));
        Input::new(Source::Value(x), self.values[x.index()].bytes, access, window)
    }

    fn node(&mut self, inputs: &[Input], rows: u32, row_bytes: u32) -> ValueId {
        let output = self.value(rows, row_bytes, Storage::Arena(None));
        let action = Action::Kernel { id: 1, constraint: Constraint::None, words: 0, params: 0 };
        self.nodes.push(Node {
            first_input: self.inputs.len() as u32,
            input_count: inputs.len() as u16,
            rows,
            row_bytes,
            output: Some(output),
            tensor: output.index() as u16,
            ..Node::new(action, Origin { subgraph: 0, operator: self.nodes.len() as u16 })
        });
        self.inputs.extend(inputs);
        output
    }
}
