//! `arenite diff`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use arenite_flags::{InputFlags, LoadFlags};
use arenite_host::{LoadedModel, ModelFile, Purpose, Setup, diff};

/// Compares two models: their RAM, flash, estimated time, operators and answers
#[derive(Debug, clap::Args)]
pub(crate) struct Diff {
    /// Prints JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    inputs: InputFlags,

    #[command(flatten)]
    load: LoadFlags,

    /// The model to compare with it. Both load with the same options
    new: PathBuf,

    /// More inputs, after those of -i. They are read for MODEL, and NEW gets the same real values
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Diff {
    pub(crate) fn run(self) -> Result<()> {
        let load = |path: &Path| -> Result<LoadedModel> {
            let file = ModelFile::open(path)?;
            let setup = Setup::new(file, &self.load.options(), Purpose::Measure);
            let model = setup.and_then(|setup| LoadedModel::new(&setup));
            model.with_context(|| format!("cannot load {}", path.display()))
        };
        let (mut old, mut new) = (load(&self.load.model)?, load(&self.new)?);
        let paths = [self.inputs.files(), &self.files].concat();
        let diff = diff::Diff::new(&mut old, &mut new, &paths, self.inputs.conversion())?;
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&diff)?)?;
        } else {
            diff.write_text(&mut out)?;
        }
        Ok(())
    }
}
