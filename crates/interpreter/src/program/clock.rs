use core::ops::Range;

use super::Step;

/// Walks through the bands of one segment, in the order in which they run.
///
/// It holds no position for each step: the rows of a band follow from two readings of the clock.
#[derive(Clone, Debug)]
pub(crate) struct Clock {
    steps: Range<usize>,
    tick: u8,
    /// The next step to look at in this tick.
    step: usize,
    before: i32,
    now: i32,
    /// The earliest time at which a step already looked at has another row due.
    soonest: Option<i32>,
}

impl Clock {
    /// The clock of the segment that starts at step `first`, if there is such a step.
    pub(crate) fn new(steps: &[Step], first: usize) -> Option<Self> {
        let (head, rest) = steps.get(first..)?.split_first()?;
        let end = first + 1 + rest.iter().take_while(|step| step.tick == Step::CONTINUES).count();
        // The first tick is empty, and only finds the earliest row.
        let now = if head.tick == Step::WHOLE { i32::MAX } else { i32::MIN };
        let (tick, before) = (head.tick, i32::MIN);
        Some(Self { steps: first..end, tick, step: first, before, now, soonest: None })
    }

    pub(crate) fn steps(&self) -> Range<usize> {
        self.steps.clone()
    }

    /// The next band: the step, and its rows.
    pub(crate) fn next(&mut self, steps: &[Step]) -> Option<(usize, Range<u32>)> {
        loop {
            if self.step == self.steps.end {
                self.advance()?;
                self.step = self.steps.start;
            }
            let index = self.step;
            self.step += 1;
            let rows = self.visit(steps.get(index)?);
            if !rows.is_empty() {
                return Some((index, rows));
            }
        }
    }

    /// The next band of one step, on a clock that is used for no other.
    pub(crate) fn next_of(&mut self, step: &Step) -> Option<Range<u32>> {
        loop {
            if self.step == self.steps.end {
                self.advance()?;
            }
            self.step = self.steps.end;
            let rows = self.visit(step);
            if !rows.is_empty() {
                return Some(rows);
            }
        }
    }

    /// The rows that a step has made by the end of this tick, or by its start.
    pub(crate) fn rows_made(&self, step: &Step, this_tick: bool) -> u32 {
        rows_due(step, if this_tick { self.now } else { self.before })
    }

    /// Moves to the next tick in which a row is due, if one is.
    fn advance(&mut self) -> Option<()> {
        let length = 1i32 << self.tick.min(30);
        let end = self.soonest.take()?.checked_add(length - 1).map(|time| time & -length);
        let end = end.filter(|&time| time > self.now);
        self.before = end.map_or(self.now, |time| time.saturating_sub(length).max(self.now));
        self.now = end.unwrap_or(i32::MAX);
        Some(())
    }

    #[inline]
    fn visit(&mut self, step: &Step) -> Range<u32> {
        let due = rows_due(step, self.now);
        if due < step.rows {
            let time = step.start.saturating_add_unsigned(due.saturating_mul(step.pitch));
            self.soonest = Some(self.soonest.map_or(time, |soonest| soonest.min(time)));
        }
        rows_due(step, self.before)..due
    }
}

#[inline]
fn rows_due(step: &Step, time: i32) -> u32 {
    if time == i32::MAX {
        step.rows
    } else if time == i32::MIN || time < step.start {
        0
    } else {
        (time.abs_diff(step.start) / step.pitch.max(1)).saturating_add(1).min(step.rows)
    }
}
