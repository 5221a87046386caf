//! Hands kernels their buffers, and moves tensors between segments.

use core::ops::Range;

use arenite_kernels::{Fault, RowsMut};
use arenite_model::Model;

use super::band::{Band, Inputs, locate};
use super::memory::{Constants, Memory};
use super::{Output, Stager};
use crate::custom::{CustomCall, Signature, find};
use crate::load::Held;
use crate::operators::copy::copy;
use crate::operators::custom::Custom;
use crate::operators::{Kernel, Task};
use crate::program::{LOOKUP_BYTES, Operand, Program, Region, Role, Step, control};
use crate::{CustomOperator, Error};

/// The linked kernels, with their backend.
pub(crate) trait Kernels {
    /// `None` if there is no such kernel.
    fn perform(&self, kernel: u8, params: &[u8], task: Task<'_, '_>) -> Option<Result<(), Fault>>;

    fn look_up(&self, table: &[u8; LOOKUP_BYTES], bytes: &mut [u8]);
}

/// The user's code that an inference may call.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extensions<'a> {
    pub custom_operators: &'a [&'a dyn CustomOperator],
    pub stager: Option<&'a dyn Stager>,
}

impl<'a> Extensions<'a> {
    pub(crate) fn custom_operator<'m>(
        &self,
        model: Model<'m>,
        step: &Step,
    ) -> Result<(&'a dyn CustomOperator, Signature<'m>), Error> {
        let (subgraph, operator) = step.origin.indices();
        let signature = model
            .subgraph(subgraph)
            .and_then(|graph| Some(Signature::new(graph, graph.operator(operator)?)));
        signature
            .and_then(|signature| Some((find(self.custom_operators, &signature)?, signature)))
            .ok_or(Error::NotLinked { subgraph, operator })
    }
}

/// A program with all its memory.
pub(crate) struct Machine<'m, 'buf, 'o> {
    pub program: &'m Program<'m>,
    pub model: &'m Model<'m>,
    pub constants: Constants<'m>,
    pub memories: &'m mut [Held<'buf>],
    pub variables: &'m mut [u8],
    pub outputs: &'m mut [Output<'o>],
    pub kernels: &'m dyn Kernels,
    pub extensions: &'m Extensions<'m>,
}

impl Step {
    pub(crate) fn failure(&self, fault: Fault) -> Error {
        let (subgraph, operator) = self.origin.indices();
        Error::Kernel { subgraph, operator, fault }
    }
}

/// Declares a [`Memory`] with every region of a machine. Of the caller's outputs, only one can be
/// claimed. A function that returned it would leave a second copy on the stack, under every kernel.
macro_rules! memory {
    (let $memory:ident = $machine:expr, $written:expr) => {
        let mut $memory = Memory::new(&$machine.constants);
        $memory.add_all($machine.memories, $machine.variables, $machine.outputs, $written);
    };
}

impl Machine<'_, '_, '_> {
    /// Whether a jump is taken.
    #[inline(never)]
    pub(super) fn is_taken(&mut self, step: &Step) -> Result<bool, Fault> {
        if step.kernel == control::JUMP {
            return Ok(true);
        }
        let flag = self.program.operands_of(step).get(1).ok_or(Fault::Shape)?;
        memory!(let memory = self, Region::VARIABLES);
        if step.kernel == control::JUMP_UNLESS {
            return Ok(memory.read(flag.region, flag.range())? == [0]);
        }
        let done = memory.claim(flag.region, flag.range())?.first_mut().ok_or(Fault::Shape)?;
        Ok(core::mem::replace(done, 1) != 0)
    }

    /// Computes some rows of a step. A custom operator's error is left in `refusal`.
    #[inline(never)]
    pub(super) fn compute(
        &mut self,
        step: &Step,
        rows: Range<u32>,
        refusal: &mut Option<Error>,
    ) -> Result<(), Fault> {
        let Self { program, kernels, extensions, model, .. } = *self;
        let (target, operands) = program.operands_of(step).split_first().ok_or(Fault::Shape)?;
        memory!(let memory = self, target.region);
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
                Role::CARRY => carry = claim()?,
                Role::STATE => *free_states.next().ok_or(Fault::Shape)? = claim()?,
                Role::DERIVED | Role::REDERIVED => derived = Some(operand),
                Role::LOOKUP => lookup = Some(operand),
                _ => {}
            }
        }
        let read = |operand: Option<&Operand>| {
            operand.map_or(Ok(&[][..]), |o| memory.read(o.region, o.range()))
        };
        let mut band = Band {
            rows: rows.start as usize..rows.end as usize,
            last_row: step.rows.saturating_sub(1) as usize,
            output,
            inputs: Inputs {
                memory: &memory,
                operands,
                windows: program.windows,
                band: (rows.start, rows.end),
            },
            scratch,
            carry,
            states,
            derived: read(derived)?,
            allowance: program.header.allowance(),
        };

        #[cfg(test)]
        super::tracing::band(step, &mut band, read(lookup)?);
        if step.kernel == Custom::ID {
            run_custom(extensions, model, step, &mut band, refusal)?;
        } else {
            kernels
                .perform(step.kernel, program.params_of(step), Task::Run(&mut band))
                .unwrap_or(Err(Fault::Backend))?;
        }
        if lookup.is_some()
            && let Ok(table) = read(lookup)?.try_into()
            && (step.row_bytes != 0 || rows.end == step.rows)
        {
            let mut rows = band.output.range();
            while !rows.is_empty() {
                let (bytes, count) = band.output.run(rows.clone())?;
                kernels.look_up(table, bytes);
                rows.start += count;
            }
        }
        Ok(())
    }

    /// Writes one row of a step that takes rows from the caller.
    #[inline(never)]
    pub(super) fn feed(&mut self, step: &Step, row: u32, bytes: &[u8]) -> Result<(), Fault> {
        let target = self.program.operands_of(step).first().ok_or(Fault::Shape)?;
        let (place, ring) = locate(target, row..row + 1, step.rows, step.row_bytes);
        memory!(let memory = self, target.region);
        let mut rows = RowsMut::new(memory.claim(target.region, place)?, ring)?;
        #[cfg(test)]
        super::tracing::count(rows.row(row as usize)?);
        copy(bytes, rows.row(row as usize)?)
    }

    /// Whether [`transfer`](Self::transfer) has anything to do for some steps.
    #[inline]
    pub(super) fn has_transfers(&self, steps: Range<usize>) -> bool {
        let steps = self.program.steps.get(steps).unwrap_or_default();
        let (Some(first), Some(last)) = (steps.first(), steps.last()) else { return false };
        let operands = self.program.operands.get(first.operands().start..last.operands().end);
        let roles = operands
            .unwrap_or_default()
            .iter()
            .fold(0, |roles, operand| roles | operand.role.bit());
        roles
            & (Role::MOVE_IN.bit()
                | Role::MOVE_OUT.bit()
                | Role::STAGE.bit()
                | Role::REDERIVED.bit())
            != 0
    }

    /// Does what the operands of one role ask for, in each of some steps.
    #[inline(never)]
    pub(super) fn transfer(&mut self, steps: Range<usize>, role: Role) -> Result<(), Error> {
        let program = self.program;
        for step in program.steps.get(steps).unwrap_or_default() {
            let operands = program.operands_of(step);
            for operand in operands.iter().filter(|operand| operand.role == role) {
                let position = if role == Role::MOVE_OUT { 0 } else { usize::from(operand.link) };
                let outcome = match (role, operands.get(position)) {
                    (Role::REDERIVED, _) => self.rederive(step, operand),
                    (Role::MOVE_OUT, Some(output)) => self.relocate(output, operand, None),
                    (Role::STAGE, Some(copy)) => {
                        self.relocate(operand, copy, self.extensions.stager)
                    }
                    (_, Some(target)) => self.relocate(operand, target, None),
                    (_, None) => Err(Fault::Shape),
                };
                outcome.map_err(|fault| step.failure(fault))?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn relocate(
        &mut self,
        from: &Operand,
        to: &Operand,
        stager: Option<&dyn Stager>,
    ) -> Result<(), Fault> {
        let (source, target) = (from.range(), to.range());
        memory!(let memory = self, to.region);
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
    fn rederive(&mut self, step: &Step, derived: &Operand) -> Result<(), Fault> {
        let (program, kernels) = (self.program, self.kernels);
        memory!(let memory = self, derived.region);
        let derived = memory.claim(derived.region, derived.range())?;
        derive(program, kernels, step, &memory, program.operands_of(step), derived)
    }
}

fn derive(
    program: &Program<'_>,
    kernels: &dyn Kernels,
    step: &Step,
    memory: &Memory<'_>,
    operands: &[Operand],
    derived: &mut [u8],
) -> Result<(), Fault> {
    let inputs = Inputs {
        memory,
        operands: operands.get(1..).unwrap_or_default(),
        windows: &[],
        band: (0, 0),
    };
    #[cfg(test)]
    super::tracing::derivation(inputs);
    let task = Task::Derive(inputs, derived, program.header.allowance());
    kernels.perform(step.kernel, program.params_of(step), task).unwrap_or(Err(Fault::Backend))
}

impl Program<'_> {
    /// Makes the derived data that is kept, from the model's constants.
    pub(crate) fn derive_into(
        &self,
        table: &mut [u8],
        model: &[u8],
        kernels: &dyn Kernels,
    ) -> Result<(), Error> {
        /// A kernel that derives has no more inputs than this, the output included.
        const MOST: usize = 24;
        let constants = Constants { model, ..Constants::default() };
        for step in self.steps {
            let operands = self.operands_of(step);
            let Some(place) = operands.iter().find(|operand| operand.region == Region::DERIVED)
            else {
                continue;
            };
            // Nothing is staged yet, so constants are read where they lie.
            let mut originals: heapless::Vec<Operand, MOST, u8> =
                operands.iter().copied().take(MOST).collect();
            for source in operands.iter().filter(|operand| operand.role == Role::STAGE) {
                originals
                    .get_mut(usize::from(source.link))
                    .into_iter()
                    .for_each(|copy| *copy = *source);
            }
            let derived = table.get_mut(place.range()).ok_or(Fault::Shape);
            derived
                .and_then(|derived| {
                    derive(self, kernels, step, &Memory::new(&constants), &originals, derived)
                })
                .map_err(|fault| step.failure(fault))?;
        }
        Ok(())
    }
}

#[inline(never)]
fn run_custom(
    extensions: &Extensions<'_>,
    model: &Model<'_>,
    step: &Step,
    band: &mut Band<'_>,
    refusal: &mut Option<Error>,
) -> Result<(), Fault> {
    let (inputs, outputs) = (band.inputs, band.output.row(0)?);
    let outcome = extensions.custom_operator(*model, step).and_then(|(custom, signature)| {
        let call =
            CustomCall { signature, inputs, outputs, state: band.states[0], scratch: band.scratch };
        let (subgraph, operator) = step.origin.indices();
        custom.run(call).map_err(|message| Error::Custom { subgraph, operator, message })
    });
    *refusal = outcome.err();
    if refusal.is_some() { Err(Fault::Backend) } else { Ok(()) }
}
