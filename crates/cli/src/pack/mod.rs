//! `arenite pack`: offsets for a table of buffers.

mod cell;
mod svg;
mod table;

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use arenite_flags::{choice, notify};
use arenite_host::files::{self, OutputFile};
use arenite_host::pack::{self, Layout, Method};
use arenite_host::{markup::Terminal, size};
use arenite_plan::{Error, Outcome};
use clap::Args;

use self::table::Table;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// Packs buffers with known lifetimes into the least memory, or checks a layout.
#[derive(Debug, Args)]
pub(crate) struct Pack {
    /// A CSV file with the columns id, lower, upper and size; alignment and offset are optional.
    ///
    /// A buffer is live from `lower` up to but not in `upper`. If there are offsets and no
    /// --planner, they are checked.
    file: PathBuf,
    /// Stop at the first layout that fits in SIZE, and fail if none is found.
    #[arg(long, value_name = "SIZE", value_parser = size::parse)]
    capacity: Option<u64>,
    /// How to find offsets: end to end, well and fast, or as low as the effort allows [default: search].
    #[arg(long, value_name = "NAME", value_parser = choice(Method::ALL))]
    planner: Option<Method>,
    /// The steps after which the search gives up [default: 1000000000, or 5 times that with
    /// --capacity].
    #[arg(long, value_name = "STEPS")]
    effort: Option<u64>,
    /// Write the rows with their offsets here, not to standard output.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the layout.
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

impl Pack {
    /// Writes the layout, and a summary to standard error. A refusal touches no output file.
    pub(crate) fn run(self) -> Result<()> {
        let table = fs::read(&self.file).map_err(Into::into).and_then(|bytes| Table::read(&bytes));
        let table = table.with_context(|| format!("cannot read {}", self.file.display()))?;
        files::require_apart(&self.svg, self.output.iter().chain([&self.file]))?;
        self.svg.iter().try_for_each(|path| files::require_format(path, "svg"))?;
        let mut csv_file = self.output.as_deref().map(OutputFile::create).transpose()?;
        let mut svg_file = self.svg.as_deref().map(OutputFile::create).transpose()?;

        let count = table.buffers.len();
        let bound = pack::live_at_once(&table.buffers)?;
        if let Some(capacity) = self.capacity.filter(|&capacity| capacity < bound) {
            bail!("no layout fits in {capacity} bytes, because {bound} are live at once");
        }
        let given = if self.planner.is_none() { table.offsets()? } else { None };
        let is_given = given.is_some();
        let Layout { offsets, height, lower_bound: bound, .. } = match given {
            Some(offsets) => Layout::checked(&table.buffers, offsets.clone())
                .map_err(|error| explain(error, &table, &offsets))?,
            None => {
                let method = self.planner.unwrap_or(Method::Search);
                pack::plan(&table.buffers, method, self.capacity, self.effort, reporter())?
            }
        };
        if let Some(capacity) = self.capacity.filter(|&capacity| capacity < height) {
            bail!(match self.planner {
                _ if is_given => format!(
                    "the given layout takes {height} bytes, more than {capacity}; \
                     add --planner search to replace it"
                ),
                _ if capacity < bound => format!(
                    "the search proved that no layout fits in {capacity} bytes; {height} would do"
                ),
                None | Some(Method::Search) => format!(
                    "found no layout within {capacity} bytes, nor a proof that there is none; \
                     raise --effort, or allow {height} bytes"
                ),
                Some(_) => format!(
                    "this planner takes {height} bytes, more than {capacity}; try --planner search"
                ),
            });
        }

        if let Some(file) = &mut svg_file {
            svg::draw(file, &table, &offsets, height, bound)?;
        }
        let (csv, prints) = (table.to_csv(&offsets)?, csv_file.is_none());
        if let Some(file) = &mut csv_file {
            file.write_all(&csv)?;
        }
        files::commit_all(svg_file.into_iter().chain(csv_file).collect())?;
        if prints && io::stdout().is_terminal() {
            Terminal(io::stdout()).write_all(&csv)?;
        } else if prints {
            io::stdout().write_all(&csv)?;
        }
        let subject = if is_given { "the given layout is valid: " } else { "" };
        notify(&format!("{subject}{count} buffers in {}", quality(height, bound)));
        Ok(())
    }
}

fn reporter() -> impl FnMut(Outcome, f64) {
    let mut last = Instant::now();
    move |outcome, share| {
        if last.elapsed() >= PROGRESS_INTERVAL {
            last = Instant::now();
            let spent = 100.0 * share;
            let best = quality(outcome.height(), outcome.lower_bound());
            notify(&format!("{spent:3.0}% of the effort spent; best so far {best}"));
        }
    }
}

fn quality(height: u64, bound: u64) -> String {
    if height <= bound {
        return format!("{height} bytes, which is optimal");
    }
    let excess = 100.0 * (height - bound) as f64 / bound.max(1) as f64;
    format!("{height} bytes, {excess:.2}% above the lower bound of {bound}")
}

/// Restates the checker's verdict with the user's ids and lines.
fn explain(error: Error, table: &Table, offsets: &[u64]) -> anyhow::Error {
    let describe = |index: usize| {
        let (row, offset) = (&table.rows[index], offsets[index]);
        let top = offset + table.buffers[index].size();
        format!("{:?} (line {}, bytes {offset}..{top})", table.id(index), row.line)
    };
    match error {
        Error::Overlap { first, second, .. } => anyhow!(
            "{} and {} overlap at time {}; move one, or add --planner search",
            describe(first),
            describe(second),
            table.rows[first].lifetime.start.max(table.rows[second].lifetime.start),
        ),
        Error::Misaligned { buffer, .. } => anyhow!(
            "{} does not start at a multiple of {}; move it, or add --planner search",
            describe(buffer),
            table.buffers[buffer].alignment(),
        ),
        other => other.into(),
    }
}
