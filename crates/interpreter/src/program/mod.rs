//! A compiled model: a few flat tables of fixed-width integers, the same on every target.

mod clock;
mod features;
mod records;
mod replay;
pub(crate) mod stored;
mod verify;
mod window;

use arenite_arena::{Category, Tier};
use bytemuck::{Pod, Zeroable};

pub(crate) use self::clock::Clock;
pub(crate) use self::features::Features;
pub(crate) use self::records::{NO_TENSOR, Operand, Origin, Port, Region, Role, Step, control};
pub(crate) use self::replay::replay;
pub(crate) use self::verify::{Flaw, verify};
pub(crate) use self::window::Window;
use crate::limits;
use crate::operators::Allowance;

/// Every block and every buffer starts on such a boundary.
pub(crate) const ALIGN: usize = 16;

pub(crate) const LOOKUP_BYTES: usize = 256;

/// The room that `bytes` take, up to the next boundary.
pub(crate) fn padded(bytes: impl Into<u64>) -> u64 {
    bytes.into().next_multiple_of(ALIGN as u64)
}

/// The blocks that a model holds for as long as it is loaded, in the order they are allocated.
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
    pub windows: u32,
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
    pub unused: u8,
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

    pub(crate) fn allowance(&self) -> Allowance {
        Allowance { frugal: self.frugal != 0, scratch_limit: self.scratch_limit }
    }
}

/// A view of a program's tables, wherever they lie.
#[derive(Clone, Copy)]
pub(crate) struct Program<'a> {
    pub header: &'a Header,
    pub steps: &'a [Step],
    pub ports: &'a [Port],
    pub windows: &'a [Window],
    pub operands: &'a [Operand],
    pub params: &'a [u8],
    pub lookups: &'a [u8],
    pub derived: &'a [u8],
}

impl<'a> Program<'a> {
    /// A table that is too short for the header reads as empty, and fails verification.
    pub(crate) fn new(header: &'a Header, table: impl Fn(Table) -> &'a [u8]) -> Self {
        let mut tensors = table(Table::Tensors);
        Self {
            header,
            steps: take(&mut table(Table::Steps), header.steps),
            ports: take(&mut tensors, header.ports),
            windows: take(&mut tensors, header.windows),
            operands: take(&mut tensors, header.operands),
            params: table(Table::Params),
            lookups: table(Table::Lookups),
            derived: table(Table::Derived),
        }
    }

    #[inline]
    pub(crate) fn operands_of(&self, step: &Step) -> &'a [Operand] {
        self.operands.get(step.operands()).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn window_of(&self, input: &Operand) -> Option<&'a Window> {
        self.windows.get(usize::from(input.link))
    }

    /// Whether a step works in place on a whole input, and so cannot stop between rows.
    pub(crate) fn rearranges(&self, step: &Step) -> bool {
        let input = self.operands_of(step).get(1);
        input.is_some_and(|input| input.role == Role::IN_PLACE && input.link == Operand::ALL_ROWS)
    }

    /// The step's parameters, and whatever follows them.
    #[inline]
    pub(crate) fn params_of(&self, step: &Step) -> &'a [u8] {
        self.params.get(step.params as usize..).unwrap_or_default()
    }

    pub(crate) fn inputs(&self) -> &'a [Port] {
        self.ports.get(..self.header.inputs.into()).unwrap_or_default()
    }

    pub(crate) fn outputs(&self) -> &'a [Port] {
        self.ports_after(self.header.inputs.into(), self.header.outputs.into())
    }

    pub(crate) fn kept(&self) -> &'a [Port] {
        self.ports_after(self.terminals(), self.header.kept as usize)
    }

    pub(crate) fn variables(&self) -> &'a [Port] {
        let first = self.terminals().saturating_add(self.header.kept as usize);
        self.ports.get(first..).unwrap_or_default()
    }

    fn terminals(&self) -> usize {
        usize::from(self.header.inputs) + usize::from(self.header.outputs)
    }

    fn ports_after(&self, first: usize, count: usize) -> &'a [Port] {
        self.ports.get(first..first.saturating_add(count)).unwrap_or_default()
    }

    /// A clock for each segment, in the order they are written.
    pub(crate) fn segments(&self) -> impl Iterator<Item = Clock> + use<'a> {
        let steps = self.steps;
        core::iter::successors(Clock::new(steps, 0), move |last| {
            Clock::new(steps, last.steps().end)
        })
    }
}

fn take<'a, T: Pod>(bytes: &mut &'a [u8], count: u32) -> &'a [T] {
    let len = (count as usize).saturating_mul(size_of::<T>());
    let (table, rest) = bytes.split_at_checked(len).unwrap_or_default();
    *bytes = rest;
    bytemuck::try_cast_slice(table).unwrap_or_default()
}
