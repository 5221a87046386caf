//! An inference that may move to another thread.

use core::fmt;

use arenite_kernels::Backend;

use crate::{Error, Inference, Input, Interpreter, Observer, Output, Progress};

impl<'model, 'buf, B: Backend> Interpreter<'model, 'buf, B> {
    /// As [`start`](Self::start), for a task that has to be `Send`.
    ///
    /// # Errors
    /// As `start`.
    pub fn start_send<'i, 'o>(
        &'i mut self,
        inputs: &'i [Input<'i>],
        outputs: &'i mut [Output<'o>],
    ) -> Result<SendInference<'i, 'o, 'model, 'buf, B>, Error> {
        self.start(inputs, outputs).map(SendInference::new)
    }

    /// As [`resume`](Self::resume), for a task that has to be `Send`.
    ///
    /// # Errors
    /// As `resume`.
    pub fn resume_send<'i, 'o>(
        &'i mut self,
        inputs: &'i [Input<'i>],
        outputs: &'i mut [Output<'o>],
    ) -> Result<SendInference<'i, 'o, 'model, 'buf, B>, Error> {
        self.resume(inputs, outputs).map(SendInference::new)
    }
}

/// An [`Inference`] that takes only observers which are `Send`, and so is `Send` itself.
///
/// ```
/// use arenite_interpreter::{Error, Input, Interpreter, Output, Progress};
/// # async fn yield_now() {}
///
/// fn classify(
///     model: &mut Interpreter<'_, '_>,
///     image: &[i8],
/// ) -> impl Future<Output = Result<[i8; 5], Error>> + Send {
///     async move {
///         let mut scores = [0; 5];
///         let (inputs, mut outputs) = ([Input::new(image)], [Output::new(&mut scores)]);
///         let mut inference = model.start_send(&inputs, &mut outputs)?;
///         while inference.step(10_000)? != Progress::Done {
///             yield_now().await;
///         }
///         Ok(scores)
///     }
/// }
/// ```
#[must_use = "an inference does nothing until it is stepped or finished"]
pub struct SendInference<'i, 'o, 'model, 'buf, B> {
    interpreter: &'i mut Interpreter<'model, 'buf, B>,
    inputs: &'i [Input<'i>],
    outputs: &'i mut [Output<'o>],
    observer: Option<&'i mut (dyn Observer + Send)>,
}

impl<'i, 'o, 'model, 'buf, B: Backend> SendInference<'i, 'o, 'model, 'buf, B> {
    fn new(unobserved: Inference<'i, 'o, 'model, 'buf, B>) -> Self {
        let Inference { interpreter, inputs, outputs, observer: _ } = unobserved;
        Self { interpreter, inputs, outputs, observer: None }
    }

    /// The same inference with all its methods, for use between two `.await`s.
    pub fn as_inference(&mut self) -> Inference<'_, 'o, 'model, 'buf, B> {
        let Self { interpreter, inputs, outputs, observer } = self;
        let observer = observer.as_deref_mut().map(|observer| observer as &mut dyn Observer);
        Inference { interpreter, inputs, outputs, observer }
    }

    /// As [`Inference::observed_by`].
    pub fn observed_by(self, observer: &'i mut (dyn Observer + Send)) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// As [`Inference::step`].
    ///
    /// # Errors
    /// The same.
    pub fn step(&mut self, multiply_adds: u64) -> Result<Progress, Error> {
        self.as_inference().step(multiply_adds)
    }

    /// As [`Inference::push_row`].
    ///
    /// # Errors
    /// The same.
    pub fn push_row(&mut self, input: usize, row: Input<'_>) -> Result<(), Error> {
        self.as_inference().push_row(input, row)
    }

    /// As [`Inference::finish`].
    ///
    /// # Errors
    /// The same.
    pub fn finish(mut self) -> Result<(), Error> {
        self.as_inference().finish()
    }

    /// As [`Interpreter::cancel`].
    pub fn cancel(self) {
        self.interpreter.cancel();
    }
}

impl<B> fmt::Debug for SendInference<'_, '_, '_, '_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut f = f.debug_struct("SendInference");
        f.field("interpreter", &self.interpreter).finish_non_exhaustive()
    }
}
