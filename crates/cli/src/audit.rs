//! `arenite audit`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use arenite_flags::LoadFlags;
use arenite_host::audit::{self, Report};
use arenite_host::files::{self, OutputFile};
use arenite_host::{LoadedModel, Purpose};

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
    load: LoadFlags,
}

impl Audit {
    pub(crate) fn run(self) -> Result<()> {
        files::require_apart(&self.html, [&self.load.model])?;
        self.html.iter().try_for_each(|path| files::require_format(path, "html"))?;
        let setup = self.load.setup(Purpose::Measure)?;
        let mut report = Report::new(&LoadedModel::new(&setup)?);
        if report.memories.len() > 1 || self.html.is_some() {
            report.fast_memory = audit::sweep(&setup, report.arena);
        }
        if let Some(path) = &self.html {
            let mut page = OutputFile::create(path)?;
            let title = self.load.model.file_name().unwrap_or_default().to_string_lossy();
            report.write_html(&title, &mut page)?;
            page.commit()?;
        }
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?;
        } else {
            report.write_text(&mut out)?;
        }
        Ok(())
    }
}
