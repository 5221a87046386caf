//! Runs a program. Nothing here decides anything, allocates, or trusts the program's addresses.

mod band;
mod buffers;
mod code;
mod cursor;
mod custom;
mod derive;
mod inference;
mod machine;
mod memory;
#[cfg(test)]
mod tracing;

use core::ops::Range;

pub(crate) use self::band::{Band, Inputs};
pub use self::buffers::{Element, Input, Output};
pub(crate) use self::code::{Code, Extensions, Linked};
pub(crate) use self::cursor::Cursor;
pub(crate) use self::derive::derive_kept;
pub use self::inference::{Inference, Progress};
pub(crate) use self::machine::Machine;
pub(crate) use self::memory::Constants;
use crate::audit::Step;

/// Hears of every band that an inference computes, for timing operators with any clock.
pub trait Observer {
    /// Some rows of a step are about to be computed.
    fn begin(&mut self, step: Step<'_>, rows: Range<usize>) {
        let _ = (step, rows);
    }

    /// They are complete.
    fn end(&mut self, step: Step<'_>) {
        let _ = step;
    }
}

/// Brings constants into a faster memory, at the start of the segment that reads them.
pub trait Stager: Sync {
    /// Fills `to`, which is as long as `from` and starts on a 16-byte boundary, before it returns.
    fn stage(&self, from: &[u8], to: &mut [u8]) {
        let _ = crate::operators::copy::copy(from, to);
    }
}
