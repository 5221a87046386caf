//! The memories that a model is compiled for.

use core::ops::{Index, IndexMut};

use super::ids::{Id, MemoryId};
use crate::cost::{Cache, Cost, Price};
use crate::limits;
use crate::program::{PerTable, Region};

/// One memory, as far as a model may use it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Memory {
    /// A multiple of 16, and at most [`limits::MEMORY_BYTES`].
    pub free: u32,
    pub price: Price,
    pub takes_temporaries: bool,
    pub takes_persistent: bool,
}

impl Memory {
    pub(crate) const UNLIMITED: Self = Self {
        free: limits::MEMORY_BYTES as u32,
        price: Price::FREE,
        takes_temporaries: true,
        takes_persistent: true,
    };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Memories {
    memories: PerMemory<Memory>,
    /// The cheapest first.
    by_price: [MemoryId; limits::MEMORIES],
    count: u8,
    pub cache: Cache,
}

impl Default for Memories {
    fn default() -> Self {
        let by_price = [MemoryId::FIRST; _];
        Self { memories: PerMemory::default(), by_price, count: 0, cache: Cache::default() }
    }
}

impl Memories {
    /// One memory that has room for anything.
    pub(crate) const UNLIMITED: Self = Self {
        memories: PerMemory([Memory::UNLIMITED; _]),
        by_price: [MemoryId::FIRST; _],
        count: 1,
        cache: Cache { bytes: 0, line: 0 },
    };

    /// There must be fewer than [`limits::MEMORIES`] so far.
    pub(crate) fn push(&mut self, memory: Memory) {
        let (id, mut rank) = (MemoryId::new(self.len()), self.len());
        self.memories[id] = memory;
        while rank > 0 && self[self.by_price[rank - 1]].price > memory.price {
            self.by_price[rank] = self.by_price[rank - 1];
            rank -= 1;
        }
        self.by_price[rank] = id;
        self.count += 1;
    }

    pub(crate) fn len(&self) -> usize {
        self.count.into()
    }

    pub(crate) fn free(&self, memory: MemoryId) -> u64 {
        self[memory].free.into()
    }

    pub(crate) fn cheapest_first(&self) -> impl DoubleEndedIterator<Item = MemoryId> + Clone {
        self.by_price.get(..self.len()).unwrap_or_default().iter().copied()
    }

    /// Those that can hold activations, the cheapest first.
    pub(crate) fn for_activations(&self) -> impl DoubleEndedIterator<Item = MemoryId> + Clone {
        self.cheapest_first().filter(|&memory| self[memory].takes_temporaries)
    }

    /// Those that can hold persistent data, the dearest first.
    pub(crate) fn homes(&self) -> impl DoubleEndedIterator<Item = MemoryId> {
        self.cheapest_first().rev().filter(|&memory| self[memory].takes_persistent)
    }
}

impl Index<MemoryId> for Memories {
    type Output = Memory;

    fn index(&self, memory: MemoryId) -> &Memory {
        &self.memories[memory]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PerMemory<T>(pub [T; limits::MEMORIES]);

impl<T> Index<MemoryId> for PerMemory<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, memory: MemoryId) -> &T {
        &self.0[memory.index() % limits::MEMORIES]
    }
}

impl<T> IndexMut<MemoryId> for PerMemory<T> {
    #[inline(always)]
    fn index_mut(&mut self, memory: MemoryId) -> &mut T {
        &mut self.0[memory.index() % limits::MEMORIES]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MemorySet(u8);

impl MemorySet {
    pub(crate) const EMPTY: Self = Self(0);
    pub(crate) const ALL: Self = Self(u8::MAX);

    pub(crate) fn with(self, memory: MemoryId) -> Self {
        Self(self.0 | 1 << memory.index())
    }

    pub(crate) fn contains(self, memory: MemoryId) -> bool {
        self.with(memory) == self
    }
}

impl MemoryId {
    pub(crate) fn region(self) -> Region {
        Region::memory(self.index())
    }
}

/// The memory that a hint demands, if any.
pub(crate) type Pin = Option<MemoryId>;

/// Whether one buffer can satisfy both pins.
pub(crate) fn agree(a: Pin, b: Pin) -> bool {
    a.or(b) == b.or(a)
}

/// The memories that hints demand for whole categories.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CategoryPins {
    pub tables: PerTable<Pin>,
    pub activations: Pin,
}

/// All that a placement must respect, whatever the schedule.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub memories: &'a Memories,
    pub model_price: Price,
    /// The time that the layers lose if their kernels are frugal.
    pub frugal_cost: Cost,
    /// The program will lie in the model's file, so of its tables only the variables need a memory.
    pub is_stored: bool,
    /// `None` ignores every hint, those on single values and nodes too.
    pub pins: Option<&'a CategoryPins>,
}

#[cfg(test)]
impl Memories {
    /// Memories of these sizes, at the default prices.
    pub(crate) fn of_sizes(sizes: &[u32]) -> Self {
        let cache = Cache::of(None, sizes.len());
        let mut memories = Self { cache, ..Self::default() };
        for (index, &free) in sizes.iter().enumerate() {
            memories.push(Memory {
                free,
                price: Price::of_memory(index, None, cache),
                ..Memory::UNLIMITED
            });
        }
        memories
    }

    pub(crate) fn target(&self) -> Target<'_> {
        const NONE: CategoryPins = CategoryPins { tables: [None; _], activations: None };
        let model_price = Price::of_memory(self.len() - 1, None, self.cache);
        Target {
            memories: self,
            model_price,
            frugal_cost: Cost(100_000),
            is_stored: false,
            pins: Some(&NONE),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    #[test]
    fn memories_are_ranked_by_price_and_filtered_by_what_they_take() {
        let mut memories = Memories::default();
        for (price, takes_temporaries) in [(9, true), (2, false), (5, true), (5, true)] {
            let price = Price::of_memory(0, Some(price), Cache::default());
            memories.push(Memory { price, takes_temporaries, ..Memory::UNLIMITED });
        }
        assert_eq!(memories.for_activations().map(Id::index).collect::<Vec<_>>(), [2, 3, 0]);
        assert_eq!(memories.homes().map(Id::index).collect::<Vec<_>>(), [0, 3, 2, 1]);
    }
}
