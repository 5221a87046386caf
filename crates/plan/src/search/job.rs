//! The state of one search, which its stages share.

use crate::Buffer;
use crate::buffer::largest;

/// How far a [`Search`](crate::Search) has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub(super) height: u64,
    pub(super) lower_bound: u64,
    pub(super) steps: u64,
}

impl Outcome {
    /// The height of the best layout found.
    pub const fn height(&self) -> u64 {
        self.height
    }

    /// No layout is lower than this, so any capacity below it is proved infeasible.
    pub const fn lower_bound(&self) -> u64 {
        self.lower_bound
    }

    /// Whether the layout is proved to be the lowest.
    pub const fn is_optimal(&self) -> bool {
        self.height <= self.lower_bound
    }

    /// The effort spent.
    pub const fn steps(&self) -> u64 {
        self.steps
    }
}

/// One call of `Search::solve`. `offsets` always holds the best layout so far.
pub(super) struct Job<'a> {
    pub(super) buffers: &'a [Buffer],
    pub(super) offsets: &'a mut [u64],
    pub(super) capacity: Option<u64>,
    pub(super) best: Outcome,
    pub(super) progress: &'a mut dyn FnMut(Outcome),
}

impl Job<'_> {
    /// The height at which the caller is content.
    pub(super) fn goal(&self) -> u64 {
        self.capacity.unwrap_or(self.best.lower_bound)
    }

    pub(super) fn is_settled(&self) -> bool {
        self.best.height <= self.goal() || self.goal() < self.best.lower_bound
    }

    pub(super) fn spend(&mut self, steps: u64) {
        self.best.steps = self.best.steps.saturating_add(steps);
        (self.progress)(self.best);
    }

    /// Takes note of a change to the offsets.
    pub(super) fn measure(&mut self) {
        let placed = self.buffers.iter().zip(&*self.offsets).filter(|(b, _)| b.takes_room());
        let tops = placed.map(|(buffer, offset)| offset + buffer.size());
        self.best.height = tops.fold(largest(self.buffers), u64::max);
    }
}
