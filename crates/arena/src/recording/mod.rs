mod table;
mod tally;

pub use tally::Tally;

use crate::{Arena, Block, Category, MemoryInfo, OutOfMemory, Request, Tier};

const CATEGORIES: usize = Category::ALL.len();

/// Counts what passes through another arena, by memory and category.
///
/// It keeps `M` memories apart, and counts any further ones with the last. `Display` prints the
/// counts as a table.
///
/// ```
/// use arenite_arena::{ArenaExt, Buffer, Category, Recording, Single};
///
/// let mut buffer = Buffer::<256>::new();
/// let mut arena = Recording::new(Single::new(&mut buffer));
/// let _flags = arena.slice(Category::Operators, 3, |_| 0u8)?;
/// let _scales = arena.slice(Category::Quantization, 2, |_| 1f32)?;
/// let scales = arena.category(Category::Quantization);
/// assert_eq!((scales.requested(), scales.used(), scales.count()), (8, 9, 1));
/// println!("{arena}");
/// # Ok::<(), arenite_arena::OutOfMemory>(())
/// ```
#[derive(Debug)]
pub struct Recording<A, const M: usize = 4> {
    arena: A,
    tallies: [[Tally; CATEGORIES]; M],
    /// Peaks of sums, which are not sums of peaks. Like a tally's, they are brought up to date
    /// just before a release, which keeps that work out of allocation.
    memory_peaks: [usize; M],
    category_peaks: [usize; CATEGORIES],
    peak: usize,
}

impl<A> Recording<A> {
    /// Starts recording, with up to four memories kept apart.
    pub const fn new(arena: A) -> Self {
        Self::with_memories(arena)
    }
}

impl<A, const M: usize> Recording<A, M> {
    /// Starts recording, with `M` memories kept apart: `Recording::<_, 1>::with_memories(arena)`.
    pub const fn with_memories(arena: A) -> Self {
        const { assert!(M > 0, "a recording needs room for one memory") };
        Self {
            arena,
            tallies: [[Tally::ZERO; CATEGORIES]; M],
            memory_peaks: [0; M],
            category_peaks: [0; CATEGORIES],
            peak: 0,
        }
    }

    /// The arena that is recorded.
    pub const fn inner(&self) -> &A {
        &self.arena
    }

    /// Stops recording.
    pub fn into_inner(self) -> A {
        self.arena
    }

    /// The counts of one category in one memory.
    pub fn tally(&self, tier: Tier, category: Category) -> Tally {
        self.tallies.get(tier.index()).map_or(Tally::ZERO, |row| row[category as usize])
    }

    /// The counts of one category in all memories.
    pub fn category(&self, category: Category) -> Tally {
        let column = category as usize;
        Tally::sum(self.tallies.iter().map(|row| &row[column]), self.category_peaks[column])
    }

    /// The counts of all categories in one memory.
    pub fn tier(&self, tier: Tier) -> Tally {
        let row = self.tallies.get(tier.index()).zip(self.memory_peaks.get(tier.index()));
        row.map_or(Tally::ZERO, |(row, &peak)| Tally::sum(row.iter(), peak))
    }

    /// The counts of everything.
    pub fn total(&self) -> Tally {
        Tally::sum(self.tallies.as_flattened().iter(), self.peak)
    }

    #[inline]
    fn row(tier: Tier) -> usize {
        tier.index().min(M - 1)
    }
}

impl<'buf, A: Arena<'buf>, const M: usize> Arena<'buf> for Recording<A, M> {
    #[inline]
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        let mut block = self.arena.allocate(request)?;
        block.category = request.category();
        self.tallies[Self::row(block.tier())][block.category as usize]
            .add(request.size(), block.used());
        Ok(block)
    }

    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        let (row, category, used) = (Self::row(block.tier()), block.category, block.used());
        self.arena.release(block)?;
        self.memory_peaks[row] = self.tier(Tier::new(row as u8)).peak();
        self.category_peaks[category as usize] = self.category(category).peak();
        self.peak = self.total().peak();
        self.tallies[row][category as usize].remove(used);
        Ok(())
    }

    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        self.arena.memory(index)
    }
}
