//! When rows are due, as far as that does not depend on where the cuts are.
//!
//! A node's rows are evenly spaced in time, `pitch` apart, and a stride of two doubles the pitch.
//! So all that a reader asks of its writer is two constants, and a segment of any length can be
//! sized without replaying it. `docs/architecture.md` draws this.

use crate::compile::carve::Carver;
use crate::compile::graph::{Graph, Node};
use crate::compile::ids::{NodeId, Record, numbered};
use crate::compile::schedule::Tick;
use crate::program::Window;

/// The log2 of the time that a source of rows takes to deliver all of them. The tallest tensor that
/// streams then has a pitch of 16, which four doublings of its height can still halve.
const FRAME: u8 = 20;

/// No node's rows are spread over more time, so sums of a few times fit an `i32`.
const LONGEST: u32 = 1 << 24;

/// Times stay within this distance of zero, for the same reason.
pub(super) const HORIZON: i32 = 1 << 29;

/// What a reader asks of the node that writes its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub(super) struct Lag {
    /// The writer must start at least this long before the reader.
    pub ahead: i32,
    /// If both start together, a row is still needed this long after it is made.
    pub behind: i32,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Pace {
    pub pitch: u32,
    /// Its start, if the whole graph were one segment and ran as soon as it could.
    pub earliest: i32,
    /// Its inputs that have a [`row_source`](Graph::row_source) have the lags from this one on.
    first_lag: u32,
}

impl Record for Pace {
    type Id = NodeId;
}

pub(super) struct Timing<'a> {
    pub paces: &'a mut [Pace],
    lags: &'a mut [Lag],
}

/// The inputs through which a node can take rows as they are made.
fn edges<'g>(
    graph: &'g Graph<'g>,
    node: &Node,
) -> impl Iterator<Item = (NodeId, &'g Window)> + use<'g> {
    let inputs = if node.can_stream() { graph.inputs_of(node) } else { &[] };
    inputs.iter().filter_map(|input| graph.row_source(input))
}

pub(super) fn count_edges(graph: &Graph<'_>) -> usize {
    graph.nodes.iter().map(|node| edges(graph, node).count()).sum()
}

impl<'a> Timing<'a> {
    pub(super) fn carve(carver: &mut Carver<'a>, nodes: usize, edges: usize) -> Self {
        Self {
            paces: carver.table(nodes, Pace { pitch: 1, earliest: 0, first_lag: 0 }),
            lags: carver.table(edges, Lag { ahead: 0, behind: 0 }),
        }
    }

    /// One for each input that the node can take rows through, and then those of later nodes.
    pub(super) fn lags_from(&self, node: NodeId) -> &[Lag] {
        &self.lags[self.paces[node].first_lag as usize..]
    }

    pub(super) fn work_out(&mut self, graph: &Graph<'_>) {
        let mut count = 0;
        for (id, node) in numbered(graph.nodes).filter(|(_, node)| node.can_stream()) {
            let writer = |id: NodeId| Writer {
                pitch: self.paces[id].pitch,
                row_bytes: graph.nodes[id].row_bytes,
            };
            let slowest = edges(graph, node).map(|(id, window)| writer(id).pace(window)).max();
            let of_source = (1 << FRAME) / u64::from(node.rows.next_power_of_two());
            let pitch = slowest.unwrap_or(of_source).clamp(1, (LONGEST / node.rows).into()) as u32;
            let (first_lag, mut earliest) = (count as u32, None);
            for (source, window) in edges(graph, node) {
                let lag = writer(source).lag(window, node.rows, pitch);
                self.lags[count] = lag;
                count += 1;
                earliest = earliest.max(Some(self.paces[source].earliest + lag.ahead));
            }
            let earliest = earliest.unwrap_or(0).clamp(-HORIZON, HORIZON);
            self.paces[id] = Pace { pitch, earliest, first_lag };
        }
    }

    /// The ticks that make a difference, from the longest to the shortest.
    pub(super) fn ticks(
        &self,
        graph: &Graph<'_>,
    ) -> impl DoubleEndedIterator<Item = Tick> + Clone + use<> {
        /// Shorter ticks would split a frame into more than 4,096 bands of thin rows.
        const SHORTEST: u32 = FRAME as u32 - 12;
        let streaming = graph.nodes.iter().zip(&*self.paces).filter(|(node, _)| node.can_stream());
        let shortest = streaming.map(|(_, pace)| pace.pitch.ilog2()).min().unwrap_or(0);
        (shortest.clamp(SHORTEST, u32::from(FRAME) - 1) as u8..FRAME).rev().map(Tick)
    }
}

#[derive(Clone, Copy)]
struct Writer {
    pitch: u32,
    row_bytes: u32,
}

impl Writer {
    /// The pitch at which a reader consumes rows as fast as they are made.
    fn pace(self, window: &Window) -> u64 {
        let input_pitch =
            u64::from(self.pitch) * u64::from(window.row_bytes) / u64::from(self.row_bytes);
        input_pitch.saturating_mul(window.numerator.into()) / u64::from(window.denominator.max(1))
    }

    /// For a reader of `rows` rows that are `pitch` apart.
    fn lag(self, window: &Window, rows: u32, pitch: u32) -> Lag {
        let mut lag = Lag { ahead: -HORIZON, behind: -HORIZON };
        // In step with its writer, a reader is furthest ahead at its first row and behind at its last.
        let is_in_step = (window.denominator, window.row_bytes) == (1, self.row_bytes)
            && u64::from(pitch) == self.pace(window);
        for row in (0..rows).step_by(if is_in_step { rows.max(2) as usize - 1 } else { 1 }) {
            // A reshape lets the two nodes divide the same bytes into different rows.
            let read = window.reads(row..row + 1);
            let first = read.start * window.row_bytes / self.row_bytes;
            let last = (read.end * window.row_bytes - 1) / self.row_bytes;
            let due = (row * pitch) as i32;
            lag.ahead = lag.ahead.max((last * self.pitch) as i32 - due);
            lag.behind = lag.behind.max(due - (first * self.pitch) as i32);
        }
        lag
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::carve::leaked;
    use crate::compile::graph::testing::GraphBuilder;
    use crate::compile::ids::Id;

    #[test]
    fn a_stride_doubles_the_pitch_and_a_window_sets_the_lag() {
        let mut builder = GraphBuilder::default();
        let x = builder.input(16, 8);
        let first = builder.map(x);
        let second = builder.conv(first, 1, 8, 10);
        let third = builder.conv(second, 2, 8, 10);
        let graph = builder.finish(&[third]);
        let mut timing = leaked(|carver| Timing::carve(carver, 3, count_edges(&graph)));
        timing.work_out(&graph);

        let row = 1 << 16;
        let paces = timing.paces.iter().map(|pace| (pace.pitch as i32, pace.earliest));
        assert!(paces.eq([(row, 0), (row, row), (2 * row, 2 * row)]));
        assert_eq!(timing.lags_from(NodeId::new(1)), [Lag { ahead: row, behind: row }; 2]);
        assert!(timing.ticks(&graph).eq([19, 18, 17, 16].map(Tick)));
    }
}
