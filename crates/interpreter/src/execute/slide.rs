//! Recalls the rows that a window shares with the last one, and computes only the others.

use core::ops::Range;

use arenite_kernels::{Fault, RowsMut};

use super::Machine;
use crate::kernel::memory::{MOST_PIECES, Pieces};
use crate::kernel::{copy, locate};
use crate::program::{Program, Region, Reuse, Slide, Step, Stream};

/// The part of the executor that slides. It is linked by the call that pushes a stream.
#[derive(Debug)]
pub(crate) struct Slider {
    /// Starts an inference. The flag says that the caller has written the window itself.
    pub begin: fn(&Program<'_>, &mut [u8], bool),
    pub(super) compute: fn(&mut Machine<'_, '_, '_>, &Step, Range<u32>) -> Result<(), Fault>,
}

impl Slider {
    pub(crate) const LINKED: &Self = &Self { begin, compute };

    /// Moves the window on by `bytes`. `None` if the program has no such window.
    pub(crate) fn push(program: &Program<'_>, variables: &mut [u8], bytes: &[u8]) -> Option<()> {
        let (slide, _) = program.slide()?;
        let stream = stream(slide, variables)?;
        stream.pushed = stream.pushed.saturating_add(bytes.len().try_into().unwrap_or(u32::MAX));
        let window = variables.get_mut(program.inputs().first()?.range())?;
        let new = bytes.len().min(window.len());
        window.copy_within(new.., 0);
        let old = window.len() - new;
        copy(bytes.get(bytes.len() - new..)?, window.get_mut(old..)?).ok()
    }
}

fn stream(slide: Slide, variables: &mut [u8]) -> Option<&mut Stream> {
    let bytes = variables.get_mut(slide.stream as usize..)?.get_mut(..size_of::<Stream>())?;
    bytemuck::try_from_bytes_mut(bytes).ok()
}

fn begin(program: &Program<'_>, variables: &mut [u8], is_overwritten: bool) {
    let Some((slide, _)) = program.slide() else { return };
    let Some(stream) = stream(slide, variables) else { return };
    let has_hopped = stream.has_rows != 0 && stream.pushed == slide.hop && !is_overwritten;
    // A count that wraps only makes one inference compute everything.
    let hops = if has_hopped { stream.hops.wrapping_add(1) } else { 0 };
    *stream = Stream { pushed: 0, hops, has_rows: 1 };
}

fn compute(machine: &mut Machine<'_, '_, '_>, step: &Step, rows: Range<u32>) -> Result<(), Fault> {
    let program = machine.program;
    let (Some((slide, _)), Some(reuse)) = (program.slide(), program.reuse_of(step)) else {
        return machine.compute(step, rows);
    };
    let ring = Ring { reuse, hops: stream(slide, machine.variables).ok_or(Fault::Shape)?.hops };
    let within = |part: Range<u32>| rows.start.max(part.start)..rows.end.min(part.end);
    let (known, unread, held) = (reuse.known(), reuse.unread(), reuse.held());
    let mut kept = held.start.saturating_add(reuse.shift)..held.end.saturating_add(reuse.shift);
    let mut computed = [rows.clone(), 0..0];
    if ring.hops != 0 {
        for recalled in [known.start..unread.start, unread.end..known.end] {
            ring.exchange(machine, step, within(recalled), Direction::Recall)?;
        }
        computed = [within(0..known.start), within(known.end..u32::MAX)];
        kept.start = kept.start.max(known.end);
    }
    for rows in computed.into_iter().filter(|rows| !rows.is_empty()) {
        machine.compute(step, rows)?;
    }
    // Each takes the slot of a row that has been recalled by now.
    ring.exchange(machine, step, within(kept), Direction::Keep)
}

#[derive(Clone, Copy)]
enum Direction {
    Recall,
    Keep,
}

/// A row stays in one slot for as long as the window holds it.
struct Ring<'a> {
    reuse: &'a Reuse,
    hops: u32,
}

impl Ring<'_> {
    /// Copies rows between the ring and the step's output.
    #[inline(never)]
    fn exchange(
        &self,
        machine: &mut Machine<'_, '_, '_>,
        step: &Step,
        rows: Range<u32>,
        direction: Direction,
    ) -> Result<(), Fault> {
        if rows.is_empty() {
            return Ok(());
        }
        let (slots, row_bytes) = (self.reuse.held().len(), step.row_bytes as usize);
        let in_stream = u64::from(self.hops) * u64::from(self.reuse.shift) + u64::from(rows.start);
        let first_slot = in_stream.checked_rem(slots as u64).ok_or(Fault::Shape)? as usize;
        let start = self.reuse.ring as usize;
        let target = machine.program.operands_of(step).first().ok_or(Fault::Shape)?;
        let (place, layout) = locate(target, rows.clone(), step.rows, step.row_bytes);
        let mut pieces = Pieces::<MOST_PIECES>::new();
        let mut memory = machine.claims(&mut pieces, target.region);
        let mut output = RowsMut::new(memory.claim(target.region, place)?, layout)?;
        let end = start.saturating_add(slots.saturating_mul(row_bytes));
        let ring = memory.claim(Region::VARIABLES, start..end)?;

        let (mut rows, mut slot) = (rows.start as usize..rows.end as usize, first_slot);
        while !rows.is_empty() {
            let most = rows.len().min(slots - slot);
            let (bytes, count) = output.run(rows.start..rows.start + most)?;
            let saved = ring.get_mut(slot * row_bytes..).and_then(|it| it.get_mut(..bytes.len()));
            match direction {
                Direction::Recall => copy(saved.ok_or(Fault::Shape)?, bytes)?,
                Direction::Keep => copy(bytes, saved.ok_or(Fault::Shape)?)?,
            }
            (rows.start, slot) = (rows.start + count, (slot + count) % slots);
        }
        Ok(())
    }
}
