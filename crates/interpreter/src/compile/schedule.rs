//! When each node runs, and how its output is stored: what the scheduler decides.

use super::graph::{Graph, KernelMode, Node, Value, Workspace};
use super::ids::{Id, NodeId, Record, Span, ValueId};
use crate::program::Step;

/// The log2 of the time by which a segment's clock moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tick(pub u8);

impl Tick {
    /// So long that a node runs in one band. Such a node is a segment of its own.
    pub(crate) const WHOLE: Self = Self(Step::WHOLE);

    /// It must not be [`WHOLE`](Self::WHOLE).
    pub(crate) fn length(self) -> i32 {
        1 << self.0
    }

    /// The end of the tick in which `time` falls. Ticks end at multiples of their length.
    pub(crate) fn end_of(self, time: i32) -> i32 {
        -(-time >> self.0 << self.0)
    }

    /// The bands that `rows` rows run in, if the first is due at `start` and they are `pitch` apart.
    pub(crate) fn bands(self, rows: u32, start: i32, pitch: u32) -> u32 {
        if self == Self::WHOLE {
            return 1;
        }
        let last = start + ((rows - 1) * pitch) as i32;
        let ticks = (-start >> self.0) - (-last >> self.0) + 1;
        rows.min(ticks.unsigned_abs())
    }
}

/// Where a node puts its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Output {
    /// In a buffer for all of them.
    Whole,
    /// In a ring that exists only during the segment. A transient one is empty between ticks.
    Ring { is_transient: bool, bytes: u32 },
    /// Over the consumed rows of a value that the segment is the last to read. The two share a
    /// buffer, in which that value lies `lead` bytes above the output.
    Over { input: ValueId, lead: u32 },
}

/// One node's part in a schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Task {
    /// Row `j` is due at `start + j * pitch`.
    pub start: i32,
    pub pitch: u32,
    pub output: Output,
    pub tick: Tick,
    pub starts_segment: bool,
    /// Its constants are worth copying to a faster memory.
    pub is_staged: bool,
    /// If its input is worth copying there as it goes, the rows that each copy serves; otherwise 0.
    pub fetched_rows: u8,
}

const _: () = assert!(size_of::<Task>() == 20);

impl Record for Task {
    type Id = NodeId;
}

impl Task {
    /// Alone, and in one band.
    pub(crate) const WHOLE: Self = Self {
        start: 0,
        pitch: 0,
        output: Output::Whole,
        tick: Tick::WHOLE,
        starts_segment: true,
        is_staged: false,
        fetched_rows: 0,
    };

    pub(crate) fn bands(&self, node: &Node) -> u32 {
        self.tick.bands(node.rows, self.start, self.pitch)
    }
}

/// An output that overwrites an input. A segment has at most one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Overwrite {
    pub writer: NodeId,
    pub input: ValueId,
    /// How far above the output the input lies.
    pub lead: u32,
}

pub(crate) struct Schedule<'a> {
    pub tasks: &'a mut [Task],
    pub mode: KernelMode,
}

impl Schedule<'_> {
    pub(crate) fn segments(&self) -> impl Iterator<Item = Span> {
        let starting_at =
            |first: NodeId| (first.index() < self.tasks.len()).then(|| self.rest_of_segment(first));
        core::iter::successors(starting_at(NodeId::FIRST), move |last| {
            starting_at(last.last.next())
        })
    }

    /// From a node to the end of its segment.
    #[inline(never)]
    pub(crate) fn rest_of_segment(&self, first: NodeId) -> Span {
        let others = self.tasks.iter().skip(first.index() + 1).take_while(|it| !it.starts_segment);
        Span { first, last: NodeId::new(first.index() + others.count()) }
    }

    #[inline(never)]
    pub(crate) fn overwrite_in(&self, segment: Span) -> Option<Overwrite> {
        segment.nodes().find_map(|writer| match self.tasks[writer].output {
            Output::Over { input, lead } => Some(Overwrite { writer, input, lead }),
            _ => None,
        })
    }

    /// The bytes of a value that exist at once.
    pub(crate) fn stored_bytes(&self, value: &Value) -> u32 {
        match value.life.last_write.map(|writer| self.tasks[writer].output) {
            Some(Output::Ring { bytes, .. }) => bytes,
            _ => value.bytes,
        }
    }

    pub(crate) fn workspace(&self, graph: &Graph<'_>, node: &Node) -> Workspace {
        graph.details_of(node).workspace(self.mode)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Clock;

    #[test]
    fn bands_are_counted_as_the_clock_runs_them() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (rows, start, pitch) = (random.u32(1..40), random.i32(-99..99), random.u32(1..70));
            let tick = random.u8(0..8);
            let steps = [Step { tick, rows, start, pitch, ..bytemuck::Zeroable::zeroed() }];
            let mut clock = Clock::new(&steps, 0).unwrap();
            let bands = core::iter::from_fn(|| clock.next(&steps)).count() as u32;
            assert_eq!(Tick(tick).bands(rows, start, pitch), bands);
        }
    }
}
