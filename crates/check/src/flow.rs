//! Follows every way through a program's jumps.
//!
//! Where ways join, only what holds on all of them is kept. A loop is followed again until its head
//! loses nothing more. As knowledge only shrinks, a fault that shows in an early turn is a real one.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use crate::clock::Segment;
use crate::error::Error;
use crate::memory::Memory;
use crate::segment;
use crate::task::Task;

/// The memory at the end of the program, unless no way leads there.
pub(crate) fn run(
    segments: &[Segment<'_>],
    tasks: &[Task],
    start: Memory,
) -> Result<Option<Memory>, Error> {
    // For the head of each loop, the last step that jumps back to it.
    let jumps = tasks.iter().filter_map(|task| Some((task.jump?.target, task.step)));
    let loops: BTreeMap<_, _> = jumps.filter(|(target, step)| target <= step).collect();
    // What holds at the steps that are still to be followed, and at the heads of the open loops.
    let (mut pending, mut heads) = (Joins::default(), Joins::default());
    pending.join(0, start);

    // Taking the earliest step first settles each branch and loop before what comes after it.
    while let Some((step, mut memory)) = pending.0.pop_first() {
        let index = segments.partition_point(|segment| segment.steps().start < step);
        let Some(segment) = segments.get(index) else { return Ok(Some(memory)) };
        // A head that the way has left for good is forgotten, or long programs would hoard them.
        heads.0.retain(|head, _| loops[head] >= step);
        if loops.contains_key(&step) {
            if !heads.join(step, memory) {
                continue;
            }
            memory = heads.0[&step].clone();
        }
        segment::run(segment, tasks, &mut memory)?;

        let next = segment.steps().end;
        match tasks[next - 1].jump {
            Some(jump) if jump.is_conditional => {
                pending.join(next, memory.clone());
                pending.join(jump.target, memory)
            }
            Some(jump) => pending.join(jump.target, memory),
            None => pending.join(next, memory),
        };
    }
    Ok(None)
}

/// What holds on all the ways that have reached some steps.
#[derive(Default)]
struct Joins(BTreeMap<usize, Memory>);

impl Joins {
    /// Adds a way to a step, and returns whether that changed what is known there.
    fn join(&mut self, step: usize, memory: Memory) -> bool {
        match self.0.entry(step) {
            Entry::Occupied(mut known) => known.get_mut().meet(&memory),
            Entry::Vacant(first) => {
                first.insert(memory);
                true
            }
        }
    }
}
