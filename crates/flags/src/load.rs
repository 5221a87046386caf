//! The flags that say how a model is loaded.

use std::path::PathBuf;

use anyhow::{Context, Result};
use arenite::limits;
use arenite_host::chip::Chip;
use arenite_host::{
    Cache, Error, Goal, Io, Memory, ModelFile, Options, PlannerName, Purpose, Setup, Target,
};
use arenite_host::{backends, category, size};

use crate::choice::choice;
use crate::open::OpenFlags;

/// A model, and how to load it.
#[derive(Clone, Debug, clap::Args)]
pub struct LoadFlags {
    /// A .tflite file, prepared or not, or one written as a C array
    pub model: PathBuf,

    /// A chip's name, such as esp32-s3, or a file that describes one. It sets the backend, the
    /// clock, the cache, the flash and the memories, and other options override it
    #[arg(long, value_name = "NAME|FILE", value_parser = Chip::find, help_heading = "Loading")]
    chip: Option<Chip>,

    /// A memory, and a hard limit. Repeat it, fastest first. COST is relative, for each byte moved
    /// [default: one memory, as large as needed]
    #[arg(long, value_name = "NAME=SIZE[:COST]", value_parser = memory, help_heading = "Loading")]
    memory: Vec<Memory>,

    /// The data cache in front of the model and of every memory but the first. 0 is none
    /// [default: 32KiB:32 with several memories, otherwise none]
    #[arg(long, value_name = "SIZE[:LINE]", value_parser = size::parse_cache, help_heading = "Loading")]
    cache: Option<Cache>,

    /// A separate arena for loading only
    #[arg(long, value_name = "SIZE", value_parser = size::parse, help_heading = "Loading")]
    planning_memory: Option<u64>,

    /// The cheapest schedule that fits, or the smallest [default: speed]
    #[arg(long, value_parser = choice(Goal::ALL), help_heading = "Loading")]
    goal: Option<Goal>,

    /// Inputs and outputs lie in the arena, or in the caller's buffers, or are those and fed by
    /// rows [default: arena]
    #[arg(long, value_parser = choice(Io::ALL), help_heading = "Loading")]
    io: Option<Io>,

    /// With --io rows: outputs are handed over in pieces as they are made, and never held whole
    #[arg(long, help_heading = "Loading")]
    stream_outputs: bool,

    /// Input 0 is a window over a stream, which moves by N values. Only what is new is computed
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Loading")]
    slide: Option<u32>,

    /// The smallest and fastest file for the backend, with the same answers. Only arenite runs it.
    /// Other commands than prepare make it in memory
    #[arg(long, help_heading = "Loading")]
    slim: bool,

    /// Pins something to a memory: a category, a tensor's name or index, or tensor:NAME,
    /// operator:INDEX or category:NAME
    #[arg(long, value_name = "WHAT=NAME", value_parser = place, help_heading = "Loading")]
    place: Vec<(Target, String)>,

    /// The most turns that WHILE loops may take in one inference [default: 100000]
    #[arg(long, value_name = "N", help_heading = "Loading")]
    loop_limit: Option<u32>,

    /// Lays tensors out in each memory [default: greedy]
    #[arg(long, value_parser = choice(PlannerName::ALL), help_heading = "Loading")]
    planner: Option<PlannerName>,

    /// The kernels [default: portable where sizes matter, otherwise auto]
    #[arg(long, value_parser = backends::NAMES, help_heading = "Loading")]
    backend: Option<String>,

    /// The most scratch that a convolution may use
    #[arg(long, value_name = "SIZE", value_parser = size::parse, help_heading = "Loading")]
    scratch: Option<u64>,

    /// The cost of reading a byte of the model [default: that of the dearest memory]
    #[arg(long, value_name = "COST", value_parser = cost, help_heading = "Loading")]
    model_cost: Option<u32>,

    #[command(flatten)]
    open: OpenFlags,
}

impl LoadFlags {
    /// The options that the flags choose.
    pub fn options(&self) -> Options {
        Options {
            memories: self.memory.clone(),
            planning_memory: self.planning_memory,
            backend: self.backend.clone(),
            goal: self.goal,
            io: self.io,
            planner: self.planner,
            hints: self.place.clone(),
            scratch_limit: self.scratch,
            model_cost: self.model_cost,
            loop_limit: self.loop_limit,
            cache: self.cache,
            stream_outputs: self.stream_outputs,
            slide: self.slide,
            slim: self.slim,
            choices: self.open.choices(),
            chip: self.chip.clone(),
        }
    }

    /// The files that loading reads, which no output may replace.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.chip.iter().flat_map(|chip| &chip.path).chain([&self.model])
    }

    /// Opens the model, and settles every option.
    ///
    /// # Errors
    /// As [`ModelFile::open`] and [`Setup::new`].
    pub fn setup(&self, purpose: Purpose) -> Result<Setup, Error> {
        Setup::new(ModelFile::open(&self.model)?, &self.options(), purpose)
    }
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
        _ if category(what).is_some() => Target::Category(what.into()),
        _ => tensor(what),
    };
    Ok((target, memory.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_memory_has_a_name_a_size_and_perhaps_a_cost() {
        let psram = Memory { name: "psram".into(), size: Some(8 << 20), cost: Some(8) };
        assert_eq!(memory("psram=8M:8").unwrap(), psram);
        assert_eq!(memory("psram=8M").unwrap(), Memory { cost: None, ..psram });
        for text in ["8M", "=8M", "psram=", "psram=8M:0", "psram=8M:"] {
            assert!(memory(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_bare_word_is_a_category_before_it_is_a_tensor() {
        for (text, target) in [
            ("variables=sram", Target::Category("variables".into())),
            ("tensor:variables=sram", Target::TensorNamed("variables".into())),
            ("12=sram", Target::Tensor(12)),
            ("a=b:0=sram", Target::TensorNamed("a=b:0".into())),
            ("operator:3=sram", Target::Operator(3)),
        ] {
            assert_eq!(place(text).unwrap(), (target, "sram".into()));
        }
    }
}
