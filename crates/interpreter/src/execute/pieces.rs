//! Hands an output to the caller in pieces.

use core::ops::Range;

use arenite_kernels::Fault;

use super::Machine;
use crate::kernel::copy;
use crate::kernel::memory::{MOST_PIECES, Pieces};
use crate::program::{Operand, Program, Step};

/// Some consecutive bytes of an output, which are the caller's to read until the inference goes on.
///
/// The pieces of an output cover it once, in any order. Each is a whole number of rows of the
/// tensor's last axis, unless the output is a concatenation along that axis.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Piece<'a> {
    /// The position among the model's outputs.
    pub output: usize,
    /// Where the bytes lie in the whole output.
    pub offset: usize,
    /// They are little-endian, and may lie at any address.
    pub bytes: &'a [u8],
}

/// Where some rows of a step that sends them lie: in its input, and in the caller's output.
pub(crate) struct Route {
    pub from: Operand,
    pub to: Operand,
    /// As many of the rows as lie together.
    pub rows: u32,
}

impl Route {
    pub(crate) fn of(program: &Program<'_>, step: &Step, rows: Range<u32>) -> Option<Self> {
        let [output, input, ..] = program.operands_of(step) else { return None };
        let held = input.bytes.checked_div(step.row_bytes)?;
        let first = rows.start.checked_rem(held)?;
        let count = (rows.len() as u32).min(held - first);
        let from_row = |operand: &Operand, row: u32| Operand {
            offset: operand.offset.wrapping_add(row.wrapping_mul(step.row_bytes)),
            bytes: count * step.row_bytes,
            ..*operand
        };
        Some(Self { from: from_row(input, first), to: from_row(output, rows.start), rows: count })
    }
}

impl Machine<'_, '_, '_> {
    /// Sends the first of some rows that lie together. Returns their number, and whether they are
    /// a piece for the caller to take, which they are unless it gave a buffer for the whole output.
    #[inline(never)]
    pub(super) fn send(&mut self, step: &Step, rows: Range<u32>) -> Result<(u32, bool), Fault> {
        let Route { from, to, rows } = Route::of(self.program, step, rows).ok_or(Fault::Shape)?;
        let buffer = to.region.as_caller_output().and_then(|output| self.outputs.get(output));
        if buffer.is_none_or(|buffer| buffer.data().is_empty()) {
            let is_piece = from.region.as_memory().and(to.region.as_caller_output()).is_some();
            return is_piece.then_some((rows, true)).ok_or(Fault::Shape);
        }
        let mut pieces = Pieces::<MOST_PIECES>::new();
        let mut memory = self.claims(&mut pieces, to.region);
        let target = memory.claim(to.region, to.range())?;
        let memory = memory.finish();
        let source = memory.read(from.region, from.range())?;
        #[cfg(test)]
        [source, target].into_iter().for_each(super::tracing::count);
        copy(source, target).map(|()| (rows, false))
    }
}
