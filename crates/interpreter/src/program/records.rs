//! The rows of a program's tables. They are packed, so a stored program runs at any address.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::header::Table;
use crate::limits;

/// One kernel, computing one output a band of rows at a time.
///
/// Row `j` is due at time `start + j * pitch`. A segment's clock moves in ticks, and at each tick
/// every step, in order, computes the rows that have come due.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Step {
    pub kernel: u8,
    /// On a segment's first step, the log2 of its tick, or [`Step::WHOLE`]. On the others,
    /// [`Step::CONTINUES`].
    pub tick: u8,
    /// The output, then the inputs, then the buffers of any other [`Role`].
    pub operand_count: u16,
    pub first_operand: u32,
    /// Where the kernel's parameters start in the operator data. For a jump, the step it goes to.
    pub params: u32,
    pub rows: u32,
    /// Bytes that each row writes, or 0 if the output is complete only after the last.
    pub row_bytes: u32,
    /// Multiply-adds for one row.
    pub work: u32,
    pub start: i32,
    pub pitch: u32,
    pub origin: Origin,
    /// The tensor that the output holds, in the origin's subgraph, or [`NO_TENSOR`].
    pub tensor: u16,
}

/// Steps that the executor runs itself. No kernel has one of these numbers.
pub(crate) mod control {
    /// Hands the rows of its input to the caller, as those of its output.
    pub(crate) const SEND: u8 = 251;
    /// Takes rows of the input that `params` numbers from the caller.
    pub(crate) const FEED: u8 = 252;
    pub(crate) const JUMP: u8 = 253;
    /// Jumps if its input is false.
    pub(crate) const JUMP_UNLESS: u8 = 254;
    /// Jumps if its state is set, and sets it.
    pub(crate) const JUMP_AFTER_FIRST: u8 = 255;

    pub(crate) fn is_control(kernel: u8) -> bool {
        kernel >= SEND
    }

    pub(crate) fn is_jump(kernel: u8) -> bool {
        kernel >= JUMP
    }
}

pub(crate) const NO_TENSOR: u16 = u16::MAX;

impl Step {
    /// A tick so long that the step runs in one band.
    pub(crate) const WHOLE: u8 = 0xfe;
    pub(crate) const CONTINUES: u8 = 0xff;

    pub(crate) fn operands(&self) -> Range<usize> {
        let first = self.first_operand as usize;
        first..first.saturating_add(self.operand_count.into())
    }
}

/// The operator of the model that a step came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Origin {
    pub subgraph: u16,
    pub operator: u16,
}

impl Origin {
    /// For steps that move the model's inputs and outputs.
    pub(crate) const NONE: Self = Self { subgraph: 0, operator: u16::MAX };

    pub(crate) fn indices(self) -> (usize, usize) {
        (self.subgraph.into(), self.operator.into())
    }
}

/// Bytes that a step uses. A ring is an operand with fewer bytes than its tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Operand {
    pub offset: u32,
    pub bytes: u32,
    pub region: Region,
    pub role: Role,
    /// For an input, its window, or [`Operand::ALL_ROWS`]. For the source of a copy, the position
    /// in this step of the operand that it fills.
    pub link: u16,
}

impl Operand {
    pub(crate) const ALL_ROWS: u16 = u16::MAX;

    pub(crate) fn new(role: Role, region: Region, offset: u32, bytes: u32) -> Self {
        Self { offset, bytes, region, role, link: Self::ALL_ROWS }
    }

    /// An optional operand that the model leaves out.
    pub(crate) fn absent(role: Role) -> Self {
        Self::new(role, Region::MODEL, 0, 0)
    }

    pub(crate) fn range(&self) -> Range<usize> {
        let start = self.offset as usize;
        start..start.saturating_add(self.bytes as usize)
    }
}

/// The block of bytes that an offset counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Region(u8);

impl Region {
    pub(crate) const MODEL: Self = Self(32);
    pub(crate) const LOOKUPS: Self = Self(33);
    pub(crate) const DERIVED: Self = Self(34);
    pub(crate) const VARIABLES: Self = Self(35);
    const FIRST_INPUT: usize = 64;
    const FIRST_OUTPUT: usize = Self::FIRST_INPUT + limits::INPUTS;

    pub(crate) fn memory(index: usize) -> Self {
        Self(index as u8)
    }

    pub(crate) fn caller_input(index: usize) -> Self {
        Self((Self::FIRST_INPUT + index) as u8)
    }

    pub(crate) fn caller_output(index: usize) -> Self {
        Self((Self::FIRST_OUTPUT + index) as u8)
    }

    /// The table that it is, if it is one.
    pub(crate) fn table(self) -> Option<Table> {
        match self {
            Self::LOOKUPS => Some(Table::Lookups),
            Self::DERIVED => Some(Table::Derived),
            Self::VARIABLES => Some(Table::Variables),
            _ => None,
        }
    }

    pub(crate) fn as_memory(self) -> Option<usize> {
        self.among(0, limits::MEMORIES)
    }

    pub(crate) fn as_caller_input(self) -> Option<usize> {
        self.among(Self::FIRST_INPUT, limits::INPUTS)
    }

    pub(crate) fn as_caller_output(self) -> Option<usize> {
        self.among(Self::FIRST_OUTPUT, limits::OUTPUTS)
    }

    fn among(self, first: usize, count: usize) -> Option<usize> {
        usize::from(self.0).checked_sub(first).filter(|&index| index < count)
    }
}

/// What a step does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Role(u8);

impl Role {
    pub(crate) const OUTPUT: Self = Self(0);
    pub(crate) const INPUT: Self = Self(1);
    /// An input that lies exactly where the output does.
    pub(crate) const IN_PLACE: Self = Self(2);
    /// An input that only `derive` reads.
    pub(crate) const SCALES: Self = Self(3);
    /// Read and written, and kept from one inference to the next.
    pub(crate) const STATE: Self = Self(4);
    /// Junk at the start of every band.
    pub(crate) const SCRATCH: Self = Self(5);
    /// Kept from the step's first band to its last.
    pub(crate) const CARRY: Self = Self(6);
    /// What `derive` made at load.
    pub(crate) const DERIVED: Self = Self(7);
    /// What `derive` makes again at the start of the segment.
    pub(crate) const REDERIVED: Self = Self(8);
    /// A table that every output byte goes through.
    pub(crate) const LOOKUP: Self = Self(9);
    /// Moved into another operand before anything else in the segment.
    pub(crate) const MOVE_IN: Self = Self(10);
    /// A constant, copied into another operand at the start of the segment.
    pub(crate) const STAGE: Self = Self(11);
    /// Where the output is moved after the segment.
    pub(crate) const MOVE_OUT: Self = Self(12);
    /// Room that the kernel copies its first input to, as many rows at a time as fit, so as to make
    /// its passes over a faster memory. A kernel that ignores it gives the same result.
    pub(crate) const FETCH: Self = Self(13);

    #[inline(always)]
    pub(crate) fn is_input(self) -> bool {
        self == Self::INPUT || self == Self::IN_PLACE
    }

    /// Whether it asks for work before or after its segment.
    #[inline(always)]
    pub(crate) fn is_transfer(self) -> bool {
        matches!(self, Self::REDERIVED | Self::MOVE_IN | Self::STAGE | Self::MOVE_OUT)
    }
}

/// A tensor that the caller can reach, or that `reset` fills.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Port {
    pub offset: u32,
    pub bytes: u32,
    /// The index in the main subgraph, or [`NO_TENSOR`].
    pub tensor: u32,
    /// For an input that is pushed row by row, the length of a row; otherwise 0.
    pub row_bytes: u32,
    pub region: Region,
    /// The byte that `reset` fills a variable with. For a pushed input, 1 if it is never whole.
    /// For an output, 1 if it can be taken in pieces.
    pub detail: u8,
}

impl Port {
    pub(crate) fn range(&self) -> Range<usize> {
        Operand::new(Role::OUTPUT, self.region, self.offset, self.bytes).range()
    }
}
