//! Proves what a program carries over from one window of a stream to the next.
//!
//! The rest of the checker shows that an inference which computes every row is right. One that
//! follows a hop is then right too if, row by row, what it recalls is what it would compute, and
//! nothing that it computes reads a row which it has left out.

use std::collections::HashMap;
use std::ops::Range;

use arenite_interpreter::internals::{self, Input, Operation, Source, TerminalKind};

use crate::buffer::rows_read;
use crate::dataflow::{Dataflow, Node};
use crate::error::{Error, Fault, Site};
use crate::format::{Program, Reuse, Slide};
use crate::place::{Place, Region};

/// What is proved of a value's bytes after a hop.
struct Moved {
    /// Each of these is what the byte `shift` further on was.
    known: Range<u64>,
    shift: u64,
    /// These hold junk.
    unread: Range<u64>,
}

/// `nodes` has that of each step.
pub(crate) fn check(
    dataflow: &Dataflow<'_>,
    program: &Program<'_>,
    nodes: &[&Node<'_>],
    slide: &Slide,
) -> Result<(), Error> {
    let (window, mut room) = own_variables(dataflow, program)?;
    room.take(slide.stream, Site::Header)?;
    let known = 0..dataflow.value(window).bytes.saturating_sub(slide.hop).into();
    let mut moved =
        HashMap::from([(window, Moved { known, shift: slide.hop.into(), unread: 0..0 })]);

    for (index, (step, node)) in program.steps.iter().zip(nodes).enumerate() {
        let is_own = |it: &&Reuse| (it.origin, it.tensor) == (step.origin, step.tensor.into());
        let reuse = slide.reuses.iter().find(is_own);
        let known = reuse.map_or(0..0, |reuse| reuse.known.clone());
        if let Some(reuse) = reuse {
            let value = check_step(dataflow, nodes, index, reuse)?;
            let bytes = |rows: u32| u64::from(rows) * u64::from(node.row_bytes);
            let Reuse { unread, .. } = reuse;
            let first = if unread.start > known.start { known.start } else { unread.end };
            let ring = Place::new(Region::Variables, reuse.ring.into(), bytes(known.end - first));
            room.take(ring, Site::Step(index))?;
            let [known, unread] = [&known, unread].map(|rows| bytes(rows.start)..bytes(rows.end));
            moved.insert(value, Moved { known, shift: bytes(reuse.shift), unread });
        }
        for (position, input) in (1..).zip(&node.inputs) {
            let site = Site::operand(index, position);
            let source = value_of(input).and_then(|value| moved.get(&value));
            for row in known.clone() {
                let shift = reuse.map_or(0, |reuse| reuse.shift);
                let fault = Fault::Malformed("it is recalled, but may have changed");
                site.at_row(row).require(repeats(input, source, row, shift), fault)?;
            }
            for rows in
                [0..known.start, known.end..node.rows].into_iter().filter(|it| !it.is_empty())
            {
                let read = bytes_read(input, rows.clone());
                let is_made = source.is_none_or(|source| is_apart(&source.unread, &read));
                site.at_row(rows.start).require(is_made, LEFT_OUT)?;
            }
        }
    }
    for (index, terminal) in dataflow.terminals.iter().enumerate() {
        let is_whole = moved.get(&terminal.value).is_none_or(|it| it.unread.is_empty());
        Site::Port(index).require(is_whole, LEFT_OUT)?;
    }
    Ok(())
}

const LEFT_OUT: Fault = Fault::Malformed("it has rows that are left out after a hop");

/// The window, which only the caller changes, and the last variable, which no node knows of.
fn own_variables(dataflow: &Dataflow<'_>, program: &Program<'_>) -> Result<(u32, Room), Error> {
    let is_written = |value: u32| dataflow.nodes.iter().any(|node| writes(node, value));
    let is_named = |value: u32| {
        let mut inputs = dataflow.nodes.iter().flat_map(|node| &node.inputs);
        inputs.any(|input| value_of(input) == Some(value))
            || dataflow.terminals.iter().any(|terminal| terminal.value == value)
    };
    let input = dataflow.terminals.first().filter(|it| it.kind == TerminalKind::Input);
    let window = input.map(|it| it.value).filter(|&it| dataflow.value(it).reset.is_some());
    let last = dataflow.values.iter().rposition(|value| value.reset.is_some()).map(|it| it as u32);
    match (window, last, program.ports.last()) {
        (Some(window), Some(last), Some(port))
            if !is_written(window) && !is_written(last) && !is_named(last) && port.fill == 0 =>
        {
            Ok((window, Room { whole: port.place, taken: Vec::new() }))
        }
        _ => Err(Fault::Differs("sliding input").at(Site::Header)),
    }
}

/// Checks that a step can leave rows out at all, and returns the value that it writes.
fn check_step(
    dataflow: &Dataflow<'_>,
    nodes: &[&Node<'_>],
    index: usize,
    Reuse { known, unread, shift, .. }: &Reuse,
) -> Result<u32, Error> {
    let (site, node) = (Site::Step(index), nodes[index]);
    let last = known.end.saturating_add(*shift);
    let is_in_order =
        [known.start, unread.start, unread.end, known.end, last, node.rows].is_sorted();
    site.require(is_in_order, Fault::Malformed("the rows that it reuses are out of order"))?;

    let spans = |(at, jump): (usize, &&Node<'_>)| {
        jump.target().is_some_and(|target| (at.min(target)..at.max(target)).contains(&index))
    };
    let runs_once = !nodes.iter().enumerate().any(spans);
    site.require(runs_once, Fault::Malformed("it reuses rows, but lies in a branch or a loop"))?;

    let is_alike =
        matches!(node.operation, Operation::Kernel(id, _) if internals::treats_rows_alike(id));
    let is_plain = is_alike && node.row_bytes != 0 && node.carry == 0 && !node.is_effect;
    let is_own = |&value: &u32| dataflow.nodes.iter().filter(|it| writes(it, value)).count() == 1;
    let value = node.output.filter(|&(_, offset)| is_plain && offset == 0).map(|(value, _)| value);
    value.filter(is_own).ok_or(Fault::Malformed("it cannot compute some rows alone").at(site))
}

/// Whether `row` reads of an input just what the row `shift` further on read in the last window.
fn repeats(input: &Input, source: Option<&Moved>, row: u32, shift: u32) -> bool {
    let Some((source, window)) = source.zip(input.window) else {
        return value_of(input).is_none() && input.window.is_none();
    };
    let [now, before] = [row, row + shift].map(|row| bytes_read(input, row..row + 1));
    let whole = u64::from(window.extent) * u64::from(window.row_bytes);
    // A window that padding reaches is cut short, or with an extent of one is moved.
    let is_inside = |row: u32, read: &Range<u64>| {
        let top = i64::from(row) * i64::from(window.numerator) + i64::from(window.shift);
        let start = i128::from(top) * i128::from(window.row_bytes);
        start == read.start.into() && read.end - read.start == whole
    };
    window.denominator == 1
        && (is_inside(row, &now) && is_inside(row + shift, &before))
        && now.start + source.shift == before.start
        && (source.known.start <= now.start && now.end <= source.known.end)
}

fn bytes_read(input: &Input, rows: Range<u32>) -> Range<u64> {
    let Some(window) = input.window else { return 0..input.bytes.into() };
    let (read, row_bytes) = (rows_read(&window, rows), u64::from(window.row_bytes));
    u64::from(read.start) * row_bytes..u64::from(read.end) * row_bytes
}

fn is_apart(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) >= a.end.min(b.end)
}

fn value_of(input: &Input) -> Option<u32> {
    if let Source::Value(value) = input.source { Some(value) } else { None }
}

fn writes(node: &Node<'_>, value: u32) -> bool {
    let is_state =
        |it: &Input| it.access == internals::Access::State && value_of(it) == Some(value);
    node.output.is_some_and(|(output, _)| output == value) || node.inputs.iter().any(is_state)
}

/// The variable that the rings lie in, each in bytes of its own.
struct Room {
    whole: Place,
    taken: Vec<(Site, Place)>,
}

impl Room {
    fn take(&mut self, place: Place, site: Site) -> Result<(), Error> {
        let is_inside = self.whole.start <= place.start && place.end() <= self.whole.end();
        site.require(is_inside, Fault::OutOfBounds(place))?;
        if let Some(&(other, _)) = self.taken.iter().find(|(_, taken)| taken.overlaps(place)) {
            return Err(Fault::Overlap(other).at(site));
        }
        self.taken.push((site, place));
        Ok(())
    }
}
