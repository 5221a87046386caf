//! Pushing a stream through a sliding input.

use crate::blocks::bytes_of;
use crate::execute::Slider;
use crate::interpreter::Phase;
use crate::{Error, Input, Interpreter};

impl<B> Interpreter<'_, '_, B> {
    /// Appends `values` to the window of a [sliding](crate::Builder::slide) input, and drops as many
    /// of its oldest. The next inference then needs no buffer for that input.
    ///
    /// Any number will do, in any parts. An inference reuses rows of the last one if exactly one hop
    /// has been pushed between them. Otherwise, as for the first window, it computes everything.
    ///
    /// # Errors
    /// If input 0 does not slide, the values have another type, or the model needs a
    /// [`reset`](Self::reset). An inference that is in progress has to finish first.
    pub fn slide(&mut self, values: Input<'_>) -> Result<(), Error> {
        let program = self.parts.image.program();
        program.slide().ok_or(Error::NotSliding)?;
        let (info, bytes) = (self.input_info(0)?, values.data());
        let width = info.element_type().bits().div_ceil(8).max(1);
        info.check(values.element, bytes.len(), bytes.len().next_multiple_of(width))?;
        match self.phase {
            Phase::Running(_) => return Err(Error::StillRunning),
            Phase::Torn => return Err(Error::NeedsReset),
            Phase::Released => return Err(Error::Released),
            Phase::Idle | Phase::Finished => {}
        }
        self.slider = Some(Slider::LINKED);
        let pushed = Slider::push(&program, bytes_of(&mut self.parts.variables), bytes);
        pushed.ok_or(Error::Damaged("its sliding input lies outside its memory"))
    }
}
