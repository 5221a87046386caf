//! Lists each step's operands: the output, the inputs, then the buffers of any other role.

use crate::compile::graph::{Access, Input, Node, Source, Storage, Variable};
use crate::compile::ids::{BufferId, Id, MemoryId, NodeId, Span, ValueId};
use crate::compile::layout::Purpose;
use crate::compile::plan::Plan;
use crate::compile::schedule::{Output, Overwrite};
use crate::compile::traffic;
use crate::program::{Operand, Region, Role, padded};

/// Derived data is as aligned as its length is round, up to 16 bytes, and at least to a word.
pub(super) fn derived_start(end: u64, bytes: u32) -> u64 {
    if bytes == 0 { end } else { end.next_multiple_of(1 << bytes.trailing_zeros().clamp(2, 4)) }
}

/// Calls `visit` with all the operands of the program. Without a layout they have no places, and
/// there are none for copies.
pub(crate) fn each_operand(plan: &Plan<'_>, visit: &mut dyn FnMut(Operand)) {
    let mut lister = Lister { places: Places::new(plan), visit, joint: None, derived_end: 0 };
    for segment in plan.schedule.segments() {
        lister.joint = Joint::of(plan, segment);
        segment.nodes().for_each(|node| lister.list(node));
    }
}

/// Where values lie between segments.
pub(super) struct Places<'p> {
    plan: &'p Plan<'p>,
    /// The caller writes an input that the first segment overwrites straight above the output.
    raised: Option<Overwrite>,
}

impl<'p> Places<'p> {
    pub(super) fn new(plan: &'p Plan<'p>) -> Self {
        let first = plan.schedule.segments().next();
        Self { plan, raised: first.and_then(|first| plan.schedule.overwrite_in(first)) }
    }

    pub(super) fn home(&self, id: ValueId, role: Role) -> Operand {
        let Plan { graph, schedule, layout, .. } = self.plan;
        let value = &graph.values[id];
        let bytes = schedule.stored_bytes(value);
        let (region, offset) = match value.storage {
            Storage::Arena(_) | Storage::ArenaInput(_) => {
                let lead = self.raised.filter(|it| it.input == id).map_or(0, |it| it.lead);
                return self.in_buffer(layout.home_of(id), role, lead.into(), bytes);
            }
            Storage::CallerInput(input) => (Region::caller_input(input.into()), 0),
            Storage::CallerOutput(output) => (Region::caller_output(output.into()), 0),
            Storage::Variable => {
                let position = Variable::position(graph.variables, id);
                (Region::VARIABLES, position.map_or(0, |nth| graph.variables[nth].offset))
            }
            Storage::Empty => (Region::MODEL, 0),
        };
        Operand::new(role, region, offset, bytes)
    }

    fn in_buffer(&self, buffer: Option<BufferId>, role: Role, offset: u64, bytes: u32) -> Operand {
        let buffer = buffer.map(|id| self.plan.layout.buffer(id));
        let region =
            buffer.and_then(|buffer| buffer.memory).map_or(Region::MODEL, MemoryId::region);
        let start = buffer.map_or(0, |buffer| buffer.offset);
        Operand::new(role, region, start.wrapping_add(offset as u32), bytes)
    }
}

/// The buffer that a segment's output shares with the input that it overwrites.
#[derive(Clone, Copy)]
struct Joint {
    overwrite: Overwrite,
    buffer: Option<BufferId>,
}

impl Joint {
    fn of(plan: &Plan<'_>, segment: Span) -> Option<Self> {
        let overwrite = plan.schedule.overwrite_in(segment)?;
        let own = plan.layout.find(segment.first, Purpose::Joint);
        Some(Self { overwrite, buffer: own.or(plan.layout.home_of(overwrite.input)) })
    }
}

struct Lister<'p, 'v> {
    places: Places<'p>,
    visit: &'v mut dyn FnMut(Operand),
    /// That of the present segment.
    joint: Option<Joint>,
    /// Of the kept derived data so far.
    derived_end: u64,
}

impl Lister<'_, '_> {
    fn list(&mut self, id: NodeId) {
        let Plan { graph, schedule, layout, .. } = self.places.plan;
        let node = &graph.nodes[id];
        let output =
            node.output.map_or(Operand::absent(Role::OUTPUT), |id| self.place(id, Role::OUTPUT));
        let offset = output.offset.wrapping_add(graph.details_of(node).part_offset);
        (self.visit)(Operand {
            offset,
            bytes: output.bytes.min(graph.bytes_written(node)),
            ..output
        });

        let workspace = schedule.workspace(graph, node);
        self.list_sources(id, node, workspace.kept);
        for (purpose, role, offset, bytes) in [
            (Purpose::Scratch, Role::SCRATCH, 0, workspace.scratch),
            (Purpose::Held, Role::CARRY, 0, workspace.carry),
            (Purpose::Held, Role::REDERIVED, padded(workspace.carry), workspace.rederived),
        ] {
            if bytes != 0 {
                (self.visit)(self.places.in_buffer(layout.find(id, purpose), role, offset, bytes));
            }
        }
        if let Some(buffer) = layout.find(id, Purpose::Fetch) {
            let bytes = traffic::fetched_bytes(graph, node, schedule.tasks[id].fetched_rows);
            (self.visit)(self.places.in_buffer(Some(buffer), Role::FETCH, 0, bytes));
        }
        self.list_moves(id, node);
    }

    /// Where a value lies during the present segment.
    fn place(&self, id: ValueId, role: Role) -> Operand {
        let home = self.places.home(id, role);
        let Some(Joint { overwrite, buffer }) = self.joint else { return home };
        if id == overwrite.input {
            self.places.in_buffer(buffer, role, overwrite.lead.into(), home.bytes)
        } else if Some(id) == self.places.plan.graph.nodes[overwrite.writer].output {
            self.places.in_buffer(buffer, role, 0, home.bytes)
        } else {
            home
        }
    }

    /// The inputs, the kept derived data and the lookup table. If the constants among them are
    /// staged, the copies take their positions, and they follow.
    fn list_sources(&mut self, id: NodeId, node: &Node, kept: u32) {
        let Plan { graph, data, layout, .. } = self.places.plan;
        let start = derived_start(self.derived_end, kept);
        self.derived_end = start + u64::from(kept);
        let derived =
            (kept != 0).then(|| Operand::new(Role::DERIVED, Region::DERIVED, start as u32, kept));
        let lookup = node.lookup.map(|lookup| {
            Operand::new(
                Role::LOOKUP,
                Region::LOOKUPS,
                data.offset_of(lookup) as u32,
                node.lookup_bytes(),
            )
        });
        let (inputs, own) = (graph.inputs_of(node), [derived.or(lookup), derived.and(lookup)]);
        let source = |this: &Self, nth: usize| match inputs.get(nth) {
            Some(input) => Some((this.input(id, input), input.is_weight())),
            None => Some(((*own.get(nth - inputs.len())?)?, true)),
        };

        let stage = (kept != 0 || lookup.is_some() || graph.weights_of(node).next().is_some())
            .then(|| layout.find(id, Purpose::Stage))
            .flatten();
        let (mut staged_bytes, mut count) = (0, 0);
        while let Some((mut operand, is_constant)) = source(self, count) {
            if is_constant && stage.is_some() {
                operand = self.places.in_buffer(stage, operand.role, staged_bytes, operand.bytes);
                staged_bytes += traffic::staged_bytes(operand.bytes, layout.cache);
            }
            (self.visit)(operand);
            count += 1;
        }
        for nth in (0..count).filter(|_| stage.is_some()) {
            if let Some((operand, true)) = source(self, nth) {
                (self.visit)(Operand { role: Role::STAGE, link: nth as u16 + 1, ..operand });
            }
        }
    }

    fn input(&self, reader: NodeId, input: &Input) -> Operand {
        let output = self.places.plan.schedule.tasks[reader].output;
        let is_in_place =
            input.value().is_some_and(|input| output == Output::Over { input, lead: 0 });
        let role = match input.access() {
            Access::Scales => Role::SCALES,
            Access::State => Role::STATE,
            _ if is_in_place && input.allows_in_place() => Role::IN_PLACE,
            _ => Role::INPUT,
        };
        let operand = match input.source() {
            Source::Value(id) => self.place(id, role),
            Source::Constant(offset) => Operand::new(role, Region::MODEL, offset, input.bytes()),
        };
        Operand {
            link: input.window().map_or(Operand::ALL_ROWS, |id| id.index() as u16),
            ..operand
        }
    }

    /// The last reader of an overwritten value brings it in, and the writer takes its output out.
    fn list_moves(&mut self, id: NodeId, node: &Node) {
        let Plan { graph, layout, .. } = self.places.plan;
        let Some(Joint { overwrite: Overwrite { writer, input, .. }, buffer }) = self.joint else {
            return;
        };
        if graph.values[input].life.last_use == id && layout.home_of(input) != buffer {
            let nth = graph.inputs_of(node).iter().position(|it| it.value() == Some(input));
            let link = nth.unwrap_or(0) as u16 + 1;
            (self.visit)(Operand { link, ..self.places.home(input, Role::MOVE_IN) });
        }
        if let Some(output) = node.output.filter(|&it| id == writer && layout.home_of(it) != buffer)
        {
            (self.visit)(self.places.home(output, Role::MOVE_OUT));
        }
    }
}
