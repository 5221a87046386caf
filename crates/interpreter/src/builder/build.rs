//! The ways to load a model, or to learn what loading would take.

use arenite_arena::Arena;
use arenite_kernels::{Backend, Fault};
use bytemuck::Zeroable;

use super::Builder;
use crate::compile::{Catalog, Job};
use crate::execute::Kernels;
use crate::interpreter::{Image, Linked, Phase};
use crate::load::{self, Loader, Site, allocate_table, bytes_of};
use crate::operators::custom::Custom;
use crate::operators::{Allowance, Kernel, KernelNeeds, Lower, Task, registry};
use crate::program::stored::{self, Stored};
use crate::program::{Header, LOOKUP_BYTES, Port, Role, Table, control, verify};
use crate::{Activations, Builtin, Error, Interpreter, Needs, OperatorSet, Problem, Stale};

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
    pub fn build<'buf>(
        self,
        mut arena: &mut dyn Arena<'buf>,
    ) -> Result<Interpreter<'model, 'buf, B>, Error> {
        self.load(&mut arena, true)
    }

    /// The same, but compiling works in `planning`, which has all its bytes back afterwards and
    /// needs at most [`load_bytes`](Self::load_bytes).
    ///
    /// # Errors
    /// As [`build`](Self::build).
    pub fn build_with_planning<'buf>(
        self,
        arena: &mut dyn Arena<'buf>,
        planning: &mut dyn Arena<'_>,
    ) -> Result<Interpreter<'model, 'buf, B>, Error> {
        self.load(&mut (planning, arena), false)
    }

    /// Loads a prepared model. Firmware that loads in no other way links no compiler.
    ///
    /// # Errors
    /// If the model is not prepared, its program is stale or damaged, an option conflicts with it,
    /// or it does not fit. The arena is then as it was.
    pub fn build_prepared<'buf>(
        self,
        arena: &mut dyn Arena<'buf>,
    ) -> Result<Interpreter<'model, 'buf, B>, Error> {
        let stored = self.open()?;
        self.load_stored(stored, arena)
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
        let header = loader.run(&mut workspace, None);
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
        let mut tables = Default::default();
        let header = loader.run(&mut workspace, Some(&mut tables));
        let mut image =
            Image { header: header.unwrap_or(Header::zeroed()), tables, ..self.blank_image() };
        let written = header.and_then(|header| {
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

    fn blank_image<'buf>(&self) -> Image<'model, 'buf> {
        let (model, tables) = (self.model, Default::default());
        Image { model, header: Header::zeroed(), original: model.bytes(), stored: &[], tables }
    }

    #[inline]
    fn load<'buf>(
        self,
        site: &mut dyn Site<'_, 'buf>,
        borrows: bool,
    ) -> Result<Interpreter<'model, 'buf, B>, Error> {
        if let Some(stored) = self.usable_program()? {
            return self.load_stored(stored, site.home());
        }
        let mut image = self.blank_image();
        let compiled = self.compile(site, borrows, &mut image);
        self.assemble(image, site.home(), |interpreter, arena| {
            compiled?;
            interpreter.image.complete(arena, &interpreter.kernels, true)
        })
    }

    #[inline(never)]
    fn compile<'buf>(
        &self,
        site: &mut dyn Site<'_, 'buf>,
        borrows: bool,
        image: &mut Image<'_, 'buf>,
    ) -> Result<(), Error> {
        let job = self.job(false);
        let (survey, (rooms, goal)) = (job.survey()?, load::rooms(site.home(), &self.options)?);
        let borrowed =
            borrows.then(|| load::load_memory(site.home(), &self.options, &survey)).transpose()?;
        let loader =
            Loader { job: &job, survey: &survey, rooms: &rooms, goal, borrowed, is_target: true };
        image.header = loader.run(site, Some(&mut image.tables))?;
        Ok(())
    }

    #[inline]
    fn load_stored<'buf>(
        self,
        stored: Stored<'model>,
        arena: &mut dyn Arena<'buf>,
    ) -> Result<Interpreter<'model, 'buf, B>, Error> {
        let fits = load::require_room(arena, &self.options, &Needs::of(&stored.header));
        let image = Image {
            header: stored.header,
            original: stored.original,
            stored: stored.tables,
            ..self.blank_image()
        };
        self.assemble(image, arena, |interpreter, _| interpreter.check_stored().and(fits))
    }

    /// Adds the variables and the activations once `check` passes, or gives everything back.
    #[inline]
    fn assemble<'buf>(
        self,
        image: Image<'model, 'buf>,
        arena: &mut dyn Arena<'buf>,
        check: impl FnOnce(&mut Interpreter<'model, 'buf, B>, &mut dyn Arena<'buf>) -> Result<(), Error>,
    ) -> Result<Interpreter<'model, 'buf, B>, Error> {
        let mut interpreter = Interpreter {
            image,
            variables: None,
            activations: Activations::default(),
            kernels: Linked { backend: self.backend, perform: registry::perform::<S, B> },
            extensions: self.extensions,
            loop_limit: self.loop_limit,
            phase: Phase::Idle,
            inputs_set: 0,
        };
        match check(&mut interpreter, arena)
            .and_then(|()| interpreter.furnish(arena, self.options.detached))
        {
            Ok(()) => Ok(interpreter),
            Err(error) => {
                interpreter.give_back(arena);
                Err(error)
            }
        }
    }
}

impl<'buf> Image<'_, 'buf> {
    /// Verifies a program that has just been compiled, and makes its derived data.
    fn complete(
        &mut self,
        arena: &mut dyn Arena<'buf>,
        kernels: &dyn Kernels,
        at_home: bool,
    ) -> Result<(), Error> {
        verify(&self.program(), self.original.len()).map_err(Error::Internal)?;
        let mut derived = allocate_table(arena, &self.header, Table::Derived, at_home)?;
        let made = self.program().derive_into(bytes_of(&mut derived), self.original, kernels);
        self.tables[Table::Derived as usize] = derived;
        made
    }
}

impl<'buf, B: Backend> Interpreter<'_, 'buf, B> {
    #[inline(never)]
    fn furnish(&mut self, arena: &mut dyn Arena<'buf>, detached: bool) -> Result<(), Error> {
        self.variables = allocate_table(arena, &self.image.header, Table::Variables, true)?;
        if !detached {
            self.activations.fill(arena, &[Needs::of(&self.image.header)])?;
        }
        self.reset();
        Ok(())
    }

    /// Verifies a program from a file, and that this firmware has all that it runs.
    #[inline(never)]
    fn check_stored(&self) -> Result<(), Error> {
        let (program, model) = (self.image.program(), self.image.model);
        verify(&program, self.image.original.len()).map_err(Error::Damaged)?;
        let main = model.main();
        let matches = |ports: &[Port], tensors: arenite_model::Vector<'_, i32>| {
            ports.len() == tensors.len()
                && ports.iter().zip(tensors.iter()).all(|(port, index)| {
                    port.tensor == index as u32
                        && main
                            .tensor(index as usize)
                            .is_some_and(|t| t.byte_count() == port.bytes as usize)
                })
        };
        if !(matches(program.inputs(), main.inputs()) && matches(program.outputs(), main.outputs()))
        {
            return Err(Error::Stale(Stale::Model));
        }
        for step in program.steps.iter().filter(|step| !control::is_control(step.kernel)) {
            let (subgraph, operator) = step.origin.indices();
            let exists = self.kernels.perform(step.kernel, program.params_of(step), Task::Exist);
            exists
                .ok_or(Error::NotLinked { subgraph, operator })?
                .map_err(|_| Error::Damaged("a step has no parameters"))?;
            if step.kernel == Custom::ID {
                let (custom, signature) = self.extensions.custom_operator(model, step)?;
                let needs = custom.prepare(&signature).map_err(|message| Error::Custom {
                    subgraph,
                    operator,
                    message,
                })?;
                let bytes = |role| {
                    program
                        .operands_of(step)
                        .iter()
                        .find(|o| o.role == role)
                        .map_or(0, |o| o.bytes as usize)
                };
                if (needs.state, needs.scratch) != (bytes(Role::STATE), bytes(Role::SCRATCH)) {
                    return Err(Error::Stale(Stale::CustomOperator));
                }
            }
        }
        Ok(())
    }
}
