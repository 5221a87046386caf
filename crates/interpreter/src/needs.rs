use arenite_arena::Tier;

use crate::limits;
use crate::program::Header;

/// The bytes that a model needs in each memory. They are the same on every target, for memories
/// that start on a 16-byte boundary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    persistent: [u32; limits::MEMORIES],
    activations: [u32; limits::MEMORIES],
    load: u32,
    load_memory: u8,
    memories: u8,
    /// Of the activations, whose sizes allow for it.
    pub(crate) alignment: u32,
}

impl Needs {
    pub(crate) fn of(header: &Header) -> Self {
        let persistent = core::array::from_fn(|memory| header.persistent(memory));
        let activations =
            core::array::from_fn(|it| header.activations[it].saturating_add(header.slack(it)));
        let Header { load_bytes: load, load_memory, memories, .. } = *header;
        Self {
            persistent,
            activations,
            load,
            load_memory,
            memories,
            alignment: header.cache.alignment(),
        }
    }

    /// The number of memories that it was planned for.
    pub fn memories(&self) -> usize {
        self.memories.into()
    }

    /// Bytes held for as long as the model is loaded.
    pub fn persistent(&self, memory: Tier) -> usize {
        self.persistent.get(memory.index()).map_or(0, |&bytes| bytes as usize)
    }

    /// Bytes of tensors and scratch, which other models may use between inferences.
    pub fn activations(&self, memory: Tier) -> usize {
        self.activations.get(memory.index()).map_or(0, |&bytes| bytes as usize)
    }

    /// The most that loading holds for a moment, in a memory or in the planning arena.
    pub fn load(&self) -> usize {
        self.load as usize
    }

    /// The size that a memory must have for the model to load and run.
    pub fn memory(&self, memory: Tier) -> usize {
        let load = if memory.index() == self.load_memory.into() { self.load() } else { 0 };
        self.persistent(memory).saturating_add(self.activations(memory)).max(load)
    }

    /// The sum over all memories.
    pub fn total(&self) -> usize {
        (0..self.memories).fold(0, |sum, memory| sum.saturating_add(self.memory(Tier::new(memory))))
    }
}
