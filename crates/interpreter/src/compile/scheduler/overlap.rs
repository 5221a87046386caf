//! Lets a segment's output overwrite the rows of an input that it has finished with.
//!
//! The two share one buffer: the output starts at its bottom, and the input lies `lead` bytes up,
//! just far enough that writing never catches up with reading.

use super::segment::Segment;
use crate::compile::graph::{Access, Graph, Input, Value};
use crate::compile::ids::{NodeId, Span, ValueId};
use crate::compile::memories::agree;
use crate::compile::schedule::Overwrite;
use crate::cost::Cost;
use crate::limits;
use crate::program::padded;

#[derive(Clone, Copy, Debug)]
pub(super) struct Overlap {
    pub overwrite: Overwrite,
    /// Bytes of near memory.
    pub saved: u64,
    /// Of bringing the two into the buffer and out of it, or of working in place slowly.
    pub cost: Cost,
}

/// An input whose very place a lone node's output can take, and how the node uses it.
fn in_place(graph: &Graph<'_>, writer: NodeId) -> Option<(Overwrite, Access)> {
    let node = &graph.nodes[writer];
    let (_, output) = graph.output_of(node).filter(|(_, output)| output.is_temporary())?;
    let inputs = graph.inputs_of(node);
    inputs.iter().filter(|input| input.allows_in_place() && !node.has_effect()).find_map(|input| {
        let (id, value) = graph.source(input)?;
        let mut uses = inputs.iter().filter(|other| other.value() == Some(id));
        let is_free =
            value.is_temporary() && value.ends_by(writer) && agree(value.pin(), output.pin());
        (is_free && uses.all(Input::allows_in_place))
            .then_some((Overwrite { writer, input: id, lead: 0 }, input.access()))
    })
}

/// What an element-wise node overwrites whenever it runs alone, as that costs nothing.
pub(crate) fn free_overwrite(graph: &Graph<'_>, node: NodeId) -> Option<Overwrite> {
    in_place(graph, node).filter(|&(_, access)| access != Access::Rearranged).map(|(it, _)| it)
}

/// For a lone node. One that rearranges its input does so only if it needs more than `enough`.
pub(super) fn of_lone(segment: &Segment<'_>, enough: u64) -> Option<Overlap> {
    let (graph, policy) = (segment.cx.graph, segment.cx.policy);
    let (overwrite, access) = in_place(graph, segment.nodes.last)?;
    let input = &graph.values[overwrite.input];
    let saved = policy.near_bytes((overwrite.input, input)).min(segment.largest_output);
    let is_free = access != Access::Rearranged;
    let cost = if is_free { Cost::ZERO } else { Cost::of_rearranging(input.bytes) };
    (is_free || (saved > 0 && segment.peak() > enough)).then_some(Overlap {
        overwrite,
        saved,
        cost,
    })
}

/// The overlap that saves most, of those between the two largest inputs and outputs.
pub(super) fn best(segment: &Segment<'_>) -> Option<Overlap> {
    let (graph, policy) = (segment.cx.graph, segment.cx.policy);
    let (mut inputs, mut writers) = (Largest([None; 2]), Largest([None; 2]));
    for id in segment.nodes.nodes() {
        let node = &graph.nodes[id];
        let sources = graph.inputs_of(node).iter().filter_map(|input| graph.source(input));
        for source in sources.filter(|(_, value)| segment.consumes(value)) {
            inputs.offer(policy.near_bytes(source), source.0);
        }
        let leaves =
            |(_, value): &(_, &Value)| value.is_temporary() && !value.ends_by(segment.nodes.last);
        if let Some(output) = graph.output_of(node).filter(leaves).filter(|_| node.row_bytes != 0) {
            writers.offer(policy.near_bytes(output), id);
        }
    }

    let mut best: Option<Overlap> = None;
    for input in &inputs.0 {
        for writer in &writers.0 {
            let (Some((input_bytes, input)), Some((output_bytes, writer))) = (*input, *writer)
            else {
                continue;
            };
            let (input_bytes, output_bytes) = (u64::from(input_bytes), u64::from(output_bytes));
            let to_beat = best.map_or(0, |best| best.saved);
            let pin = graph.output_of(&graph.nodes[writer]).and_then(|(_, value)| value.pin());
            if input_bytes.min(output_bytes) <= to_beat || graph.values[input].pin() != pin {
                continue;
            }
            let Some(lead) = lead(segment, writer, input) else { continue };
            let joint = (u64::from(lead) + input_bytes).max(output_bytes);
            let saved = (input_bytes + output_bytes).saturating_sub(joint);
            if saved > to_beat && joint <= limits::MEMORY_BYTES as u64 {
                let moved = |bytes: u64| if bytes == joint { 0 } else { bytes };
                let overwrite = Overwrite { writer, input, lead };
                best = Some(Overlap {
                    overwrite,
                    saved,
                    cost: Cost::of_copying(moved(input_bytes) + moved(output_bytes)),
                });
            }
        }
    }
    best
}

/// How far above the output of `writer` a value must lie, if every reader takes it by rows.
fn lead(segment: &Segment<'_>, writer: NodeId, value: ValueId) -> Option<u32> {
    let (graph, last) = (segment.cx.graph, segment.cx.graph.values[value].life.last_use);
    // A loop keeps a value alive beyond the segments that read it.
    if !graph.reads(&graph.nodes[last], value) {
        return None;
    }
    let (mut lead, mut lead_unless_in_place) = (0, 0);
    for reader in (Span { last, ..segment.nodes }).nodes() {
        let inputs = graph.inputs_of(&graph.nodes[reader]).iter();
        for input in inputs.filter(|input| input.value() == Some(value)) {
            let needed = lead_over(segment, writer, reader, input)?;
            let in_place = reader == writer && input.allows_in_place();
            let longest = if in_place { &mut lead_unless_in_place } else { &mut lead };
            *longest = needed.max(*longest);
        }
    }
    // After the writer, a reader of its very place could only mean its output.
    let is_exact = lead == 0 && last <= writer;
    u32::try_from(if is_exact { 0 } else { padded(lead.max(lead_unless_in_place).max(1)) }).ok()
}

/// The most by which the bytes written ever exceed the bytes that one reader is done with.
fn lead_over(segment: &Segment<'_>, writer: NodeId, reader: NodeId, input: &Input) -> Option<u32> {
    let (graph, paces, tick) = (segment.cx.graph, &*segment.cx.timing.paces, segment.tick);
    let window = graph.window_of(input)?;
    let rows_due = |node: NodeId, time: i32| {
        let (start, rows) = (segment.member(node).start, graph.nodes[node].rows);
        if time < start { 0 } else { (time.abs_diff(start) / paces[node].pitch + 1).min(rows) }
    };
    let node = &graph.nodes[writer];
    let (mut lead, mut written) = (0, 0);
    while written < node.rows {
        let now =
            tick.end_of(segment.member(writer).start + (written * paces[writer].pitch) as i32);
        written = rows_due(writer, now);
        let next = rows_due(reader, if reader < writer { now } else { now - tick.length() });
        if next == graph.nodes[reader].rows {
            break;
        }
        let consumed = window.reads(next..next + 1).start * window.row_bytes;
        lead = (written * node.row_bytes).saturating_sub(consumed).max(lead);
    }
    Some(lead)
}

/// The two largest of some sizes, each with its owner.
struct Largest<T>([Option<(u32, T)>; 2]);

impl<T: Copy + PartialEq> Largest<T> {
    fn offer(&mut self, bytes: u64, owner: T) {
        let ([first, second], bytes) = (&mut self.0, bytes as u32);
        let beats = |held: &Option<(u32, T)>| bytes > held.map_or(0, |(bytes, _)| bytes);
        if beats(first) {
            *second = first.replace((bytes, owner));
        } else if beats(second) && *first != Some((bytes, owner)) {
            *second = Some((bytes, owner));
        }
    }
}
