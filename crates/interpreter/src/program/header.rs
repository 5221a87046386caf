//! The sizes and homes of a program's tables.

use arenite_arena::{Category, Tier};
use arenite_kernels::FilterBlock;
use bytemuck::{Pod, Zeroable};

use crate::limits;

/// Every block and every buffer starts on such a boundary.
pub(crate) const ALIGN: usize = 16;

pub(crate) const LOOKUP_BYTES: usize = 256;

/// The room that `bytes` take, up to the next boundary.
pub(crate) fn padded(bytes: impl Into<u64>) -> u64 {
    (bytes.into() + (ALIGN as u64 - 1)) & !(ALIGN as u64 - 1)
}

/// The blocks that a model holds for as long as it is loaded, in the order they are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Table {
    /// The kernels' parameters.
    Params,
    /// Fused activations, 256 bytes each.
    Lookups,
    Steps,
    /// The ports, the windows and the operands.
    Tensors,
    /// The only table that changes, and so the only one that a stored program leaves out.
    Variables,
    /// Multipliers and whatever else the backend derives from the model's constants.
    Derived,
}

pub(crate) type PerTable<T> = [T; 6];

impl Table {
    pub(crate) const ALL: PerTable<Self> =
        [Self::Params, Self::Lookups, Self::Steps, Self::Tensors, Self::Variables, Self::Derived];

    pub(crate) fn category(self, packs_weights: bool) -> Category {
        match self {
            Self::Params => Category::OperatorData,
            Self::Lookups => Category::TensorData,
            Self::Steps => Category::Operators,
            Self::Tensors => Category::Tensors,
            Self::Variables => Category::Variables,
            Self::Derived if packs_weights => Category::PersistentBuffers,
            Self::Derived => Category::Quantization,
        }
    }
}

/// What is needed to read the tables, and to find room for a program.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    /// Bytes of activations in each memory.
    pub activations: [u32; limits::MEMORIES],
    /// The length of each [`Table`].
    pub table_bytes: PerTable<u32>,
    pub steps: u32,
    pub operands: u32,
    pub windows: u16,
    /// Of the table that ends the parameters if input 0 [slides](super::Slide).
    pub slide_bytes: u16,
    /// The inputs, the outputs, the kept tensors, then the variables.
    pub ports: u32,
    pub kept: u32,
    /// The user's limit on a kernel's scratch, or `u32::MAX`.
    pub scratch_limit: u32,
    pub loop_limit: u32,
    /// The most that loading held, in `load_memory` or, if there is no such memory, elsewhere.
    pub load_bytes: u32,
    /// The memory of each table that lies in the arena.
    pub homes: PerTable<u8>,
    pub inputs: u8,
    pub outputs: u8,
    /// 1 if kernels were sized to save memory rather than time.
    pub frugal: u8,
    /// 1 if the derived data is made from the weights.
    pub packs_weights: u8,
    pub memories: u8,
    pub load_memory: u8,
    /// 1 if the program lies in the model's file.
    pub stored: u8,
    /// The [`Goal`](crate::Goal) and the [`Io`](crate::Io).
    pub goal: u8,
    pub io: u8,
    pub cache: CacheCode,
}

impl Header {
    pub(crate) fn is_resident(&self, table: Table) -> bool {
        self.stored == 0 || table == Table::Variables
    }

    pub(crate) fn home(&self, table: Table) -> Tier {
        Tier::new(self.homes[table as usize])
    }

    /// The bytes of the tables that lie in one memory.
    pub(crate) fn persistent(&self, memory: usize) -> u32 {
        let lies_here =
            |&table: &Table| self.is_resident(table) && self.home(table).index() == memory;
        let tables = Table::ALL.into_iter().filter(lies_here);
        tables.fold(0, |sum, table| sum.saturating_add(self.table_bytes[table as usize]))
    }

    /// Notes the most that loading holds, in one of the arena's memories or elsewhere.
    pub(crate) fn set_load(&mut self, memory: Option<Tier>, bytes: u64) {
        self.load_memory = memory.map_or(u8::MAX, |memory| memory.index() as u8);
        self.load_bytes = if self.stored == 0 { bytes as u32 } else { 0 };
    }

    /// The bytes that aligning the activations of one memory may take beside them.
    pub(crate) fn slack(&self, memory: usize) -> u32 {
        if self.activations[memory] == 0 { 0 } else { self.cache.alignment() - ALIGN as u32 }
    }

    pub(crate) fn allowance(&self) -> Allowance {
        Allowance { frugal: self.frugal != 0, scratch_limit: self.scratch_limit, cache: self.cache }
    }
}

/// How much memory a kernel may ask for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    /// Memory matters more than time.
    pub frugal: bool,
    /// The user's limit on scratch, or `u32::MAX`.
    pub scratch_limit: u32,
    pub cache: CacheCode,
}

impl Allowance {
    #[inline]
    pub(crate) fn block(self) -> FilterBlock {
        match self.cache.0 & 0xf {
            CacheCode::UNSTATED => FilterBlock::DEFAULT,
            CacheCode::NONE => FilterBlock::WHOLE,
            size => FilterBlock::for_cache(CacheCode::UNIT << size),
        }
    }
}

/// What running a program needs to know of the cache: in the low half the log2 of its size in
/// units, and in the high half the log2 of the staged constants' alignment over 16.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct CacheCode(u8);

impl CacheCode {
    /// Flash may have a cache that nobody has mentioned, and blocks of filters cost little.
    const UNSTATED: u8 = 0;
    const NONE: u8 = 15;
    const UNIT: usize = 256;

    /// For a cache of so many bytes, if the user has stated any.
    pub(crate) fn new(bytes: Option<u32>) -> Self {
        let size = |bytes: u32| {
            (bytes / Self::UNIT as u32).max(2).ilog2().min(u32::from(Self::NONE) - 1) as u8
        };
        Self(
            bytes.map_or(Self::UNSTATED, |bytes| if bytes == 0 { Self::NONE } else { size(bytes) }),
        )
    }

    pub(crate) fn with_alignment(self, bytes: u32) -> Self {
        Self(self.0 | ((bytes / ALIGN as u32).max(1).ilog2() as u8) << 4)
    }

    /// Of the activations in each memory.
    pub(crate) fn alignment(self) -> u32 {
        (ALIGN as u32) << (self.0 >> 4)
    }
}
