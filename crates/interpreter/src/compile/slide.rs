//! Finds the rows that a window over a stream shares with the last one.
//!
//! A row is the last window's row `shift` further on if its kernel treats all rows alike, no
//! padding reaches either of the two, and all that it reads has moved by whole strides and is as
//! well known. Nothing else about the graph changes, so any schedule serves.

use core::ops::Range;

use super::carve::Filling;
use super::graph::{Action, Graph, Input, Node};
use super::ids::{Id, ValueId};
use crate::limits;
use crate::program::{ALIGN, Reuse, Slide, Stream, Window};

/// The most that [`plan`] adds to the parameters of a graph with so many nodes.
pub(crate) fn most_bytes(nodes: usize) -> usize {
    nodes.min(limits::SLIDING_STEPS) * size_of::<Reuse>() + size_of::<Slide>() + ALIGN
}

/// Ends `params` with the table for a window that moves by `hop` bytes, and returns its length.
/// The last variable is sized for the stream and its rings.
pub(crate) fn plan(
    graph: &mut Graph<'_>,
    params: &mut Filling<'_, u8>,
    hop: u32,
    treats_rows_alike: fn(u8) -> bool,
) -> u16 {
    let (Some(input), Some(&state)) = (graph.terminals.first(), graph.variables.last()) else {
        return 0;
    };
    // A program's tables are padded, and this one has to end its table.
    const { assert!(size_of::<Reuse>().is_multiple_of(ALIGN)) };
    let padding = (params.len() + size_of::<Slide>()).wrapping_neg() % ALIGN;
    params.extend(&[0; ALIGN][..padding]);
    let mut table = Table { graph, start: params.len(), params, input: input.value, hop };
    let runs_once = steps_that_run_once(graph);
    for (node, runs_once) in graph.nodes.iter().zip(runs_once) {
        let is_alike = matches!(node.action, Action::Kernel { id, .. } if treats_rows_alike(id));
        let reuse = (runs_once && is_alike).then(|| table.reuse_for(node)).flatten();
        table.note_reads(node, reuse.as_ref());
        table.params.extend(bytemuck::cast_slice(reuse.as_slice()));
    }
    let (state_bytes, start) = (table.lay_out_rings(state.offset), table.start);
    params.extend(bytemuck::bytes_of(&Slide { hop, stream: state.offset }));
    graph.values[state.value].bytes = state_bytes;
    (params.len() - start) as u16
}

/// For each node, whether every inference runs it exactly once, and it is among the first.
fn steps_that_run_once<'g>(graph: &'g Graph<'_>) -> impl Iterator<Item = bool> + 'g {
    let target = |node: &Node| match node.action {
        Action::Jump { target, .. } => Some(target.index()),
        _ => None,
    };
    let nodes = || graph.nodes.iter().enumerate();
    let loops = nodes().filter_map(|(index, node)| target(node).filter(|&head| head <= index));
    let end = loops.fold(limits::SLIDING_STEPS, usize::min);
    nodes().scan(0, move |skipped_until, (index, node)| {
        *skipped_until = target(node).unwrap_or(0).max(*skipped_until);
        Some((*skipped_until..end).contains(&index))
    })
}

/// What holds of a value after a hop: if bytes `p` and `p + shift` are both `steady`, byte `p` is
/// what the other was.
struct Motion {
    shift: u32,
    steady: Range<u32>,
}

impl Motion {
    /// The same for the rows of a step that reads the value through `window`.
    fn through(&self, window: &Window) -> Option<Self> {
        let stride = window.numerator.checked_mul(window.row_bytes).filter(|&bytes| bytes != 0)?;
        (window.denominator == 1 && self.shift.is_multiple_of(stride)).then_some(())?;
        let rows = self.steady.start.div_ceil(window.row_bytes)..self.steady.end / window.row_bytes;
        // The first row whose window starts at `top` or below.
        let first = |top: i64| {
            let distance = (top - i64::from(window.shift)).clamp(0, u32::MAX.into()) as u32;
            distance.div_ceil(window.numerator)
        };
        let too_low = i64::from(rows.end) - i64::from(window.extent) + 1;
        Some(Self { shift: self.shift / stride, steady: first(rows.start.into())..first(too_low) })
    }
}

struct Table<'t, 'p> {
    graph: &'t Graph<'t>,
    params: &'t mut Filling<'p, u8>,
    /// Of the table, among the parameters.
    start: usize,
    input: ValueId,
    hop: u32,
}

impl Table<'_, '_> {
    fn reuses(&mut self) -> &mut [Reuse] {
        let bytes = self.params.filled_mut().get_mut(self.start..).unwrap_or_default();
        bytemuck::try_cast_slice_mut(bytes).unwrap_or_default()
    }

    /// The record of the node that writes a value, and the length of its rows.
    fn of_writer(&mut self, value: ValueId) -> Option<(&mut Reuse, u32)> {
        let writer = self.graph.nodes[self.graph.values[value].life.last_write?];
        let reuse = self.reuses().iter_mut().rfind(|reuse| is_of(reuse, &writer))?;
        Some((reuse, writer.row_bytes))
    }

    fn motion(&mut self, value: ValueId) -> Option<Motion> {
        if value == self.input {
            return Some(Motion { shift: self.hop, steady: 0..self.graph.values[value].bytes });
        }
        let (&mut Reuse { shift, known: [start, end], .. }, row) = self.of_writer(value)?;
        Some(Motion { shift: shift * row, steady: start * row..(end + shift) * row })
    }

    /// Its record, if some of its rows are known. None of them is read yet.
    fn reuse_for(&mut self, node: &Node) -> Option<Reuse> {
        let graph = self.graph;
        let (_, output) = graph.output_of(node)?;
        let is_by_rows = node.row_bytes != 0 && graph.details_of(node).carry == 0;
        (is_by_rows && !node.has_effect() && !output.is_shared).then_some(())?;
        let (mut shift, mut steady) = (None, 0..node.rows);
        let is_fixed = |input: &Input| input.value().is_none() && input.window().is_none();
        for input in graph.inputs_of(node).iter().filter(|input| !is_fixed(input)) {
            let rows = self.motion(input.value()?)?.through(graph.window_of(input)?)?;
            (*shift.get_or_insert(rows.shift) == rows.shift).then_some(())?;
            steady = steady.start.max(rows.steady.start)..steady.end.min(rows.steady.end);
        }
        let known = [steady.start, steady.end.checked_sub(shift?)?];
        let unread = if output.is_result { [known[1]; 2] } else { known };
        let (origin, tensor) = (node.origin, node.tensor.into());
        let reuse = Reuse { origin, tensor, shift: shift?, known, unread, ring: 0 };
        let is_alone = || graph.nodes.iter().filter(|other| is_of(&reuse, other)).count() == 1;
        (known[0] < known[1] && is_alone()).then_some(reuse)
    }

    /// Takes what a node's computed rows read out of the unread rows of its inputs.
    fn note_reads(&mut self, node: &Node, reuse: Option<&Reuse>) {
        let graph = self.graph;
        for input in graph.inputs_of(node) {
            let Some((source, row)) = input.value().and_then(|id| self.of_writer(id)) else {
                continue;
            };
            let mut unread = source.unread();
            if let Some((known, window)) = reuse.map(Reuse::known).zip(graph.window_of(input)) {
                if known.start > 0 {
                    let top = window.reads(0..known.start).end * window.row_bytes;
                    unread.start = unread.start.max(top.div_ceil(row));
                }
                let bottom = window.reads(known.end..node.rows).start * window.row_bytes;
                unread.end = unread.end.min(bottom / row);
            } else {
                unread = 0..0;
            }
            let none = source.known().end;
            source.unread = if unread.is_empty() { [none; 2] } else { [unread.start, unread.end] };
        }
    }

    /// Places the rings after a stream that lies at `offset`, and returns the length of it all.
    fn lay_out_rings(&mut self, offset: u32) -> u32 {
        let (graph, mut bytes) = (self.graph, size_of::<Stream>() as u32);
        for reuse in self.reuses() {
            let row = graph.nodes.iter().find(|it| is_of(reuse, it)).map_or(0, |it| it.row_bytes);
            reuse.ring = offset.saturating_add(bytes);
            // Whole words are copied faster. Past the limit of a memory, loading is refused.
            let ring = (reuse.held().len() as u32 * row).saturating_add(3) & !3;
            bytes = bytes.saturating_add(ring);
        }
        bytes
    }
}

fn is_of(reuse: &Reuse, node: &Node) -> bool {
    reuse.origin == node.origin && reuse.tensor == u32::from(node.tensor)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn through(shift: u32, steady: Range<u32>, window: Window) -> Option<(u32, Range<u32>)> {
        let rows = Motion { shift, steady }.through(&Window { row_bytes: 10, ..window })?;
        Some((rows.shift, rows.steady))
    }

    #[test]
    fn rows_that_padding_reaches_are_not_steady() {
        assert_eq!(through(10, 0..300, Window::sliding(30, 1, 0, 3)), Some((1, 0..28)));
        assert_eq!(through(10, 0..300, Window::sliding(30, 1, -1, 3)), Some((1, 1..29)));
        assert_eq!(through(20, 0..490, Window::sliding(49, 2, -4, 10)), Some((1, 2..22)));
        assert_eq!(through(10, 15..285, Window::sliding(30, 1, -1, 3)), Some((1, 3..27)));
    }

    #[test]
    fn a_hop_must_be_whole_strides() {
        assert_eq!(through(40, 0..300, Window::sliding(30, 2, 0, 2)), Some((2, 0..15)));
        assert_eq!(through(30, 0..300, Window::sliding(30, 2, 0, 2)), None);
        assert_eq!(through(5, 0..300, Window::same(30)), None);
        assert_eq!(through(20, 0..300, Window::scaled(30, (1, 2), 0, 1)), None);
    }
}
