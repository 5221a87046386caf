//! A partial layout, built from the bottom up, whose changes can be undone.
//!
//! Each section has a [`Level`]. Everything below it is decided, and every waiting buffer will lie
//! above it.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Buffer;
use crate::scratch::Carver;
use crate::sections::Item;

/// A height, times four, plus what is known about the skyline there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(super) struct Level(u64);

impl Level {
    /// The side of a valley that no waiting buffer crosses.
    pub(super) const WALL: Self = Self(u64::MAX);

    /// Wasted bytes reach this height, so a buffer cannot rest here.
    pub(super) const fn hollow(height: u64) -> Self {
        Self(height << 2)
    }

    /// The ground or a buffer reaches this height.
    pub(super) const fn solid(height: u64) -> Self {
        Self(height << 2 | 1)
    }

    /// The search has decided that no buffer starts at this height.
    pub(super) const fn closed(height: u64) -> Self {
        Self(height << 2 | 2)
    }

    pub(super) const fn height(self) -> u64 {
        self.0 >> 2
    }

    pub(super) const fn is_solid(self) -> bool {
        self.0 & 3 == 1
    }

    pub(super) const fn is_closed(self) -> bool {
        self.0 & 3 == 2
    }

    /// The same level with nothing to rest on. Sections that agree in this form one plateau.
    pub(super) const fn plateau(self) -> Self {
        Self(self.0 & !1)
    }

    /// The lowest offset that `buffer` could take above this level.
    fn lowest(self, buffer: &Buffer) -> u64 {
        buffer.align_up(self.height() + u64::from(self.is_closed()))
    }
}

/// Consecutive sections.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Span {
    pub(super) first: u32,
    pub(super) end: u32,
}

impl Span {
    pub(super) const fn of(buffer: &Buffer) -> Self {
        Self { first: buffer.start(), end: buffer.end() }
    }

    pub(super) const fn at(section: u32) -> Self {
        Self { first: section, end: section + 1 }
    }

    pub(super) const fn range(self) -> Range<usize> {
        self.first as usize..self.end as usize
    }

    pub(super) const fn meets(self, other: Self) -> bool {
        self.first < other.end && other.first < self.end
    }

    pub(super) fn hull(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), end: self.end.max(other.end) }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(super) struct Section {
    pub(super) level: Level,
    /// The bytes of the waiting buffers that are live in it.
    pub(super) waiting: u64,
    /// How many of them are also live in the section before.
    pub(super) crossing: u32,
    /// The first item that starts here or later.
    pub(super) first_item: u32,
    /// The waiting item that was last seen to be able to go lowest here.
    witness: u32,
    /// How often the search has failed here lately.
    pub(super) weight: u32,
    /// Working room for counting the buffers that could go here next.
    pub(super) tally: i32,
}

/// What is known of one item.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(super) struct Piece {
    /// Its offset once placed; until then, the lowest that the skyline allows.
    pub(super) offset: u64,
    placed: u32,
}

impl Piece {
    pub(super) const fn is_waiting(&self) -> bool {
        self.placed == 0
    }
}

/// Sections that had one level before a change.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Change {
    span: Span,
    level: Level,
}

/// The record of changes has no room left.
pub(super) struct Full;

pub(super) struct Board<'a> {
    /// By first section, then end, then largest first.
    pub(super) items: &'a [Item],
    pub(super) pieces: &'a mut [Piece],
    /// One more than the items cover.
    pub(super) sections: &'a mut [Section],
    trail: &'a mut [Change],
    changes: u32,
    /// The items being laid out, which conflict with no others, and their sections.
    pub(super) group: Range<usize>,
    pub(super) span: Span,
    pub(super) capacity: u64,
    pub(super) steps: u64,
}

impl<'a> Board<'a> {
    pub(super) fn new(items: &'a [Item], changes: usize, scratch: &mut Carver<'a>) -> Self {
        Self {
            items,
            pieces: scratch.table(items.len()),
            sections: scratch.table(items.len() + 1),
            trail: scratch.table(changes),
            changes: 0,
            group: 0..0,
            span: Span::zeroed(),
            capacity: 0,
            steps: 0,
        }
    }

    /// Turns to another group or capacity.
    pub(super) fn select(&mut self, group: Range<usize>, span: Span, capacity: u64) {
        (self.group, self.span, self.capacity) = (group, span, capacity);
    }

    /// Takes every buffer off the board, but keeps the weights.
    pub(super) fn clear(&mut self) {
        self.changes = 0;
        self.pieces[self.group.clone()].fill(Piece::zeroed());
        let mut item = self.group.start;
        for index in self.span.first..=self.span.end {
            while item < self.group.end && self.items[item].buffer.start() < index {
                item += 1;
            }
            let section = &mut self.sections[index as usize];
            *section = Section {
                level: Level::solid(0),
                first_item: item as u32,
                witness: self.group.start as u32,
                weight: section.weight,
                ..Section::zeroed()
            };
        }
        self.group.clone().for_each(|item| self.set_waiting(item, true));
    }

    /// The items whose first section lies in `span`.
    pub(super) fn starting_in(&self, span: Span) -> Range<usize> {
        let first_item = |section: u32| self.sections[section as usize].first_item as usize;
        first_item(span.first)..first_item(span.end)
    }

    /// The items that may be live in `span`: all that start before its end.
    fn reaching(&self, span: Span) -> Range<usize> {
        self.group.start..self.sections[span.end as usize].first_item as usize
    }

    /// A point that [`undo`](Self::undo) can return to.
    pub(super) fn mark(&self) -> u32 {
        self.changes
    }

    /// Places a waiting item at the lowest offset that the skyline allows.
    pub(super) fn place(&mut self, item: usize) -> Result<(), Full> {
        let buffer = self.items[item].buffer;
        self.set_waiting(item, false);
        self.raise(Span::of(&buffer), Level::solid(self.pieces[item].offset + buffer.size()))
    }

    pub(super) fn set_waiting(&mut self, item: usize, waiting: bool) {
        let buffer = self.items[item].buffer;
        let sign: i32 = if waiting { 1 } else { -1 };
        let bytes = buffer.size().cast_signed() * i64::from(sign);
        self.pieces[item].placed = u32::from(!waiting);
        for (section, nth) in self.sections[Span::of(&buffer).range()].iter_mut().zip(0..) {
            section.waiting = section.waiting.wrapping_add_signed(bytes);
            section.crossing = section.crossing.wrapping_add_signed(if nth > 0 { sign } else { 0 });
        }
        self.steps += u64::from(buffer.end() - buffer.start());
    }

    pub(super) fn raise(&mut self, span: Span, level: Level) -> Result<(), Full> {
        let mut first = span.first;
        for run in self.sections[span.range()].chunk_by_mut(|a, b| a.level == b.level) {
            let span = Span { first, end: first + run.len() as u32 };
            let change = self.trail.get_mut(self.changes as usize).ok_or(Full)?;
            *change = Change { span, level: run[0].level };
            run.iter_mut().for_each(|section| section.level = level);
            (first, self.changes) = (span.end, self.changes + 1);
        }
        let reaching = self.reaching(span);
        self.steps += reaching.len() as u64;
        for (item, piece) in self.items[reaching.clone()].iter().zip(&mut self.pieces[reaching]) {
            if piece.is_waiting() && item.buffer.end() > span.first {
                piece.offset = piece.offset.max(level.lowest(&item.buffer));
            }
        }
        Ok(())
    }

    /// The sections that the one [`raise`](Self::raise) after `mark` has changed.
    pub(super) fn changed_since(&self, mark: u32) -> Span {
        self.trail[mark as usize].span.hull(self.trail[self.changes as usize - 1].span)
    }

    /// Takes back the one [`raise`](Self::raise) after `mark`.
    pub(super) fn undo(&mut self, mark: u32) {
        let span = self.changed_since(mark);
        let raised = self.sections[span.first as usize].level;
        for change in &self.trail[mark as usize..self.changes as usize] {
            self.sections[change.span.range()].iter_mut().for_each(|s| s.level = change.level);
        }
        self.changes = mark;
        let reaching = self.reaching(span);
        self.steps += reaching.len() as u64;
        for (item, piece) in self.items[reaching.clone()].iter().zip(&mut self.pieces[reaching]) {
            let buffer = &item.buffer;
            if piece.is_waiting()
                && buffer.end() > span.first
                && piece.offset == raised.lowest(buffer)
            {
                let below = &self.sections[Span::of(buffer).range()];
                let highest = below.iter().map(|section| section.level.0).max();
                piece.offset = Level(highest.unwrap_or(0)).lowest(buffer);
                self.steps += below.len() as u64;
            }
        }
    }

    /// Finds a section in which no waiting buffer can start low enough for all of them to fit.
    /// Returns it with the sections whose levels are to blame.
    pub(super) fn overflow(&mut self) -> Option<(u32, Span)> {
        self.steps += self.span.range().len() as u64;
        for index in self.span.first..self.span.end {
            let Section { waiting, witness, .. } = self.sections[index as usize];
            let (here, limit) = (Span::at(index), self.capacity - waiting);
            let can_be_lowest = |item: usize| {
                let piece = &self.pieces[item];
                piece.is_waiting()
                    && piece.offset <= limit
                    && Span::of(&self.items[item].buffer).meets(here)
            };
            if waiting == 0 || can_be_lowest(witness as usize) {
                continue;
            }
            let reaching = self.reaching(here);
            let found = reaching.clone().rfind(|&item| can_be_lowest(item));
            self.steps += (reaching.end - found.unwrap_or(reaching.start)) as u64;
            match found {
                Some(item) => self.sections[index as usize].witness = item as u32,
                None => return Some((index, self.blame(index, limit))),
            }
        }
        None
    }

    /// Sections around `section` that lift each of its waiting buffers above `limit`.
    fn blame(&self, section: u32, limit: u64) -> Span {
        let here = Span::at(section);
        let waiting = self.reaching(here).filter(|&item| self.pieces[item].is_waiting());
        let buffers = waiting.map(|item| &self.items[item].buffer);
        buffers.filter(|buffer| buffer.end() > section).fold(here, |blamed, buffer| {
            let lifts = |&at: &u32| self.sections[at as usize].level.lowest(buffer) > limit;
            let before = (buffer.start()..=section).rfind(lifts);
            let after = (section..buffer.end()).find(lifts);
            let widened = before.into_iter().chain(after).map(|at| blamed.hull(Span::at(at)));
            widened.min_by_key(|span| span.end - span.first).unwrap_or(blamed)
        })
    }
}
