//! The order in which rows are computed.
//!
//! Row `j` of a step is due at time `start + j * pitch`. A segment's clock stops at every multiple
//! of its tick, and there each step in turn computes, as one band, the rows that have come due.
//!
//! ```text
//! time     0   1   2   3   4   5   6   7   8     a tick of 4
//! step 0   0       1       2       3       4     start 0, pitch 2
//! step 1               0               1         start 3, pitch 4
//! bands    |               |               |     0: 0..1 | 0: 1..3, 1: 0..1 | 0: 3..5, 1: 1..2
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use crate::error::{Error, Fault, Site};
use crate::format::{Step, Tick};

/// The executor counts time in 32 bits. With times and ticks within this, nothing overflows there.
const HORIZON_LOG2: u8 = 30;

/// The most rows of a step that runs by a clock, which bounds the bands to follow.
const MOST_ROWS: u32 = 1 << 16;

/// Steps that take turns.
#[derive(Debug)]
pub(crate) struct Segment<'p> {
    /// The number of its first step.
    first: usize,
    steps: &'p [Step],
    /// Without one, each step is one band.
    tick: Option<i64>,
}

/// Rows that one step computes in one turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Band {
    pub step: usize,
    pub rows: Range<u32>,
}

/// Divides the steps into segments.
pub(crate) fn segments(steps: &[Step]) -> Result<Vec<Segment<'_>>, Error> {
    let mut first = 0;
    let groups = steps.chunk_by(|_, next| next.tick == Tick::Continues);
    groups.map(|steps| Segment::new(first, steps).inspect(|_| first += steps.len())).collect()
}

impl<'p> Segment<'p> {
    fn new(first: usize, steps: &'p [Step]) -> Result<Self, Error> {
        let tick = match steps[0].tick {
            Tick::Whole => None,
            Tick::Log2(power @ ..=HORIZON_LOG2) => Some(1 << power),
            _ => {
                return Err(Fault::Malformed("its segment has no valid tick").at(Site::Step(first)));
            }
        };
        for (index, step) in (first..).zip(steps).filter(|_| tick.is_some()) {
            let is_countable = |row| due(step, row).abs() < 1 << HORIZON_LOG2;
            let is_sound = (1..=MOST_ROWS).contains(&step.rows)
                && step.pitch != 0
                && is_countable(0)
                && is_countable(step.rows - 1);
            Site::Step(index).require(is_sound, Fault::Malformed("its rows cannot be timed"))?;
        }
        Ok(Self { first, steps, tick })
    }

    pub(crate) fn steps(&self) -> Range<usize> {
        self.first..self.first + self.steps.len()
    }

    /// Its bands, in the order in which they run.
    pub(crate) fn bands(&self) -> impl Iterator<Item = Band> {
        // Each step's next band, as the time of its tick, the step and its first row.
        let entry = |at: usize, row: u32| Reverse((self.tick_of(&self.steps[at], row), at, row));
        let mut waiting: BinaryHeap<_> = (0..self.steps.len()).map(|at| entry(at, 0)).collect();
        std::iter::from_fn(move || {
            let Reverse((now, at, row)) = waiting.pop()?;
            let step = &self.steps[at];
            let end = self.rows_due(step, now);
            if end < step.rows {
                waiting.push(entry(at, end));
            }
            Some(Band { step: self.first + at, rows: row..end })
        })
    }

    /// The first time at which the clock stops and finds a row due.
    fn tick_of(&self, step: &Step, row: u32) -> i64 {
        self.tick.map_or(0, |tick| (due(step, row) + tick - 1).div_euclid(tick) * tick)
    }

    /// `now` is no earlier than the step's start.
    fn rows_due(&self, step: &Step, now: i64) -> u32 {
        if self.tick.is_none() {
            return step.rows;
        }
        let due = (now - i64::from(step.start)) / i64::from(step.pitch) + 1;
        due.min(step.rows.into()) as u32
    }
}

fn due(step: &Step, row: u32) -> i64 {
    i64::from(step.start) + i64::from(row) * i64::from(step.pitch)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(tick: Tick, rows: u32, start: i32, pitch: u32) -> Step {
        Step { tick, rows, start, pitch, ..Step::default() }
    }

    fn bands(steps: &[Step]) -> Vec<(usize, Range<u32>)> {
        let segments = segments(steps).unwrap();
        segments.iter().flat_map(Segment::bands).map(|band| (band.step, band.rows)).collect()
    }

    #[test]
    fn steps_take_turns_at_each_tick() {
        // Rows are due at -5, -3, -1, 1 and 3, and at 0 and 9. The clock stops at -4, 0, 4 and 12.
        let steps = [step(Tick::Log2(2), 5, -5, 2), step(Tick::Continues, 2, 0, 9)];
        assert_eq!(bands(&steps), [(0, 0..1), (0, 1..3), (1, 0..1), (0, 3..5), (1, 1..2)]);
    }

    #[test]
    fn a_whole_step_is_one_band_whatever_its_times() {
        let steps = [step(Tick::Whole, u32::MAX, 7, 0), step(Tick::Log2(0), 2, 0, 1)];
        assert_eq!(bands(&steps), [(0, 0..u32::MAX), (1, 0..1), (1, 1..2)]);
    }

    #[test]
    fn times_that_the_executor_cannot_count_are_refused() {
        for wrong in [
            step(Tick::Continues, 1, 0, 1),
            step(Tick::Log2(31), 1, 0, 1),
            step(Tick::Log2(0), 0, 0, 1),
            step(Tick::Log2(0), 2, 0, 0),
            step(Tick::Log2(0), 1, i32::MIN, 1),
            step(Tick::Log2(0), 3, 0, 1 << 29),
            step(Tick::Log2(0), MOST_ROWS + 1, 0, 1),
        ] {
            let error = segments(std::slice::from_ref(&wrong)).unwrap_err();
            assert_eq!(error.site, Site::Step(0), "{wrong:?}");
        }
    }
}
