//! What loading a model would take, learnt without loading it.

use arenite_arena::Arena;
use arenite_kernels::Backend;
use bytemuck::Zeroable;

use super::Builder;
use crate::compile::{Compiler, Job, KernelSet};
use crate::load::{Loader, Product, Setting, stored};
use crate::operators::Operators;
use crate::program::Header;
use crate::{Error, Needs, OperatorSet, Problem};

impl<B: Backend, S: OperatorSet> Builder<'_, '_, B, S> {
    /// Calls `report` with everything that keeps the model from loading, as far as that shows
    /// without memory: all unsupported operators, but not a tensor that is read too early.
    pub fn problems(&self, mut report: impl FnMut(Problem)) {
        let catalog = &self.catalog();
        Compiler::new(&self.job(catalog, false), catalog).problems(&mut report);
    }

    /// Bytes that are enough for loading to work in; 0 for a prepared model. It takes no memory,
    /// and so is an upper limit. [`Needs::load`] has the exact size.
    ///
    /// # Errors
    /// If the model is unsupported.
    pub fn load_bytes(&self) -> Result<usize, Error> {
        if self.stored_needs()?.is_some() {
            return Ok(0);
        }
        let catalog = &self.catalog();
        let job = self.job(catalog, false);
        let mut compiler = Compiler::new(&job, catalog);
        compiler.survey()?;
        Ok(usize::try_from(compiler.most_footprint().with_program).unwrap_or(usize::MAX))
    }

    /// The exact needs of the schedule that [`build`](Self::build) would choose in `arena`, which
    /// is only looked at. `workspace` needs [`load_bytes`](Self::load_bytes), and gets them back.
    ///
    /// # Errors
    /// As [`build`](Self::build). For a prepared model, the arena is not checked.
    pub fn needs(
        &self,
        arena: &dyn Arena<'_>,
        mut workspace: &mut dyn Arena<'_>,
    ) -> Result<Needs, Error> {
        if let Some(needs) = self.stored_needs()? {
            return Ok(needs);
        }
        let catalog = &self.catalog();
        let job = self.job(catalog, false);
        let mut loader = Loader::new(&job, catalog, Setting::Apart);
        loader.survey(arena)?;
        let mut header = Header::zeroed();
        let compiled = loader.run(&mut workspace, &mut header, Product::Nothing);
        // With a workspace, "at least" can become the exact size.
        match (compiled, loader.load_memory()) {
            (
                Err(Error::TooSmall { memory, needed, available }),
                Err(Error::TooSmallToLoad { memory: same, needed: load, .. }),
            ) if memory == same => {
                Err(Error::TooSmall { memory, needed: needed.max(load), available })
            }
            (Ok(()), Err(Error::TooSmallToLoad { memory, needed, available })) => {
                Err(Error::TooSmall { memory, needed, available })
            }
            (compiled, borrowed) => compiled.and(borrowed).map(|(memory, bytes)| {
                header.set_load(Some(memory), bytes);
                Needs::of(&header)
            }),
        }
    }

    pub(crate) fn catalog(&self) -> Operators<'_, B, S> {
        Operators::new(&self.backend)
    }

    pub(crate) fn job<'a>(&'a self, kernels: &'a dyn KernelSet, is_stored: bool) -> Job<'a> {
        let custom_operators = self.extensions.custom_operators;
        let Self { model, ref options, slide, .. } = *self;
        Job { model, options, custom_operators, kernels, is_stored, slide }
    }

    /// The needs of the stored program, or `None` if the model is to be compiled.
    fn stored_needs(&self) -> Result<Option<Needs>, Error> {
        let mut header = Header::zeroed();
        let backend = (self.backend.name(), self.backend.revision().into());
        match stored::open(&self.model, &self.options, backend, &mut header) {
            Err(Error::NotPrepared) => Ok(None),
            Err(Error::Stale(_)) if self.options.recompiles => Ok(None),
            opened => opened.map(|_| Some(Needs::of(&header))),
        }
    }
}
