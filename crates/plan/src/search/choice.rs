//! What the solver decides next, and in which order it tries the answers.
//!
//! If any layout fits, so does one in which no buffer can move down, equal buffers lie in index
//! order, and no buffer lies directly on a smaller one of the same lifetime. Only such layouts are
//! searched. So the question is always about one section on the floor of a valley: which buffer
//! covers it at exactly that height, if any?

use super::board::{Board, Level, Span};
use crate::skyline::{Order, excess_bits};

/// A plateau that is lower than its neighbours, so that buffers within it can be placed.
#[derive(Clone, Copy)]
pub(super) struct Valley {
    pub(super) span: Span,
    pub(super) floor: Level,
    left: Level,
    right: Level,
}

impl Valley {
    /// The plateau around `section`, which may not be a valley.
    pub(super) fn around(board: &Board<'_>, section: u32) -> Self {
        let at = |index: u32| &board.sections[index as usize];
        let left_of =
            |first| if at(first).crossing > 0 { at(first - 1).level } else { Level::WALL };
        let right_of = |end| if at(end).crossing > 0 { at(end).level } else { Level::WALL };
        let (floor, mut span) = (at(section).level.plateau(), Span::at(section));
        while at(span.first).crossing > 0 && left_of(span.first).plateau() == floor {
            span.first -= 1;
        }
        while at(span.end).crossing > 0 && right_of(span.end).plateau() == floor {
            span.end += 1;
        }
        Self { span, floor, left: left_of(span.first), right: right_of(span.end) }
    }

    /// The sections on which every conclusion about it rests.
    pub(super) fn with_sides(&self) -> Span {
        let side = |level| u32::from(level != Level::WALL);
        Span { first: self.span.first - side(self.left), end: self.span.end + side(self.right) }
    }

    fn rim(&self) -> Level {
        self.left.min(self.right)
    }

    /// The waiting items that live within it.
    fn items<'a>(&self, board: &'a Board<'_>) -> impl Iterator<Item = usize> + use<'a> {
        let (items, pieces, end) = (board.items, &*board.pieces, self.span.end);
        let starting = board.starting_in(self.span);
        starting.filter(move |&item| pieces[item].is_waiting() && items[item].buffer.end() <= end)
    }
}

pub(super) enum Choice {
    /// Every buffer is placed.
    Done,
    /// The search fails in `at`, whatever happens outside `blamed`.
    DeadEnd { at: Span, blamed: Span },
    /// Nothing can start on this valley's floor, or anywhere below this level.
    Fill(Valley, Level),
    /// Try each buffer that could cover this section, and then perhaps none.
    Cover { section: u32, may_stay_empty: bool },
}

/// Which section is decided first, when none is forced. All prefer one with few answers, in which
/// the search has often failed.
#[derive(Clone, Copy)]
enum Focus {
    Lowest,
    Low,
    Tight,
}

/// One run's way to choose. No way suits every problem, so each restart draws another.
pub(super) struct Chooser {
    seed: u64,
    focus: Focus,
    order: Order,
    /// Doublings of a buffer's urgency for each edge that lines up with the valley's.
    snug_bonus: u32,
    largest: u64,
    /// Whether any sum of sizes suits every alignment.
    always_aligned: bool,
}

/// The output function of SplitMix64.
const fn scramble(value: u64) -> u64 {
    let value = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ value >> 31
}

impl Chooser {
    pub(super) fn new(run: u64, largest: u64, always_aligned: bool) -> Self {
        let seed = scramble(run);
        let draw = |nth: u32| (seed >> (16 * nth)) as u16 as usize % 3;
        Self {
            seed,
            focus: [Focus::Lowest, Focus::Low, Focus::Tight][draw(0)],
            order: Order::ALL[draw(1)],
            snug_bonus: draw(2) as u32,
            largest,
            always_aligned,
        }
    }

    /// `failure_weight` is what a failure adds to a section's weight at present.
    pub(super) fn choose(&self, board: &mut Board<'_>, failure_weight: u32) -> Choice {
        if let Some((section, blamed)) = board.overflow() {
            return Choice::DeadEnd { at: Span::at(section), blamed };
        }
        board.steps += board.span.range().len() as u64;
        let mut best = ((u64::MAX, u64::MAX), Choice::Done);
        let mut next = board.span.first;
        while next < board.span.end {
            if board.sections[next as usize].waiting == 0 {
                next += 1;
                continue;
            }
            let valley = Valley::around(board, next);
            next = valley.span.end;
            if valley.rim() < valley.floor {
                continue;
            }
            let Some(least_waste) = self.count_candidates(board, &valley) else {
                return fill(board, valley);
            };
            let (height, mut candidates) = (valley.floor.height(), 0);
            for section in valley.span.first..valley.span.end {
                let state = board.sections[section as usize];
                candidates += state.tally;
                let slack = board.capacity - height - state.waiting;
                let may_stay_empty = slack >= least_waste;
                let answers = candidates as u64 + u64::from(may_stay_empty);
                let rank = match (candidates, answers) {
                    (0, 0) => {
                        let (at, blamed) = (Span::at(section), valley.with_sides());
                        return Choice::DeadEnd { at, blamed };
                    }
                    (0, _) => continue,
                    (_, 1) => (0, 0),
                    _ => {
                        let scaled = |bytes: u64| bytes >> excess_bits(board.capacity, 12);
                        let whole = scaled(board.capacity);
                        let (answers, weight) = (answers << 24, u64::from(state.weight));
                        match self.focus {
                            Focus::Lowest => {
                                (height + 1, answers / (weight + u64::from(failure_weight)))
                            }
                            Focus::Low => (1, answers * (scaled(height) + whole / 16 + 1) / weight),
                            Focus::Tight => {
                                (1, answers * (scaled(slack) + whole / 64 + 1) / weight)
                            }
                        }
                    }
                };
                if rank < best.0 {
                    best = (rank, Choice::Cover { section, may_stay_empty });
                }
            }
        }
        best.1
    }

    /// Sets the valley's tallies so that their running sum counts each section's candidates.
    /// If there are any, returns the least that a section wastes by staying empty.
    fn count_candidates(&self, board: &mut Board<'_>, valley: &Valley) -> Option<u64> {
        let Span { first, end } = valley.span;
        board.sections[first as usize..=end as usize].iter_mut().for_each(|s| s.tally = 0);
        let starting = board.starting_in(valley.span);
        board.steps += 2 * (starting.len() + valley.span.range().len()) as u64;
        let (mut any, mut least_waste) = (false, valley.rim().height() - valley.floor.height());
        for item in starting {
            let buffer = board.items[item].buffer;
            if !board.pieces[item].is_waiting() || buffer.end() > end {
                continue;
            }
            least_waste = least_waste.min(buffer.size());
            if self.is_candidate(board, valley, item) {
                board.sections[buffer.start() as usize].tally += 1;
                board.sections[buffer.end() as usize].tally -= 1;
                any = true;
            }
        }
        any.then_some(if self.always_aligned { least_waste.max(1) } else { 1 })
    }

    /// Whether a waiting item within the valley may go on its floor.
    fn is_candidate(&self, board: &Board<'_>, valley: &Valley, item: usize) -> bool {
        let (buffer, height) = (board.items[item].buffer, valley.floor.height());
        if board.pieces[item].offset != height {
            return false;
        }
        if item > 0 && board.items[item - 1].buffer == buffer && board.pieces[item - 1].is_waiting()
        {
            return false;
        }
        let later = board.items[item + 1..].iter().zip(&board.pieces[item + 1..]);
        let on_smaller_twin = later
            .take_while(|(twin, _)| Span::of(&twin.buffer) == Span::of(&buffer))
            .filter(|(twin, piece)| !piece.is_waiting() && twin.buffer.size() < buffer.size())
            .any(|(twin, piece)| piece.offset + twin.buffer.size() == height);
        let below = &board.sections[Span::of(&buffer).range()];
        let rests = || below.iter().any(|section| section.level.is_solid());
        if self.always_aligned {
            !on_smaller_twin && rests()
        } else {
            buffer.alignment() > 1 || rests()
        }
    }

    /// The candidate for `section` that comes after `tried`.
    pub(super) fn next_candidate(
        &self,
        board: &Board<'_>,
        valley: &Valley,
        section: u32,
        tried: Option<usize>,
    ) -> Option<usize> {
        let rank = |item: usize| (self.urgency(board, valley, item), !item);
        let limit = tried.map(rank);
        let covers = |item: usize| Span::of(&board.items[item].buffer).meets(Span::at(section));
        let candidates = valley
            .items(board)
            .filter(|&item| covers(item) && self.is_candidate(board, valley, item));
        let untried = candidates.map(rank).filter(|&rank| limit.is_none_or(|limit| rank < limit));
        untried.max().map(|(_, item)| !item)
    }

    fn urgency(&self, board: &Board<'_>, valley: &Valley, item: usize) -> u64 {
        let buffer = &board.items[item].buffer;
        let top = valley.floor.height() + buffer.size();
        let edges = |flush: bool, side: Level| u32::from(flush) << u32::from(side.height() == top);
        let snug = edges(buffer.start() == valley.span.first, valley.left)
            + edges(buffer.end() == valley.span.end, valley.right);
        // Buffers of one lifetime share their noise, so the larger is still tried first.
        let lifetime = u64::from(buffer.start()) << 32 | u64::from(buffer.end());
        let noise = 128 + scramble(self.seed ^ lifetime) % 64;
        (self.order.urgency(buffer, self.largest) * noise) << (snug * self.snug_bonus)
    }
}

/// Gives up the floor of a valley that has no candidate.
fn fill(board: &Board<'_>, valley: Valley) -> Choice {
    let height = valley.floor.height();
    let buffers = || valley.items(board).map(|item| &board.items[item].buffer);
    let aligned = buffers().map(|buffer| buffer.align_up(height));
    let usable = aligned.filter(|&offset| height < offset && offset < board.capacity);
    let level = usable.map(Level::hollow).fold(valley.rim(), Level::min);
    // A buffer that fits into the waste could move down, so another branch has a layout as good.
    if level == Level::WALL
        || buffers().any(|buffer| buffer.align_up(height) + buffer.size() <= level.height())
    {
        return Choice::DeadEnd { at: valley.span, blamed: valley.with_sides() };
    }
    Choice::Fill(valley, level.plateau())
}
