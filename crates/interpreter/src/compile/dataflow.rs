//! Describes the graph for a checker, before it is ordered, scheduled or placed.

use super::graph::{Graph, NONE, Node};
use super::{DEFAULT_LOOP_LIMIT, Job, Room, Rooms, Survey, simplify};
use crate::dataflow::{self, Access, Item, Operation, Source, Summary, TerminalKind};
use crate::program::{ALIGN, LOOKUP_BYTES, Operand, Region, Role, Window, control};
use crate::{Error, limits};

impl Job<'_> {
    /// Lowers and simplifies the model in the bytes that `room` gives, and visits the result.
    pub(crate) fn dataflow<'w>(
        &self,
        frugal: bool,
        room: impl FnOnce(usize) -> &'w mut [u8],
        visit: &mut dyn FnMut(Item<'w>),
    ) -> Result<Summary, Error> {
        let mut survey = Survey::default();
        self.survey(&mut survey)?;
        let needed = survey.planning_bytes() + ALIGN as u64;
        let workspace = room(usize::try_from(needed).unwrap_or(usize::MAX));
        let available = workspace.len() as u64;
        if available < needed {
            return Err(Error::PlanningTooSmall { needed, available });
        }
        let misalignment = workspace.as_ptr().addr().wrapping_neg() % ALIGN;
        let (graph, rest) = workspace[misalignment..].split_at_mut(survey.blocks[0] as usize);
        let (data, work) = rest.split_at_mut(survey.blocks[1] as usize);

        // Hints decide which lookup tables are fused, so they apply. Here any memory will do.
        let mut rooms = Rooms::default();
        (0..limits::MEMORIES).for_each(|_| rooms.push(Room::unlimited(1)));
        let (mut graph, _) = self.lower(&survey.census, &rooms, (graph, data, work))?;
        simplify::simplify(&mut graph);
        let (lookups, params) = data.split_at(survey.census.lookups * LOOKUP_BYTES);
        self.size_kernels(&mut graph, params, frugal);

        for value in graph.values.iter() {
            let reset = (value.region == Region::VARIABLES).then_some(value.stored as u8);
            visit(Item::Value(dataflow::Value { bytes: value.bytes, tensor: value.tensor, reset }));
        }
        for node in graph.nodes.iter() {
            visit(Item::Node(describe_node(node, params, lookups)));
            for input in graph.inputs_of(node) {
                visit(Item::Input(describe_input(&graph, input)));
            }
        }
        let main = self.model.main();
        let kinds = (main.inputs().iter().map(|_| TerminalKind::Input))
            .chain(main.outputs().iter().map(|_| TerminalKind::Output))
            .chain(core::iter::repeat(TerminalKind::Kept));
        for (terminal, kind) in graph.terminals.iter().zip(kinds) {
            let (tensor, value) = (terminal.tensor, terminal.value);
            visit(Item::Terminal(dataflow::Terminal { kind, tensor, value }));
        }
        Ok(Summary {
            model_bytes: self.model.bytes().len(),
            io: self.options.io(),
            scratch_limit: self.options.scratch_limit,
            loop_limit: self.options.loop_limit.unwrap_or(DEFAULT_LOOP_LIMIT),
        })
    }
}

fn describe_node<'w>(node: &Node, params: &'w [u8], lookups: &'w [u8]) -> dataflow::Node<'w> {
    let operation = match node.kernel {
        control::FEED => Operation::Feed(node.params),
        control::JUMP => Operation::Jump(node.params),
        control::JUMP_UNLESS => Operation::JumpUnless(node.params),
        control::JUMP_AFTER_FIRST => Operation::JumpAfterFirst(node.params),
        kernel => {
            Operation::Kernel(kernel, &params[node.params as usize..][..node.params_len.into()])
        }
    };
    dataflow::Node {
        operation,
        origin: (node.origin.subgraph, node.origin.operator),
        is_effect: node.flags.has(Node::EFFECT),
        rows: node.rows,
        row_bytes: node.row_bytes,
        output: (node.output != NONE).then_some((node.output.into(), node.lead)),
        lookup: (node.lookup != NONE)
            .then(|| &lookups[usize::from(node.lookup) * LOOKUP_BYTES..][..LOOKUP_BYTES]),
        carry: node.carry,
        scratch: node.scratch,
        derived: node.derived,
    }
}

fn describe_input(graph: &Graph<'_>, input: &Operand) -> dataflow::Input {
    let source = match input.region {
        Region::VALUE => Source::Value(input.offset),
        _ => Source::Constant(input.offset),
    };
    let access = match input.role {
        Role::IN_PLACE => Access::MayOverwrite,
        Role::SCALES => Access::Scales,
        Role::STATE => Access::State,
        _ => Access::Read,
    };
    let window = graph.window_of(input).map(|window| {
        let Window { rows, row_bytes, numerator, denominator, shift, extent } = *window;
        dataflow::Window { rows, row_bytes, numerator, denominator, shift, extent }
    });
    dataflow::Input { source, bytes: input.bytes, access, window }
}
