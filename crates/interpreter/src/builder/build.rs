//! The ways to load a model.

use arenite_arena::Arena;
use arenite_kernels::Backend;

use super::Builder;
use crate::compile::{Job, SlidePass};
use crate::execute::Linked;
use crate::load::{Setting, Site};
use crate::operators::Operators;
use crate::options::Options;
use crate::{Error, Interpreter, OperatorSet};

impl<'model, B: Backend, S: OperatorSet> Builder<'model, '_, B, S> {
    /// Loads the model. Unless it is prepared, compiling borrows the room of the activations.
    ///
    /// # Errors
    /// If the model is unsupported or does not fit, or an option cannot be kept. The arena is then
    /// as it was.
    #[inline(always)]
    pub fn build<'buf>(
        self,
        arena: &mut dyn Arena<'buf>,
    ) -> Result<Interpreter<'model, 'buf, B>, Error> {
        by_value(|slot| self.build_into(slot, arena).map(drop))
    }

    /// The same, but compiling works in `planning`, which has all its bytes back afterwards and
    /// needs at most [`load_bytes`](Self::load_bytes).
    ///
    /// # Errors
    /// As [`build`](Self::build).
    #[inline(always)]
    pub fn build_with_planning<'buf>(
        self,
        arena: &mut dyn Arena<'buf>,
        planning: &mut dyn Arena<'_>,
    ) -> Result<Interpreter<'model, 'buf, B>, Error> {
        by_value(|slot| self.build_with_planning_into(slot, arena, planning).map(drop))
    }

    /// Loads a prepared model. Firmware that loads in no other way links no compiler.
    ///
    /// # Errors
    /// If the model is not prepared, its program is stale or damaged, an option conflicts with it,
    /// or it does not fit. The arena is then as it was.
    #[inline(always)]
    pub fn build_prepared<'buf>(
        self,
        arena: &mut dyn Arena<'buf>,
    ) -> Result<Interpreter<'model, 'buf, B>, Error> {
        by_value(|slot| self.build_prepared_into(slot, arena).map(drop))
    }

    /// As [`build`](Self::build), but the interpreter is made where it stays, such as in a `static`.
    /// Returning one by value takes about a kilobyte more stack.
    ///
    /// # Errors
    /// As [`build`](Self::build), or if `slot` is not empty. It is then as it was.
    #[inline(always)]
    pub fn build_into<'slot, 'buf>(
        self,
        slot: &'slot mut Option<Interpreter<'model, 'buf, B>>,
        mut arena: &mut dyn Arena<'buf>,
    ) -> Result<&'slot mut Interpreter<'model, 'buf, B>, Error> {
        let slide = self.slide;
        self.load(slot, |loaded, options| {
            Self::fill(loaded, options, slide, &mut arena, Setting::InArena)
        })
    }

    /// The same for [`build_with_planning`](Self::build_with_planning).
    ///
    /// # Errors
    /// As [`build_into`](Self::build_into).
    #[inline(always)]
    pub fn build_with_planning_into<'slot, 'buf>(
        self,
        slot: &'slot mut Option<Interpreter<'model, 'buf, B>>,
        arena: &mut dyn Arena<'buf>,
        planning: &mut dyn Arena<'_>,
    ) -> Result<&'slot mut Interpreter<'model, 'buf, B>, Error> {
        let slide = self.slide;
        self.load(slot, |loaded, options| {
            Self::fill(loaded, options, slide, &mut (planning, arena), Setting::WithPlanning)
        })
    }

    /// The same for [`build_prepared`](Self::build_prepared).
    ///
    /// # Errors
    /// As [`build_prepared`](Self::build_prepared), or if `slot` is not empty. It is then as it was.
    #[inline(always)]
    pub fn build_prepared_into<'slot, 'buf>(
        self,
        slot: &'slot mut Option<Interpreter<'model, 'buf, B>>,
        arena: &mut dyn Arena<'buf>,
    ) -> Result<&'slot mut Interpreter<'model, 'buf, B>, Error> {
        self.load(slot, |loaded, options| loaded.parts.open(arena, options, &loaded.code))
    }

    #[inline(always)]
    fn load<'slot, 'buf>(
        self,
        slot: &'slot mut Option<Interpreter<'model, 'buf, B>>,
        fill: impl FnOnce(&mut Interpreter<'model, 'buf, B>, &Options<'_>) -> Result<(), Error>,
    ) -> Result<&'slot mut Interpreter<'model, 'buf, B>, Error> {
        if slot.is_some() {
            return Err(Error::Occupied);
        }
        let code = Linked::new::<S>(self.backend, self.extensions);
        let interpreter = Interpreter::unloaded(slot, &self.model, code);
        fill(interpreter, &self.options).inspect_err(|_| *slot = None)?;
        slot.as_mut().ok_or(LOST)
    }

    #[inline(always)]
    fn fill<'buf>(
        Interpreter { parts, code, .. }: &mut Interpreter<'model, 'buf, B>,
        options: &Options<'_>,
        slide: Option<SlidePass>,
        site: &mut dyn Site<'_, 'buf>,
        setting: Setting,
    ) -> Result<(), Error> {
        let catalog = &Operators::<B, S>::new(&code.backend);
        let (model, custom_operators) = (parts.image.model, code.extensions.custom_operators);
        let job =
            Job { model, options, custom_operators, kernels: catalog, is_stored: false, slide };
        parts.open_or_compile(site, setting, &job, catalog, code)
    }
}

const LOST: Error = Error::Internal("an interpreter left its slot");

#[inline(always)]
fn by_value<T>(load: impl FnOnce(&mut Option<T>) -> Result<(), Error>) -> Result<T, Error> {
    let mut slot = None;
    load(&mut slot)?;
    slot.ok_or(LOST)
}
