//! What a user may choose about loading.

use arenite::limits;
use arenite_prepare::host::{Goal, Io, Memory, Placement, PlannerName, Settings, Target};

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
}

impl Options {
    /// The same choices as a prepared file stores them. Hints may name the memories of `stored`.
    pub(crate) fn settings(&self, stored: Option<&Settings>) -> Result<Settings> {
        if self.memories.len() > limits::MEMORIES {
            return Err(Error::TooManyMemories);
        }
        for (index, Memory { name, .. }) in self.memories.iter().enumerate() {
            if self.memories[..index].iter().any(|other| other.name == *name) {
                return Err(Error::DuplicateMemory { name: name.clone() });
            }
        }
        let mut settings = Settings {
            memories: self.memories.clone(),
            backend: self.backend.clone(),
            goal: self.goal,
            io: self.io,
            planner: self.planner,
            scratch_limit: self.scratch_limit,
            model_cost: self.model_cost,
            loop_limit: self.loop_limit,
            ..Settings::default()
        };
        let memories = stored.filter(|_| self.memories.is_empty()).unwrap_or(&settings).memories();
        for (target, name) in self.hints.iter().cloned() {
            let Some(memory) = memories.iter().position(|memory| memory.name == name) else {
                return Err(Error::UnknownMemory { target, name });
            };
            settings.hints.push(Placement { target, memory: memory as u8 });
        }
        Ok(settings)
    }
}
