//! What the checker knows of a byte, in place of its number.

use std::fmt;

use crate::place::Region;

/// Whose bytes lie somewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Owner {
    /// Nothing was written there, or what was depends on the way taken through the program.
    Nobody,
    /// A tensor, as it was last assigned.
    #[non_exhaustive]
    Value {
        /// Its number in the dataflow, where each call of a subgraph has values of its own.
        value: u32,
        /// Its index in its subgraph, unless the compiler made it.
        tensor: Option<u16>,
    },
    /// The value of this number, as it was before its last assignment.
    Stale(u32),
    /// A region that never changes.
    Constant(Region),
    /// The scratch of this step.
    Scratch(usize),
    /// What this step carries from one band to the next.
    Carry(usize),
    /// The output of this step, which only its last row completes.
    Unfinished(usize),
    /// What this step's kernel derived at the start of its segment.
    Derived(usize),
}

/// A run of one owner's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contents {
    /// Whose they are.
    pub owner: Owner,
    /// Which of the owner's bytes comes first.
    pub offset: u64,
}

impl Contents {
    pub(crate) const JUNK: Self = Self::of(Owner::Nobody);

    /// The owner's bytes from its first.
    pub(crate) const fn of(owner: Owner) -> Self {
        Self { owner, offset: 0 }
    }

    /// What lies at an offset of a region that never changes.
    pub(crate) fn constant(region: Region, offset: u64) -> Self {
        Self { owner: Owner::Constant(region), offset }
    }

    /// What lies `bytes` further on.
    pub(crate) fn skip(self, bytes: u64) -> Self {
        if self == Self::JUNK { self } else { Self { offset: self.offset + bytes, ..self } }
    }
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = self.offset;
        match self.owner {
            Owner::Nobody => f.write_str("junk"),
            Owner::Value { value, tensor: None } => write!(f, "byte {at} of value {value}"),
            Owner::Value { value, tensor: Some(tensor) } => {
                write!(f, "byte {at} of value {value} (tensor {tensor})")
            }
            Owner::Stale(value) => write!(f, "byte {at} of value {value} before its assignment"),
            Owner::Constant(region) => write!(f, "byte {at} of {region}"),
            Owner::Scratch(step) => write!(f, "the scratch of step {step}"),
            Owner::Carry(step) => write!(f, "byte {at} of the carry of step {step}"),
            Owner::Unfinished(step) => write!(f, "byte {at} of step {step}'s unfinished output"),
            Owner::Derived(step) => write!(f, "byte {at} of the derived data of step {step}"),
        }
    }
}
