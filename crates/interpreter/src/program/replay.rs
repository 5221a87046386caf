//! Checks a program's segments without any of the compiler's reasoning: by replaying their bands.
//!
//! The planner's checker has shown that buffers which live together lie apart. What it cannot see
//! is inside a segment, where rings wrap and an output overwrites its input; that is checked here.

use core::ops::Range;

use super::verify::{Flaw, require};
use super::{Clock, Operand, Program, Role, Step, Window};
use crate::limits;

/// The program has passed [`verify`](super::verify).
pub(crate) fn replay(program: &Program<'_>) -> Result<(), Flaw> {
    program.segments().try_for_each(|clock| check_segment(program, &clock))
}

fn check_segment(program: &Program<'_>, clock: &Clock) -> Result<(), Flaw> {
    let range = clock.steps();
    let steps = &program.steps[range.clone()];
    if let [lone] = steps
        && lone.tick == Step::WHOLE
    {
        // One band cannot overtake itself; the executor refuses operands that overlap.
        return Ok(());
    }
    let streams = |step: &Step| step.rows as usize <= limits::STREAMED_ROWS;
    let bounded = steps.len() <= limits::SEGMENT_STEPS && steps.iter().all(streams);
    require(bounded && steps[0].tick <= 30, "a segment is too long")?;

    for reader in range.clone() {
        let operands = program.operands_of(&program.steps[reader]);
        for input in operands.iter().filter(|input| input.role.is_input() && is_written(input)) {
            let edge = Edge::new(program, range.clone(), reader, input);
            edge.check(clock)?;
        }
    }
    Ok(())
}

fn is_written(operand: &Operand) -> bool {
    operand.region.as_memory().or(operand.region.as_caller_output()).is_some()
}

fn overlap(a: &Operand, b: &Operand) -> bool {
    let (first, second) = (a.range(), b.range());
    a.region == b.region && first.start.max(second.start) < first.end.min(second.end)
}

/// One input of one step, and the steps of the segment that write over its bytes.
struct Edge<'a> {
    program: &'a Program<'a>,
    segment: Range<usize>,
    reader: usize,
    input: &'a Operand,
    window: Option<&'a Window>,
}

impl<'a> Edge<'a> {
    fn new(
        program: &'a Program<'a>,
        segment: Range<usize>,
        reader: usize,
        input: &'a Operand,
    ) -> Self {
        Self { program, segment, reader, input, window: program.window_of(input) }
    }

    fn output_of(&self, step: usize) -> &'a Operand {
        &self.program.operands_of(&self.program.steps[step])[0]
    }

    fn check(&self, clock: &Clock) -> Result<(), Flaw> {
        // An output with the input's very place made it, unless it works in place on it.
        let same_place = |&step: &usize| {
            let output = self.output_of(step);
            (output.region, output.range()) == (self.input.region, self.input.range())
        };
        let producer = (self.segment.start..self.reader).rev().find(same_place);
        let (mut shares_ring, mut overwriter) = (false, None);
        for step in self.segment.clone().filter(|&step| Some(step) != producer) {
            for operand in self.program.operands_of(&self.program.steps[step]) {
                let writes =
                    [Role::OUTPUT, Role::SCRATCH, Role::CARRY, Role::FETCH].contains(&operand.role);
                let in_place = step == self.reader && self.input.role == Role::IN_PLACE;
                if !writes || !overlap(operand, self.input) || (in_place && same_place(&step)) {
                    continue;
                }
                if let Some(producer) = producer {
                    let apart = step < producer || step > self.reader;
                    require(apart && operand.role != Role::CARRY, "a ring is written twice")?;
                    shares_ring = true;
                } else {
                    let alone = overwriter.replace(step).is_none();
                    require(alone && operand.role == Role::OUTPUT, "an input is overwritten")?;
                }
            }
        }
        if producer.is_none() && overwriter.is_none() {
            return Ok(());
        }
        let window = self.window.ok_or("an input is needed whole before it is complete")?;
        self.replay(clock.clone(), window, producer.map(|step| (step, shares_ring)), overwriter)
    }

    fn replay(
        &self,
        mut clock: Clock,
        window: &Window,
        producer: Option<(usize, bool)>,
        overwriter: Option<usize>,
    ) -> Result<(), Flaw> {
        let steps = self.program.steps;
        while let Some(rows) = clock.next_of(&steps[self.reader]) {
            let read = window.reads(rows);
            let (first, end) = (read.start * window.row_bytes, read.end * window.row_bytes);
            let written = |step: usize, this_tick: bool| {
                clock.rows_made(&steps[step], this_tick) * steps[step].row_bytes
            };
            if let Some((producer, shares_ring)) = producer {
                let made = written(producer, true);
                require(end <= made, "a row is read before it is made")?;
                require(made - first <= self.input.bytes, "a ring is too small")?;
                let fresh = written(producer, false) <= first;
                require(fresh || !shares_ring, "a ring loses its rows between ticks")?;
            }
            if let Some(writer) = overwriter {
                let by_rows = steps[writer].row_bytes > 0;
                let reached = self.output_of(writer).range().start;
                let reached = reached + written(writer, writer <= self.reader) as usize;
                let behind = reached <= self.input.range().start + first as usize;
                require(by_rows && behind, "an output overtakes the input that it overwrites")?;
            }
        }
        Ok(())
    }
}
