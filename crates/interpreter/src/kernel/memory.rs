//! Turns a program's addresses into slices. Two operands that overlap give an error here, which is
//! why no program, however wrong, can make a kernel read what it is writing.

use core::{mem, ops::Range};

use arenite_kernels::Fault;

use super::buffers::{Input, Output};
use crate::blocks::{Held, bytes_of};
use crate::{limits, program::Region};

/// The regions that an inference only reads.
#[derive(Clone, Copy, Default)]
pub(crate) struct Constants<'a> {
    pub model: &'a [u8],
    pub lookups: &'a [u8],
    pub derived: &'a [u8],
    pub inputs: &'a [Input<'a>],
}

impl<'a> Constants<'a> {
    #[inline]
    pub(crate) fn get(&self, region: Region) -> Option<&'a [u8]> {
        match region {
            Region::MODEL => Some(self.model),
            Region::LOOKUPS => Some(self.lookups),
            Region::DERIVED => Some(self.derived),
            _ => self.inputs.get(region.as_caller_input()?).map(Input::data),
        }
    }
}

/// A stretch of a writable region that nothing has claimed.
pub(crate) struct Piece<'a> {
    region: Region,
    start: usize,
    bytes: &'a mut [u8],
}

impl Piece<'_> {
    #[inline]
    fn locate(&self, region: Region, range: &Range<usize>) -> Option<Range<usize>> {
        let inside = range.start.checked_sub(self.start)?..range.end.checked_sub(self.start)?;
        (self.region == region && inside.end <= self.bytes.len()).then_some(inside)
    }
}

/// The memories, the variables, one of the caller's outputs, and a split for each thing that a step
/// claims: an output, scratch, a carry and two states.
pub(crate) const MOST_PIECES: usize = limits::MEMORIES + 2 + 5;

/// The same for two memories and no variables, which is most programs, in a third of the stack.
pub(crate) const FEW_PIECES: usize = 2 + 1 + 3;

pub(crate) type Pieces<'a, const N: usize> = heapless::Vec<Piece<'a>, N, u8>;
pub(crate) type AnyPieces<'a> = heapless::VecView<Piece<'a>, u8>;

/// Every region, less the bytes that one band has claimed for writing.
pub(crate) struct Memory<'a, P = &'a [Piece<'a>]> {
    constants: &'a Constants<'a>,
    pieces: P,
    /// The caller's outputs before and after the one that is among the pieces.
    outputs: [&'a [Output<'a>]; 2],
}

/// A [`Memory`] while claims are being made.
pub(crate) type Claims<'p, 'a> = Memory<'a, &'p mut AnyPieces<'a>>;

impl<'p, 'a> Claims<'p, 'a> {
    #[inline]
    pub(crate) fn new(constants: &'a Constants<'a>, pieces: &'p mut AnyPieces<'a>) -> Self {
        Self { constants, pieces, outputs: [&[], &[]] }
    }

    /// What is left to read.
    #[inline]
    pub(crate) fn finish(self) -> Memory<'p> {
        Memory { constants: self.constants, pieces: self.pieces.as_slice(), outputs: self.outputs }
    }

    /// Adds all that an inference writes. Of the caller's outputs, only `written` may be claimed.
    #[inline(never)]
    pub(crate) fn add_all(
        &mut self,
        memories: &'a mut [Held<'_>],
        variables: &'a mut [u8],
        outputs: &'a mut [Output<'_>],
        written: Region,
    ) {
        for (index, block) in memories.iter_mut().enumerate() {
            self.add(Region::memory(index), bytes_of(block));
        }
        self.add(Region::VARIABLES, variables);
        if !outputs.is_empty() {
            self.add_outputs(outputs, written);
        }
    }

    #[inline]
    fn add(&mut self, region: Region, bytes: &'a mut [u8]) {
        self.add_piece(Piece { region, start: 0, bytes });
    }

    #[inline]
    fn add_outputs(&mut self, outputs: &'a mut [Output<'_>], written: Region) {
        let index = written.as_caller_output().unwrap_or(usize::MAX).min(outputs.len());
        let (before, rest) = outputs.split_at_mut(index);
        self.outputs[0] = before;
        if let Some((output, after)) = rest.split_first_mut() {
            self.outputs[1] = after;
            self.add(written, output.data_mut());
        }
    }

    #[inline]
    fn add_piece(&mut self, piece: Piece<'a>) {
        if !piece.bytes.is_empty() {
            // A piece with no room is lost, and whatever needs it then fails.
            let _ = self.pieces.push(piece);
        }
    }

    /// Takes bytes for writing. Nothing can read or claim them afterwards.
    pub(crate) fn claim(
        &mut self,
        region: Region,
        range: Range<usize>,
    ) -> Result<&'a mut [u8], Fault> {
        if range.is_empty() {
            return Ok(&mut []);
        }
        let (piece, inside) = (self.pieces.iter_mut())
            .find_map(|piece| piece.locate(region, &range).map(|inside| (piece, inside)))
            .ok_or(Fault::Shape)?;
        let whole = mem::take(&mut piece.bytes);
        let (head, after) = whole.split_at_mut_checked(inside.end).ok_or(Fault::Shape)?;
        let (before, claimed) = head.split_at_mut_checked(inside.start).ok_or(Fault::Shape)?;
        piece.bytes = before;
        self.add_piece(Piece { region, start: range.end, bytes: after });
        Ok(claimed)
    }
}

impl<'a> Memory<'a> {
    /// One with nothing that an inference writes.
    pub(crate) fn of_constants(constants: &'a Constants<'a>) -> Self {
        Self { constants, pieces: &[], outputs: [&[], &[]] }
    }

    #[inline(always)]
    pub(crate) fn model(&self) -> &'a [u8] {
        self.constants.model
    }

    pub(crate) fn read(&self, region: Region, range: Range<usize>) -> Result<&[u8], Fault> {
        if range.is_empty() {
            return Ok(&[]);
        }
        let whole = self.constants.get(region).or_else(|| self.other_output(region));
        match whole {
            Some(whole) => whole.get(range),
            None => self.pieces.iter().find_map(|p| p.bytes.get(p.locate(region, &range)?)),
        }
        .ok_or(Fault::Shape)
    }

    fn other_output(&self, region: Region) -> Option<&'a [u8]> {
        let index = region.as_caller_output()?;
        let [before, after] = self.outputs;
        let output = before.get(index).or_else(|| after.get(index.checked_sub(before.len() + 1)?));
        output.map(Output::data)
    }
}

/// `copy_from_slice`, with an error for unequal lengths.
pub(crate) fn copy(from: &[u8], to: &mut [u8]) -> Result<(), Fault> {
    if from.len() != to.len() {
        return Err(Fault::Shape);
    }
    to.copy_from_slice(from);
    Ok(())
}
