//! `arenite audit`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use arenite_flags::LoadFlags;
use arenite_host::audit::{self, Limits, Report};
use arenite_host::files::{self, OutputFile};
use arenite_host::{LoadedModel, Purpose, size};
use serde_json::json;

/// Shows how much memory and time a model needs, and where they go
#[derive(Debug, clap::Args)]
pub(crate) struct Audit {
    /// Prints JSON, also if the model is refused
    #[arg(long)]
    json: bool,

    /// Also lists the categories, the buffers at each peak, the segments and the layers
    #[arg(long, conflicts_with = "json")]
    details: bool,

    /// Also writes a page that draws it all
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Fails if the arena is larger
    #[arg(long, value_name = "SIZE", value_parser = size::parse, help_heading = "Limits")]
    max_ram: Option<u64>,

    /// Fails if the model and the runtime's estimated code are larger
    #[arg(long, value_name = "SIZE", value_parser = size::parse, help_heading = "Limits")]
    max_flash: Option<u64>,

    /// Fails if an inference is estimated to take longer
    #[arg(long, value_name = "MS", value_parser = milliseconds, requires = "chip", help_heading = "Limits")]
    max_ms: Option<f64>,

    #[command(flatten)]
    load: LoadFlags,
}

fn milliseconds(text: &str) -> Result<f64> {
    text.parse().ok().filter(|&time: &f64| time > 0.0).context("write a positive number")
}

impl Audit {
    pub(crate) fn run(self) -> Result<()> {
        let mut out = io::stdout().lock();
        let report = self.report();
        if let Err(error) = &report
            && self.json
        {
            writeln!(out, "{:#}", json!({ "refusals": [format!("{error:#}")] }))?;
        }
        let report = report?;
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?;
        } else {
            report.write_text(&mut out)?;
            if self.details {
                report.write_details(&mut out)?;
            }
        }
        ensure!(report.refusals.is_empty(), report.refusals.join("; "));
        Ok(())
    }

    fn report(&self) -> Result<Report> {
        files::require_apart(&self.html, self.load.files())?;
        self.html.iter().try_for_each(|path| files::require_format(path, "html"))?;
        let setup = self.load.setup(Purpose::Measure)?;
        let mut report = Report::new(&LoadedModel::new(&setup)?);
        let limits = Limits { ram: self.max_ram, flash: self.max_flash, milliseconds: self.max_ms };
        report.refusals = limits.exceeded_by(&report);
        if report.memories.len() > 1 || self.html.is_some() {
            report.fast_memory = audit::sweep(&setup, report.arena);
        }
        if let Some(path) = &self.html {
            let mut page = OutputFile::create(path)?;
            let title = self.load.model.file_name().unwrap_or_default().to_string_lossy();
            report.write_html(&title, &mut page)?;
            page.commit()?;
        }
        Ok(report)
    }
}
