//! Runs a segment on contents in place of numbers.
//!
//! An inference may pause between any two rows, which cuts a band into shorter ones. Each of those
//! reads and writes a part of what the whole band does. So it is enough to show that all the band
//! reads is there when it starts, and that none of it lies where the band writes.

use std::ops::Range;

use crate::buffer::{Buffer, rows_read};
use crate::clock::Segment;
use crate::contents::{Contents, Owner};
use crate::error::{Error, Fault, Site};
use crate::format::Role;
use crate::memory::Memory;
use crate::place::Place;
use crate::task::{Output, Task};

/// `tasks` has one for each step of the program.
pub(crate) fn run(segment: &Segment<'_>, tasks: &[Task], memory: &mut Memory) -> Result<(), Error> {
    let members = &tasks[segment.steps()];
    transfer(members, Role::MoveIn, memory)?;
    transfer(members, Role::Stage, memory)?;
    members.iter().try_for_each(|task| rederive(task, memory))?;
    segment.bands().try_for_each(|band| compute(&tasks[band.step], band.rows, memory))?;
    transfer(members, Role::MoveOut, memory)
}

fn transfer(tasks: &[Task], role: Role, memory: &mut Memory) -> Result<(), Error> {
    for copy in tasks.iter().flat_map(|task| &task.transfers).filter(|copy| copy.role == role) {
        copy.from.require(memory, copy.from.all_rows())?;
        memory.write(copy.to, copy.from.contents);
    }
    Ok(())
}

fn rederive(task: &Task, memory: &mut Memory) -> Result<(), Error> {
    let Some(derived) = task.rederived else { return Ok(()) };
    let mut claims = Claims::default();
    claims.claim(&derived, derived.all_rows())?;
    for weights in task.reads.iter().filter(|read| read.may_be_weights).map(|read| read.buffer) {
        claims.require_apart(&weights, weights.all_rows())?;
        weights.require(memory, weights.all_rows())?;
    }
    derived.write(memory, derived.all_rows());
    Ok(())
}

/// Runs one band.
fn compute(task: &Task, rows: Range<u32>, memory: &mut Memory) -> Result<(), Error> {
    let (is_first, is_last) = (rows.start == 0, rows.end == task.rows);
    let (by_rows, at_end) = match task.output {
        Some(Output::ByRows(buffer)) => (Some(buffer), None),
        Some(Output::AtEnd(buffer)) => (None, Some(buffer)),
        None => (None, None),
    };
    // The kernel may keep sums in such an output, as it does in a carry.
    let contents = Contents::of(Owner::Unfinished(task.step));
    let unfinished = at_end.map(|buffer| Buffer { contents, ..buffer });
    let carried = || unfinished.iter().chain(&task.carry);
    let rewritten = || carried().chain(&task.states).chain(&task.scratch);

    let mut claims = Claims::default();
    by_rows.iter().try_for_each(|output| claims.claim(output, rows.clone()))?;
    rewritten().try_for_each(|buffer| claims.claim(buffer, buffer.all_rows()))?;

    for read in &task.reads {
        let buffer = &read.buffer;
        let needed = read.window.map_or(buffer.all_rows(), |w| rows_read(&w, rows.clone()));
        if read.is_in_place {
            // It is read only where the output is written, which for a whole input is everywhere.
            let is_covered = read.window.map_or(is_first && is_last, |_| needed == rows);
            let fault = Fault::Malformed("it is in place, but read beyond the band's own rows");
            buffer.site.at_row(rows.start).require(is_covered, fault)?;
            buffer.handed(needed.clone())?;
        } else {
            claims.require_apart(buffer, needed.clone())?;
        }
        buffer.require(memory, needed)?;
    }
    for buffer in carried().filter(|_| !is_first).chain(&task.states) {
        buffer.require(memory, buffer.all_rows())?;
    }

    if is_first {
        task.assigns.iter().for_each(|&value| memory.reassign(value));
    }
    by_rows.iter().for_each(|output| output.write(memory, rows.clone()));
    for buffer in rewritten().chain(at_end.iter().filter(|_| is_last)) {
        buffer.write(memory, buffer.all_rows());
    }
    Ok(())
}

/// The places that a kernel is handed for writing. The executor lends no byte twice.
#[derive(Default)]
struct Claims(Vec<(Site, Place)>);

impl Claims {
    fn claim(&mut self, buffer: &Buffer, rows: Range<u32>) -> Result<(), Error> {
        let place = self.require_apart(buffer, rows)?;
        self.0.push((buffer.site, place));
        Ok(())
    }

    /// Returns what the kernel is handed for these rows, if none of that is claimed.
    fn require_apart(&self, buffer: &Buffer, rows: Range<u32>) -> Result<Place, Error> {
        let place = buffer.handed(rows.clone())?;
        match self.0.iter().find(|(_, claimed)| claimed.overlaps(place)) {
            Some(&(other, _)) => Err(Fault::Overlap(other).at(buffer.site.at_row(rows.start))),
            None => Ok(place),
        }
    }
}
