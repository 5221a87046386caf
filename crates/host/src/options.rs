//! What a user may choose about loading.

use arenite::limits;
use arenite_prepare::host::{
    Cache, Choices, Goal, Io, Memory, Placement, PlannerName, Settings, Target,
};

use crate::chip::Chip;
use crate::error::{Error, Result};

/// How to load a model. What is left out comes from the file if that is prepared, and otherwise
/// is the default of [`arenite::Builder`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The device's memories, fastest first. Without any, there is one that is as large as needed.
    pub memories: Vec<Memory>,
    /// The size of a separate arena for loading only.
    pub planning_memory: Option<u64>,
    /// One of [`backends::NAMES`](crate::backends::NAMES). The default is `portable` where sizes
    /// matter, and otherwise `auto`.
    pub backend: Option<String>,
    /// The cheapest schedule that fits, or the smallest.
    pub goal: Option<Goal>,
    /// Where inputs and outputs lie.
    pub io: Option<Io>,
    /// What lays tensors out in each memory.
    pub planner: Option<PlannerName>,
    /// What to pin, each with the name of its memory.
    pub hints: Vec<(Target, String)>,
    /// The most bytes of scratch that a convolution may use.
    pub scratch_limit: Option<u64>,
    /// The cost of reading a byte of the model.
    pub model_cost: Option<u32>,
    /// The most turns that WHILE loops may take in one inference.
    pub loop_limit: Option<u32>,
    /// The data cache in front of the model and of every memory but the first.
    pub cache: Option<Cache>,
    /// Outputs come in pieces. It implies that inputs are fed by rows.
    pub stream_outputs: bool,
    /// Input 0 is a window over a stream, which moves by so many values.
    pub slide: Option<u32>,
    /// The model is [made slim](arenite_prepare::Preparation::slim) before anything else.
    pub slim: bool,
    /// The shapes of inputs that the file leaves open, and the signature to run.
    pub choices: Choices,
    /// It stands in for the backend, the memories, the cache and the model's cost.
    pub chip: Option<Chip>,
}

impl Options {
    /// The same choices as a prepared file stores them. Hints may name the memories of `stored`.
    pub(crate) fn settings(&self, stored: Option<&Settings>) -> Result<Settings> {
        let chip = self.chip.as_ref();
        let memories =
            chip.map_or_else(|| self.memories.clone(), |chip| chip.memories(&self.memories));
        if memories.len() > limits::MEMORIES {
            return Err(Error::TooManyMemories);
        } else if self.stream_outputs && self.io.is_some_and(|io| io != Io::Rows) {
            return Err(Error::StreamsWithoutRows);
        }
        for (index, Memory { name, .. }) in memories.iter().enumerate() {
            if memories[..index].iter().any(|other| other.name == *name) {
                return Err(Error::DuplicateMemory { name: name.clone() });
            }
        }
        let mut settings = Settings {
            memories,
            backend: self.backend.clone().or(chip.map(|chip| chip.backend.clone())),
            cache: self.cache,
            stream_outputs: self.stream_outputs,
            slide: self.slide,
            slim: self.slim,
            goal: self.goal,
            io: self.io.or(self.stream_outputs.then_some(Io::Rows)),
            planner: self.planner,
            scratch_limit: self.scratch_limit,
            model_cost: self.model_cost,
            loop_limit: self.loop_limit,
            ..Settings::default()
        };
        let memories =
            stored.filter(|_| settings.memories.is_empty()).unwrap_or(&settings).memories();
        for (target, name) in self.hints.iter().cloned() {
            let Some(memory) = memories.iter().position(|memory| memory.name == name) else {
                return Err(Error::UnknownMemory { target, name });
            };
            settings.hints.push(Placement { target, memory: memory as u8 });
        }
        Ok(settings)
    }
}
