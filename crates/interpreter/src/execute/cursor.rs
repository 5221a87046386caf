//! The position of an inference, and the loop that advances it.

use core::ops::Range;

use arenite_kernels::Fault;

use super::engine::Position;
use super::{Engine, Machine, Observer, Slider};
use crate::kernel::Input;
use crate::program::control;
use crate::{Error, audit};

/// Why an [`Inference`](crate::Inference) returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// It did the work that it was allowed.
    Paused,
    /// It cannot go on until a row is pushed.
    #[non_exhaustive]
    NeedsRow {
        /// The position among the model's inputs.
        input: usize,
        /// Rows are asked for in order, from 0.
        row: usize,
    },
    /// The outputs are complete.
    Done,
    /// A [piece](crate::Inference::piece) of an output is there to be read, until the inference goes on.
    Piece,
}

/// It holds no pointer to the buffers, so an inference can stop between any two rows.
#[derive(Clone, Debug)]
pub(crate) struct Cursor {
    engine: &'static Engine,
    slider: Option<&'static Slider>,
    position: Position,
    /// What is left of the present band.
    step: usize,
    rows: Range<u32>,
    /// The rows before those that are a piece which the caller may read.
    lent: u32,
    turns_left: u32,
    loop_limit: u32,
}

impl Cursor {
    pub(crate) fn new(
        engine: &'static Engine,
        slider: Option<&'static Slider>,
        loop_limit: u32,
    ) -> Self {
        Self {
            engine,
            slider,
            position: Position::default(),
            step: 0,
            rows: 0..0,
            lent: 0,
            turns_left: loop_limit,
            loop_limit,
        }
    }

    /// Runs until about `work` multiply-adds are done, and at least one row.
    pub(crate) fn advance(
        &mut self,
        machine: &mut Machine<'_, '_, '_>,
        work: u64,
        observer: &mut Option<&mut dyn Observer>,
    ) -> Result<Progress, Error> {
        let (program, mut work) = (machine.program, work.max(1));
        self.lent = 0;
        loop {
            if self.rows.is_empty() && !self.find_band(machine)? {
                return Ok(Progress::Done);
            }
            let Some(step) = program.steps.get(self.step) else { return Ok(Progress::Done) };
            if work == 0 {
                return Ok(Progress::Paused);
            } else if step.kernel == control::FEED {
                let (input, row) = (step.params as usize, self.rows.start as usize);
                let Some(frame) = machine.constants.inputs.get(input).and_then(Input::given) else {
                    return Ok(Progress::NeedsRow { input, row });
                };
                let rest =
                    frame.get(row.wrapping_mul(step.row_bytes as usize)..).unwrap_or_default();
                self.push_row(machine, rest.get(..step.row_bytes as usize).unwrap_or_default())?;
            } else if step.kernel == control::SEND {
                let send = self.engine.send.ok_or(Fault::Backend);
                let sent = send.and_then(|send| send(machine, step, self.rows.clone()));
                let (count, is_lent) = sent.map_err(|fault| step.failure(fault))?;
                self.rows.start += count;
                if is_lent {
                    self.lent = count;
                    return Ok(Progress::Piece);
                }
            } else if control::is_jump(step.kernel) {
                self.rows = 0..0;
                work -= 1;
                let is_taken = self.engine.is_taken.ok_or(Fault::Backend);
                if is_taken.and_then(|f| f(machine, step)).map_err(|fault| step.failure(fault))? {
                    self.jump(step.params as usize)?;
                }
            } else {
                let (per_row, mut count) = (step.work.max(1), self.rows.end - self.rows.start);
                if let Ok(work) = u32::try_from(work)
                    && !program.rearranges(step)
                {
                    count = count.min(work / per_row).max(1);
                }
                work = work.saturating_sub(u64::from(count) * u64::from(per_row));
                let rows = self.rows.start..self.rows.start + count;
                self.rows.start = rows.end;
                if let Some(observer) = observer {
                    observer.begin(
                        audit::Step::new(program, self.step, step),
                        rows.start as usize..rows.end as usize,
                    );
                }
                match self.slider {
                    Some(slider) => (slider.compute)(machine, step, rows),
                    None => machine.compute(step, rows),
                }
                .map_err(|fault| machine.failure(step, fault))?;
                if let Some(observer) = observer {
                    observer.end(audit::Step::new(program, self.step, step));
                }
            }
        }
    }

    /// The step and the rows of the piece that [`advance`](Self::advance) has stopped for.
    pub(crate) fn piece(&self) -> Option<(usize, Range<u32>)> {
        (self.lent != 0).then(|| (self.step, self.rows.start - self.lent..self.rows.start))
    }

    /// Delivers the row that [`advance`](Self::advance) asked for.
    pub(crate) fn push_row(
        &mut self,
        machine: &mut Machine<'_, '_, '_>,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let (step, row) =
            machine.program.steps.get(self.step).zip(self.rows.next()).ok_or(Error::NotRunning)?;
        let feed = self.engine.feed.ok_or(Fault::Backend);
        feed.and_then(|feed| feed(machine, step, row, bytes)).map_err(|fault| step.failure(fault))
    }

    /// Moves to the next band. False at the end of the program.
    fn find_band(&mut self, machine: &mut Machine<'_, '_, '_>) -> Result<bool, Error> {
        let band = match self.engine.next_band {
            Some(next_band) => next_band(self.engine, machine, &mut self.position)?,
            None => self.position.whole_step(machine.program.steps),
        };
        Ok(band.map(|band| (self.step, self.rows) = band).is_some())
    }

    fn jump(&mut self, target: usize) -> Result<(), Error> {
        if target <= self.step {
            self.turns_left = self
                .turns_left
                .checked_sub(1)
                .ok_or(Error::LoopLimit { limit: self.loop_limit })?;
        }
        self.position.next = target;
        Ok(())
    }
}
