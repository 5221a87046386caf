//! `arenite audit`.

mod buffers;
mod report;
mod sweep;
mod text;

use std::io::{self, Write};

use anyhow::Result;

use self::report::Report;
use crate::model_file::ModelFile;
use crate::options::LoadOptions;
use crate::setup::{Purpose, Setup};

/// Shows how much memory a model needs, and where the bytes go
#[derive(Debug, clap::Args)]
pub(crate) struct Audit {
    /// Prints JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    load: LoadOptions,
}

impl Audit {
    pub(crate) fn run(self) -> Result<()> {
        let file = ModelFile::open(&self.load.model)?;
        let setup = Setup::new(&file, &self.load, Purpose::Measure)?;
        let mut report = setup.load(|model, arena| Ok(Report::of(&setup, model, arena)))?;
        if report.memories.len() > 1 {
            report.fast_memory = sweep::fast_memory(&setup)?;
        }
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?;
        } else {
            text::print(&report, &mut out)?;
        }
        Ok(())
    }
}
