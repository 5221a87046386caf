//! A loaded model, and the order in which it may be used.

use core::{fmt, mem};

use arenite_arena::Arena;
use arenite_kernels::{Backend, Portable};
use arenite_model::Model;

use crate::audit::Audit;
use crate::blocks::bytes_of;
use crate::execute::{Cursor, Linked, Machine, Slider};
use crate::kernel::memory::Constants;
use crate::load::Parts;
use crate::program::{Program, Table};
use crate::{Activations, Error, Input, Needs, Output};

/// A loaded model. It allocates nothing, and holds its blocks until it is [released](Self::release).
#[must_use = "an interpreter that is dropped never gives its memory back"]
pub struct Interpreter<'model, 'buf, B = Portable> {
    pub(crate) parts: Parts<'model, 'buf>,
    pub(crate) code: Linked<'model, B>,
    pub(crate) phase: Phase,
    /// A bit for each input in the arena that has been set since the last inference.
    pub(crate) inputs_set: u64,
    /// There is one from the first time that a stream is pushed.
    pub(crate) slider: Option<&'static Slider>,
}

#[derive(Clone, Debug)]
pub(crate) enum Phase {
    Idle,
    Running(Cursor),
    Finished,
    /// An inference stopped halfway through a model that has state.
    Torn,
    Released,
}

impl<'model, 'buf, B: Backend> Interpreter<'model, 'buf, B> {
    /// Puts all state back as it was after loading, and cancels any inference.
    pub fn reset(&mut self) {
        if let Phase::Released = self.phase {
            return;
        }
        self.phase = Phase::Idle;
        self.parts.reset(&self.code);
    }

    /// Calls `f` with the inference in progress, which it cancels if that fails.
    #[inline(always)]
    pub(crate) fn drive<R>(
        &mut self,
        inputs: &[Input<'_>],
        outputs: &mut [Output<'_>],
        f: impl FnOnce(&mut Cursor, &mut Machine<'_, '_, '_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let Phase::Running(cursor) = &mut self.phase else { return Err(Error::NotRunning) };
        let program = self.parts.image.program();
        let Program { lookups, derived, .. } = program;
        let mut machine = Machine {
            program: &program,
            model: &self.parts.image.model,
            constants: Constants { model: self.parts.image.original, lookups, derived, inputs },
            memories: self
                .parts
                .activations
                .blocks
                .get_mut(..program.header.memories.into())
                .unwrap_or_default(),
            variables: bytes_of(&mut self.parts.variables),
            outputs,
            code: &self.code,
            custom: self.code.engine.custom,
            has_transfers: self.parts.image.has_transfers,
            message: &Default::default(),
        };
        f(cursor, &mut machine).inspect_err(|_| self.cancel())
    }
}

impl<'model, 'buf, B> Interpreter<'model, 'buf, B> {
    /// Puts one with no program into `slot`. Its temporaries are gone before loading starts.
    #[inline(never)]
    pub(crate) fn unloaded<'slot>(
        slot: &'slot mut Option<Self>,
        model: &Model<'model>,
        code: Linked<'model, B>,
    ) -> &'slot mut Self {
        let parts = Parts::new(*model);
        slot.insert(Self { parts, code, phase: Phase::Idle, inputs_set: 0, slider: None })
    }

    /// The model.
    pub fn model(&self) -> Model<'model> {
        self.parts.image.model
    }

    /// The backend.
    pub fn backend(&self) -> &B {
        &self.code.backend
    }

    /// The bytes that it needs in each memory.
    pub fn needs(&self) -> Needs {
        Needs::of(&self.parts.image.header)
    }

    /// Its schedule, and where every byte goes.
    pub fn audit(&self) -> Audit<'_> {
        Audit::new(self.parts.image.program())
    }

    /// Whether one inference can affect the next.
    pub fn has_state(&self) -> bool {
        self.parts.image.header.table_bytes[Table::Variables as usize] != 0
    }

    /// Ends an inference that is in progress. Its outputs cannot be read, and a model that has
    /// state needs a [`reset`](Self::reset).
    pub fn cancel(&mut self) {
        if let Phase::Running(_) = self.phase {
            self.phase = if self.has_state() { Phase::Torn } else { Phase::Idle };
        }
    }

    /// Gives it activations to work in, and returns those that it had.
    pub fn attach(&mut self, activations: Activations<'buf>) -> Activations<'buf> {
        self.forget_results();
        // A sliding input is state, so it stays as it was set.
        self.inputs_set &= u64::from(self.slider.is_some());
        mem::replace(&mut self.parts.activations, activations)
    }

    /// Takes its activations, and with them its inputs and outputs. Its state stays.
    pub fn detach(&mut self) -> Activations<'buf> {
        self.attach(Activations::default())
    }

    /// Gives every byte back to the arena that it was built in.
    ///
    /// ```
    /// # use arenite_arena::{Buffer, Single};
    /// # use arenite_interpreter::{Error, Interpreter};
    /// # let model = arenite_model::Model::new(arenite_model::include_model!("../shapes.tflite"))?;
    /// let mut buffer = Buffer::<16_384>::new();
    /// let mut arena = Single::new(&mut buffer);
    /// Interpreter::builder(model).build(&mut arena)?.release(&mut arena)?;
    /// assert_eq!(arena.info().used(), 0);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Returns the interpreter, which can then only be released again, if the arena cannot take a
    /// block yet: release newer models first.
    #[expect(clippy::result_large_err, reason = "there is no heap to box it in")]
    pub fn release(mut self, arena: &mut dyn Arena<'buf>) -> Result<(), Self> {
        self.phase = Phase::Released;
        if self.parts.give_back(arena) { Ok(()) } else { Err(self) }
    }

    #[inline(never)]
    pub(crate) fn begin(
        &mut self,
        inputs: &[Input<'_>],
        outputs: &[Output<'_>],
    ) -> Result<(), Error> {
        self.cancel();
        self.require_memory()?;
        if let Phase::Torn = self.phase {
            return Err(Error::NeedsReset);
        }
        self.check_buffers(inputs, outputs)?;
        self.copy_inputs(inputs)?;
        if let Some(slider) = self.slider {
            let (program, variables) = (self.parts.image.program(), &mut self.parts.variables);
            (slider.begin)(&program, bytes_of(variables), self.inputs_set & 1 == 1);
        }
        let cursor = Cursor::new(self.code.engine, self.slider, self.parts.image.header.loop_limit);
        (self.phase, self.inputs_set) = (Phase::Running(cursor), 0);
        Ok(())
    }

    pub(crate) fn forget_results(&mut self) {
        self.cancel();
        if let Phase::Finished = self.phase {
            self.phase = Phase::Idle;
        }
    }

    pub(crate) fn require_memory(&self) -> Result<(), Error> {
        if let Phase::Released = self.phase {
            return Err(Error::Released);
        }
        let mut needs =
            self.parts.image.header.activations.iter().map(|&bytes| bytes as usize).enumerate();
        match needs.find(|&(memory, needed)| self.parts.activations.bytes(memory).len() < needed) {
            Some((memory, needed)) => Err(Error::NoActivations { memory, needed }),
            None => Ok(()),
        }
    }
}

/// For `release(..)?`. What the arena refused stays in use.
impl<B> From<Interpreter<'_, '_, B>> for Error {
    fn from(_refused: Interpreter<'_, '_, B>) -> Self {
        Self::NotReleased
    }
}

impl<B> fmt::Debug for Interpreter<'_, '_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interpreter")
            .field("needs", &self.needs())
            .field("phase", &self.phase)
            .finish_non_exhaustive()
    }
}
