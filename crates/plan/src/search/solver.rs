//! Decides whether the buffers fit under one height, by depth-first search.
//!
//! A failure names the sections that are to blame, and the search jumps back over every decision
//! that did not touch them. Run times are heavy-tailed, so it restarts often, each time choosing in
//! another way and looking first where it has failed before. The runs grow without limit, which
//! keeps it complete.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use gcd::euclid_u64 as gcd;

use super::board::{Board, Change, Full, Level, Piece, Section, Span};
use super::choice::{Choice, Chooser, Valley};
use crate::Buffer;
use crate::buffer::largest;
use crate::scratch::Carver;
use crate::sections::{self, Item};

// A run that needs a deeper stack or a longer trail than these is abandoned, and proves nothing.
const FRAMES_PER_BUFFER: usize = 3;
const CHANGES_PER_BUFFER: usize = 4;
const SPARE_BUFFERS: usize = 16;
const HISTORY_BYTES: usize =
    FRAMES_PER_BUFFER * size_of::<Frame>() + CHANGES_PER_BUFFER * size_of::<Change>();

pub(super) const BYTES_PER_BUFFER: usize =
    size_of::<Item>() + size_of::<Piece>() + size_of::<Section>() + HISTORY_BYTES;
pub(super) const FIXED_BYTES: usize = size_of::<Section>() + SPARE_BUFFERS * HISTORY_BYTES;

/// The failures that the shortest runs may have.
const SHORTEST_RUN: u64 = 50;
/// What the first failure adds to a weight. Each later one adds a hundredth more.
const FIRST_WEIGHT: u32 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    Fits,
    Infeasible,
    Unknown,
}

/// One decision on the way to the present board.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Frame {
    /// The section that is being covered, with [`Frame::MAY_STAY_EMPTY`].
    section: u32,
    /// The item that covers it now, or [`Frame::NO_ITEM`] in a last answer.
    item: u32,
    /// The sections that the failures of its earlier answers depend on.
    blamed: Span,
    mark: u32,
}

impl Frame {
    const MAY_STAY_EMPTY: u32 = 1 << 31;
    const NO_ITEM: u32 = u32::MAX;
}

pub(super) struct Solver<'a> {
    board: Board<'a>,
    frames: &'a mut [Frame],
    depth: usize,
    failure_weight: u32,
    runs: u64,
    largest: u64,
    unit: u64,
    always_aligned: bool,
}

/// The `n`th term, from 1, of Luby's sequence: 1, 1, 2, 1, 1, 2, 4, 1 and so on.
fn luby(mut n: u64) -> u64 {
    while !(n + 1).is_power_of_two() {
        n -= (1 << n.ilog2()) - 1;
    }
    n.div_ceil(2)
}

/// The runs of items that conflict with no others, and their sections.
fn groups(items: &[Item]) -> impl Iterator<Item = (Range<usize>, Span)> {
    let mut next = 0;
    core::iter::from_fn(move || {
        let (first, mut span) = (next, Span::of(&items.get(next)?.buffer));
        while let Some(item) = items.get(next).filter(|item| item.buffer.start() < span.end) {
            (next, span) = (next + 1, span.hull(Span::of(&item.buffer)));
        }
        Some((first..next, span))
    })
}

impl<'a> Solver<'a> {
    pub(super) fn new(buffers: &[Buffer], mut scratch: Carver<'a>) -> Self {
        let by_lifetime = |first, end| u64::from(first) << 32 | u64::from(end);
        let items = sections::items(buffers, by_lifetime, &mut scratch);
        let history = items.len() + SPARE_BUFFERS;
        let board = Board::new(items, CHANGES_PER_BUFFER * history, &mut scratch);
        board.sections.iter_mut().for_each(|section| section.weight = FIRST_WEIGHT);

        let sizes = items.iter().map(|item| item.buffer.size()).fold(0, gcd).max(1);
        let alignments = || items.iter().map(|item| u64::from(item.buffer.alignment()));
        let always_aligned = alignments().all(|alignment| sizes.is_multiple_of(alignment));
        let binding = alignments().filter(|&alignment| alignment > 1 && !always_aligned);
        Self {
            board,
            frames: scratch.table(FRAMES_PER_BUFFER * history),
            depth: 0,
            failure_weight: FIRST_WEIGHT,
            runs: 0,
            largest: largest(buffers),
            unit: binding.fold(sizes, gcd),
            always_aligned,
        }
    }

    /// What the top of every buffer is a multiple of, in a layout where none can move down.
    pub(super) fn unit(&self) -> u64 {
        self.unit
    }

    /// About the least that laying out the largest group takes.
    pub(super) fn steps_of_one_descent(&self) -> u64 {
        groups(self.board.items).map(|(group, _)| (group.len() as u64).pow(2)).fold(1, u64::max)
    }

    /// Lowers each group that is higher than `capacity`, which is at least the fullest section.
    /// `offsets` stays a valid layout. Also returns the steps taken, and gives them to `tick` on
    /// the way.
    pub(super) fn fit(
        &mut self,
        capacity: u64,
        effort: u64,
        offsets: &mut [u64],
        tick: &mut dyn FnMut(u64),
    ) -> (Answer, u64) {
        let items = self.board.items;
        self.board.steps = items.len() as u64;
        for (group, span) in groups(items) {
            let top = |item: &Item| offsets[item.index as usize] + item.buffer.size();
            if items[group.clone()].iter().all(|item| top(item) <= capacity) {
                continue;
            }
            self.board.select(group.clone(), span, capacity / self.unit * self.unit);
            let mut restarts = 1;
            let answer = loop {
                tick(self.board.steps);
                match self.run(SHORTEST_RUN * luby(restarts), effort) {
                    Ok(Answer::Unknown) | Err(Full) if self.board.steps < effort => restarts += 1,
                    answer => break answer.unwrap_or(Answer::Unknown),
                }
            };
            if answer != Answer::Fits {
                return (answer, self.board.steps);
            }
            for item in group {
                offsets[items[item].index as usize] = self.board.pieces[item].offset;
            }
        }
        (Answer::Fits, self.board.steps)
    }

    fn run(&mut self, mut failures: u64, effort: u64) -> Result<Answer, Full> {
        self.runs += 1;
        let chooser = Chooser::new(self.runs, self.largest, self.always_aligned);
        self.board.clear();
        self.depth = 0;
        while failures > 0 && self.board.steps < effort {
            let mark = self.board.mark();
            let failure = match chooser.choose(&mut self.board, self.failure_weight) {
                Choice::Done => return Ok(Answer::Fits),
                Choice::DeadEnd { at, blamed } => {
                    self.weigh_failure(at);
                    failures -= 1;
                    Some(blamed)
                }
                Choice::Fill(valley, level) => {
                    let blamed = valley.with_sides();
                    self.push(Frame { section: 0, item: Frame::NO_ITEM, blamed, mark })?;
                    self.board.raise(valley.span, level)?;
                    None
                }
                Choice::Cover { section, may_stay_empty } => {
                    let blamed = Valley::around(&self.board, section).with_sides();
                    let section = section | if may_stay_empty { Frame::MAY_STAY_EMPTY } else { 0 };
                    self.answer(&chooser, Frame { section, item: Frame::NO_ITEM, blamed, mark })?
                }
            };
            if let Some(blamed) = failure
                && !self.backtrack(&chooser, blamed)?
            {
                return Ok(Answer::Infeasible);
            }
        }
        Ok(Answer::Unknown)
    }

    fn push(&mut self, frame: Frame) -> Result<(), Full> {
        *self.frames.get_mut(self.depth).ok_or(Full)? = frame;
        self.depth += 1;
        Ok(())
    }

    /// Plays the answer that follows the frame's item. If none is left, returns what is to blame.
    fn answer(&mut self, chooser: &Chooser, frame: Frame) -> Result<Option<Span>, Full> {
        let section = frame.section & !Frame::MAY_STAY_EMPTY;
        let valley = Valley::around(&self.board, section);
        let tried = (frame.item != Frame::NO_ITEM).then_some(frame.item as usize);
        self.board.steps += self.board.starting_in(valley.span).len() as u64;
        if let Some(item) = chooser.next_candidate(&self.board, &valley, section, tried) {
            self.push(Frame { item: item as u32, ..frame })?;
            self.board.place(item)?;
        } else if frame.section & Frame::MAY_STAY_EMPTY != 0 {
            self.push(Frame { item: Frame::NO_ITEM, ..frame })?;
            self.board.raise(Span::at(section), Level::closed(valley.floor.height()))?;
        } else {
            return Ok(Some(frame.blamed));
        }
        Ok(None)
    }

    /// Plays the next answer of the latest decision that could help, and says whether there was one.
    fn backtrack(&mut self, chooser: &Chooser, mut blamed: Span) -> Result<bool, Full> {
        while self.depth > 0 {
            self.depth -= 1;
            let frame = self.frames[self.depth];
            let matters = self.board.changed_since(frame.mark).meets(blamed);
            self.board.undo(frame.mark);
            if matters {
                blamed = blamed.hull(frame.blamed);
            }
            if frame.item != Frame::NO_ITEM {
                self.board.set_waiting(frame.item as usize, true);
                if matters && self.answer(chooser, Frame { blamed, ..frame })?.is_none() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn weigh_failure(&mut self, at: Span) {
        let share = self.failure_weight / (at.end - at.first);
        let sections = &mut *self.board.sections;
        sections[at.range()].iter_mut().for_each(|s| s.weight = s.weight.saturating_add(share));
        self.failure_weight += self.failure_weight / 100;
        if self.failure_weight >= FIRST_WEIGHT << 8 {
            self.failure_weight >>= 8;
            sections.iter_mut().for_each(|section| section.weight = (section.weight >> 8).max(1));
            self.board.steps += sections.len() as u64;
        }
    }
}
