//! From the command's options to a loaded model.

use anyhow::{Context, Result, ensure};
use arenite::{Arena, Builder, Error, Interpreter, Model, Recording, limits};
use arenite_prepare::host::{Heap, HostArena, HostMemory};
use arenite_prepare::settings::{Goal, Io, Memory, PlannerName, Settings};

use crate::backends::{self, AnyBackend};
use crate::model_file::ModelFile;
use crate::options::LoadOptions;

/// A model as the command loads it.
pub type Loaded<'a> = Interpreter<'a, 'a, AnyBackend>;

/// The arena that it lies in.
pub type Recorded<'a> = Recording<HostArena<'a>, { limits::MEMORIES }>;

/// What a model is loaded for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To run on this processor.
    Run,
    /// To run on this processor, at its own speed.
    Time,
    /// To learn its sizes, perhaps for another processor.
    Measure,
}

/// A model with all its settings.
#[derive(Clone)]
pub struct Setup<'a> {
    /// The model.
    pub model: Model<'a>,
    /// The options, completed from the file if it is prepared.
    pub settings: Settings,
    /// The kernels.
    pub backend: AnyBackend,
    /// The file that a prepared model was made from.
    pub original: Option<&'a [u8]>,
    planning_memory: Option<u64>,
}

impl<'a> Setup<'a> {
    /// Settles every option.
    ///
    /// # Errors
    /// If the model is damaged, or an option is impossible or conflicts with a prepared file.
    pub fn new(file: &'a ModelFile, options: &LoadOptions, purpose: Purpose) -> Result<Self> {
        let model = file.model()?;
        let (stored, original) = Settings::stored_in(model)?.unzip();
        let mut settings = options.settings(stored.as_ref())?;
        let is_prepared = stored.is_some();
        if let Some(stored) = stored {
            // With a prepared file, the best backend is the one that it was prepared for.
            settings.backend.take_if(|name| name == "auto");
            refuse_conflicts(&settings, &stored)?;
            settings = settings.or(stored);
        }
        let sizes_matter = purpose == Purpose::Measure || !settings.memories.is_empty();
        let name =
            settings.backend.as_deref().unwrap_or(if sizes_matter { "portable" } else { "auto" });
        // A prepared file leaves no choice of backend, so one for another processor is emulated.
        let backend = backends::named(name, purpose != Purpose::Measure && !is_prepared)?;
        ensure!(
            purpose != Purpose::Time || backends::named(name, true).is_ok(),
            "the model was prepared for {name}, which this processor cannot time; prepare it \
             again with --backend auto"
        );
        Ok(Self { model, settings, backend, original, planning_memory: options.planning_memory })
    }

    /// Loads the model into real buffers, and lends it to `f`.
    ///
    /// # Errors
    /// If loading or `f` fails.
    pub fn load<R>(
        &self,
        f: impl for<'l> FnOnce(&mut Loaded<'l>, &Recorded<'l>) -> Result<R>,
    ) -> Result<R> {
        let heap = Heap::new();
        let real = |memory: &Memory| {
            HostMemory::real(&heap, memory).with_context(|| {
                format!("this computer cannot spare memory {:?}; make it smaller", memory.name)
            })
        };
        let memories = self.settings.memories().iter().map(real).collect::<Result<Vec<_>>>()?;
        let mut arena = Recording::with_memories(HostMemory::join(memories));
        let planning = self
            .planning_memory
            .map(|size| real(&Memory { name: "planning".into(), size: Some(size), cost: None }));
        let mut planning = planning.transpose()?;

        let mut interpreter = self.with_builder(|builder| {
            let built = match &mut planning {
                Some(planning) => builder.clone().build_with_planning(&mut arena, planning),
                None => builder.clone().build(&mut arena),
            };
            built.map_err(|error| self.explain(error, &builder, &arena))
        })?;
        f(&mut interpreter, &arena)
    }

    /// Lends `f` a builder with every setting but the memories.
    pub(crate) fn with_builder<R>(&self, f: impl FnOnce(Builder<'a, '_, AnyBackend>) -> R) -> R {
        self.settings.configure(Interpreter::builder(self.model).backend(self.backend), f)
    }

    fn explain(
        &self,
        mut error: Error,
        builder: &Builder<'_, '_, AnyBackend>,
        arena: &dyn Arena<'_>,
    ) -> anyhow::Error {
        // The host has room to compile in, so it can say the whole need and not only a first part.
        if let Error::TooSmallToLoad { .. } = error {
            error = builder
                .needs(arena, &mut HostMemory::unbounded(&Heap::new()))
                .err()
                .unwrap_or(error);
        }
        arenite_prepare::Error::explained(error, self.model, builder, &self.settings).into()
    }
}

impl std::fmt::Debug for Setup<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Setup").field("settings", &self.settings).finish_non_exhaustive()
    }
}

fn refuse_conflicts(given: &Settings, stored: &Settings) -> Result<()> {
    fn agree<T: PartialEq>(given: Option<T>, stored: Option<T>) -> bool {
        given.is_none() || given == stored
    }
    for (flag, agrees) in [
        ("--goal", agree(given.goal, stored.goal.or(Some(Goal::Speed)))),
        ("--io", agree(given.io, stored.io.or(Some(Io::Arena)))),
        ("--planner", agree(given.planner, stored.planner.or(Some(PlannerName::Greedy)))),
        ("--backend", agree(given.backend.as_ref(), stored.backend.as_ref())),
        ("--scratch", agree(given.scratch_limit, stored.scratch_limit)),
        ("--model-cost", agree(given.model_cost, stored.model_cost)),
        ("--place", given.hints.is_empty() || given.hints == stored.hints),
    ] {
        ensure!(
            agrees,
            "the model was prepared with another {flag}; leave the option out, or prepare the model again with it"
        );
    }
    Ok(())
}
