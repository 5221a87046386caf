//! The parts of the executor that only some programs use.

use super::{Program, Role, Step, control};

/// A set of those parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Features(pub u8);

impl Features {
    pub(crate) const ALL: Self = Self(u8::MAX);
    /// Segments of more than one band, which the verifier replays.
    pub(crate) const BANDS: Self = Self(1);
    pub(crate) const JUMPS: Self = Self(2);
    /// Rows that the caller pushes.
    pub(crate) const FEEDS: Self = Self(4);
    /// Tensors that are moved or staged between segments.
    pub(crate) const COPIES: Self = Self(8);
    /// Data that is derived again at each inference.
    pub(crate) const DERIVES: Self = Self(16);
    /// Outputs that the caller takes in pieces.
    pub(crate) const SENDS: Self = Self(32);

    pub(crate) const fn covers(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl Program<'_> {
    pub(crate) fn features_of(&self, step: &Step) -> Features {
        let mut bits = match step.kernel {
            control::FEED => Features::FEEDS.0,
            control::SEND => Features::SENDS.0,
            kernel if control::is_jump(kernel) => Features::JUMPS.0,
            _ => 0,
        };
        if step.tick != Step::WHOLE {
            bits |= Features::BANDS.0;
        }
        for operand in self.operands_of(step).iter().filter(|operand| operand.role.is_transfer()) {
            let derives = operand.role == Role::REDERIVED;
            bits |= if derives { Features::DERIVES.0 } else { Features::COPIES.0 };
        }
        Features(bits)
    }
}
