//! All the memory that an interpreter owns.

use arenite_arena::Arena;
use arenite_model::Model;

use super::{Image, Loader, Product, Setting, Site, memories};
use crate::blocks::{Held, allocate_table, bytes_of, release};
use crate::compile::{Job, Toolchain};
use crate::execute::Code;
use crate::options::Options;
use crate::program::Table;
use crate::{Activations, Error};

pub(crate) struct Parts<'model, 'buf> {
    pub image: Image<'model, 'buf>,
    pub variables: Held<'buf>,
    pub activations: Activations<'buf>,
}

impl<'model, 'buf> Parts<'model, 'buf> {
    #[inline(always)]
    pub(crate) fn new(model: Model<'model>) -> Self {
        let activations = Activations { blocks: [const { None }; _] };
        Self { image: Image::new(model), variables: None, activations }
    }

    /// Loads the program that the model stores, or leaves the arena as it was.
    #[inline(never)]
    pub(crate) fn open(
        &mut self,
        arena: &mut dyn Arena<'buf>,
        options: &Options<'_>,
        code: &dyn Code,
    ) -> Result<(), Error> {
        self.image.open(options, code.backend())?;
        self.image.check_stored(code)?;
        memories::require_room(arena, options, &self.image.header)?;
        self.add_state(arena, code, options.detached).inspect_err(|_| _ = self.give_back(arena))
    }

    /// The same, but it compiles a model that stores none.
    #[inline(never)]
    pub(crate) fn open_or_compile(
        &mut self,
        site: &mut dyn Site<'_, 'buf>,
        setting: Setting,
        job: &Job<'_>,
        catalog: &dyn Toolchain,
        code: &dyn Code,
    ) -> Result<(), Error> {
        match self.open(site.home(), job.options, code) {
            Err(Error::NotPrepared) => {}
            Err(Error::Stale(_)) if job.options.recompiles && self.image.header.stored == 0 => {}
            outcome => return outcome,
        }
        self.compile(site, setting, job, catalog, code)
            .inspect_err(|_| _ = self.give_back(site.home()))
    }

    fn compile(
        &mut self,
        site: &mut dyn Site<'_, 'buf>,
        setting: Setting,
        job: &Job<'_>,
        catalog: &dyn Toolchain,
        code: &dyn Code,
    ) -> Result<(), Error> {
        let mut loader = Loader::new(job, catalog, setting);
        loader.survey(site.home())?;
        loader.run(site, &mut self.image.header, Product::Tables(&mut self.image.tables))?;
        self.image.complete(site.home(), code, true)?;
        self.add_state(site.home(), code, job.options.detached)
    }

    /// Adds the variables and the activations.
    #[inline(never)]
    fn add_state(
        &mut self,
        arena: &mut dyn Arena<'buf>,
        code: &dyn Code,
        detached: bool,
    ) -> Result<(), Error> {
        let header = &self.image.header;
        allocate_table(arena, header, Table::Variables, true, &mut self.variables)?;
        if !detached {
            self.activations.fill(arena, &header.activations, header.cache.alignment())?;
        }
        self.reset(code);
        Ok(())
    }

    /// Puts all state as it is after loading.
    #[inline(never)]
    pub(crate) fn reset(&mut self, code: &dyn Code) {
        let (program, variables) = (self.image.program(), bytes_of(&mut self.variables));
        for port in program.variables() {
            variables.get_mut(port.range()).unwrap_or_default().fill(port.detail);
        }
        if let Some(custom) = code.engine().custom {
            (custom.reset)(code, &self.image.model, &program, variables);
        }
    }

    /// Releases the blocks, newest first, and says whether the arena took them all.
    pub(crate) fn give_back(&mut self, arena: &mut dyn Arena<'buf>) -> bool {
        self.activations.give_back(arena)
            && release(arena, &mut self.variables)
            && self.image.give_back(arena)
    }
}
