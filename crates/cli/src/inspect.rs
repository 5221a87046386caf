//! `arenite inspect`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use arenite_flags::OpenFlags;
use arenite_host::ModelFile;
use arenite_host::description::Description;

/// Describes a model, also one that cannot load
#[derive(Debug, clap::Args)]
pub(crate) struct Inspect {
    /// A .tflite file, prepared or not, or one written as a C array
    model: PathBuf,

    /// Prints JSON
    #[arg(long)]
    json: bool,

    /// Prints only the Rust declaration of the operators that it uses
    #[arg(long, conflicts_with = "json")]
    operator_set: bool,

    /// Exits with status 1 if the model cannot load
    #[arg(long)]
    check: bool,

    #[command(flatten)]
    open: OpenFlags,
}

impl Inspect {
    pub(crate) fn run(self) -> Result<()> {
        let description = Description::new(&ModelFile::open(&self.model)?, &self.open.choices());
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&description)?)?;
        } else if self.operator_set {
            write!(out, "{}", description.operator_set)?;
        } else {
            description.write_text(&mut out)?;
        }
        let problems = description.unsupported.len();
        ensure!(!self.check || problems == 0, "the model does not load; problems: {problems}");
        Ok(())
    }
}
