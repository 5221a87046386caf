//! Describes the graph for a checker, before it is ordered, scheduled or placed.

use super::carve::{Bytes, Carver};
use super::footprint::{LoweringBytes, Nodes};
use super::graph::{
    Access, Action, Condition, Graph, Input, KernelData, KernelMode, Node, Source, Variable,
};
use super::ids::{Id, numbered};
use super::memories::{Memories, Memory};
use super::stages::Compiler;
use crate::dataflow::{self, Item, Operation, Summary, TerminalKind};
use crate::error::Error;
use crate::limits;
use crate::program::{ALIGN, LOOKUP_BYTES, NO_TENSOR, Window};

impl Compiler<'_> {
    /// Lowers and simplifies the model in the bytes that `room` gives, and visits the result.
    pub(crate) fn dataflow<'w>(
        &mut self,
        frugal: bool,
        room: impl FnOnce(usize) -> &'w mut Bytes,
        visit: &mut dyn FnMut(Item<'w>),
    ) -> Result<Summary, Error> {
        self.survey()?;
        let (job, capacity) = (self.job, &self.capacity);
        let blocks = LoweringBytes::of(job, capacity);
        let lookup_bytes = capacity.lookups * LOOKUP_BYTES;
        let needed =
            blocks.data + blocks.nodes + blocks.graph + blocks.work + (lookup_bytes + ALIGN) as u64;
        let workspace = room(usize::try_from(needed).unwrap_or(usize::MAX));
        let available = workspace.len() as u64;
        if available < needed {
            return Err(Error::PlanningTooSmall { needed, available });
        }
        let misalignment = workspace.as_ptr().addr().wrapping_neg() % ALIGN;
        let (work, rest) = workspace[misalignment..].split_at_mut(blocks.work as usize);
        let carver = &mut Carver::new(rest);
        let (mut data, Nodes { nodes, details, .. }) =
            (capacity.kernel_data(carver), Nodes::carve(carver, capacity));
        let mut graph = capacity.graph(carver, nodes, details);

        // Hints decide which lookup tables are fused, so they apply. Here any memory will do.
        let mut memories = Memories::default();
        (0..limits::MEMORIES).for_each(|_| memories.push(Memory::UNLIMITED));
        self.build_graph(&memories, &mut graph, &mut data, work)?;
        let lookups = carver.table(lookup_bytes, 0);
        data.write_lookups(lookups);
        let params = core::mem::take(&mut data.params).into_filled();

        let mode = if frugal { KernelMode::Frugal } else { KernelMode::Generous };
        describe_values(&graph, visit);
        for node in graph.nodes.iter() {
            visit(Item::Node(describe_node(&graph, &data, node, mode, [params, lookups])));
            graph
                .inputs_of(node)
                .iter()
                .for_each(|it| visit(Item::Input(describe_input(&graph, it))));
        }
        let main = job.model.main();
        let kinds = (main.inputs().iter().map(|_| TerminalKind::Input))
            .chain(main.outputs().iter().map(|_| TerminalKind::Output))
            .chain(core::iter::repeat(TerminalKind::Kept));
        for (terminal, kind) in graph.terminals.iter().zip(kinds) {
            let (tensor, value) = (terminal.tensor.into(), terminal.value.index() as u32);
            visit(Item::Terminal(dataflow::Terminal { kind, tensor, value }));
        }
        Ok(Summary {
            model_bytes: job.model.bytes().len(),
            io: job.options.io(),
            scratch_limit: job.options.scratch_limit,
            loop_limit: job.loop_limit(),
        })
    }
}

fn describe_values<'w>(graph: &Graph<'_>, visit: &mut dyn FnMut(Item<'w>)) {
    for (id, value) in numbered(graph.values) {
        let written = value.life.last_write.map(|writer| graph.nodes[writer].tensor);
        let given = || graph.terminals.iter().find(|it| it.value == id).map(|it| it.tensor);
        let tensor = written.or_else(given).unwrap_or(NO_TENSOR);
        let variable = Variable::position(graph.variables, id).map(|nth| graph.variables[nth]);
        let reset = variable.map(|variable| variable.fill.unwrap_or(0));
        visit(Item::Value(dataflow::Value { bytes: value.bytes, tensor, reset }));
    }
}

fn describe_node<'w>(
    graph: &Graph<'_>,
    data: &KernelData<'_>,
    node: &Node,
    mode: KernelMode,
    [params, lookups]: [&'w [u8]; 2],
) -> dataflow::Node<'w> {
    let operation = match node.action {
        Action::Kernel { id, .. } => Operation::Kernel(id, &params[node.params().unwrap_or(0..0)]),
        Action::Feed { input } => Operation::Feed(input.into()),
        Action::Send => Operation::Send,
        Action::Jump { condition, target } => (match condition {
            Condition::Always => Operation::Jump,
            Condition::Unless => Operation::JumpUnless,
            Condition::AfterFirst => Operation::JumpAfterFirst,
        })(target.index() as u32),
    };
    let details = graph.details_of(node);
    let workspace = details.workspace(mode);
    dataflow::Node {
        operation,
        origin: (node.origin.subgraph, node.origin.operator),
        is_effect: node.has_effect(),
        rows: node.rows,
        row_bytes: node.row_bytes,
        output: node.output.map(|value| (value.index() as u32, details.part_offset)),
        lookup: node.lookup.map(|lookup| &lookups[data.offset_of(lookup)..][..LOOKUP_BYTES]),
        carry: workspace.carry,
        scratch: workspace.scratch,
        derived: workspace.kept + workspace.rederived,
    }
}

fn describe_input(graph: &Graph<'_>, input: &Input) -> dataflow::Input {
    let source = match input.source() {
        Source::Value(value) => dataflow::Source::Value(value.index() as u32),
        Source::Constant(offset) => dataflow::Source::Constant(offset),
    };
    let access = match input.access() {
        Access::Read | Access::Convert => dataflow::Access::Read,
        Access::Fetchable => dataflow::Access::MayFetch,
        Access::InPlace | Access::Map | Access::Rearranged => dataflow::Access::MayOverwrite,
        Access::Scales => dataflow::Access::Scales,
        Access::State => dataflow::Access::State,
    };
    let window = graph.window_of(input).map(|window| {
        let Window { rows, row_bytes, numerator, denominator, shift, extent } = *window;
        dataflow::Window { rows, row_bytes, numerator, denominator, shift, extent }
    });
    dataflow::Input { source, bytes: input.bytes(), access, window }
}
