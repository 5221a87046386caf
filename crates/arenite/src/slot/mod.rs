//! A place for a model that is replaced while the firmware runs.

mod tenant;

use core::fmt;

use arenite_arena::Arena;
use arenite_interpreter::{
    Builder, Element, Error, Inference, Input, Interpreter, OperatorSet, Output, SendInference,
};
use arenite_kernels::{Backend, Portable};

use self::tenant::Tenant;

/// Owns an arena, a buffer for a model's file, and the model that is loaded from the two.
///
/// Whatever ends a model's life releases it first, so no number of replacements uses up the arena.
///
/// ```
/// use arenite::{Error, Interpreter, Model, Single, Slot};
///
/// struct Detector<'buf> {
///     slot: Slot<'buf, Single<'buf>>,
/// }
///
/// impl Detector<'_> {
///     fn update(&mut self, download: &[u8]) -> Result<(), Error> {
///         self.slot.file_mut()[..download.len()].copy_from_slice(download);
///         self.slot.load(|file| Ok(Interpreter::builder(Model::new(&file[..download.len()])?)))
///     }
/// }
///
/// let (mut file, mut memory) = ([0u8; 32_768], [0u8; 16_384]);
/// let mut detector = Detector { slot: Slot::new(&mut file, Single::new(&mut memory)) };
/// for _ in 0..10 {
///     detector.update(include_bytes!("../../shapes.tflite"))?;
///     detector.slot.run(&[0i8; 48 * 48], &mut [0i8; 5])?;
/// }
/// # Ok::<(), Error>(())
/// ```
///
/// What it tells of its model can be used until the file changes:
///
/// ```
/// # fn f<'buf>(mut slot: arenite::Slot<'buf, arenite::Single<'buf>>) {
/// let model = slot.interpreter().unwrap().model();
/// model.description();
/// slot.file_mut();
/// # }
/// ```
///
/// ```compile_fail,E0502
/// # fn f<'buf>(mut slot: arenite::Slot<'buf, arenite::Single<'buf>>) {
/// let model = slot.interpreter().unwrap().model();
/// slot.file_mut();
/// model.description();
/// # }
/// ```
pub struct Slot<'buf, A: Arena<'buf>, B = Portable> {
    tenant: Tenant<'buf, B>,
    arena: A,
}

impl<'buf, A: Arena<'buf>, B> Slot<'buf, A, B> {
    /// An empty slot. For models that lie elsewhere for good, `file` may be `&mut []`.
    pub fn new(file: &'buf mut [u8], arena: A) -> Self {
        Self { tenant: Tenant::new(file), arena }
    }

    /// The arena.
    pub fn arena(&self) -> &A {
        &self.arena
    }

    /// The file buffer.
    pub fn file(&self) -> &[u8] {
        self.tenant.file()
    }

    /// Unloads the model, and gives the file buffer to write the next one into.
    pub fn file_mut(&mut self) -> &mut [u8] {
        self.unload();
        self.tenant.file_mut()
    }

    /// Unloads the model, takes another file buffer, and returns the one that it had.
    ///
    /// With two buffers, the old model runs while the new one arrives, and is still there to be
    /// loaded again if the new one is refused.
    pub fn swap_file(&mut self, file: &'buf mut [u8]) -> &'buf mut [u8] {
        self.unload();
        self.tenant.swap_file(file)
    }

    /// Gives the model's memory back to the arena, if there is a model.
    pub fn unload(&mut self) {
        let arena = &mut self.arena;
        // The model's blocks are the newest. An arena that refuses those can only be left short.
        self.tenant.with(|_, loaded| {
            if let Some(interpreter) = loaded.take() {
                let _refused = interpreter.release(arena);
            }
        });
    }

    /// The loaded model, for its outputs and all that it tells of itself.
    ///
    /// # Errors
    /// If there is none.
    pub fn interpreter(&self) -> Result<&Interpreter<'_, 'buf, B>, Error> {
        self.tenant.get().ok_or(Error::EmptySlot)
    }
}

impl<'buf, A: Arena<'buf>, B: Backend> Slot<'buf, A, B> {
    /// Unloads the model, and [`build`](Builder::build)s the one that `choose` makes of the file
    /// buffer. A model, custom operators or a stager from elsewhere must be `'static`.
    ///
    /// # Errors
    /// Those of `choose` and of `build`. The slot is then empty.
    pub fn load<'options, S: OperatorSet>(
        &mut self,
        choose: impl for<'file> FnOnce(&'file [u8]) -> Result<Builder<'file, 'options, B, S>, Error>,
    ) -> Result<(), Error> {
        self.unload();
        let arena = &mut self.arena;
        self.tenant.with(|file, loaded| choose(file)?.build_into(loaded, arena).map(drop))
    }

    /// The same with [`build_prepared`](Builder::build_prepared), which links no compiler.
    ///
    /// # Errors
    /// Those of `choose` and of `build_prepared`. The slot is then empty.
    pub fn load_prepared<'options, S: OperatorSet>(
        &mut self,
        choose: impl for<'file> FnOnce(&'file [u8]) -> Result<Builder<'file, 'options, B, S>, Error>,
    ) -> Result<(), Error> {
        self.unload();
        let arena = &mut self.arena;
        self.tenant.with(|file, loaded| choose(file)?.build_prepared_into(loaded, arena).map(drop))
    }

    /// As [`Interpreter::run`].
    ///
    /// # Errors
    /// The same, or if the slot is empty.
    pub fn run<I: Element, O: Element>(
        &mut self,
        input: &[I],
        output: &mut [O],
    ) -> Result<(), Error> {
        self.loaded()?.run(input, output)
    }

    /// As [`Interpreter::input_mut`].
    ///
    /// # Errors
    /// The same, or if the slot is empty.
    pub fn input_mut<T: Element>(&mut self, index: usize) -> Result<&mut [T], Error> {
        self.loaded()?.input_mut(index)
    }

    /// As [`Interpreter::input_bytes_mut`].
    ///
    /// # Errors
    /// The same, or if the slot is empty.
    pub fn input_bytes_mut(&mut self, index: usize) -> Result<&mut [u8], Error> {
        self.loaded()?.input_bytes_mut(index)
    }

    /// As [`Interpreter::slide`].
    ///
    /// # Errors
    /// The same, or if the slot is empty.
    pub fn slide(&mut self, values: Input<'_>) -> Result<(), Error> {
        self.loaded()?.slide(values)
    }

    /// As [`Interpreter::invoke`].
    ///
    /// # Errors
    /// The same, or if the slot is empty.
    pub fn invoke(&mut self) -> Result<(), Error> {
        self.loaded()?.invoke()
    }

    /// As [`Interpreter::start`].
    ///
    /// # Errors
    /// The same, or if the slot is empty.
    pub fn start<'i, 'o>(
        &'i mut self,
        inputs: &'i [Input<'i>],
        outputs: &'i mut [Output<'o>],
    ) -> Result<Inference<'i, 'o, 'i, 'buf, B>, Error> {
        self.loaded()?.start(inputs, outputs)
    }

    /// As [`Interpreter::start_send`].
    ///
    /// # Errors
    /// The same, or if the slot is empty.
    pub fn start_send<'i, 'o>(
        &'i mut self,
        inputs: &'i [Input<'i>],
        outputs: &'i mut [Output<'o>],
    ) -> Result<SendInference<'i, 'o, 'i, 'buf, B>, Error> {
        self.loaded()?.start_send(inputs, outputs)
    }

    /// As [`Interpreter::resume`].
    ///
    /// # Errors
    /// The same, or if the slot is empty.
    pub fn resume<'i, 'o>(
        &'i mut self,
        inputs: &'i [Input<'i>],
        outputs: &'i mut [Output<'o>],
    ) -> Result<Inference<'i, 'o, 'i, 'buf, B>, Error> {
        self.loaded()?.resume(inputs, outputs)
    }

    /// As [`Interpreter::reset`]. An empty slot stays as it is.
    pub fn reset(&mut self) {
        _ = self.loaded().map(Interpreter::reset);
    }

    #[expect(unsafe_code, reason = "the promise is this module's to keep")]
    fn loaded(&mut self) -> Result<&mut Interpreter<'_, 'buf, B>, Error> {
        // SAFETY: the methods above only run it, and an inference never gives its interpreter away.
        unsafe { self.tenant.get_mut() }.ok_or(Error::EmptySlot)
    }
}

/// An arena that was only lent to the slot has all its bytes back afterwards.
impl<'buf, A: Arena<'buf>, B> Drop for Slot<'buf, A, B> {
    fn drop(&mut self) {
        self.unload();
    }
}

impl<'buf, A: Arena<'buf> + fmt::Debug, B> fmt::Debug for Slot<'buf, A, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut f = f.debug_struct("Slot");
        f.field("arena", &self.arena).field("interpreter", &self.tenant.get()).finish()
    }
}
