//! The parts of the executor that only some programs use.

use core::ops::Range;

use arenite_kernels::Fault;

use super::Machine;
use super::custom::CustomSteps;
use crate::kernel::Kernel;
use crate::operators::custom::Custom;
use crate::program::{Features, Flaw, Operand, Program, Role, Step, replay};
use crate::{Builtin, Error, OperatorSet};

type Replay = fn(&Program<'_>) -> Result<(), Flaw>;
type Jump = fn(&mut Machine<'_, '_, '_>, &Step) -> Result<bool, Fault>;
type Feed = fn(&mut Machine<'_, '_, '_>, &Step, u32, &[u8]) -> Result<(), Fault>;
type Send = fn(&mut Machine<'_, '_, '_>, &Step, Range<u32>) -> Result<(u32, bool), Fault>;
type Transfer = fn(&mut Machine<'_, '_, '_>, &Step, &Operand) -> Result<(), Fault>;

/// The parts of the executor that an operator set may leave out. Nothing else calls them.
#[derive(Debug)]
pub(crate) struct Engine {
    pub features: Features,
    pub replay: Option<Replay>,
    pub custom: Option<&'static CustomSteps>,
    pub(super) is_taken: Option<Jump>,
    pub(super) feed: Option<Feed>,
    pub(super) send: Option<Send>,
    copy: Option<Transfer>,
    rederive: Option<Transfer>,
}

impl Engine {
    pub(crate) const fn of<S: OperatorSet>() -> Self {
        const fn only_if<T: Copy>(is_linked: bool, part: T) -> Option<T> {
            if is_linked { Some(part) } else { None }
        }
        let features = S::CONTENTS.features();
        let has_custom = S::CONTENTS.has_kernel(&[Builtin::CUSTOM], Custom::ID, &[]);
        Self {
            features,
            replay: only_if(features.covers(Features::BANDS), replay),
            custom: only_if(has_custom, &CustomSteps::ALL),
            is_taken: only_if(features.covers(Features::JUMPS), |m, step| m.is_taken(step)),
            feed: only_if(features.covers(Features::FEEDS), |m, step, row, bytes| {
                m.feed(step, row, bytes)
            }),
            send: only_if(features.covers(Features::SENDS), |m, step, rows| m.send(step, rows)),
            copy: only_if(features.covers(Features::COPIES), |m, step, at| m.copy(step, at)),
            rederive: only_if(features.covers(Features::DERIVES), |m, step, at| {
                m.rederive(step, at)
            }),
        }
    }

    /// Does what the operands of one role ask for, in each of some steps.
    #[inline(never)]
    pub(super) fn transfer(
        &self,
        machine: &mut Machine<'_, '_, '_>,
        steps: Range<usize>,
        role: Role,
    ) -> Result<(), Error> {
        let program = machine.program;
        let transfer = if role == Role::REDERIVED { self.rederive } else { self.copy };
        for step in program.steps.get(steps).unwrap_or_default() {
            for operand in program.operands_of(step).iter().filter(|operand| operand.role == role) {
                let outcome =
                    transfer.ok_or(Fault::Backend).and_then(|f| f(machine, step, operand));
                outcome.map_err(|fault| step.failure(fault))?;
            }
        }
        Ok(())
    }
}
