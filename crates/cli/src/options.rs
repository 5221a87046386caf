//! The options that `run`, `audit`, `bench` and `prepare` share.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use arenite::limits;
use arenite_prepare::settings::{self, Goal, Io, Memory, Placement, PlannerName, Settings, Target};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::{backends, size};

/// A model, and how to load it.
#[derive(Clone, Debug, clap::Args)]
pub struct LoadOptions {
    /// A .tflite file, prepared or not, or one written as a C array
    pub model: PathBuf,

    /// A memory, and a hard limit. Repeat it, fastest first. COST is relative, for each byte moved
    /// [default: one memory, as large as needed]
    #[arg(long, value_name = "NAME=SIZE[:COST]", value_parser = memory, help_heading = "Loading")]
    pub memory: Vec<Memory>,

    /// A separate arena for loading only
    #[arg(long, value_name = "SIZE", value_parser = size::parse, help_heading = "Loading")]
    pub planning_memory: Option<u64>,

    /// The cheapest schedule that fits, or the smallest [default: speed]
    #[arg(long, value_parser = choice(Goal::ALL), help_heading = "Loading")]
    pub goal: Option<Goal>,

    /// Inputs and outputs lie in the arena, or in the caller's buffers, or are those and fed by
    /// rows [default: arena]
    #[arg(long, value_parser = choice(Io::ALL), help_heading = "Loading")]
    pub io: Option<Io>,

    /// Pins something to a memory: a category, a tensor's name or index, or tensor:NAME,
    /// operator:INDEX or category:NAME
    #[arg(long, value_name = "WHAT=NAME", value_parser = place, help_heading = "Loading")]
    pub place: Vec<(Target, String)>,

    /// The most turns that WHILE loops may take in one inference [default: 100000]
    #[arg(long, value_name = "N", help_heading = "Loading")]
    pub loop_limit: Option<u32>,

    /// Lays tensors out in each memory [default: greedy]
    #[arg(long, value_parser = choice(PlannerName::ALL), help_heading = "Loading")]
    pub planner: Option<PlannerName>,

    /// The kernels [default: portable where sizes matter, otherwise auto]
    #[arg(long, value_parser = backends::NAMES, help_heading = "Loading")]
    pub backend: Option<String>,

    /// The most scratch that a convolution may use
    #[arg(long, value_name = "SIZE", value_parser = size::parse, help_heading = "Loading")]
    pub scratch: Option<u64>,

    /// The cost of reading a byte of the model [default: that of the dearest memory]
    #[arg(long, value_name = "COST", value_parser = cost, help_heading = "Loading")]
    pub model_cost: Option<u32>,
}

fn choice<T: Copy + Send + Sync>(all: &'static [(&str, T)]) -> impl TypedValueParser<Value = T> {
    let find = |name: String| {
        all.iter()
            .find(|(known, _)| *known == name)
            .map(|&(_, value)| value)
            .ok_or("no such choice")
    };
    PossibleValuesParser::new(all.iter().map(|&(name, _)| name)).try_map(find)
}

fn memory(text: &str) -> Result<Memory> {
    let (name, rest) = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .context("write NAME=SIZE, such as sram=250kB")?;
    let (size, cost) = rest.split_once(':').map_or((rest, None), |(size, cost)| (size, Some(cost)));
    let cost = cost.map(self::cost).transpose()?;
    Ok(Memory { name: name.into(), size: Some(size::parse(size)?), cost })
}

fn cost(text: &str) -> Result<u32> {
    let cost = text.parse().ok().filter(|cost| (1..=limits::COST).contains(cost));
    cost.with_context(|| format!("a cost is a whole number from 1 to {}", limits::COST))
}

fn place(text: &str) -> Result<(Target, String)> {
    let (what, memory) =
        text.rsplit_once('=').context("write WHAT=NAME, such as variables=sram")?;
    let tensor =
        |name: &str| name.parse().map_or_else(|_| Target::TensorNamed(name.into()), Target::Tensor);
    let target = match what.split_once(':') {
        Some(("tensor", name)) => tensor(name),
        Some(("operator" | "op", index)) => {
            Target::Operator(index.parse().context("an operator is named by its index")?)
        }
        Some(("category", name)) => Target::Category(name.into()),
        _ if settings::category(what).is_some() => Target::Category(what.into()),
        _ => tensor(what),
    };
    Ok((target, memory.into()))
}

impl LoadOptions {
    /// The settings that the options name. Hints may name the memories of `stored`.
    ///
    /// # Errors
    /// If there are too many memories, two share a name, or a hint names none of them.
    pub fn settings(&self, stored: Option<&Settings>) -> Result<Settings> {
        ensure!(
            self.memory.len() <= limits::MEMORIES,
            "there can be at most {} memories",
            limits::MEMORIES
        );
        for (index, memory) in self.memory.iter().enumerate() {
            ensure!(
                !self.memory[..index].iter().any(|other| other.name == memory.name),
                "two memories are called {:?}; rename one",
                memory.name
            );
        }
        let mut settings = Settings {
            memories: self.memory.clone(),
            backend: self.backend.clone(),
            goal: self.goal,
            io: self.io,
            planner: self.planner,
            scratch_limit: self.scratch,
            model_cost: self.model_cost,
            loop_limit: self.loop_limit,
            ..Settings::default()
        };
        let memories = stored.filter(|_| self.memory.is_empty()).unwrap_or(&settings).memories();
        for (target, name) in &self.place {
            let Some(memory) = memories.iter().position(|memory| memory.name == *name) else {
                bail!(
                    "cannot place {target}: there is no memory {name:?}; declare it with --memory"
                );
            };
            settings.hints.push(Placement { target: target.clone(), memory: memory as u8 });
        }
        Ok(settings)
    }
}
