//! `arenite audit`.

mod buffers;
mod chart;
mod html;
mod report;
mod sweep;
mod text;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use self::report::Report;
use crate::model_file::ModelFile;
use crate::options::LoadOptions;
use crate::output_file::{self, OutputFile};
use crate::setup::{Purpose, Setup};

/// Shows how much memory a model needs, and where the bytes go
#[derive(Debug, clap::Args)]
pub(crate) struct Audit {
    /// Prints JSON
    #[arg(long)]
    json: bool,

    /// Also writes a page that draws it all
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    #[command(flatten)]
    load: LoadOptions,
}

impl Audit {
    pub(crate) fn run(self) -> Result<()> {
        output_file::require_apart(&self.html, [&self.load.model])?;
        self.html.iter().try_for_each(|path| output_file::require_format(path, "html"))?;
        let file = ModelFile::open(&self.load.model)?;
        let setup = Setup::new(&file, &self.load, Purpose::Measure)?;
        let mut report = setup.load(|model, arena| Ok(Report::of(&setup, model, arena)))?;
        if report.memories.len() > 1 || self.html.is_some() {
            report.fast_memory = sweep::fast_memory(&setup, report.arena as u64);
        }
        if let Some(path) = &self.html {
            let mut page = OutputFile::create(path)?;
            html::write(
                &report,
                &self.load.model.file_name().unwrap_or_default().to_string_lossy(),
                &mut page,
            )?;
            page.commit()?;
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
