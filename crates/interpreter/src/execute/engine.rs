//! The parts of the executor that only some programs use.

use core::ops::Range;

use arenite_kernels::Fault;

use super::Machine;
use super::custom::CustomSteps;
use crate::kernel::Kernel;
use crate::operators::custom::Custom;
use crate::program::{Clock, Features, Flaw, Operand, Program, Role, Step, replay};
use crate::{Builtin, Error, OperatorSet};

type Replay = fn(&Program<'_>) -> Result<(), Flaw>;
type Jump = fn(&mut Machine<'_, '_, '_>, &Step) -> Result<bool, Fault>;
type Feed = fn(&mut Machine<'_, '_, '_>, &Step, u32, &[u8]) -> Result<(), Fault>;
type Send = fn(&mut Machine<'_, '_, '_>, &Step, Range<u32>) -> Result<(u32, bool), Fault>;
type Transfer = fn(&mut Machine<'_, '_, '_>, &Step, &Operand) -> Result<(), Fault>;
type NextBand = fn(&Engine, &mut Machine<'_, '_, '_>, &mut Position) -> Result<Option<Rows>, Error>;

/// A step, and some of its rows.
type Rows = (usize, Range<u32>);

/// How far an inference has got among the segments.
#[derive(Clone, Debug, Default)]
pub(super) struct Position {
    /// `None` between segments.
    clock: Option<Clock>,
    /// The first step of the segment that comes next.
    pub next: usize,
    /// Whether the present segment starts or ends with any copying or deriving.
    transfers: bool,
}

impl Position {
    /// Takes the next step, which runs alone and in one band.
    #[inline]
    pub(super) fn whole_step(&mut self, steps: &[Step]) -> Option<Rows> {
        let rows = 0..steps.get(self.next)?.rows;
        (self.clock, self.next) = (None, self.next + 1);
        Some((self.next - 1, rows))
    }
}

/// The parts of the executor that an operator set may leave out. Nothing else calls them.
#[derive(Debug)]
pub(crate) struct Engine {
    pub features: Features,
    pub replay: Option<Replay>,
    pub custom: Option<&'static CustomSteps>,
    pub(super) is_taken: Option<Jump>,
    pub(super) feed: Option<Feed>,
    pub(super) send: Option<Send>,
    /// Without it, every step is a whole segment with nothing to do before or after.
    pub(super) next_band: Option<NextBand>,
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
        let has_segments = features.covers(Features::BANDS)
            || features.covers(Features::COPIES)
            || features.covers(Features::DERIVES);
        Self {
            features,
            next_band: only_if(has_segments, Self::next_band),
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

    /// Moves to the next band, through any cuts on the way. `None` at the end of the program.
    fn next_band(
        &self,
        machine: &mut Machine<'_, '_, '_>,
        at: &mut Position,
    ) -> Result<Option<Rows>, Error> {
        let steps = machine.program.steps;
        loop {
            if let Some(clock) = &mut at.clock {
                if let Some(band) = clock.next(steps) {
                    return Ok(Some(band));
                }
                if at.transfers {
                    self.transfer(machine, clock.steps(), Role::MOVE_OUT)?;
                }
            }
            // Most steps run alone and whole, and need no clock.
            if steps.get(at.next).is_some_and(|step| step.tick == Step::WHOLE)
                && steps.get(at.next + 1).is_none_or(|next| next.tick != Step::CONTINUES)
                && !machine.has_transfers(at.next..at.next + 1)
            {
                return Ok(at.whole_step(steps));
            }
            at.clock = Clock::new(steps, at.next);
            let Some(clock) = &at.clock else { return Ok(None) };
            at.next = clock.steps().end;
            at.transfers = machine.has_transfers(clock.steps());
            if at.transfers {
                // A tensor moves first, since what follows may take its old place.
                for role in [Role::MOVE_IN, Role::STAGE, Role::REDERIVED] {
                    self.transfer(machine, clock.steps(), role)?;
                }
            }
        }
    }

    /// Does what the operands of one role ask for, in each of some steps.
    #[inline(never)]
    fn transfer(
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
