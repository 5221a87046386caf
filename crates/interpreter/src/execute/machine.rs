//! Hands kernels their buffers, and moves tensors between segments.

use core::ops::Range;

use arenite_kernels::{Fault, RowsMut};
use arenite_model::Model;

use super::Kernels;
use super::custom::{CustomSteps, Message};
use super::derive::derive;
use crate::Error;
use crate::blocks::Held;
use crate::kernel::memory::{
    AnyPieces, Claims, Constants, FEW_PIECES, MOST_PIECES, Memory, Pieces,
};
use crate::kernel::{Band, Inputs, Kernel, Output, Task, copy, locate};
use crate::operators::custom::Custom;
use crate::program::{Operand, Program, Region, Role, Step, control};

/// A program with all its memory.
pub(crate) struct Machine<'m, 'buf, 'o> {
    pub program: &'m Program<'m>,
    pub model: &'m Model<'m>,
    pub constants: Constants<'m>,
    pub memories: &'m mut [Held<'buf>],
    pub variables: &'m mut [u8],
    pub outputs: &'m mut [Output<'o>],
    pub code: &'m dyn Kernels,
    pub custom: Option<&'static CustomSteps>,
    pub has_transfers: bool,
    pub message: &'m Message,
}

impl Step {
    pub(crate) fn failure(&self, fault: Fault) -> Error {
        let (subgraph, operator) = self.origin.indices();
        Error::Kernel { subgraph, operator, fault }
    }
}

impl Machine<'_, '_, '_> {
    /// The error of a step whose kernel or custom operator has just failed.
    #[cold]
    #[inline(never)]
    pub(super) fn failure(&self, step: &Step, fault: Fault) -> Error {
        let (subgraph, operator) = step.origin.indices();
        self.message.get().map_or(step.failure(fault), |message| Error::Custom {
            subgraph,
            operator,
            message,
        })
    }

    /// Every region, to claim from. Of the caller's outputs, only `written` can be claimed.
    #[inline(always)]
    pub(super) fn claims<'p, 'a>(
        &'a mut self,
        pieces: &'p mut AnyPieces<'a>,
        written: Region,
    ) -> Claims<'p, 'a> {
        let mut claims = Claims::new(&self.constants, pieces);
        claims.add_all(self.memories, self.variables, self.outputs, written);
        claims
    }

    /// Whether a jump is taken.
    #[inline(never)]
    pub(super) fn is_taken(&mut self, step: &Step) -> Result<bool, Fault> {
        if step.kernel == control::JUMP {
            return Ok(true);
        }
        let flag = self.program.operands_of(step).get(1).ok_or(Fault::Shape)?;
        let mut pieces = Pieces::<MOST_PIECES>::new();
        let mut memory = self.claims(&mut pieces, Region::VARIABLES);
        if step.kernel == control::JUMP_UNLESS {
            return Ok(memory.finish().read(flag.region, flag.range())? == [0]);
        }
        let done = memory.claim(flag.region, flag.range())?.first_mut().ok_or(Fault::Shape)?;
        Ok(core::mem::replace(done, 1) != 0)
    }

    /// Computes some rows of a step.
    #[inline(always)]
    pub(super) fn compute(&mut self, step: &Step, rows: Range<u32>) -> Result<(), Fault> {
        if self.memories.len() <= 2 && self.variables.is_empty() {
            self.compute_with::<FEW_PIECES>(step, rows)
        } else {
            self.compute_with::<MOST_PIECES>(step, rows)
        }
    }

    #[inline(never)]
    fn compute_with<const N: usize>(&mut self, step: &Step, rows: Range<u32>) -> Result<(), Fault> {
        let Self { program, code, custom, model, message, .. } = *self;
        let (mut pieces, mut memory) = (Pieces::<N>::new(), None);
        let mut band = self.band(step, rows, &mut pieces, &mut memory);
        let band = band.as_mut().map_err(|fault| *fault)?;
        #[cfg(test)]
        super::tracing::band(step, band);
        if step.kernel == Custom::ID {
            let custom = custom.ok_or(Fault::Backend)?;
            (custom.run)(code, model, step, band, message)?;
        } else {
            let task = Task::Run(band);
            code.perform(step.kernel, program.params_of(step), task)
                .unwrap_or(Err(Fault::Backend))?;
        }
        if !band.lookup.is_empty() && (step.row_bytes != 0 || band.rows.end > band.last_row) {
            look_up(code, band.lookup, &mut band.output)?;
        }
        Ok(())
    }

    /// Gathers a step's buffers. Its frame is gone before the kernel runs.
    #[inline(never)]
    fn band<'p, 'a>(
        &'a mut self,
        step: &Step,
        rows: Range<u32>,
        pieces: &'p mut AnyPieces<'a>,
        unclaimed: &'p mut Option<Memory<'p>>,
    ) -> Result<Band<'p>, Fault> {
        let program = self.program;
        let (target, operands) = program.operands_of(step).split_first().ok_or(Fault::Shape)?;
        let mut memory = self.claims(pieces, target.region);
        let (bytes, ring) = match step.row_bytes {
            0 => locate(target, 0..1, 1, target.bytes),
            row_bytes => locate(target, rows.clone(), step.rows, row_bytes),
        };
        let output = RowsMut::new(memory.claim(target.region, bytes)?, ring)?;
        let (mut scratch, mut carry, mut states): (&mut [u8], &mut [u8], [&mut [u8]; 2]) =
            Default::default();
        let (mut derived, mut lookup, mut free_states) = (None, None, states.iter_mut());
        for operand in operands.iter().filter(|operand| !operand.role.is_input()) {
            let mut claim = || memory.claim(operand.region, operand.range());
            match operand.role {
                Role::SCRATCH => scratch = claim()?,
                Role::CARRY | Role::FETCH => carry = claim()?,
                Role::STATE => *free_states.next().ok_or(Fault::Shape)? = claim()?,
                Role::DERIVED | Role::REDERIVED => derived = Some(operand),
                Role::LOOKUP => lookup = Some(operand),
                _ => {}
            }
        }
        let memory = &*unclaimed.insert(memory.finish());
        let read = |operand: Option<&Operand>| {
            operand.map_or(Ok(&[][..]), |o| memory.read(o.region, o.range()))
        };
        Ok(Band {
            rows: rows.start as usize..rows.end as usize,
            last_row: step.rows.saturating_sub(1) as usize,
            output,
            inputs: Inputs {
                memory,
                operands,
                windows: program.windows,
                band: (rows.start, rows.end),
            },
            scratch,
            carry,
            states,
            derived: read(derived)?,
            lookup: read(lookup)?,
            allowance: program.header.allowance(),
        })
    }

    /// Writes one row of a step that takes rows from the caller.
    #[inline(never)]
    pub(super) fn feed(&mut self, step: &Step, row: u32, bytes: &[u8]) -> Result<(), Fault> {
        let target = self.program.operands_of(step).first().ok_or(Fault::Shape)?;
        let (place, ring) = locate(target, row..row + 1, step.rows, step.row_bytes);
        let mut pieces = Pieces::<MOST_PIECES>::new();
        let mut memory = self.claims(&mut pieces, target.region);
        let mut rows = RowsMut::new(memory.claim(target.region, place)?, ring)?;
        #[cfg(test)]
        super::tracing::count(rows.row(row as usize)?);
        copy(bytes, rows.row(row as usize)?)
    }

    /// Whether some steps start or end with any copying or deriving.
    #[inline]
    pub(super) fn has_transfers(&self, steps: Range<usize>) -> bool {
        let transfers = |step| self.program.operands_of(step).iter().any(|o| o.role.is_transfer());
        self.has_transfers
            && self.program.steps.get(steps).unwrap_or_default().iter().any(transfers)
    }

    /// Moves or stages a tensor between `place` and another operand of its step.
    #[inline(never)]
    pub(super) fn copy(&mut self, step: &Step, place: &Operand) -> Result<(), Fault> {
        let operands = self.program.operands_of(step);
        let (from, to) = match place.role {
            Role::MOVE_OUT => (operands.first().ok_or(Fault::Shape)?, place),
            _ => (place, operands.get(usize::from(place.link)).ok_or(Fault::Shape)?),
        };
        let stager = self.code.extensions().stager.filter(|_| place.role == Role::STAGE);
        let (source, target) = (from.range(), to.range());
        let mut pieces = Pieces::<MOST_PIECES>::new();
        let mut memory = self.claims(&mut pieces, to.region);
        if source.len() != target.len() {
            return Err(Fault::Shape);
        } else if from.region == to.region {
            // The two places may overlap.
            let base = source.start.min(target.start);
            let both = memory.claim(to.region, base..source.end.max(target.end))?;
            let (from, to, length) = (source.start - base, target.start - base, source.len());
            if from.max(to).checked_add(length).is_some_and(|end| end <= both.len()) {
                #[cfg(test)]
                [from, to]
                    .map(|at| &both[at..at + length])
                    .into_iter()
                    .for_each(super::tracing::count);
                both.copy_within(from..from + length, to);
            }
            return Ok(());
        }
        let target = memory.claim(to.region, target)?;
        let memory = memory.finish();
        let source = memory.read(from.region, source)?;
        #[cfg(test)]
        [source, target].into_iter().for_each(super::tracing::count);
        match stager {
            Some(stager) => stager.stage(source, target),
            None => copy(source, target)?,
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn rederive(&mut self, step: &Step, derived: &Operand) -> Result<(), Fault> {
        let (program, code) = (self.program, self.code);
        let mut pieces = Pieces::<MOST_PIECES>::new();
        let mut memory = self.claims(&mut pieces, derived.region);
        let derived = memory.claim(derived.region, derived.range())?;
        derive(program, code, step, &memory.finish(), program.operands_of(step), derived)
    }
}

/// Passes every byte of a band's output through a table.
#[inline(never)]
fn look_up(code: &dyn Kernels, table: &[u8], output: &mut RowsMut<'_>) -> Result<(), Fault> {
    let (table, mut rows) = (table.try_into().map_err(|_| Fault::Shape)?, output.range());
    while !rows.is_empty() {
        let (bytes, count) = output.run(rows.clone())?;
        code.look_up(table, bytes);
        rows.start += count;
    }
    Ok(())
}
