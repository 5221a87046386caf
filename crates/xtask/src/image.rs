//! Builds the runner for one board and one set of operators.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use arenite::Model;
use arenite_host::{Io, PlannerName, Settings, Setup, Target, category};
use elf::{ElfBytes, abi, endian::LittleEndian};

use crate::board::{Board, repository};

/// What is compiled into an image, as `firmware/runner/src/choices.rs` has it. Sizes, the goal and
/// the model are not, so that one image serves many runs.
#[derive(Hash)]
pub(crate) struct Choices(String);

impl Choices {
    /// The runner without the library.
    pub(crate) fn baseline() -> Self {
        let default = include_str!("../../../firmware/runner/src/choices.rs");
        Self(default.replace("RUNTIME: bool = true", "RUNTIME: bool = false"))
    }

    /// The runner for `setup`, with the operators of `models`, or with all if there are none.
    /// Without a `loop_limit`, it takes that of a prepared file.
    pub(crate) fn new(
        setup: &Setup,
        loop_limit: Option<u32>,
        backend: &str,
        models: &[Model<'_>],
        layer_by_layer: bool,
    ) -> Result<Self> {
        let operators: BTreeSet<_> = (models.iter().flat_map(|&model| model.operator_types()))
            .filter_map(|(builtin, element)| Some(format!("{}: {element:?},", builtin.name()?)))
            .collect();
        let exact = arenite_prepare::host::exact_set_source(setup.model(), "Listed");
        let mut source = match (models, exact) {
            ([], _) => "type Listed = arenite::AllOperators;\n".into(),
            ([_], Some(exact)) => exact,
            _ => {
                format!("arenite::operator_set!(Listed = [{}]);\n", String::from_iter(operators))
            }
        };
        let set = if layer_by_layer { "arenite::LayerByLayer<Listed>" } else { "Listed" };
        writeln!(source, "type Operators = {set};")?;
        let (settings, prepared) = (setup.settings(), setup.is_prepared());
        writeln!(source, "use arenite::kernels::{backend} as Kernels;")?;
        writeln!(source, "const MEMORIES: usize = {};", settings.memories().len())?;
        for (name, value) in [
            ("RUNTIME", true),
            ("PREPARED", prepared),
            ("PLANS_APART", setup.planning_memory().is_some()),
            ("SLIDES", settings.slide.is_some()),
            ("BY_ROWS", settings.io == Some(Io::Rows)),
        ] {
            writeln!(source, "const {name}: bool = {value};")?;
        }
        let mut calls = if prepared { String::new() } else { builder_calls(settings)? };
        if let Some(turns) = loop_limit {
            write!(calls, ".loop_limit({turns})")?;
        }
        writeln!(source, "fn configure(builder: Builder) -> Builder {{ builder{calls} }}")?;
        Ok(Self(source))
    }

    /// Builds the image if Cargo has not kept it, and returns the ELF file.
    pub(crate) fn build(&self, board: Board) -> Result<Vec<u8>> {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        let name = format!("{:016x}", hasher.finish());
        let target = std::path::absolute(repository().join("firmware/target"))?;
        let source = target.join("choices").join(&name).with_extension("rs");
        fs::create_dir_all(target.join("choices"))?;
        // All images of a board appear under one name, so no other run may build until it is read.
        let lock = File::create(target.join("choices/lock"))?;
        lock.lock()?;
        if !fs::read_to_string(&source).is_ok_and(|old| old == self.0) {
            fs::write(&source, &self.0)?;
        }
        let mut cargo = board.cargo("rustc")?;
        cargo.args(["--quiet", "--package", "runner", "--target-dir"]).arg(&target);
        // Cargo keeps one build for each list of flags.
        cargo.args(["--", "--cfg=generated", &format!("--cfg=choices=\"{name}\"")]);
        let status = cargo.env("RUNNER_CHOICES", &source).stdout(std::io::stderr()).status()?;
        ensure!(status.success(), "the firmware did not build");
        let image = target.join(Path::new(board.target()).join("release/runner"));
        fs::read(&image).with_context(|| format!("cannot read {}", image.display()))
    }
}

fn builder_calls(settings: &Settings) -> Result<String> {
    let mut calls = String::from(match settings.planner {
        Some(PlannerName::Linear) => ".planner(&arenite::plan::Linear)",
        Some(PlannerName::Search) => ".planner(&const { arenite::plan::Search::new() })",
        Some(PlannerName::Greedy) | None => "",
    });
    if let Some(bytes) = settings.scratch_limit {
        write!(calls, ".scratch_limit({})", bytes.min(u32::MAX.into()))?;
    }
    if let Some(cost) = settings.model_cost {
        write!(calls, ".model_cost({cost})")?;
    }
    if let Some(cache) = settings.cache {
        write!(calls, ".cache({}, {})", cache.bytes, cache.line)?;
    }
    if let Some(values) = settings.slide {
        write!(calls, ".slide({values})")?;
    }
    let hints = settings.hints.iter().map(|hint| {
        let start = match &hint.target {
            Target::Tensor(index) => format!("tensor({index}"),
            Target::TensorNamed(name) => format!("tensor_named({name:?}"),
            Target::Operator(index) => format!("operator({index}"),
            Target::Category(name) => {
                let category = category(name).unwrap_or(arenite::Category::Other);
                format!("category(arenite::Category::{category:?}")
            }
        };
        format!("arenite::Hint::{start}, arenite::Tier::new({})),", hint.memory)
    });
    if !settings.hints.is_empty() {
        write!(calls, ".hints(&const {{ [{}] }})", String::from_iter(hints))?;
    }
    Ok(calls)
}

/// The bytes of an ELF file that go into flash.
pub(crate) fn flash_bytes(image: &[u8]) -> Result<u64> {
    let sections = ElfBytes::<LittleEndian>::minimal_parse(image)?.section_headers();
    let stored = sections.into_iter().flatten().filter(|section| {
        section.sh_flags & u64::from(abi::SHF_ALLOC) != 0 && section.sh_type != abi::SHT_NOBITS
    });
    Ok(stored.map(|section| section.sh_size).sum())
}
