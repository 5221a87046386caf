//! A model with every option settled.

use std::fmt;
use std::sync::Arc;

use arenite::{Builder, Interpreter, Model};
use arenite_prepare::Prepared;
use arenite_prepare::host::{Goal, Io, PlannerName, Settings, unpacked};

use crate::backends::{self, SharedBackend};
use crate::chip::Chip;
use crate::error::{Error, Result};
use crate::{ModelFile, Options};

/// What a model is set up for. It decides the default backend, and which others will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// To run on this processor.
    Run,
    /// To run on this processor, at its own speed.
    Time,
    /// To learn its sizes, perhaps for another processor.
    Measure,
    /// To be [prepared](Setup::prepare). Options then replace those that the file has stored.
    Prepare,
}

/// A model and all its settings. It is cheap to clone, and threads can share it.
#[derive(Clone)]
pub struct Setup {
    file: ModelFile,
    settings: Settings,
    backend: SharedBackend,
    is_prepared: bool,
    planning_memory: Option<u64>,
    chip: Option<Arc<Chip>>,
}

impl Setup {
    /// Settles every option.
    ///
    /// # Errors
    /// If an option is impossible, or conflicts with a prepared file.
    pub fn new(file: ModelFile, options: &Options, purpose: Purpose) -> Result<Self> {
        let file = file.resolved(&options.choices)?;
        let stored = Settings::stored_in(file.model())?.map(|(settings, _)| settings);
        let (mut settings, is_prepared) = (options.settings(stored.as_ref())?, stored.is_some());
        if let Some(stored) = stored.as_ref().filter(|_| purpose != Purpose::Prepare) {
            // With a prepared file, the best backend is the one that it was prepared for.
            settings.backend.take_if(|name| name == "auto");
            refuse_conflicts(&settings, stored)?;
            // `--io rows` also describes a file whose outputs come in pieces.
            settings.stream_outputs = stored.stream_outputs;
        }
        // A program that was prepared for other prices still runs, and is estimated at the chip's.
        if let Some(chip) = &options.chip {
            settings.cache.get_or_insert(chip.cache);
            settings.model_cost = settings.model_cost.or(chip.flash.cost);
        }
        let settings = settings.or(stored.unwrap_or_default());
        let backend = choose_backend(&settings, purpose, is_prepared || settings.slim)?;
        let (planning_memory, chip) = (options.planning_memory, options.chip.clone().map(Arc::new));
        let setup = Self { file, settings, backend, is_prepared, planning_memory, chip };
        if options.slim && !is_prepared && purpose != Purpose::Prepare {
            return Self::new(
                ModelFile::from_bytes(setup.prepare()?.bytes().into())?,
                options,
                purpose,
            );
        }
        Ok(setup)
    }

    /// The model.
    pub fn model(&self) -> Model<'_> {
        self.file.model()
    }

    /// The options, completed from the file if it is prepared.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The chip, if one is named.
    pub fn chip(&self) -> Option<&Chip> {
        self.chip.as_deref()
    }

    /// The kernels.
    pub fn backend(&self) -> SharedBackend {
        self.backend
    }

    /// Whether the file holds a compiled program.
    pub fn is_prepared(&self) -> bool {
        self.is_prepared
    }

    /// The size of the separate arena for loading, if there is one.
    pub fn planning_memory(&self) -> Option<u64> {
        self.planning_memory
    }

    /// Whether the interpreter supports the model. It takes no memory to tell, and the model may
    /// still not fit.
    pub fn is_supported(&self) -> bool {
        self.with_builder(|builder| builder.load_bytes().is_ok())
    }

    /// Compiles the model, and stores the program in a copy of its file.
    ///
    /// # Errors
    /// If the model is unsupported or does not fit, or an option cannot be kept.
    pub fn prepare(&self) -> Result<Prepared> {
        let preparation = self.settings.clone().preparation(self.model().bytes());
        Ok(preparation.backend(self.backend).prepare()?)
    }

    /// A setup in which these tensors of the main subgraph [stay readable](crate::LoadedModel::kept).
    /// It has no program, no hints and one memory that is as large as needed.
    ///
    /// # Errors
    /// If the file that a prepared model was made from is damaged.
    pub fn keeping(&self, tensors: Vec<usize>) -> Result<Self> {
        let file = match Settings::stored_in(self.model())? {
            Some((_, original)) => ModelFile::from_bytes(unpacked(original)?.into())?,
            None => self.file.clone(),
        };
        let mut settings = Settings { kept: tensors, ..self.settings.clone() };
        (settings.memories, settings.hints) = Default::default();
        Ok(Self { file, settings, is_prepared: false, ..self.clone() })
    }

    /// The same with other kernels. A prepared model loads only with its own.
    #[must_use]
    pub fn with_backend(self, backend: SharedBackend) -> Self {
        Self { backend, ..self }
    }

    /// The same with other settings, for which a prepared model is prepared again.
    pub(crate) fn with_settings(&self, settings: Settings) -> Result<Self> {
        let mut other = Self { settings, ..self.clone() };
        if self.is_prepared {
            other.file = ModelFile::from_bytes(other.prepare()?.bytes().into())?;
        }
        Ok(other)
    }

    /// Lends `f` a builder with every setting but the memories.
    pub(crate) fn with_builder<'a, R>(
        &'a self,
        f: impl FnOnce(Builder<'a, '_, SharedBackend>) -> R,
    ) -> R {
        self.settings.configure(Interpreter::builder(self.model()).backend(self.backend), f)
    }
}

impl fmt::Debug for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Setup").field("settings", &self.settings).finish_non_exhaustive()
    }
}

fn choose_backend(
    settings: &Settings,
    purpose: Purpose,
    is_prepared: bool,
) -> Result<SharedBackend> {
    let runs = matches!(purpose, Purpose::Run | Purpose::Time);
    let default = if runs && settings.memories.is_empty() { "auto" } else { "portable" };
    let name = settings.backend.as_deref().unwrap_or(default);
    if runs && !is_prepared {
        return backends::native(name);
    }
    // A prepared file leaves no choice of backend, so one for another processor is emulated.
    let backend: SharedBackend = backends::named(name)?;
    if purpose == Purpose::Time && backends::native(name).is_err() {
        return Err(Error::CannotTime { backend: backend.name() });
    }
    Ok(backend)
}

fn refuse_conflicts(given: &Settings, stored: &Settings) -> Result<()> {
    fn agree<T: PartialEq>(given: Option<T>, stored: Option<T>) -> bool {
        given.is_none() || given == stored
    }
    let flags = [
        ("--goal", agree(given.goal, stored.goal.or(Some(Goal::Speed)))),
        ("--io", agree(given.io, stored.io.or(Some(Io::Arena)))),
        ("--planner", agree(given.planner, stored.planner.or(Some(PlannerName::Greedy)))),
        ("--backend", agree(given.backend.as_ref(), stored.backend.as_ref())),
        ("--scratch", agree(given.scratch_limit, stored.scratch_limit)),
        ("--model-cost", agree(given.model_cost, stored.model_cost)),
        ("--cache", agree(given.cache, stored.cache)),
        ("--slide", given.slide.is_none() || given.slide == stored.slide),
        ("--stream-outputs", !given.stream_outputs || stored.stream_outputs),
        ("--slim", !given.slim || stored.slim),
        ("--place", given.hints.is_empty() || given.hints == stored.hints),
    ];
    match flags.into_iter().find(|(_, agrees)| !agrees) {
        Some((flag, _)) => Err(Error::Conflict { flag }),
        None => Ok(()),
    }
}
