//! When rows are due, as far as that does not depend on where the cuts are.
//!
//! A node's rows are evenly spaced in time, `pitch` apart, and a stride of two doubles the pitch.
//! So all that a reader asks of its producer is two constants, and a segment of any length can be
//! sized without replaying it.

use bytemuck::{Pod, Zeroable};

use crate::compile::carve::Carver;
use crate::compile::graph::{Graph, Node};
use crate::program::{Operand, Window};

/// The log2 of the time that a source of rows takes to deliver all of them.
pub(super) const FRAME: u8 = 20;

/// No node's rows are spread over more time, so sums of a few times fit an `i32`.
const LONGEST: u32 = 1 << 24;

/// Times stay within this distance of zero.
pub(super) const HORIZON: i32 = 1 << 29;

/// What a reader asks of the node that makes its input.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Lag {
    /// The producer must start at least this long before the reader.
    pub ahead: i32,
    /// If both start together, a row is still needed this long after it is made.
    pub behind: i32,
}

pub(super) struct Timing<'a> {
    /// For each window.
    lags: &'a mut [Lag],
    /// For each node, its start if the whole graph were one segment and ran as soon as it could.
    earliest: &'a mut [i32],
}

impl<'a> Timing<'a> {
    pub(super) fn carve(carver: &mut Carver<'a>, nodes: usize, windows: usize) -> Self {
        Self { lags: carver.table(windows), earliest: carver.table(nodes) }
    }

    pub(super) fn lag(&self, input: &Operand) -> Lag {
        self.lags[usize::from(input.link)]
    }

    pub(super) fn earliest(&self, node: usize) -> i32 {
        self.earliest[node]
    }

    pub(super) fn work_out(&mut self, graph: &mut Graph<'_>) {
        for index in 0..graph.nodes.len() {
            let mut node = graph.nodes[index];
            let edges = || {
                graph.inputs_of(&node).iter().filter_map(|input| {
                    Some((input, graph.window_of(input)?, graph.row_source(input)?))
                })
            };
            let mut pitch = 1;
            let mut earliest = None;
            if !node.is_lone() {
                let paces = edges().map(|(_, window, source)| pace(window, &graph.nodes[source]));
                let fresh = (1 << FRAME) / u64::from(node.rows.next_power_of_two());
                let longest = LONGEST / node.rows.max(1);
                pitch = paces.max().unwrap_or(fresh).clamp(1, longest.into()) as u32;
                for (input, window, source) in edges() {
                    let lag = lag(node.rows, pitch, window, &graph.nodes[source]);
                    self.lags[usize::from(input.link)] = lag;
                    earliest = earliest.max(Some(self.earliest[source] + lag.ahead));
                }
            }
            self.earliest[index] = earliest.unwrap_or(0).clamp(-HORIZON, HORIZON);
            node.pitch = pitch;
            graph.nodes[index] = node;
        }
    }
}

/// The pitch at which a reader consumes rows as fast as `producer` makes them.
fn pace(window: &Window, producer: &Node) -> u64 {
    let input_pitch =
        u64::from(producer.pitch) * u64::from(window.row_bytes) / u64::from(producer.row_bytes);
    input_pitch.saturating_mul(window.numerator.into()) / u64::from(window.denominator.max(1))
}

fn lag(rows: u32, pitch: u32, window: &Window, producer: &Node) -> Lag {
    let mut lag = Lag { ahead: -HORIZON, behind: -HORIZON };
    // In step with its producer, a reader is furthest ahead at its first row and behind at its last.
    let is_in_step = (window.denominator, window.row_bytes) == (1, producer.row_bytes)
        && u64::from(pitch) == pace(window, producer);
    for row in (0..rows).step_by(if is_in_step { rows.max(2) as usize - 1 } else { 1 }) {
        // A reshape lets the two nodes divide the same bytes into different rows.
        let read = window.reads(row..row + 1);
        let first = read.start * window.row_bytes / producer.row_bytes;
        let last = (read.end * window.row_bytes - 1) / producer.row_bytes;
        let due = (row * pitch) as i32;
        lag.ahead = lag.ahead.max((last * producer.pitch) as i32 - due);
        lag.behind = lag.behind.max(due - (first * producer.pitch) as i32);
    }
    lag
}
