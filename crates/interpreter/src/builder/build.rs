//! The ways to load a model, or to learn what loading would take.

use arenite_arena::Arena;
use arenite_kernels::{Backend, Fault};
use bytemuck::Zeroable;

use super::Builder;
use super::parts::Parts;
use crate::compile::{Catalog, Job, Rooms, Survey};
use crate::execute::Kernels;
use crate::interpreter::{Image, Linked, Phase};
use crate::load::{self, Loader, Site};
use crate::operators::{Allowance, KernelNeeds, Lower, Task, registry};
use crate::program::stored::{self, Stored};
use crate::program::{Header, LOOKUP_BYTES};
use crate::{Builtin, Error, Interpreter, Needs, OperatorSet, Problem};

impl<B: Backend, S: OperatorSet> Catalog for Builder<'_, '_, B, S> {
    fn lowering(&self, builtin: Builtin) -> Option<Lower> {
        registry::lowering::<S>(builtin)
    }

    fn needs(
        &self,
        kernel: u8,
        params: &[u8],
        allowance: Allowance,
    ) -> Option<Result<KernelNeeds, u32>> {
        registry::needs::<S, B>(&self.backend, kernel, params, allowance)
    }
}

impl<B: Backend, S: OperatorSet> Kernels for Builder<'_, '_, B, S> {
    fn perform(&self, kernel: u8, params: &[u8], task: Task<'_, '_>) -> Option<Result<(), Fault>> {
        registry::perform::<S, B>(&self.backend, kernel, params, task)
    }

    fn look_up(&self, table: &[u8; LOOKUP_BYTES], bytes: &mut [u8]) {
        self.backend.lookup(table, bytes);
    }
}

impl<'model, B: Backend, S: OperatorSet> Builder<'model, '_, B, S> {
    /// Loads the model. Unless it is prepared, compiling borrows the room of the activations.
    ///
    /// # Errors
    /// If the model is unsupported or does not fit, or an option cannot be kept. The arena is then
    /// as it was.
    #[inline(always)]
    pub fn build<'buf>(
        self,
        mut arena: &mut dyn Arena<'buf>,
    ) -> Result<Interpreter<'model, 'buf, B>, Error> {
        self.load(|builder, parts| builder.fill(parts, &mut arena, true))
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
        self.load(|builder, parts| builder.fill(parts, &mut (planning, arena), false))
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
        self.load(|builder, parts| builder.fill_prepared(parts, arena))
    }

    /// Calls `report` with everything that keeps the model from loading, as far as that shows
    /// without memory: all unsupported operators, but not a tensor that is read too early.
    pub fn problems(&self, mut report: impl FnMut(Problem)) {
        self.job(false).dry_run(&mut report);
    }

    /// The most bytes that loading holds for a moment; 0 for a prepared model. It takes no memory.
    ///
    /// # Errors
    /// If the model is unsupported.
    pub fn load_bytes(&self) -> Result<usize, Error> {
        if self.usable_program()?.is_some() {
            return Ok(0);
        }
        Ok(usize::try_from(self.job(false).survey()?.load_bytes()).unwrap_or(usize::MAX))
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
        if let Some(stored) = self.usable_program()? {
            return Ok(Needs::of(&stored.header));
        }
        let job = self.job(false);
        let (survey, (rooms, goal)) = (job.survey()?, load::rooms(arena, &self.options)?);
        let borrowed = load::load_memory(arena, &self.options, &survey);
        let loader = Loader {
            job: &job,
            survey: &survey,
            rooms: &rooms,
            goal,
            borrowed: borrowed.ok(),
            is_target: false,
        };
        let mut header = Header::zeroed();
        let header = loader.run(&mut workspace, &mut header, None).map(|()| header);
        // With a workspace, "at least" can become the exact size.
        match (header, borrowed) {
            (
                Err(Error::TooSmall { memory, needed, available }),
                Err(Error::TooSmallToLoad { memory: same, needed: load, .. }),
            ) if memory == same => {
                Err(Error::TooSmall { memory, needed: needed.max(load), available })
            }
            (Ok(_), Err(Error::TooSmallToLoad { memory, needed, available })) => {
                Err(Error::TooSmall { memory, needed, available })
            }
            (header, borrowed) => header.and_then(|header| borrowed.map(|_| Needs::of(&header))),
        }
    }

    /// Compiles the model for `arena`, which is only looked at, into a program that can be stored.
    /// `room` is asked once for a buffer of the program's length. `arenite-prepare` wraps this.
    ///
    /// # Errors
    /// As [`build`](Self::build).
    #[doc(hidden)]
    pub fn write_program<'out>(
        &self,
        arena: &dyn Arena<'_>,
        mut workspace: &mut dyn Arena<'_>,
        room: impl FnOnce(usize) -> &'out mut [u8],
    ) -> Result<Needs, Error> {
        let job = self.job(true);
        let (survey, (rooms, goal)) = (job.survey()?, load::rooms(arena, &self.options)?);
        let loader = Loader {
            job: &job,
            survey: &survey,
            rooms: &rooms,
            goal,
            borrowed: None,
            is_target: false,
        };
        let mut image = Parts::new(self.model).image;
        let compiled = loader.run(&mut workspace, &mut image.header, Some(&mut image.tables));
        let written = compiled.and_then(|()| {
            let header = image.header;
            image.complete(workspace, self, false)?;
            let out = room(usize::try_from(stored::length(&header)).unwrap_or(usize::MAX));
            stored::write(
                (self.model, &self.options, &self.backend),
                &header,
                |table| image.table(table),
                out,
            );
            Ok(Needs::of(&header))
        });
        image.tables.iter_mut().rev().for_each(|table| _ = load::release(workspace, table));
        written
    }

    fn job(&self, stored: bool) -> Job<'_> {
        let custom_operators = self.extensions.custom_operators;
        Job { model: self.model, options: &self.options, custom_operators, catalog: self, stored }
    }

    fn open(&self) -> Result<Stored<'model>, Error> {
        stored::open(
            self.model,
            &self.options,
            (self.backend.name(), self.backend.revision().into()),
        )
    }

    /// The stored program, or `None` if the model is to be compiled.
    fn usable_program(&self) -> Result<Option<Stored<'model>>, Error> {
        match self.open() {
            Err(Error::NotPrepared) => Ok(None),
            Err(Error::Stale(_)) if self.options.recompiles => Ok(None),
            opened => opened.map(Some),
        }
    }

    /// The frames of loading hold the parts once, and the interpreter is put together last.
    #[inline(always)]
    fn load<'buf>(
        self,
        fill: impl FnOnce(&Self, &mut Parts<'model, 'buf>) -> Result<(), Error>,
    ) -> Result<Interpreter<'model, 'buf, B>, Error> {
        let mut parts = Parts::new(self.model);
        fill(&self, &mut parts)?;
        Ok(Interpreter {
            parts,
            kernels: Linked { backend: self.backend, perform: registry::perform::<S, B> },
            extensions: self.extensions,
            phase: Phase::Idle,
            inputs_set: 0,
        })
    }

    #[inline(never)]
    fn fill<'buf>(
        &self,
        parts: &mut Parts<'model, 'buf>,
        site: &mut dyn Site<'_, 'buf>,
        borrows: bool,
    ) -> Result<(), Error> {
        match self.fill_prepared(parts, site.home()) {
            Err(Error::NotPrepared) => {}
            Err(Error::Stale(_)) if self.options.recompiles && !parts.is_stored() => {}
            outcome => return outcome,
        }
        self.compile(site, borrows, &mut parts.image)
            .and_then(|()| parts.image.complete(site.home(), self, true))
            .and_then(|()| parts.furnish(site.home(), &self.extensions, self.options.detached))
            .inspect_err(|_| _ = parts.give_back(site.home()))
    }

    #[inline(always)]
    fn compile<'buf>(
        &self,
        site: &mut dyn Site<'_, 'buf>,
        borrows: bool,
        image: &mut Image<'_, 'buf>,
    ) -> Result<(), Error> {
        let (job, mut survey, mut rooms) = (self.job(false), Survey::default(), Rooms::default());
        job.survey_into(&mut survey)?;
        let goal = load::fill_rooms(site.home(), &self.options, &mut rooms)?;
        let borrowed =
            borrows.then(|| load::load_memory(site.home(), &self.options, &survey)).transpose()?;
        let loader =
            Loader { job: &job, survey: &survey, rooms: &rooms, goal, borrowed, is_target: true };
        loader.run(site, &mut image.header, Some(&mut image.tables))
    }

    #[inline(always)]
    fn fill_prepared<'buf>(
        &self,
        parts: &mut Parts<'model, 'buf>,
        arena: &mut dyn Arena<'buf>,
    ) -> Result<(), Error> {
        let backend = (self.backend.name(), self.backend.revision().into());
        parts.open(arena, &self.options, backend, (self, &self.extensions))
    }
}
