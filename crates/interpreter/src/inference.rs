//! Starting an inference, and running it in parts.

use core::fmt;

use arenite_kernels::Backend;

use crate::execute::Route;
use crate::interpreter::Phase;
use crate::{Element, Error, Input, Interpreter, Observer, Output, Piece, Progress};

impl<'model, 'buf, B: Backend> Interpreter<'model, 'buf, B> {
    /// Runs a model that has one input and one output.
    ///
    /// # Errors
    /// As [`start`](Self::start), or if an operator fails.
    pub fn run<I: Element, O: Element>(
        &mut self,
        input: &[I],
        output: &mut [O],
    ) -> Result<(), Error> {
        self.start(&[Input::new(input)], &mut [Output::new(output)])?.finish()
    }

    /// Runs on the inputs that have been set in the arena, and leaves the outputs there.
    ///
    /// # Errors
    /// As [`start`](Self::start), or if an operator fails.
    pub fn invoke(&mut self) -> Result<(), Error> {
        self.start(&[], &mut [])?.finish()
    }

    /// Starts an inference, and cancels any other.
    ///
    /// Give one buffer for each input and output. With [`Io::Arena`](crate::Io::Arena) they are
    /// copied, and either list may be empty instead. With [`Io::Streams`](crate::Io::Streams), an
    /// output that has an empty buffer or none comes in [pieces](Piece).
    ///
    /// # Errors
    /// If a buffer has the wrong type or length, an input is not set, no activations are attached,
    /// or the model needs a [`reset`](Self::reset).
    pub fn start<'i, 'o>(
        &'i mut self,
        inputs: &'i [Input<'i>],
        outputs: &'i mut [Output<'o>],
    ) -> Result<Inference<'i, 'o, 'model, 'buf, B>, Error> {
        self.begin(inputs, outputs)?;
        Ok(Inference { interpreter: self, inputs, outputs, observer: None })
    }

    /// Takes up an inference that was dropped halfway. The buffers must still hold what they did.
    ///
    /// # Errors
    /// If there is none, or a buffer has the wrong type or length.
    pub fn resume<'i, 'o>(
        &'i mut self,
        inputs: &'i [Input<'i>],
        outputs: &'i mut [Output<'o>],
    ) -> Result<Inference<'i, 'o, 'model, 'buf, B>, Error> {
        let Phase::Running(_) = self.phase else { return Err(Error::NotRunning) };
        self.check_buffers(inputs, outputs)?;
        Ok(Inference { interpreter: self, inputs, outputs, observer: None })
    }
}

/// An inference in progress, with the caller's buffers.
///
/// Dropping it leaves the inference paused, for [`Interpreter::resume`] or [`Interpreter::cancel`].
/// It takes any observer, so it is not `Send`: [`Interpreter::start_send`] gives one that is.
#[must_use = "an inference does nothing until it is stepped or finished"]
pub struct Inference<'i, 'o, 'model, 'buf, B> {
    pub(crate) interpreter: &'i mut Interpreter<'model, 'buf, B>,
    pub(crate) inputs: &'i [Input<'i>],
    pub(crate) outputs: &'i mut [Output<'o>],
    pub(crate) observer: Option<&'i mut dyn Observer>,
}

impl<'i, B: Backend> Inference<'i, '_, '_, '_, B> {
    /// Tells `observer` of every band from now on.
    pub fn observed_by(self, observer: &'i mut dyn Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Runs for at most `multiply_adds`, or for one row of one operator if that is more.
    ///
    /// # Errors
    /// If an operator fails, which cancels the inference.
    #[inline(never)]
    pub fn step(&mut self, multiply_adds: u64) -> Result<Progress, Error> {
        let Self { interpreter, inputs, outputs, observer } = self;
        if let Phase::Finished = interpreter.phase {
            return Ok(Progress::Done);
        }
        let progress = interpreter.drive(inputs, outputs, |cursor, machine| {
            cursor.advance(machine, multiply_adds, observer)
        })?;
        if progress == Progress::Done {
            interpreter.phase = Phase::Finished;
            interpreter.copy_outputs(outputs);
        }
        Ok(progress)
    }

    /// Runs until the next row of `input` is needed, and copies `row` in.
    ///
    /// # Errors
    /// If the row has the wrong type or length, another input's row is needed first, all rows have
    /// been pushed, a [`piece`](Self::piece) comes first, or an operator fails.
    pub fn push_row(&mut self, input: usize, row: Input<'_>) -> Result<(), Error> {
        let info = self.interpreter.input_info(input)?;
        info.check(
            row.element,
            row.data().len(),
            info.row_bytes().ok_or(Error::NoRowWanted { input })?,
        )?;
        match self.run()? {
            Some(wanted) if wanted == input => {
                self.interpreter
                    .drive(&[], &mut [], |cursor, machine| cursor.push_row(machine, row.data()))
            }
            Some(input) => Err(Error::NeedsRow { input }),
            None => Err(Error::NoRowWanted { input }),
        }
    }

    /// Pushes any whole number of rows, such as a strip that DMA has just filled. `take` is given
    /// each piece of an output that is made meanwhile.
    ///
    /// # Errors
    /// As [`push_row`](Self::push_row). The rows before the one that failed have been pushed.
    pub fn push_rows(
        &mut self,
        input: usize,
        rows: Input<'_>,
        mut take: impl FnMut(Piece<'_>),
    ) -> Result<(), Error> {
        let info = self.interpreter.input_info(input)?;
        let (row_bytes, bytes) =
            (info.row_bytes().ok_or(Error::NoRowWanted { input })?, rows.data());
        info.check(rows.element, bytes.len(), bytes.len().next_multiple_of(row_bytes))?;
        for row in bytes.chunks(row_bytes) {
            self.take_pieces(&mut take)?;
            self.push_row(input, Input::bytes(row))?;
        }
        Ok(())
    }

    /// The piece of an output for which [`step`](Self::step) has just returned [`Progress::Piece`].
    pub fn piece(&self) -> Option<Piece<'_>> {
        let Phase::Running(cursor) = &self.interpreter.phase else { return None };
        let (parts, (step, rows)) = (&self.interpreter.parts, cursor.piece()?);
        let program = parts.image.program();
        let Route { from, to, .. } = Route::of(&program, program.steps.get(step)?, rows)?;
        let bytes = parts.activations.bytes(from.region.as_memory()?).get(from.range())?;
        Some(Piece { output: to.region.as_caller_output()?, offset: to.range().start, bytes })
    }

    /// Runs to the end, and gives `take` each piece of an output that is still to come.
    ///
    /// # Errors
    /// As [`finish`](Self::finish).
    pub fn finish_with(mut self, mut take: impl FnMut(Piece<'_>)) -> Result<(), Error> {
        self.take_pieces(&mut take)?;
        self.finish()
    }

    /// Runs to the end, or until an input's row is needed.
    fn take_pieces(&mut self, take: &mut dyn FnMut(Piece<'_>)) -> Result<(), Error> {
        while let Progress::Paused | Progress::Piece = self.step(u64::MAX)? {
            self.piece().into_iter().for_each(&mut *take);
        }
        Ok(())
    }

    /// Runs to the end.
    ///
    /// # Errors
    /// If rows are still to be pushed, a [`piece`](Self::piece) comes first, or an operator fails.
    pub fn finish(mut self) -> Result<(), Error> {
        self.run()?.map_or(Ok(()), |input| Err(Error::NeedsRow { input }))
    }

    /// As [`Interpreter::cancel`].
    pub fn cancel(self) {
        self.interpreter.cancel();
    }

    /// The same where no pieces are expected. Returns the input whose row is needed.
    fn run(&mut self) -> Result<Option<usize>, Error> {
        loop {
            match self.step(u64::MAX)? {
                Progress::Paused => {}
                Progress::NeedsRow { input, .. } => return Ok(Some(input)),
                Progress::Done => return Ok(None),
                Progress::Piece => return Err(Error::PieceWaits),
            }
        }
    }
}

impl<B> fmt::Debug for Inference<'_, '_, '_, '_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inference").field("interpreter", &self.interpreter).finish_non_exhaustive()
    }
}
