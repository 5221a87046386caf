//! Lets a segment's output overwrite the rows of an input that it has finished with.
//!
//! The two share one buffer: the output starts at its bottom, and the input lies `lead` bytes up,
//! just far enough that writing never catches up with reading.

use super::segment::Segment;
use crate::compile::graph::{Graph, Node, Value};
use crate::program::{Operand, Role, Step, padded};

#[derive(Clone, Copy, Debug)]
pub(super) struct Overlap {
    pub writer: usize,
    pub input: u16,
    pub lead: u32,
    pub saved: u64,
    /// Bytes copied to bring the two into the buffer and out of it.
    pub moved: u64,
}

/// Rearranging a tensor in place counts as moving it this many times.
const SLOWNESS: u64 = 16;

/// A lone node that works in place. For an element-wise one that is free.
pub(super) fn in_place(graph: &Graph<'_>, index: usize) -> Option<Overlap> {
    let node = &graph.nodes[index];
    let output = graph.output_of(node).filter(|output| output.is_plain())?;
    let inputs = graph.inputs_of(node);
    inputs.iter().find_map(|input| {
        let value = graph.source(input)?;
        let mut uses = inputs.iter().filter(|other| other.reads_value(input.offset));
        let free = value.is_plain() && value.ends_by(index) && value.pin.agrees(output.pin);
        (free && !node.flags.has(Node::EFFECT) && uses.all(|other| other.role == Role::IN_PLACE))
            .then(|| Overlap {
                writer: index,
                input: input.offset as u16,
                lead: 0,
                saved: padded(value.bytes),
                moved: if node.flags.has(Node::SLOW_IN_PLACE) {
                    SLOWNESS * u64::from(value.bytes)
                } else {
                    0
                },
            })
    })
}

/// The overlap that saves most, of those between the two largest inputs and outputs.
pub(super) fn best(segment: &Segment<'_>) -> Option<Overlap> {
    let (graph, policy) = (segment.graph, segment.policy);
    let (mut inputs, mut writers) = (Largest::default(), Largest::default());
    for index in segment.first..=segment.last {
        let node = &graph.nodes[index];
        for input in graph.inputs_of(node) {
            if let Some(value) = graph.source(input).filter(|value| segment.consumes(value)) {
                inputs.offer(policy.near_bytes(value), input.offset as usize);
            }
        }
        let leaves = |value: &&Value| value.is_plain() && !value.ends_by(segment.last);
        if let Some(value) = graph.output_of(node).filter(leaves).filter(|_| node.row_bytes != 0) {
            writers.offer(policy.near_bytes(value), index);
        }
    }

    let mut best: Option<Overlap> = None;
    for (input_bytes, input) in inputs.0 {
        for (output_bytes, writer) in writers.0 {
            let to_beat = best.map_or(0, |best| best.saved);
            if input_bytes.min(output_bytes) <= to_beat {
                continue;
            }
            let pin = graph.values[usize::from(graph.nodes[writer].output)].pin;
            let lead =
                lead(segment, writer, input as u32).filter(|_| graph.values[input].pin == pin);
            let Some(lead) = lead else { continue };
            let joint = (u64::from(lead) + input_bytes).max(output_bytes);
            let saved = (input_bytes + output_bytes).saturating_sub(joint);
            if saved > to_beat && joint <= i32::MAX as u64 {
                let moved = [input_bytes, output_bytes].into_iter().filter(|&bytes| bytes != joint);
                best =
                    Some(Overlap { writer, input: input as u16, lead, saved, moved: moved.sum() });
            }
        }
    }
    best
}

/// How far above the output of `writer` the input must lie, if every reader takes it by rows.
fn lead(segment: &Segment<'_>, writer: usize, value: u32) -> Option<u32> {
    let graph = segment.graph;
    let (mut lead, mut lead_unless_in_place) = (0, 0);
    for reader in segment.first..=segment.last {
        for input in graph.inputs_of(&graph.nodes[reader]).iter().filter(|i| i.reads_value(value)) {
            let needed = lead_over(segment, writer, reader, input)?;
            let in_place = reader == writer && input.role == Role::IN_PLACE;
            let longest = if in_place { &mut lead_unless_in_place } else { &mut lead };
            *longest = needed.max(*longest);
        }
    }
    // A loop keeps a value alive beyond the segments that read it.
    let last_reader = &graph.nodes[usize::from(graph.values[value as usize].dies)];
    let ends_here = graph.inputs_of(last_reader).iter().any(|input| input.reads_value(value));
    // After the writer, a reader of its very place could only mean its output.
    let is_exact = lead == 0 && usize::from(graph.values[value as usize].dies) <= writer;
    let lead = if is_exact { 0 } else { padded(lead.max(lead_unless_in_place).max(1)) };
    u32::try_from(lead).ok().filter(|_| ends_here)
}

/// The most by which the bytes written ever exceed the bytes that one reader is done with.
fn lead_over(segment: &Segment<'_>, writer: usize, reader: usize, input: &Operand) -> Option<u32> {
    let window = segment.graph.window_of(input)?;
    let tick = Some(segment.tick).filter(|&tick| tick != Step::WHOLE)?;
    let due = |index: usize, time: i32| {
        let (node, start) = (&segment.graph.nodes[index], segment.member(index).start);
        if time < start { 0 } else { (time.abs_diff(start) / node.pitch + 1).min(node.rows) }
    };
    let node = &segment.graph.nodes[writer];
    let (mut lead, mut written) = (0, 0);
    while written < node.rows {
        let time = segment.member(writer).start + (written * node.pitch) as i32;
        let now = -(-time >> tick << tick);
        written = due(writer, now);
        let next = due(reader, if reader < writer { now } else { now - (1 << tick) });
        if next == segment.graph.nodes[reader].rows {
            break;
        }
        let consumed = window.reads(next..next + 1).start * window.row_bytes;
        lead = (written * node.row_bytes).saturating_sub(consumed).max(lead);
    }
    Some(lead)
}

/// The two largest of some sizes, each with its owner.
#[derive(Default)]
struct Largest([(u64, usize); 2]);

impl Largest {
    fn offer(&mut self, bytes: u64, owner: usize) {
        let [first, second] = &mut self.0;
        if bytes > first.0 {
            (*first, *second) = ((bytes, owner), *first);
        } else if bytes > second.0 && owner != first.1 {
            *second = (bytes, owner);
        }
    }
}
